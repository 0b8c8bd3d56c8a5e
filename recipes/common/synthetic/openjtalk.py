"""Open JTalk: its analyser, and the HMM voice Mei (CC BY 3.0, Nagoya Institute of Technology).

A word is asked for by its pronunciation in katakana. One that begins an accent phrase adds a
colon and the mora after which the phrase's pitch falls, or 0: "キョー:1", "ワ".
"""

import ctypes
import re
from collections.abc import Sequence
from ctypes import c_char_p, c_double, c_size_t, c_void_p
from functools import cache
from importlib import import_module, resources
from itertools import pairwise
from typing import Any

import numpy as np

from .native import library
from .script import Request, Samples, Speech

MORA = re.compile(r"[ァ-ヴー][ァィゥェォャュョヮ]?")
MORA_ENDS = {*"aiueoAIUEON", "cl"}
SILENCES = {"sil", "pau"}
# From the voice's header.
VOICE_RATE, FRAME_SECONDS, STATES = 48000, 0.005, 5
RATE, HOP, FFT_SIZE = 12000, 60, 240
BREATH = 0.1  # noise in voiced sounds
ENGINE_BYTES = 4096  # more than any release's HTS_Engine


def frontend() -> Any:
    """Imported when first needed, so that English can do without it."""
    return import_module("pyopenjtalk")


def pronounce(text: str) -> list[tuple[str, str]]:
    """Each word of a text as it is written, and as it is asked for."""
    return [
        (word["string"], word["pron"] + ("" if word["chain_flag"] == 1 else f":{word['acc']}"))
        for word in frontend().run_frontend(text, use_vanilla=True)
    ]


def morae(spoken: str) -> list[str]:
    return MORA.findall(spoken)


def node(spoken: str, pos: str = "名詞", subclass: str = "一般") -> dict[str, str | int]:
    """A word as Open JTalk's label maker takes it."""
    sounds, _, accent = spoken.partition(":")
    blanks = ("pos_group2", "pos_group3", "ctype", "cform", "chain_rule")
    return {
        **dict.fromkeys(("string", "orig", "read", "pron"), sounds),
        **dict.fromkeys(blanks, "*"),
        "pos": pos,
        "pos_group1": subclass,
        "acc": int(accent or 0),
        "mora_size": len(morae(sounds)),
        "chain_flag": 0 if accent else 1,
    }


class Engine:
    """The system's hts_engine. Unlike the wheel's copy, it tells how long each phone is."""

    def __init__(self) -> None:
        self.api, self.libc = library("HTSEngine", "libhtsengine1"), library("c", "a C library")
        self.api.HTS_Engine_get_state_duration.restype = c_size_t
        self.libc.open_memstream.restype = c_void_p
        self.state = ctypes.create_string_buffer(ENGINE_BYTES)
        voice = resources.files(frontend()) / "htsvoice" / "mei_normal.htsvoice"
        self.call("initialize")
        if not self.call("load", (c_char_p * 1)(str(voice).encode()), c_size_t(1)):
            raise FileNotFoundError(f"cannot load the voice {voice}")
        # With one sample a frame, its own vocoder costs next to nothing.
        self.call("set_fperiod", c_size_t(1))

    def call(self, name: str, *arguments: object) -> int:
        return int(getattr(self.api, f"HTS_Engine_{name}")(self.state, *arguments))

    def generate(self, labels: Sequence[str]) -> tuple[Samples, Samples, list[float]]:
        """The mel-cepstra and log pitches of some phones, and the times of their edges."""
        strings = (c_char_p * len(labels))(*(label.encode() for label in labels))
        self.call("synthesize_from_strings", strings, c_size_t(len(labels)))
        frames = [self.call("get_state_duration", c_size_t(n)) for n in range(STATES * len(labels))]
        cepstra, log_pitches = self.parameters(0).reshape(sum(frames), -1), self.parameters(1)
        self.call("refresh")
        return cepstra, log_pitches, (np.cumsum([0, *frames])[::STATES] * FRAME_SECONDS).tolist()

    def parameters(self, stream: int) -> Samples:
        buffer, size = c_void_p(), c_size_t()
        file = c_void_p(self.libc.open_memstream(ctypes.byref(buffer), ctypes.byref(size)))
        self.call("save_generated_parameter", c_size_t(stream), file)
        self.libc.fclose(file)
        values = np.frombuffer(ctypes.string_at(buffer, size.value), np.float32)
        self.libc.free(buffer)
        return values


