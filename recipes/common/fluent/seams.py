"""Pairs for the verifier's seams: an utterance with a filler, a tab, and how it should read."""

import argparse
import random
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from .datadir import escape, plain
from .stumbles import capitalised, ended

FILLER = re.compile(r"uh|um")
WORDS_AROUND = 12
# How much likelier a speaker is to hesitate at a comma than between two other words.
PAUSE_ODDS = 3.0


class Seam(NamedTuple):
    """A run of fillers in a verbatim transcript, between two words that the editor kept."""

    start: int
    end: int
    mark: str


def read_words(path: Path) -> list[str]:
    """The words of one of Rev's .nlp files, each with the punctuation after it."""
    rows = (line.split("|") for line in path.read_text("utf-8").splitlines()[1:])
    return [row[0] + row[4] for row in rows if plain(row[0]) and "<" not in row[0]]


def mark_of(word: str) -> str:
    return word[len(word.rstrip(",.?!:;…")) :]


def find(verbatim: list[str], edited: list[str]) -> Iterator[Seam]:
    kept = [n for n, word in enumerate(verbatim) if not FILLER.fullmatch(plain(word))]
    spoken = [plain(verbatim[n]) for n in kept]
    matcher = SequenceMatcher(None, spoken, list(map(plain, edited)))
    for first, edited_first, size in matcher.get_matching_blocks():
        for offset in range(size - 1):
            left, right = kept[first + offset], kept[first + offset + 1]
            if right > left + 1:
                yield Seam(left + 1, right, mark_of(edited[edited_first + offset]))


def transcripts(edited: Path, folder: Path) -> tuple[list[str], list[str]]:
    """The words of an edited file's verbatim namesake in `folder`, and its own."""
    return read_words(next(folder.rglob(f"{edited.stem}.*nlp"))), read_words(edited)


def edited_pairs(verbatim: list[str], edited: list[str]) -> Iterator[str]:
    for start, end, mark in find(verbatim, edited):
        before, after = (
            [escape(word) for word in side if not FILLER.fullmatch(plain(word))]
            for side in (
                verbatim[max(0, start - WORDS_AROUND) : start],
                verbatim[end:][:WORDS_AROUND],
            )
        )
        fillers = [f"{{F {word.rstrip(',.?!:;…')}}}{mark_of(word)}" for word in verbatim[start:end]]
        closed = [*before[:-1], before[-1].rstrip(",.?!:;…") + mark]
        yield " ".join([*before, *fillers, *after]) + "\t" + " ".join([*closed, *after])


def generated_pair(text: str, rng: random.Random) -> str:
    """A filler in fluent text, whose marks hide those of the text."""
    words = text.split()
    at = rng.choices(range(1, len(words)), [PAUSE_ODDS if mark_of(w) else 1 for w in words[:-1]])[0]
    marks = [(",", ","), (",", "."), (".", "."), ("", ","), ("", ".")]
    weights: dict[str, list[float]] = {
        "": [12, 2, 1, 2, 1],
        ",": [16, 2, 0.5, 1, 0.5],
        ".": [2, 8, 12, 0, 3],
    }
    own = mark_of(words[at - 1])
    left, right = rng.choices(marks, weights.get(own, weights[","]))[0]
    after = capitalised(words[at:]) if right == "." else words[at:]
    said = [*ended(words[:at], left), "{F Um}" + right if left == "." else "{F um}" + right, *after]
    return " ".join(said) + "\t" + text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edited", type=Path, nargs="*", help="Rev's clean-verbatim .nlp files")
    parser.add_argument("--verbatim", type=Path, help="the folder of their verbatim versions")
    parser.add_argument("--fluent", type=Path, help="a data directory of fluent text")
    options = parser.parse_args()
    for path in options.edited:
        for pair in edited_pairs(*transcripts(path, options.verbatim)):
            print(pair)
    if options.fluent:
        rng = random.Random(1)
        for line in (options.fluent / "text").read_text("utf-8").splitlines():
            text = line.partition(" ")[2]
            if text.count(" ") >= 2 and re.fullmatch(r"[A-Z][\w ,.?!'’-]*", text):
                print(generated_pair(text, rng))


if __name__ == "__main__":
    main()
