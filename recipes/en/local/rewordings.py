"""Writes long corrections, restarts and a recogniser's errors into fluent spoken sentences.

Corrections of several words are the largest group of a tagger's misses, and restarts the hardest.
A false start here goes back over a few words and then on as some other sentence of the corpus did,
so it reads as naturally as a real one. The same asides also go into sentences with no repair, so
that they alone prove nothing.
"""

import argparse
import json
import random
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from fluent.datadir import write
from stumbles import Sentence

ASIDES = ["{F uh}"] * 8 + ["{F um}"] * 2 + ["{D you know}"] * 5 + ["{D like}", "{D well}"]
ANNOUNCEMENTS = ["{E i mean}", "{E i mean}", "{E or}", "{F uh} {E i mean}"]
OPENERS = {"and", "but", "so", "because", "then", "yeah", "okay"}
SUBJECTS = {"i", "we", "they", "he", "she", "it", "you", "there", "that"}
KINDS = {"rewording": 30, "insertion": 14, "deletion": 6, "fragment": 6, "restart": 9, "none": 35}
MISHEARD_SHARE = 0.2  # Of sentences.
ERROR_RATE = 0.12  # Of their words.


def fluent_sentences(directory: Path) -> list[Sentence]:
    """In lower case, and without the utterances that have a repair."""
    command = ["yodomi", "data", "export", str(directory)]
    sentences = []
    for line in subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines():
        utterance = json.loads(line)
        spans = utterance["disfluencies"]
        words = [
            token["text"].lower()
            for token in utterance["tokens"]
            if not any(span["chars"][0] <= token["chars"][0] < span["chars"][1] for span in spans)
        ]
        is_repaired = any(span["kind"] in ("reparandum", "fragment") for span in spans)
        if not is_repaired and all(re.fullmatch(r"[a-z][a-z'-]*", word) for word in words):
            sentences.append(words)
    return [words for words in sentences if 5 <= len(words) <= 22]


def sound(word: str) -> str:
    """Words that a recogniser confuses tend to share their consonants."""
    consonants = re.sub("[aeiouyhw'-]", "", word).translate(str.maketrans("bdgzvcqm", "ptksfkkn"))
    return re.sub(r"(.)\1", r"\1", consonants)


class Reworder:
    def __init__(self, sentences: list[Sentence], rng: random.Random) -> None:
        self.rng = rng
        self.places: dict[tuple[str, ...], list[tuple[Sentence, int]]] = defaultdict(list)
        for words in sentences:
            for end in range(1, len(words)):
                for start in range(max(0, end - 3), end):
                    self.places[tuple(words[start:end])].append((words, end))
        self.openings = [words for words in sentences if words[0].split("'")[0] in SUBJECTS]
        self.counts = Counter(word for words in sentences for word in words)
        self.common = {word for word, _ in self.counts.most_common(150)}
        self.alike: dict[str, list[str]] = defaultdict(list)
        for word in self.counts:
            self.alike[sound(word)].append(word)

    def continuation(self, context: Sentence, length: int) -> Sentence:
        """How some sentence went on after the last of these words, broken off mid-phrase."""
        for start in range(max(0, len(context) - 3), len(context)):
            places = self.places.get(tuple(context[start:]), [])
            if len(places) > 2:
                words, at = self.rng.choice(places)
                return self.unfinished(words[at : at + length])
        return []

    def unfinished(self, words: Sentence) -> Sentence:
        while len(words) > 1 and words[-1] not in self.common and self.rng.random() < 0.7:
            words = words[:-1]
        return words

    def attempt(self, kind: str, words: Sentence, at: int) -> tuple[Sentence, int]:
        """A false start at words[at], and how many words repair it."""
        rng = self.rng
        retraced = words[at : at + rng.choice([1, 1, 2, 2, 3, 3, 4, 5])]
        count = len(retraced)
        if kind == "rewording":
            other = self.continuation(words[: at + count], rng.choice([1, 1, 1, 2, 2, 3, 4]))
            differs = other and other[:1] != words[at + count : at + count + 1]
            return (retraced + other if differs else []), count + len(other)
        if kind == "insertion":
            added = rng.choice([1, 1, 2, 3])
            skipped = rng.randrange(count)
            said = retraced[:skipped] + words[at + skipped + added : at + count + added]
            is_natural = len(said) == count and self.is_known([*words[:at][-1:], *said])
            return (said if is_natural else []), count + added
        if kind == "deletion":
            lead = self.continuation(words[:at], rng.choice([1, 2])) if at else []
            return (lead + retraced if lead and self.is_known(lead + retraced) else []), count
        if kind == "fragment":
            word = "".join(self.continuation(words[: at + count], 1))
            piece = word[: rng.randint(1, 4)]
            is_cut = piece.isalpha() and piece != word
            return ([*retraced, f"{{W {piece}-}}"] if is_cut else []), count + 1
        said = self.unfinished(rng.choice(self.openings)[: rng.choice([1, 2, 2, 3, 3, 4])])
        is_new = words[at].split("'")[0] in SUBJECTS and said[0] != words[at]
        return (said if is_new and said[-1] in self.common else []), 0

    def is_known(self, words: Sentence) -> bool:
        return all(pair in self.places for pair in zip(words, words[1:], strict=False))

    def mishear(self, words: Sentence) -> Sentence:
        heard = []
        for word in words:
            if self.rng.random() >= ERROR_RATE or word not in self.counts:
                heard.append(word)
            elif len(word) > 3 or len(words) == 1 or self.rng.random() < 0.5:
                others = self.alike[sound(word)]
                heard += self.rng.choices(others, [self.counts[other] for other in others])
        return heard or words

    def reword(self, words: Sentence) -> str | None:
        """The sentence in bracket notation, or None if the chosen change does not fit it."""
        rng = self.rng
        kind = rng.choices(list(KINDS), list(KINDS.values()))[0]
        is_early = kind == "restart" or rng.random() < 0.35
        at = int(words[0] in OPENERS) if is_early else rng.randrange(len(words) - 2)
        said, repaired = ([], 0) if kind == "none" else self.attempt(kind, words, at)
        parts = [words[:at], said, words[at : at + repaired], words[at + repaired :]]
        if rng.random() < MISHEARD_SHARE:
            parts = [self.mishear(part) for part in parts]
        before, reparandum, repair, after = (" ".join(part) for part in parts)
        if kind == "none":
            return " ".join(f"{before} {rng.choice(ASIDES)} {after}".split())
        if not said:
            return None
        gap = rng.choices([rng.choice(ASIDES), rng.choice(ANNOUNCEMENTS), ""], [3, 1, 6])[0]
        inside, outside = (gap, "") if repair else ("", gap)
        return " ".join(f"{before} [ {reparandum} + {inside} {repair} ] {outside} {after}".split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+", help="annotated data directories")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--tries", type=int, default=50_000)
    arguments = parser.parse_args()
    rng = random.Random(1)
    sentences = [words for source in arguments.sources for words in fluent_sentences(source)]
    reworder = Reworder(sentences, rng)
    notations = map(reworder.reword, rng.choices(sentences, k=arguments.tries))
    write(arguments.output, "reworded", filter(None, notations))


if __name__ == "__main__":
    main()
