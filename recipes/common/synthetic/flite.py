"""Flite's voices, with a duration for each word."""

import ctypes
from collections.abc import Iterator, Sequence
from ctypes import POINTER, c_char_p, c_float, c_int, c_short, c_void_p
from functools import cache

import numpy as np

from .native import library
from .script import Request, Speech, stretch


class Wave(ctypes.Structure):
    _fields_ = (
        ("type", c_char_p),
        ("rate", c_int),
        ("length", c_int),
        ("channels", c_int),
        ("samples", POINTER(c_short)),
    )


class VoiceHeader(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("features", c_void_p))


@cache
def api() -> ctypes.CDLL:
    flite = library("flite", "flite")
    pointer, text = c_void_p, c_char_p
    for name, result, arguments in [
        ("new_utterance", pointer, []),
        ("delete_utterance", None, [pointer]),
        ("utt_set_input_text", c_int, [pointer, text]),
        ("utt_init", pointer, [pointer, pointer]),
        ("default_tokenization", pointer, [pointer]),
        ("utt_synth_tokens", pointer, [pointer]),
        ("utt_relation", pointer, [pointer, text]),
        ("utt_wave", POINTER(Wave), [pointer]),
        ("relation_head", pointer, [pointer]),
        ("item_next", pointer, [pointer]),
        ("item_set_float", None, [pointer, text, c_float]),
        ("item_set_int", None, [pointer, text, c_int]),
        ("ffeature_int", c_int, [pointer, text]),
        ("ffeature_float", c_float, [pointer, text]),
        ("feat_set_float", None, [pointer, text, c_float]),
    ]:
        function = getattr(flite, name)
        function.restype, function.argtypes = result, arguments
    flite.flite_init()
    return flite


@cache
def load(name: str) -> int:
    api()
    register = getattr(library(f"flite_cmu_us_{name}", "flite"), f"register_cmu_us_{name}")
    register.restype, register.argtypes = c_void_p, [c_char_p]
    return int(register(None))


def items(utterance: int, relation: bytes) -> Iterator[int]:
    item = api().relation_head(api().utt_relation(utterance, relation))
    while item:
        yield item
        item = api().item_next(item)


def synthesise(
    name: str, pitch_hz: tuple[float, float], words: Sequence[Request], stretches: Sequence[float]
) -> Speech:
    """Speaks with a mean and deviation of pitch, and each word slowed by its stretch."""
    flite, voice = api(), load(name)
    features = VoiceHeader.from_address(voice).features
    flite.feat_set_float(features, b"int_f0_target_mean", pitch_hz[0])
    flite.feat_set_float(features, b"int_f0_target_stddev", pitch_hz[1])
    flite.feat_set_float(features, b"duration_stretch", 1.0)
    utterance = flite.new_utterance()
    text = " ".join(word.text + "," * word.ends_phrase for word in words)
    flite.utt_set_input_text(utterance, text.encode())
    flite.utt_init(utterance, voice)
    flite.default_tokenization(utterance)
    for number, (token, factor) in enumerate(
        zip(items(utterance, b"Token"), stretches, strict=True), 1
    ):
        flite.item_set_int(token, b"number", number)
        flite.item_set_float(token, b"local_duration_stretch", factor)
    flite.utt_synth_tokens(utterance)

    phones: list[list[float]] = [[] for _ in words]
    start = 0.0
    for phone in items(utterance, b"Segment"):
        end = flite.ffeature_float(phone, b"end")
        # A pause belongs to no token, and so has number 0.
        if number := flite.ffeature_int(
            phone, b"R:SylStructure.parent.parent.R:Token.parent.number"
        ):
            phones[number - 1] += [end] if phones[number - 1] else [start, end]
        start = end
    wave = flite.utt_wave(utterance).contents
    samples = np.ctypeslib.as_array(wave.samples, (wave.length,)).astype(np.float32)
    speech = Speech(samples, wave.rate, phones)
    flite.delete_utterance(utterance)
    return speech


def natural_seconds(words: Sequence[Request]) -> list[float]:
    """How long each word takes unstretched, by the voice that is by far the quickest to ask."""
    speech = synthesise("kal", (100, 10), words, [1.0] * len(words))
    return [times[-1] - times[0] if times else 0.0 for times in speech.phones]


class Speaker:
    def __init__(self, name: str, pitch_hz: tuple[float, float], rng: np.random.Generator) -> None:
        mean = rng.uniform(*pitch_hz)
        self.name, self.pitch_hz = name, (mean, mean * rng.uniform(0.06, 0.2))

    def say(self, words: Sequence[Request]) -> Speech:
        pairs = zip(words, natural_seconds(words), strict=True)
        stretches = [stretch(word.seconds, natural) for word, natural in pairs]
        return synthesise(self.name, self.pitch_hz, words, stretches)
