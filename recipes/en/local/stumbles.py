"""Makes data directories from fluent English: as it stands, and with disfluencies written in.

Conversations show neither the fluent prose that must be left alone nor the corrections and spelled
fillers of dictation. The sources are GUM's written genres, WordNet's glosses, and the sentences
of Earnings-22 that show no sign of disfluency. Every fifth GUM document is kept for dev or test.
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from fluent import readers
from fluent.datadir import escape, write

FILLERS = ["uh"] * 8 + ["um"] * 8 + ["er", "erm", "uhm", "ah", "eh", "erm", "er"]
EDITING_TERMS = ["I mean"] * 6 + ["sorry", "no", "or rather"] * 2 + [
    *("no wait", "wait no", "no sorry", "sorry I mean", "I meant", "excuse me", "scratch that"),
    *("actually no", "make that", "no actually", "I should say"),
]  # fmt: skip
# A slip tends to stay within one of these sets.
SETS = [
    "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "January February March April June July August September October November December",
    "today tomorrow yesterday tonight",
    "morning afternoon evening night",
    "two three four five six seven eight nine ten eleven twelve twenty thirty fifty",
    "first second third fourth last next",
    "red green blue yellow black white",
    "north south east west",
    "minutes hours days weeks months years",
    "mother father brother sister son daughter wife husband",
]
SET_OF = {word: line.split() for line in SETS for word in line.split()}
PREPOSITIONS = {"to", "for", "on", "at", "in", "from", "with", "by", "of", "about"}
LEADS = PREPOSITIONS | {"the", "a", "an", "my", "our", "your", "his", "her", "their", "this"}

Sentence = list[str]


def bare(word: str) -> str:
    return re.sub(r"^\W+|\W+$", "", word)


def gum(files: Iterable[Path]) -> Iterator[Sentence]:
    for path in files:
        yield from (line.split() for line in path.read_text("utf-8").splitlines())


def wordnet(folder: Path) -> Iterator[Sentence]:
    for path in sorted(folder.glob("data.*")):
        yield from (gloss.split() for gloss in readers.wordnet(path.read_text("utf-8")))


def earnings(folder: Path) -> Iterator[Sentence]:
    """Sentences without a filler, a cut-off, a non-speech mark, or a word repeated nearby."""
    for path in sorted(folder.rglob("*.nlp")):
        sentence: Sentence = []
        for line in path.read_text("utf-8").splitlines()[1:]:
            fields = line.split("|")
            sentence.append(fields[0] + fields[4])
            if fields[4] in (".", "?"):
                words = [bare(word).lower() for word in sentence]
                suspect = any(
                    word in FILLERS
                    or word in ("mean", "know", "sorry")
                    or word in words[i + 1 : i + 4]
                    for i, word in enumerate(words)
                )
                if not suspect and not re.search(r"[<…]|-\W* ", " ".join(sentence) + " "):
                    yield sentence
                sentence = []


class Speaker:
    """Writes disfluencies into sentences, in bracket notation."""

    def __init__(self, sentences: list[Sentence], rng: random.Random) -> None:
        self.rng = rng
        counts = Counter(bare(word) for sentence in sentences for word in sentence)
        self.function_words = {word for word, _ in counts.most_common(120)}
        self.lower_case = {word for word in counts if counts[word] > counts[word.capitalize()]}
        # Words that have followed the same word, and look alike, can stand in for each other.
        self.followers: dict[tuple[str, str], list[str]] = defaultdict(list)
        for sentence in sentences:
            for before, word in zip(sentence, sentence[1:], strict=False):
                if bare(word).isalnum() and bare(word) not in self.function_words:
                    self.followers[self.slot(before, bare(word))].append(bare(word))

    @staticmethod
    def slot(before: str, word: str) -> tuple[str, str]:
        ending = next((end for end in ("ing", "ed", "ly", "s") if word.endswith(end)), "")
        return before.lower(), "0" if word.isdigit() else "A" if word[:1].isupper() else ending

    def filler(self, capital: bool) -> str:
        word = self.rng.choice(FILLERS)
        if self.rng.random() < 0.25:
            at = self.rng.randrange(len(word))
            word = word[:at] + word[at] * self.rng.randint(1, 3) + word[at:]
        return f"{{F {word.capitalize() if capital else word}}}"

    def interregnum(self, filled: float, announced: float) -> tuple[str, str]:
        """The punctuation after a reparandum, and what stands between that and the repair."""
        parts = [self.filler(False)] if self.rng.random() < filled else []
        if self.rng.random() < announced:
            parts.append(f"{{E {self.rng.choice(EDITING_TERMS)}}}")
        mark = self.rng.choice([",", ",", ",", "", "", "...", " —"])
        gap = "".join(
            part + ("," if mark and self.rng.random() < 0.7 else "") + " " for part in parts
        )
        return mark, gap

    def cut(self, word: str) -> str:
        return word[: self.rng.randint(1, min(5, len(word) - 2))]

    def slip(self, words: Sentence, at: int) -> str | None:
        """Another word that might have been said in the place of words[at]."""
        word = bare(words[at])
        if word in self.function_words and word not in SET_OF:
            return None
        if word.isdigit():
            choices = [str(self.rng.randrange(10 ** len(word)))]
        else:
            choices = SET_OF.get(word) or self.followers[self.slot(words[at - 1], word)]
        other = self.rng.choice(choices) if choices else word
        return other if other != word and word.isalnum() else None

    def stumble(self, words: Sentence) -> str | None:
        """The sentence with one disfluency, or None if the chosen kind does not fit the place."""
        rng = self.rng
        kind = rng.choices(["filler", "repeat", "fragment", "correction"], [3, 3, 3, 6])[0]
        salient = [
            i for i, word in enumerate(words) if i and (bare(word) in SET_OF or not word.islower())
        ]
        at = rng.choice(salient) if salient and rng.random() < 0.5 else rng.randrange(len(words))
        at = 0 if kind in ("filler", "repeat") and rng.random() < 0.25 else at
        start = at
        while start and words[start - 1].lower() in LEADS and rng.random() < 0.6:
            start -= 1
        word, mark, gap = bare(words[at]), "", ""
        if not word or not words[at].startswith(word) or escape(word) != word:
            return None
        before, lead = " ".join(map(escape, words[:start])), words[start:at]
        repair, after = [*lead, word], escape(words[at][len(word) :])
        rest = " ".join(map(escape, words[at + 1 :]))
        if start == 0 and repair[0].lower() in self.lower_case:
            repair[0] = repair[0].lower()

        if kind == "filler":
            comma = rng.choice([",", ",", ""])
            opening = before + (comma if before[-1:].isalnum() else "")
            filler = self.filler(not start) + comma
            return f"{opening} {filler} {' '.join(repair)}{after} {rest}".strip()
        if kind == "repeat":
            said = [*lead, word] if not lead or rng.random() < 0.5 else lead
            mark, gap = self.interregnum(0.35, 0.02)
            if not lead and not gap and word.lower() not in LEADS and rng.random() < 0.7:
                return None  # A content word said twice is as often emphasis.
            if said is lead:
                repair, after = repair[:-1], f" {word}{after}"
            if len(said) > 1 and not gap and rng.random() < 0.2:
                mark, repair[0] = ".", repair[0].capitalize()
        elif kind == "fragment":
            if len(word) < 4 or not word.isalpha():
                return None
            piece = self.cut(word)
            if not lead and len(piece) <= 2 and rng.random() < 0.5:
                stutter = f"[ {{W {piece}-}}+" * (times := rng.randint(1, 2))
                return f"{before} {stutter}{word}{' ]' * times}{after} {rest}".strip()
            # Without its hyphen a fragment must be long enough not to pass for a word.
            hyphen = (
                "" if len(piece) >= 3 and piece.lower() not in LEADS and rng.random() < 0.5 else "-"
            )
            said = [*lead, f"{{W {piece}{hyphen}}}"]
            mark, gap = self.interregnum(0.15, 0.0) if rng.random() < 0.5 else ("", "")
        else:
            if not at or (other := self.slip(words, at)) is None:
                return None
            said = [*lead, other]
            # A filler alone can announce a correction that goes back over its lead.
            mark, gap = self.interregnum(
                *((1.0, 0.0) if lead and rng.random() < 0.2 else (0.4, 1.0))
            )
        return (
            f"{before} [ {' '.join(said)}{mark} + {gap}{' '.join(repair)} ]{after} {rest}".strip()
        )


def echoes(speaker: Speaker, sentences: list[Sentence], rng: random.Random) -> Iterator[str]:
    """Fluent speech that repeats itself: refrains, parallel sentences, and parallel clauses."""
    by_subject: dict[str, list[Sentence]] = defaultdict(list)
    for words in sentences:
        if len(words) <= 6 and words[0] in ("I", "We", "He", "She", "They", "You", "It"):
            by_subject[words[0]].append(words)
    for words in rng.sample([words for words in sentences if len(words) <= 12], 2000):
        copies = [list(words) for _ in range(rng.randint(2, 4))]
        for copy in copies:
            at = rng.randrange(1, len(words))
            if rng.random() < 0.5 and (other := speaker.slip(words, at)):
                copy[at] = copy[at].replace(bare(copy[at]), other)
        said = (speaker.stumble(copy) if rng.random() < 0.3 else None for copy in copies)
        yield " ".join(s or plain for s, plain in zip(said, unmarked(copies), strict=True))
    for subject in rng.choices(sorted(by_subject), k=800):
        first, *rest = unmarked(rng.sample(by_subject[subject], rng.randint(2, 3)))
        clauses = [first, *(c if subject == "I" else c[0].lower() + c[1:] for c in rest)]
        yield ", ".join(clause.rstrip(".") for clause in clauses) + "."


def unmarked(sentences: Iterable[Sentence]) -> list[str]:
    return [" ".join(map(escape, sentence)) for sentence in sentences if sentence]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("gum", "wordnet", "earnings", "output"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    rng = random.Random(1)
    documents = sorted(arguments.gum.glob("*.txt"))
    write(arguments.output / "written-dev", "gum", unmarked(gum(documents[::10])))
    write(arguments.output / "written-test", "gum", unmarked(gum(documents[5::10])))

    prose = list(gum(path for n, path in enumerate(documents) if n % 5))
    glosses, calls = list(wordnet(arguments.wordnet)), list(earnings(arguments.earnings))
    short = [s for s in prose * 2 + glosses + calls * 3 if 3 <= len(s) <= 18]
    speaker = Speaker(prose + glosses + calls, rng)
    stumbles = (speaker.stumble(sentence) for sentence in rng.sample(short, 30_000))
    others = rng.sample(glosses, 16_000) + rng.sample(calls, min(len(calls), 5_000))
    notations = unmarked(prose + others) + [notation for notation in stumbles if notation]
    rng.shuffle(notations)
    write(arguments.output / "generated", "gen", notations)
    write(arguments.output / "echoes", "echo", echoes(speaker, short, rng))


if __name__ == "__main__":
    main()
