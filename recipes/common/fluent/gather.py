"""Makes data directories of fluent text from the sources in sources.tsv, and WordNet's glosses.

written-N and plain-N hold the same passages, with and without capitals and punctuation. Part 0 is
kept from the taggers and the language model. prose-dev.txt and prose-test.txt are of other kinds
of writing, unfiltered, and only for measuring. sentences/ feeds the generator of corrections.
"""

import argparse
import csv
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .datadir import escape, plain, write
from .readers import READERS

# The share of the passages in each part.
PARTS = [0.06, 0.32, 0.31, 0.31]
SENTENCE_END = re.compile(
    r"(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|vs)\.)(?<!Mrs\.)(?<=[.?!]) +(?=[A-Z“\"])"
)
FUNCTION_WORDS = "a an the i we he she they it's i'm of and but or with my if are"
# Edited text has its slips and quoted stumbles, which must not be learnt as fluent.
STUMBLE = re.compile(
    r"\b(u+[hm]+|e+r+m*|a+h+|h+m+|m+|eh)\b(?<!['’\d] m)(?<!['’]m)(?<!\d mm)(?<!\bmm)"
    rf"|\b({FUNCTION_WORDS.replace(' ', '|')}),? \2\b(?!-)"
    r"|\b(\w+)['’\w]*(?: \w+){0,2} ?(?:—|--|\.\.\.|…) ?\3"
    r"|\b(\w{1,3})-\4|, (?:sorry|i mean|or rather|no wait|excuse me),",
    re.IGNORECASE,
)
# In talk, a dash or an ellipsis is a sentence that was broken off.
BROKEN_OFF = re.compile(r" - |--|\.\.\.|…|\w- |\bI mean,")


def sentences_of(paragraph: str) -> list[str]:
    tidy = " ".join(re.sub("[\u2060\ufeff]", "", paragraph).split())
    return SENTENCE_END.split(tidy) if re.search("[a-z]", tidy) else []


def passages(paragraph: str, is_talk: bool, rng: random.Random) -> Iterator[str]:
    """Runs of a paragraph's fluent sentences, most of them one sentence long."""
    run: list[str] = []
    for sentence in sentences_of(paragraph):
        is_fluent = not (STUMBLE.search(sentence) or is_talk and BROKEN_OFF.search(sentence))
        is_usable = is_fluent and sentence.count(" ") < 70
        run += [sentence] * is_usable
        if run and (not is_usable or sum(map(len, run)) > rng.randrange(130)):
            yield " ".join(run)
            run = []
    if run:
        yield " ".join(run)


def read(folder: Path, files: str, reader: str, rng: random.Random) -> Iterator[list[str]]:
    """The paragraphs of each file, with the files in random order."""
    paths = sorted(folder.glob(files))
    if not paths:
        raise SystemExit(f"{folder} has no {files}")
    rng.shuffle(paths)
    return (list(READERS[reader](path.read_text("utf-8-sig", "replace"))) for path in paths)


def first_words(lines: Iterable[str], limit: int) -> list[str]:
    """The first different lines, up to so many words."""
    kept: dict[str, None] = {}
    for line in lines:
        if line not in kept and plain(line):
            kept[line] = None
            if (limit := limit - line.count(" ") - 1) <= 0:
                break
    return list(kept)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(line + "\n" for line in lines), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, help="holds each repository as OWNER+NAME")
    parser.add_argument("wordnet", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    rng = random.Random(1)
    with (Path(__file__).parent / "sources.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    glosses = {"use": "learn", "reader": "wordnet", "files": "data.*", "words": "1500000"}
    folders = [options.sources / row["repository"].replace("/", "+") for row in rows]

    parts: list[list[str]] = [[] for _ in PARTS]
    prose: dict[str, list[str]] = {"dev": [], "test": []}
    for folder, row in [*zip(folders, rows, strict=True), (options.wordnet, glosses)]:
        documents, limit = read(folder, row["files"], row["reader"], rng), int(row["words"])
        if row["use"] == "measure":
            every = list(documents)
            for name, half in zip(prose, (every[::2], every[1::2]), strict=True):
                whole = (" ".join(sentences_of(text)) for document in half for text in document)
                prose[name] += first_words(whole, limit // 2)
            continue
        is_talk = row["reader"] == "podcast"
        found = (passages(text, is_talk, rng) for document in documents for text in document)
        kept = first_words((passage for some in found for passage in some), limit)
        print(folder.name, sum(line.count(" ") + 1 for line in kept), "words")
        write_lines(options.output / "sentences" / f"{folder.name}.txt", kept)
        for line, part in zip(kept, rng.choices(parts, PARTS, k=len(kept)), strict=True):
            part.append(line)

    for number, part in enumerate(parts):
        rng.shuffle(part)
        write(options.output / f"written-{number}", f"w{number}-", map(escape, part))
        write(options.output / f"plain-{number}", f"p{number}-", map(plain, part))
    for name, lines in prose.items():
        write_lines(options.output / f"prose-{name}.txt", lines)
        write_lines(options.output / f"prose-{name}-plain.txt", map(plain, lines))


if __name__ == "__main__":
    main()
