"""Turns the output of `yodomi data export` into bare words without sentence boundaries.

By default they are the input of `yodomi stream`, one speaker after another.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import Any

Json = dict[str, Any]


def side(speaker: str, words: list[Json]) -> Json:
    """All of a speaker's words as one utterance, for `yodomi tag`."""
    tokens, at = [], 0
    for word in words:
        tokens.append(word | {"chars": [at, at + len(word["text"])]})
        at += len(word["text"]) + 1
    text = " ".join(word["text"] for word in words)
    return {"id": speaker, "speaker": speaker, "lang": "en", "text": text, "tokens": tokens}


def by_pauses(speaker: str, words: list[Json], pause: float) -> Iterator[Json]:
    """The events of a system that ends a sentence at every pause, and finds nothing else."""
    for word, following in zip(words, [*words[1:], {"start": float("inf")}], strict=True):
        yield word | {"event": "word", "speaker": speaker}
        if "end" in word and following.get("start", 0) - word["end"] >= pause:
            yield {"event": "sentence", "speaker": speaker}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--untimed", action="store_true", help="leave out the times")
    parser.add_argument("--sides", action="store_true", help="write the input of `yodomi tag`")
    parser.add_argument("--pause", type=float, help="write the events of the pause-only baseline")
    arguments = parser.parse_args()
    times = [] if arguments.untimed else ["start", "end"]
    for speaker, utterances in groupby(map(json.loads, sys.stdin), lambda u: u["speaker"]):
        words = [
            {"text": token["text"].lower()} | {key: token[key] for key in times if key in token}
            for utterance in utterances
            for token in utterance["tokens"]
        ]
        if arguments.sides:
            lines = [side(speaker, words)]
        elif arguments.pause is not None:
            lines = list(by_pauses(speaker, words, arguments.pause))
        else:
            lines = [line | {"speaker": speaker} for line in [*words, {"flush": True}]]
        sys.stdout.writelines(json.dumps(line) + "\n" for line in lines)


if __name__ == "__main__":
    main()
