"""Parsed sentences, and the phrases that could stand in each other's place."""

import json
import random
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from . import figures

Words = list[str]

NAMES = ("PERSON", "GPE", "ORG", "FAC", "LOC")
FIGURES = ("CD", "CARDINAL", "MONEY", "QUANTITY", "PERCENT", "ORDINAL")
TIMES = ("DATE", "TIME")
# How much likelier than a noun's a slip is in each class of phrase.
SALIENCE = dict.fromkeys(NAMES + FIGURES + TIMES, 6.0) | {"NP": 3.0, "JJ": 2.0, "RB": 0.2}
# A slip tends to stay within one of these sets.
SETS = [
    "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "January February March April June July August September October November December",
    "today tomorrow yesterday tonight",
    "morning afternoon evening night noon midnight",
    "first second third fourth fifth last next",
    "red green blue yellow black white grey brown",
    "north south east west",
    "left right front back top bottom",
    "on off up down in out",
    "minutes hours days weeks months years",
    "mother father brother sister son daughter wife husband",
    "can could will would should",
]
SET_OF = {word: line.split() for line in SETS for word in line.split()}


def bare(word: str) -> str:
    return word.rstrip(",.?!:")


def unpunctuated(words: Words) -> Words:
    return [*words[:-1], bare(words[-1])] if words else []


@dataclass(frozen=True)
class Phrase:
    kind: str
    context: str
    start: int
    end: int


@dataclass
class Sentence:
    """Its first word has a capital only if it always does."""

    words: Words
    tags: list[str]
    edges: list[int]
    phrases: list[Phrase]

    def of(self, phrase: Phrase) -> Words:
        return unpunctuated(self.words[phrase.start : phrase.end])

    def with_words(self, phrase: Phrase, words: Words) -> Words:
        """The sentence with other words in the place of a phrase."""
        last = self.words[phrase.end - 1]
        closed = [*words[:-1], words[-1] + last[len(bare(last)) :]]
        return [*self.words[: phrase.start], *closed, *self.words[phrase.end :]]

    @property
    def is_one_clause(self) -> bool:
        return len(self.words) <= 9 and all(word == bare(word) for word in self.words[:-1])


class Grammar:
    """Draws sentences and phrases from a parsed sample."""

    def __init__(self, path: Path, rng: random.Random) -> None:
        self.rng = rng
        rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        inside = Counter(bare(word) for row in rows for word in row["text"].split()[1:])
        self.sentences: list[Sentence] = []
        self.pools: dict[str, list[Words]] = defaultdict(list)
        for row in rows:
            first, *rest = row["text"].split()
            is_name = row["tags"][0] == "NNP" and not inside[bare(first).lower()]
            if not is_name and inside[bare(first)] <= inside[bare(first).lower()]:
                first = first[0].lower() + first[1:]
            phrases = [Phrase(*phrase) for phrase in row["phrases"]]
            self.add(Sentence([first, *rest], row["tags"], row["edges"], phrases))
        self.clauses = [s for s in self.sentences if s.is_one_clause and s.words[-1][-1] == "."]
        self.commands = [s for s in self.clauses if s.tags[0] == "VB"]
        self.questions = [s for s in self.sentences if s.words[-1].endswith("?")]

    def add(self, sentence: Sentence) -> None:
        if not all(map(bare, sentence.words)):
            return
        sentence.phrases = [p for p in sentence.phrases if p.end - p.start <= 5]
        self.sentences.append(sentence)
        for phrase in sentence.phrases:
            self.pools[phrase.kind].append(sentence.of(phrase))
            self.pools[f"{phrase.kind} {phrase.context}"].append(sentence.of(phrase))

    def chance(self, p: float) -> bool:
        return self.rng.random() < p

    def sentence(self) -> Sentence:
        pools = [self.sentences, self.clauses, self.commands]
        return self.rng.choice(self.rng.choices(pools, [5, 3, 2])[0])

    def clause(self) -> Words:
        return self.rng.choice(self.commands if self.chance(0.25) else self.clauses).words

    def phrase(self, *kinds: str) -> Words:
        return self.rng.choice(self.pools[self.rng.choice(kinds)])

    def slot(self, sentence: Sentence, *kinds: str) -> Phrase:
        """A phrase in which one might slip. Raises IndexError if it has none of `kinds`."""
        found = [phrase for phrase in sentence.phrases if not kinds or phrase.kind in kinds]
        weights = [SALIENCE.get(phrase.kind, 1.0) for phrase in found]
        return self.rng.choices(found, weights)[0]

    def like(self, words: Words, phrase: Phrase) -> Words:
        """Other words of the same class. Raises IndexError if it draws the same."""
        other = self.varied(words) if self.chance(0.8) else words
        if other == words and phrase.kind in NAMES and len(words) > 1 and self.chance(0.5):
            other = [self.phrase(phrase.kind)[0], *words[1:]]
        if other == words:
            near = self.pools[f"{phrase.kind} {phrase.context}"]
            other = self.rng.choice(near if len(near) > 2 else self.pools[phrase.kind])
            if phrase.kind == "PP" and self.chance(0.7):
                other = [words[0], *other[1:]]
        if other == words:
            raise IndexError
        return other

    def varied(self, words: Words) -> Words:
        """The same words with one figure, day, colour or the like changed, if they have any."""
        places = [n for n, word in enumerate(words) if word in SET_OF or figures.is_figure(word)]
        places = [n for n in places if len(words) == 1 or not re.fullmatch("on|in|up", words[n])]
        if not places:
            return words
        at = self.rng.choice(places)
        word = words[at]
        other = self.rng.choice(SET_OF[word]) if word in SET_OF else figures.like(word, self.rng)
        return [*words[:at], other, *words[at + 1 :]]

    def with_figure(self, sentence: Sentence) -> Sentence:
        """The sentence with a made-up amount, time or code, of which the sources have too few."""
        phrase = self.slot(sentence, "NP", *FIGURES, *TIMES)
        figure = figures.invent(self.rng).split()
        words, end = sentence.with_words(phrase, figure), phrase.start + len(figure)
        tags = [*sentence.tags[: phrase.start], *["CD"] * len(figure), *sentence.tags[phrase.end :]]
        edges = [edge for edge in sentence.edges if edge <= phrase.start]
        numbers = [n for n in range(phrase.start, end) if figures.is_figure(bare(words[n]))]
        phrases = [Phrase("CARDINAL", "", phrase.start, end)]
        phrases += [Phrase("CARDINAL", "", numbers[0], numbers[-1] + 1)] if numbers else []
        return Sentence(words, tags, edges, phrases)
