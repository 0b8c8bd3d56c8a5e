"""Counts the cleaned Disfl-QA questions that have exactly the words of their fluent originals."""

import json
import re
import sys
from pathlib import Path


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def main(corpus: str, prepared: str, cleaned: str) -> None:
    questions = json.loads(Path(corpus).read_text("utf-8"))
    names, results = (
        Path(p).read_text("utf-8").rstrip("\n").split("\n") for p in (prepared, cleaned)
    )
    right = sum(
        words(questions[name.split()[0]]["original"]) == words(result)
        for name, result in zip(names, results, strict=True)
    )
    print(f"{right} of {len(names)} questions restored exactly")


if __name__ == "__main__":
    main(*sys.argv[1:])
