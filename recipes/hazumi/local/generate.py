"""Writes more Japanese training text, by varying the utterances of a data directory.

Words are swapped for others from a dictionary, so that the tagger cannot learn them by heart.
Fragments are cut from readings. Demonstratives and doubled words, which must stay, are put in.
Fillers and punctuation are written as recognisers write them. Full and half width and decomposed
kana need no examples, since models see only the normal form of a token.

sentences.txt, which a language model wrote, adds the grammar of lectures, news and business.
"""

import argparse
import csv
import math
import re
import string
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from random import Random

from synthetic import datadir
from synthetic.japanese import HIRAGANA, PIECE
from synthetic.openjtalk import frontend, morae

OPEN_CLASSES = {
    *(("名詞", subclass) for subclass in ("一般", "サ変接続", "形容動詞語幹", "固有名詞")),
    ("動詞", "自立"),
    ("形容詞", "自立"),
    ("副詞", "一般"),
    ("副詞", "助詞類接続"),
}
BOUND = {"助詞", "助動詞", "非自立", "接尾", ""}
DOUBLED = re.compile(r"(..+)\1|.々")
# In speech あの before a noun is nearly always a filler, except before these.
POINTED_AT = "人 方 子 男 女 先生 時 とき 頃 ころ 日 夜 店 辺 山 家 会社 場所 話 件 本 曲 映画 車"
SPELLINGS = {
    "まー": "まあ まあ まぁ",
    "えー": "えぇ えーー",
    "あー": "あぁ あーー",
    "あのー": "あのう あのう あのぉ アノー",
    "そのー": "そのう そのぉ",
    "えっと": "ええと えと ええっと エット",
    "えーっと": "えーと えーと ええと えぇと エート",
    "うーん": "うーん うーんと うーむ",
}
KANA_ROWS = (
    "アイウエオ カキクケコ サシスセソ タチツテト ナニヌネノ ハヒフヘホ マミムメモ ラリルレロ"
)
SENTENCE_ENDS = ("です", "ます", "した", "せん", "ね", "よ", "か")


@dataclass(frozen=True)
class Word:
    text: str
    kind: str = ""  # its mark in an annotation
    grammar: tuple[str, ...] = ("", "")  # part of speech, subclass and inflection
    reading: str = ""

    @property
    def is_noun(self) -> bool:
        return self.grammar[0] == "名詞" and self.grammar[:2] in OPEN_CLASSES


COMMA = Word("、")


def entry(text: str, features: Sequence[str]) -> Word:
    """A word with MeCab's features."""
    reading = features[7] if len(features) > 7 else ""
    return Word(text, "", (*features[:2], *features[4:6]), reading)


def parse(annotation: str) -> list[Word]:
    words = []
    for kind, marked, fluent in PIECE.findall(annotation):
        rows = [row.split(",") for row in frontend().run_mecab(fluent)] if fluent else []
        if fluent and "".join(row[0] for row in rows) == fluent:
            words += [entry(row[0], row[1:]) for row in rows]
        else:
            words.append(Word(marked or fluent or COMMA.text, kind))
    return words


class Pool:
    """Words to draw, the cheaper in the dictionary the more often."""

    def __init__(self, entries: Sequence[tuple[Word, int]]) -> None:
        self.words = [word for word, _ in entries]
        self.weights = list(accumulate(math.exp(-cost / 700) for _, cost in entries))

    def draw(self, rng: Random) -> Word:
        return rng.choices(self.words, cum_weights=self.weights)[0]


def read_dictionary(directory: Path) -> Iterable[tuple[Word, int]]:
    for path in sorted(directory.glob("*.csv")):
        with path.open(encoding="euc_jis_2004", newline="") as file:
            for row in csv.reader(file):
                if (row[4], row[5]) in OPEN_CLASSES and row[0].isalpha():
                    yield entry(row[0], row[4:]), int(row[3])


