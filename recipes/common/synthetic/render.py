"""Turning a line into audio: the voice says whole words, which are then cut and spaced.

No trace of the editing may give a fragment away. Every word gets the same fades and its real pause,
and some fluent words are followed by a decoy that is cut out, which leaves the same kind of splice.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr  # type: ignore[import-untyped]

from .script import Line, Request, Samples, Voice

RATE = 8000
OVERLAP = 40  # samples on each side of a word that fade across its neighbour
SHORTEST_PAUSE, LONGEST_PAUSE = 0.03, 2.0  # seconds
PHRASE_PAUSE = 0.2  # seconds, after which the intonation may start afresh
DECOY_CHANCE, FINAL_DECOY_CHANCE = 0.08, 0.4


@dataclass(frozen=True)
class Speaker:
    voice: Voice
    warp: float  # played this much faster, as by a shorter vocal tract
    tempo: float  # word durations, relative to the real ones


@dataclass(frozen=True)
class Take:
    samples: Samples
    times: list[tuple[float, float]]  # each word's start and end, in seconds


def render(
    line: Line, speaker: Speaker, decoys: Sequence[str], rng: np.random.Generator
) -> Take | None:
    """Speaks a line between silences. None if the voice left a word out."""
    requests: list[Request] = []
    places = []
    for word in line.words:
        places.append(len(requests))
        seconds = word.seconds and word.seconds / word.share * speaker.tempo * speaker.warp
        ends_phrase = word.pause > PHRASE_PAUSE and rng.random() < 0.5
        requests.append(Request(word.spoken, seconds, ends_phrase))
        if rng.random() < (FINAL_DECOY_CHANCE if word is line.words[-1] else DECOY_CHANCE):
            requests.append(Request(str(rng.choice(decoys)), None, ends_phrase=False))
    speech = speaker.voice.say(requests)
    if any(len(speech.phones[place]) < 2 for place in places):
        return None
    source = soxr.resample(speech.samples, speech.rate * speaker.warp, RATE, "MQ")
    source = np.pad(source, (OVERLAP, RATE))

    clips: list[tuple[int, Samples]] = []
    times = []
    position = silence(rng)
    for word, place in zip(line.words, places, strict=True):
        phones = speech.phones[place]
        first, last = (
            round(seconds / speaker.warp * RATE)
            for seconds in (phones[0], cut_point(phones, word.share, rng))
        )
        pause = min(word.pause, LONGEST_PAUSE) if word.pause >= SHORTEST_PAUSE else 0.0
        clip = source[first : last + 2 * OVERLAP].copy()
        before_silence = pause > 0 or word is line.words[-1]
        fade(clip, int(rng.integers(2 * OVERLAP, 7 * OVERLAP)) if before_silence else 2 * OVERLAP)
        clips.append((position - OVERLAP, clip))
        times.append((position / RATE, (position + last - first) / RATE))
        position += last - first + round(pause * RATE)
    samples = np.zeros(position + silence(rng), np.float32)
    for start, clip in clips:
        samples[start : start + len(clip)] += clip
    return Take(samples, times)


def cut_point(phones: Sequence[float], share: float, rng: np.random.Generator) -> float:
    """When a word stops. A fragment stops near the end of a phone, and short of its last."""
    count = len(phones) - 1
    if share == 1:
        return phones[-1]
    heard = max(min(round(share * count), count - 1), 0.6 if count == 1 else 1)
    return float(np.interp(heard + rng.uniform(-0.25, 0.3), range(count + 1), phones))


def fade(clip: Samples, out_length: int) -> None:
    """Linear fades, so that words that were neighbours add up to what the voice said."""
    out_length = min(out_length, len(clip))
    clip[: 2 * OVERLAP] *= np.linspace(0, 1, 2 * OVERLAP, dtype=np.float32)
    clip[-out_length:] *= np.linspace(1, 0, out_length, dtype=np.float32)


def silence(rng: np.random.Generator) -> int:
    """Samples before or after an utterance: mostly a tight cut, sometimes over a second."""
    return OVERLAP + round(min(rng.exponential(0.22), 1.5) * RATE)