def vocode(
    cepstra: Samples, log_pitches: Samples, alpha: float, rng: np.random.Generator
) -> Samples:
    """Filters pulses or noise frame by frame. The engine's vocoder works only at 48 kHz, where it
    makes synthesis nine times as slow."""
    is_voiced = np.repeat(log_pitches > 0, HOP)
    cycles = np.repeat(np.exp(np.maximum(log_pitches, 0)) / RATE, HOP)  # in each sample
    pulses = np.diff(np.floor(np.cumsum(cycles)), prepend=0) / np.sqrt(cycles)
    noise = rng.standard_normal(len(cycles))
    source = np.where(is_voiced, pulses + BREATH * noise, noise).astype(np.float32)
    # H(z) = exp(sum of c[m] w(z)^m), where the all-pass w warps frequency to the mel scale.
    delay = np.exp(-2j * np.pi * np.fft.rfftfreq(FFT_SIZE, VOICE_RATE / RATE))
    powers = ((delay - alpha) / (1 - alpha * delay)) ** np.arange(cepstra.shape[1])[:, None]
    gain, phase = (cepstra @ part.astype(np.float32) for part in (powers.real, powers.imag))
    filters = np.exp(gain) * (np.cos(phase) + 1j * np.sin(phase))
    frames = np.fft.irfft(np.fft.rfft(source.reshape(-1, HOP), FFT_SIZE) * filters)
    samples = np.zeros((len(frames) + FFT_SIZE // HOP, HOP), np.float32)
    for hop in range(FFT_SIZE // HOP):
        samples[hop : hop + len(frames)] += frames[:, hop * HOP : (hop + 1) * HOP]
    return samples.ravel()


@cache
def engine() -> Engine:
    return Engine()


class Speaker:
    """Mei is a woman; most speakers are given a lower voice and a longer vocal tract."""

    def __init__(self, rng: np.random.Generator) -> None:
        depth = rng.random()
        self.settings = {
            "add_half_tone": -19 * depth + rng.uniform(-2, 0),
            "set_speed": rng.uniform(0.9, 1.3),
        }
        self.alpha, self.rng = 0.54 + 0.07 * depth + rng.uniform(-0.015, 0.015), rng

    def say(self, words: Sequence[Request]) -> Speech:
        nodes = []
        for word in words:
            nodes += [node(word.text), *[node("、:0", "記号", "読点")] * word.ends_phrase]
        labels = frontend().make_label(nodes)
        for name, value in self.settings.items():
            engine().call(name, c_double(value))
        cepstra, log_pitches, times = engine().generate(labels)
        samples = vocode(cepstra, log_pitches, self.alpha, self.rng)

        # A label names its phone between "-" and "+".
        names = (re.split("[-+]", label)[1] for label in labels)
        heard = (p for p in zip(names, pairwise(times), strict=True) if p[0] not in SILENCES)
        phones: list[list[float]] = []
        for word in words:
            phones.append([])
            lacking = len(morae(word.text))
            while lacking and (phone := next(heard, None)):
                name, (start, end) = phone
                phones[-1] += [end] if phones[-1] else [start, end]
                lacking -= name in MORA_ENDS
            if lacking:
                return Speech(samples, RATE, [[]] * len(words))
        return Speech(samples, RATE, [[]] * len(words) if next(heard, None) else phones)
