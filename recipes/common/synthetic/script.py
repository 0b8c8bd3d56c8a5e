"""What is to be said, and the interface of the voices that say it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]


@dataclass(frozen=True)
class Word:
    """A word of the transcript."""

    text: str
    spoken: str  # for a fragment, the whole word that is cut short
    share: float  # how much of `spoken` is heard: below 1 for a fragment
    seconds: float | None  # how long the real speaker took
    pause: float  # seconds of silence after it


@dataclass(frozen=True)
class Line:
    """An utterance, as it will stand in the new data directory."""

    id: str
    recording: str
    text: str
    annotation: str
    words: Sequence[Word]

    @property
    def fragments(self) -> int:
        return sum(word.share < 1 for word in self.words)

    @property
    def seconds(self) -> float:
        return sum((word.seconds or 0.3) + word.pause for word in self.words)


@dataclass(frozen=True)
class Request:
    """A word for a voice to say."""

    text: str
    seconds: float | None  # a duration to lean towards
    ends_phrase: bool


@dataclass(frozen=True)
class Speech:
    """What a voice said."""

    samples: Samples
    rate: int
    phones: Sequence[Sequence[float]]  # per word: its start, then the end of each phone, in seconds


class Voice(Protocol):
    """One synthetic speaker."""

    def say(self, words: Sequence[Request]) -> Speech: ...


# Draws a new speaker, with a pitch of their own.
VoiceMaker = Callable[[np.random.Generator], Voice]


def stretch(wanted: float | None, natural: float) -> float:
    """By how much to slow a word down. Voices garble words that they are made to rush."""
    if wanted is None or natural <= 0:
        return 1.0
    return min(max(math.pow(wanted / natural, 0.95), 0.65), 12.0)
