"""Annotated utterances, and the views of them that the teacher learns from."""

import json
import random
import re
import subprocess
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

KINDS = ["filler", "fragment", "reparandum", "editing-term", "marker", "backchannel"]
# The teacher's outputs: what is true of a word, each with its own sigmoid. docs/teacher.md
# defines them.
FACTS = [*KINDS, "continues", "interrupted", "repair"]
CLITIC = re.compile(r"(?<=.)(n't|'s|'re|'ve|'ll|'d|'m)$")


@dataclass(frozen=True)
class Word:
    text: str
    mark: str  # The punctuation after it.
    facts: frozenset[str]


@dataclass(frozen=True)
class Example:
    words: list[Word]
    weight: float


@dataclass(frozen=True)
class Views:
    """The chance of each change to an utterance."""

    join: float = 0.08
    plain: float = 0.75
    drop_fragments: float = 0.5
    hide_hyphens: float = 0.1
    split_clitics: float = 0.3


def words_of(utterance: dict[str, Any]) -> list[Word]:
    text, tokens = utterance["text"], utterance["tokens"]
    starts, ends = ([token["chars"][side] for token in tokens] for side in (0, 1))
    facts: list[set[str]] = [set() for _ in tokens]

    def covered(chars: list[int]) -> list[set[str]]:
        return facts[bisect_right(ends, chars[0]) : bisect_left(starts, chars[1])]

    for span in utterance["disfluencies"]:
        inside, is_reparandum = covered(span["chars"]), span["kind"] == "reparandum"
        for index, word in enumerate(inside):
            word.add(span["kind"])
            if index > 0 and not is_reparandum:
                word.add("continues")
        if is_reparandum and inside:
            inside[-1].add("interrupted")
        for word in covered(span["repair"]) if span.get("repair") else []:
            word.add("repair")
    gaps = (text[end:start] for end, start in zip(ends, [*starts[1:], len(text)], strict=False))
    return [
        Word(token["text"], "".join(gap.split()), frozenset(known))
        for token, gap, known in zip(tokens, gaps, facts, strict=False)
    ]


def read_turns(directory: Path) -> list[list[list[Word]]]:
    """Each speaker's utterances, in spoken order."""
    command = ["yodomi", "data", "export", str(directory)]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    speakers = groupby(map(json.loads, lines), lambda line: line["speaker"] or line["id"])
    return [[words_of(utterance) for utterance in said] for _, said in speakers]


def without_fragments(words: list[Word]) -> list[Word]:
    kept: list[Word] = []
    for word in words:
        if "fragment" not in word.facts:
            kept.append(word)
        elif "interrupted" in word.facts and kept and "reparandum" in kept[-1].facts:
            kept[-1] = replace(kept[-1], facts=kept[-1].facts | {"interrupted"})
    return kept


def with_clitics_split(words: list[Word]) -> Iterator[Word]:
    for word in words:
        stem, *clitic = CLITIC.split(word.text)
        if not clitic:
            yield word
            continue
        yield Word(stem, "", word.facts - {"interrupted"})
        in_span = word.facts & (set(KINDS) - {"reparandum"})
        yield Word(clitic[0], word.mark, word.facts | {"continues"} if in_span else word.facts)


def view(words: list[Word], views: Views, rng: random.Random) -> list[Word]:
    if rng.random() >= views.plain:
        return words
    words = [Word(word.text.lower(), "", word.facts) for word in words]
    if rng.random() < views.drop_fragments:
        words = without_fragments(words)
    elif rng.random() < views.hide_hyphens:
        words = [replace(word, text=word.text.rstrip("-") or word.text) for word in words]
    return list(with_clitics_split(words)) if rng.random() < views.split_clitics else words


def draw(
    turns: list[list[list[Word]]], share: float, fluent: float, views: Views, rng: random.Random
) -> Iterator[Example]:
    """About `share` of the utterances.

    Those without a repair teach little, so only a part of them, `fluent`, is drawn, and is
    weighted to stand for the rest.
    """
    for said in turns:
        at = 0
        while at < len(said):
            count = rng.randint(2, 6) if rng.random() < views.join else 1
            words = [word for utterance in said[at : at + count] for word in utterance]
            at += count
            words = view(words, views, rng)
            chance = 1.0 if any("reparandum" in word.facts for word in words) else fluent
            # Single words are a third of a conversation's utterances.
            if words and rng.random() < share * chance * (0.15 if len(words) == 1 else 1):
                yield Example(words, 1 / chance)
