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
    "early late",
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


def subject(words: Words) -> str:
    return re.split("['’]", words[0])[0]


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

    def holding(self, phrase: Phrase, words: Words, tag: str, kind: str) -> "Sentence":
        """The same, as a sentence whose only phrase is the new one."""
        tags = [*self.tags[: phrase.start], *[tag] * len(words), *self.tags[phrase.end :]]
        edges = [edge for edge in self.edges if edge <= phrase.start]
        new = Phrase(kind, "", phrase.start, phrase.start + len(words))
        return Sentence(self.with_words(phrase, words), tags, edges, [new])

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
        self.tag_of = {
            w: tag for s in self.sentences for w, tag in zip(s.words, s.tags, strict=True)
        }
        self.clauses = [s for s in self.sentences if s.is_one_clause and s.words[-1][-1] == "."]
        self.commands = [s for s in self.clauses if s.tags[0] == "VB"]
        self.by_subject: dict[str, list[Words]] = defaultdict(list)
        for clause in self.clauses:
            self.by_subject[subject(clause.words)].append(clause.words)
        self.questions = [s for s in self.sentences if s.words[-1].endswith("?")]

    def add(self, sentence: Sentence) -> None:
        if not all(any(map(str.isalnum, word)) for word in sentence.words):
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
        if phrase.kind in NAMES and other == words and self.chance(0.7):
            kept = self.rng.choice([0, 0, 0, 1]) * (len(words) > 1)
            other = [*self.name(len(words) - kept), *words[len(words) - kept :]]
        elif phrase.kind in ("NP", *TIMES) and len(words) > 1 and self.chance(0.3):
            other = [self.same_tag(word) for word in other]
        if other == words:
            near = self.pools[f"{phrase.kind} {phrase.context}"]
            other = self.rng.choice(near if len(near) > 2 else self.pools[phrase.kind])
            if phrase.kind == "PP" and self.chance(0.7):
                other = [words[0], *other[1:]]
        if other == words:
            raise IndexError
        return other

    def name(self, length: int) -> Words:
        return [self.rng.choice(self.phrase("PERSON", "PERSON", "GPE")) for _ in range(length)]

    def same_tag(self, word: str) -> str:
        if word in SET_OF:
            return self.rng.choice(SET_OF[word])
        tag = self.tag_of.get(word, "")
        return self.phrase(tag)[0] if tag in ("JJ", "NN", "NNS") else word

    def with_name(self, sentence: Sentence) -> Sentence:
        """The sentence with a made-up name of one to three words."""
        phrase = self.slot(sentence, "NP", *NAMES)
        name = self.name(self.rng.choice([1, 2, 2, 2, 3]))
        return sentence.holding(phrase, name, "NNP", "PERSON")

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
        made = sentence.holding(phrase, figures.invent(self.rng).split(), "CD", "CARDINAL")
        places = range(phrase.start, made.phrases[0].end)
        if numbers := [n for n in places if figures.is_figure(bare(made.words[n]))]:
            made.phrases.append(Phrase("CARDINAL", "", numbers[0], numbers[-1] + 1))
        return made
