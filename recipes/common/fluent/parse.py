"""Parses a sample of gather.py's short sentences, for the generator of corrections.

It needs spaCy and its model en_core_web_sm. The sentences of part 0 go to parsed-0.jsonl, and
the others to parsed.jsonl.
"""

import argparse
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .gather import sentences_of

SIMPLE = re.compile(r"[A-Z][\w ,'’$%:.-]*\w[.?!]")
# People dictate requests, figures and instructions more than they do novels.
SENTENCES = {"changelog": 22_000, "dstc8": 16_000, "wordnet": 24_000, "standardebooks": 1_100}
OTHER_SENTENCES = 6_000


def phrases(doc: Any, word_of: list[int]) -> Iterator[tuple[str, str, int, int]]:
    """Each phrase's class, the context in which it stands, and its range of words."""

    def entry(kind: str, span: Any) -> tuple[str, str, int, int]:
        root = span.root
        context = f"{root.tag_} {root.dep_} {root.head.lower_}"
        return kind, context, word_of[span.start], word_of[span.end - 1] + 1

    yield from (entry(entity.label_, entity) for entity in doc.ents)
    for chunk in doc.noun_chunks:
        if chunk.root.pos_ == "NOUN":
            yield entry("NP", chunk)
    for token in doc:
        if token.pos_ in ("NOUN", "ADJ", "VERB", "ADV", "NUM") or token.tag_ in ("MD", "RP"):
            yield entry(token.tag_, doc[token.i : token.i + 1])
        if token.dep_ == "prep" and 1 < token.right_edge.i - token.i + 1 <= 5:
            yield entry("PP", doc[token.i : token.right_edge.i + 1])


def describe(doc: Any) -> dict[str, Any]:
    word_of = [doc.text.count(" ", 0, token.idx) for token in doc]
    first_tokens = {word_of[token.i]: token for token in reversed(doc)}
    heads = (token for token in doc if token.pos_ in ("NOUN", "PROPN", "VERB", "AUX", "ADP"))
    return {
        "text": doc.text,
        "tags": [first_tokens[word].tag_ for word in sorted(first_tokens)],
        "edges": sorted({word_of[token.left_edge.i] for token in heads}),
        "phrases": list(phrases(doc, word_of)),
    }


def sample(folder: Path, kept_back: set[str]) -> Iterator[tuple[str, bool]]:
    rng = random.Random(1)
    for path in sorted(folder.glob("*.txt")):
        lines = path.read_text("utf-8").splitlines()
        rng.shuffle(lines)
        most = next((n for name, n in SENTENCES.items() if name in path.name), OTHER_SENTENCES)
        found: dict[str, bool] = {}
        for line in lines:
            for text in sentences_of(line.strip("“”")):
                # Some sources lack the capital or the stop.
                text = text[0].upper() + text[1:] + "." * text[-1].isalnum()
                if 2 <= text.count(" ") <= 14 and SIMPLE.fullmatch(text):
                    found[text] = line in kept_back
            if len(found) >= most:
                break
        yield from found.items()


def main() -> None:
    import spacy  # type: ignore[import-not-found,unused-ignore]

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the output of gather.py")
    folder = parser.parse_args().folder
    part = (folder / "written-0" / "text").read_text("utf-8").splitlines()
    chosen = sample(folder / "sentences", {line.partition(" ")[2] for line in part})
    english = spacy.load("en_core_web_sm", exclude=["lemmatizer"])
    with (
        (folder / "parsed.jsonl").open("w", encoding="utf-8") as seen,
        (folder / "parsed-0.jsonl").open("w", encoding="utf-8") as unseen,
    ):
        for doc, is_kept_back in english.pipe(chosen, as_tuples=True):
            print(json.dumps(describe(doc)), file=unseen if is_kept_back else seen)


if __name__ == "__main__":
    main()
