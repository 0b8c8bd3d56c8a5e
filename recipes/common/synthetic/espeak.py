"""eSpeak NG's formant voices, which sound unlike Flite's and come in many accents."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, c_char, c_int, c_uint, c_void_p
from functools import cache

import numpy as np

from .flite import natural_seconds
from .native import library
from .script import Request, Speech, stretch

ACCENTS = ("en-us", "en-us", "en-us-nyc", "en", "en-gb-x-rp", "en-gb-scotland", "en-gb-x-gbclan")
VARIANTS = ("m1", "m2", "m3", "m4", "m6", "m7", "f1", "f2", "f3", "f4", "f5", "klatt", "klatt3")

# From speak_lib.h.
SYNCHRONOUS, PHONEME_EVENTS, UTF8_SSML = 2, 1, 0x11
LIST_END, MARK, PHONEME = 0, 3, 7
PITCH, PITCH_RANGE = 3, 4


class Event(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("message", c_uint),
        ("text_position", c_int),
        ("length", c_int),
        ("milliseconds", c_int),
        ("sample", c_int),
        ("user_data", c_void_p),
        ("name", c_char * 8),
    )


class Engine:
    """The library is one global synthesiser, which hands its output to a callback."""

    def __init__(self) -> None:
        self.api = library("espeak-ng", "espeak-ng")
        self.rate = int(self.api.espeak_Initialize(SYNCHRONOUS, 2000, None, PHONEME_EVENTS))
        self.audio = bytearray()
        self.events: list[tuple[int, float, bytes]] = []
        self.callback = ctypes.CFUNCTYPE(c_int, c_void_p, c_int, POINTER(Event))(self.receive)
        self.api.espeak_SetSynthCallback(self.callback)

    def receive(self, samples: int | None, count: int, events: Sequence[Event]) -> int:
        if samples:
            self.audio += ctypes.string_at(samples, 2 * count)
        for event in events:
            if event.type == LIST_END:
                break
            self.events.append((event.type, event.milliseconds / 1000, event.name))
        return 0

    def speak(self, ssml: str, words: int) -> Speech:
        """Speaks SSML that has a mark before each word."""
        self.audio, self.events = bytearray(), []
        text = ssml.encode()
        self.api.espeak_Synth(text, ctypes.c_size_t(len(text) + 1), 0, 1, 0, UTF8_SSML, None, None)
        samples = np.frombuffer(self.audio, np.int16).astype(np.float32)
        phones: list[list[float]] = []
        sounding: list[float] | None = None  # the word whose phone has yet to end
        for kind, seconds, name in [*self.events, (PHONEME, len(samples) / self.rate, b"_")]:
            if kind == MARK:
                phones.append([])
            elif kind == PHONEME:
                if sounding is not None:
                    sounding.append(seconds)
                is_pause = not name or name.startswith(b"_")
                sounding = None if is_pause or not phones else phones[-1]
                if sounding == []:
                    sounding.append(seconds)
        return Speech(samples, self.rate, phones if len(phones) == words else [[]] * words)


@cache
def engine() -> Engine:
    return Engine()


class Speaker:
    def __init__(self, rng: np.random.Generator) -> None:
        self.name = f"{rng.choice(ACCENTS)}+{rng.choice(VARIANTS)}"
        self.settings = {PITCH: int(rng.integers(30, 70)), PITCH_RANGE: int(rng.integers(30, 80))}

    def say(self, words: Sequence[Request]) -> Speech:
        api = engine().api
        if api.espeak_SetVoiceByName(self.name.encode()):
            raise LookupError(f"eSpeak NG has no voice {self.name}")
        for setting, value in self.settings.items():
            api.espeak_SetParameter(setting, value, 0)
        ssml = []
        for word, natural in zip(words, natural_seconds(words), strict=True):
            rate = round(100 / stretch(word.seconds, natural))
            # The zero-width space keeps pairs such as "of the" from being spoken as one word.
            text = word.text + "\u200b" + "," * word.ends_phrase
            ssml.append(f'<prosody rate="{rate}%"><mark name="w"/>{text}</prosody>')
        return engine().speak(" ".join(ssml), len(words))