class Generator:
    def __init__(self, dictionary: Path, corpus: Sequence[Sequence[Word]], seed: int) -> None:
        self.rng = Random(seed)
        by_grammar = defaultdict(list)
        for word, cost in read_dictionary(dictionary):
            by_grammar[word.grammar].append((word, cost))
        self.pools = {grammar: Pool(entries) for grammar, entries in by_grammar.items()}
        adverbs = (e for grammar, es in by_grammar.items() if grammar[0] == "副詞" for e in es)
        self.doubled = Pool([(w, cost // 3) for w, cost in adverbs if DOUBLED.fullmatch(w.text)])
        nouns = by_grammar["名詞", "一般", "*", "*"]
        self.loanwords = Pool([(w, 0) for w, _ in nouns if re.fullmatch("[ァ-ヴー]+", w.text)])
        words = [word for utterance in corpus for word in utterance]
        self.fillers = [word for word in words if word.kind == "F"]
        self.slips = [word for word in words if word.kind == "W" and len(word.text) <= 2]

    def happens(self, probability: float) -> bool:
        return self.rng.random() < probability

    def vary(self, words: Sequence[Word], fragment_rate: float) -> list[Word]:
        varied: list[Word] = []
        words = self.swap(self.as_written(words) if self.happens(0.15) else words)
        for index, word in enumerate(words):
            before = words[index - 1].grammar[0] if index else ""
            joins_before = before == "接頭詞" or before == word.grammar[0] == "名詞"
            if not joins_before and not BOUND & {*word.grammar[:2]} and word.text != "する":
                added, word = self.fluent_additions(word)
                varied += added
                if not added and self.happens(fragment_rate):
                    varied += self.false_start([word, *words[index + 1 : index + 5]])
                elif not added and self.happens(0.015):
                    varied.append(self.rng.choice(self.fillers))
            varied.append(word)
        return self.as_recognised(varied) if self.happens(0.5) else varied

    def as_written(self, words: Sequence[Word]) -> list[Word]:
        """Formal speech ends a clause on a bare verb, which looks cut off: 確認し、."""
        return [
            word
            for before, word, after in zip(
                [COMMA, *words], words, [*words[1:], Word("")], strict=False
            )
            if not (
                before.grammar[-1] == "連用形" and word.text in ("て", "ます") and after == COMMA
            )
        ]

    def swap(self, words: Sequence[Word]) -> list[Word]:
        swapped = list(words)
        for index, word in enumerate(words):
            # A real fragment needs the word that it begins.
            is_needed = any(other.kind == "W" for other in words[max(index - 5, 0) : index])
            is_auxiliary = word.grammar[0] == "動詞" and word.reading[:1] in "シスサアイナデ"
            if word.grammar in self.pools and not is_needed and not is_auxiliary:
                if word.is_noun and self.happens(0.09):
                    swapped[index] = replace(word, text=self.foreign_word(), reading="")
                elif self.happens(0.3):
                    swapped[index] = self.pools[word.grammar].draw(self.rng)
        return swapped

    def foreign_word(self) -> str:
        """A loanword that may be in no dictionary, a number, or Latin letters."""
        if self.happens(0.6):
            first, second = (morae(self.loanwords.draw(self.rng).text) for _ in range(2))
            ending = self.rng.choice(("", "", "", "", "", "", "ー", "アー", "エー"))
            return (
                "".join(first[: self.rng.randint(2, 5)] + second[self.rng.randint(0, 5) :]) + ending
            )
        if self.happens(0.4):
            return (
                f"{self.rng.randrange(10 ** self.rng.randint(1, 4))}{self.rng.choice('個人円年')}"
            )
        return "".join(self.rng.choices(string.ascii_letters, k=self.rng.randint(1, 7)))

    def fluent_additions(self, word: Word) -> tuple[list[Word], Word]:
        """Words that look disfluent to put before `word`, and what then stands in its place."""
        if word.is_noun and self.happens(0.012):
            noun = replace(word, text=self.rng.choice(POINTED_AT.split()))
            return [Word(self.rng.choice(("あの", "あの", "その")))], noun
        if word.is_noun and self.happens(0.012):
            return [Word(self.rng.choice(("その", "その", "この", "どの")))], word
        return [self.doubled.draw(self.rng)] if self.happens(0.008) else [], word

    def false_start(self, following: Sequence[Word]) -> list[Word]:
        """A fragment, mostly of the next word, with any hesitation after it."""
        later = [word for word in following[1:] if word.grammar[:2] in OPEN_CLASSES]
        target = self.rng.choice(later) if later and self.happens(0.2) else following[0]
        sounds = morae(target.reading)
        longest = len(sounds) - (len(sounds) > 1 or "ぁ" <= target.text[0] <= "ヺ")
        if self.happens(0.12) or longest < 1:
            fragment = self.rng.choice(self.slips)
        else:
            heard = sounds[: min(self.rng.choices((1, 2, 3, 4), (52, 33, 11, 4))[0], longest)]
            if self.happens(0.1):
                row = next((row for row in KANA_ROWS.split() if heard[-1][0] in row), heard[-1:])
                heard[-1] = self.rng.choice(row)
            text = "".join(heard) + "っ" * (heard[-1] not in "ッンー" and self.happens(0.03))
            is_katakana = "ァ" <= target.text[0] <= "ヺ" and self.happens(0.8)
            fragment = Word(text if is_katakana else text.translate(HIRAGANA), "W")
        hesitation = [self.rng.choice(self.fillers)] * self.happens(0.18)
        return [fragment, *[COMMA] * self.happens(0.3), *hesitation]

    def as_recognised(self, words: Sequence[Word]) -> list[Word]:
        """Commas follow grammar and fillers rather than pauses, and sentences end in stops."""
        written: list[Word] = []
        for word, following in zip(words, [*words[1:], COMMA], strict=True):
            if word.kind in ("F", "B"):
                written.append(replace(word, text=self.respell(word.text)))
                written += [COMMA] * (following != COMMA and self.happens(0.5))
            elif word != COMMA:
                written.append(word)
            elif written and written[-1].text.endswith(SENTENCE_ENDS):
                written.append(Word(self.rng.choice("。。。、")))
            elif written and (written[-1].kind or self.happens(0.5)):
                written.append(word)
        return written + [Word(self.rng.choice("。。。。。。？！"))] * (written[-1] != COMMA)

    def respell(self, filler: str) -> str:
        if filler in SPELLINGS and self.happens(0.4):
            filler = self.rng.choice(SPELLINGS[filler].split())
        if self.happens(0.25):
            filler = filler.replace(
                "ー", self.rng.choice("ー〜") * self.rng.choice((1, 1, 2, 3, 6))
            )
        return filler


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="an annotated data directory")
    parser.add_argument("dictionary", type=Path, help="the source of NAIST-jdic, in EUC-JP")
    parser.add_argument(
        "target", type=Path, help="where to write the data directories rich and lean"
    )
    parser.add_argument("--copies", type=int, default=7, help="of the source, in rich")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    # Short replies have nothing to vary, and a backslash escapes a mark that would be misread.
    annotations = [utterance.annotation for utterance in datadir.read(options.source)]
    corpus = [parse(line) for line in annotations if len(line) > 10 and "\\" not in line]
    written = Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").split()
    corpus += [parse(sentence) for sentence in written] * 12
    generator = Generator(options.dictionary, corpus, options.seed)
    # The last epochs should meet fragments about as often as real speech has them.
    for name, copies, fragment_rate in [("rich", options.copies, 0.07), ("lean", 2, 0.012)]:
        tables = defaultdict(list)
        for number, source in enumerate(corpus * copies):
            words, key = generator.vary(source, fragment_rate), f"{name}-{number:07}"
            marked = (f"{{{word.kind} {word.text}}}" if word.kind else word.text for word in words)
            tables["annotations"].append((key, "".join(marked)))
            tables["text"].append((key, "".join(word.text for word in words)))
            tables["utt2spk"].append((key, name))
            tables["utt2lang"].append((key, "ja"))
        (options.target / name).mkdir(parents=True, exist_ok=True)
        datadir.write(options.target / name, tables)


if __name__ == "__main__":
    main()
