"""Data directories of sentences in bracket notation, as written and as a recogniser writes them."""

import re
from collections.abc import Iterable
from pathlib import Path

SENTENCES_A_SPEAKER = 50


def escape(text: str) -> str:
    return re.sub(r"([\[\]+{}\\])", r"\\\1", text)


def strip_marks(notation: str) -> str:
    marks = r"\\(.)|\[ ?| ?\]| ?\}|\{[A-Z] | \+ |\+"
    return re.sub(marks, lambda m: m[1] or (" " if m[0] == " + " else ""), notation)


def plain(text: str) -> str:
    """In lower case, with no marks but those inside words."""
    words = re.findall(r"\w+(?:['’.:-]\w+|(?<=\d),\d+)*", text.lower())
    return " ".join(words)


def write(folder: Path, name: str, notations: Iterable[str]) -> None:
    """Sentences share speakers, so that training can run them together."""
    rows = [
        (f"{name}{n // SENTENCES_A_SPEAKER:05}", f"{n:07}", notation)
        for n, notation in enumerate(notations)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    for file, lines in {
        "text": (f"{who}-{n} {strip_marks(notation)}" for who, n, notation in rows),
        "annotations": (f"{who}-{n} {notation}" for who, n, notation in rows),
        "utt2spk": (f"{who}-{n} {who}" for who, n, _ in rows),
        "utt2lang": (f"{who}-{n} en" for who, n, _ in rows),
    }.items():
        (folder / file).write_text("".join(line + "\n" for line in lines), "utf-8")
