"""Copies an annotated data directory as a recogniser would write it, without capitals or marks."""

import argparse
import re
from pathlib import Path

from .datadir import write


def unpunctuate(notation: str) -> str:
    lowered = re.sub(r"(?<!\{)[A-Z]", lambda letter: letter[0].lower(), notation)
    bare = re.sub(r"--|[—–…?!;]|[,.:](?!\w)| - ", " ", lowered)
    return " ".join(bare.split()).replace(" }", "}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    lines = (options.source / "annotations").read_text("utf-8").splitlines()
    write(options.output, "plain", (unpunctuate(line.partition(" ")[2]) for line in lines))


if __name__ == "__main__":
    main()
