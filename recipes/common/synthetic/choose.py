"""Choosing the lines to speak, so that a few hours hold many fragments."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from .script import Line

SILENCE_SECONDS = 0.45  # around a line, on average
MOST_WITH_FRAGMENTS = 0.65  # of the time


def seconds(lines: Sequence[Line]) -> float:
    return sum(line.seconds + SILENCE_SECONDS for line in lines)


def choose(lines: Sequence[Line], hours: float | None, rng: np.random.Generator) -> list[Line]:
    """Lines with fragments first, then others. With no limit, all of the first kind."""
    shuffled = [lines[index] for index in rng.permutation(len(lines))]
    rich = [line for line in shuffled if line.fragments]
    plain = [line for line in shuffled if not line.fragments]
    budget = seconds(rich) / MOST_WITH_FRAGMENTS if hours is None else hours * 3600
    chosen: list[Line] = []
    total = 0.0
    for candidates, limit in [(rich, budget * MOST_WITH_FRAGMENTS), (plain, budget)]:
        for line in candidates:
            if total >= limit:
                break
            chosen.append(line)
            total += seconds([line])
    return sorted(chosen, key=lambda line: line.id)


def conversation(line: Line) -> str:
    """Recordings of one conversation differ only after their last hyphen."""
    return line.recording.rsplit("-", 1)[0]


def set_aside(lines: Sequence[Line], fragments: int, rng: np.random.Generator) -> set[str]:
    """Conversations, drawn at random, that hold this many fragments between them."""
    counts: Counter[str] = Counter()
    for line in lines:
        counts[conversation(line)] += line.fragments
    names = sorted(counts)
    chosen = set()
    while fragments > 0 and names:
        name = names.pop(rng.integers(len(names)))
        chosen.add(name)
        fragments -= counts[name]
    return chosen
