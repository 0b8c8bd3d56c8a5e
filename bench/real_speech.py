"""Scores a model on real recordings, with and without their audio, and measures its word times.

Each recording NAME.flac needs a timed verbatim transcript, NAME.ctm or NAME.TextGrid. Its fillers
are "uh" and "um", and its fragments end in a hyphen. Where there is also a plain NAME.txt, word
times are found from that alone; otherwise only each utterance's start and end are given.
"""

import argparse
import json
import re
import statistics
import subprocess
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def tag(program: list[str], transcript: Path | list[Json], *options: str) -> list[Json]:
    if isinstance(transcript, Path):
        source, text = [str(transcript)], None
    else:
        source, text = ["-", "--from", "jsonl"], "".join(json.dumps(u) + "\n" for u in transcript)
    output = subprocess.check_output([*program, *source, *options], input=text, encoding="utf-8")
    return [json.loads(line) for line in output.splitlines()]


def tokens(utterances: list[Json]) -> list[Json]:
    return [token for utterance in utterances for token in utterance["tokens"]]


def true_kind(word: str) -> str | None:
    return "filler" if word.lower() in ("uh", "um") else "fragment" if word[-1] == "-" else None


def without_hyphens(utterance: Json) -> Json:
    """A space takes each fragment's hyphen's place, so the other tokens do not move."""
    words = [token | {"text": token["text"].rstrip("-")} for token in utterance["tokens"]]
    for word in words:
        word["chars"] = [word["chars"][0], word["chars"][0] + len(word["text"])]
    text = re.sub(r"-(?= |$)", " ", utterance["text"])
    return utterance | {"text": text, "tokens": words, "disfluencies": []}


def count(counts: Counter[tuple[str, ...]], row: str, truth: list[Json], found: list[Json]) -> None:
    for reference, utterance in zip(truth, found, strict=True):
        for word, token in zip(reference["tokens"], utterance["tokens"], strict=True):
            for kind in ("filler", "fragment"):
                spans = [range(*d["chars"]) for d in utterance["disfluencies"] if d["kind"] == kind]
                marked = any(token["chars"][0] in span for span in spans)
                true = true_kind(word["text"]) == kind
                counts[row, kind, "true"] += true
                counts[row, kind, "found"] += marked and true
                counts[row, kind, "false"] += marked and not true


def start_errors(truth: list[Json], found: list[Json]) -> list[float]:
    ours, theirs = tokens(found), tokens(truth)
    spellings = ([token["text"].lower() for token in side] for side in (ours, theirs))
    matcher = SequenceMatcher(None, next(spellings), next(spellings), autojunk=False)
    pairs = [(i + n, j + n) for i, j, size in matcher.get_matching_blocks() for n in range(size)]
    return [abs(ours[i]["start"] - theirs[j]["start"]) for i, j in pairs if "start" in ours[i]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--yodomi", default="yodomi")
    parser.add_argument("--model", default="en")
    arguments = parser.parse_args()
    program = [arguments.yodomi, "tag", "--model", arguments.model, "--lang", "en"]

    counts: Counter[tuple[str, ...]] = Counter()
    errors: dict[str, list[float]] = {"plain transcript": [], "timed utterances": []}
    for recording in arguments.recordings:
        audio = ("--audio", str(recording))
        timed = next(p for p in map(recording.with_suffix, (".ctm", ".TextGrid")) if p.exists())
        truth = tag(program, timed)
        count(counts, "as written, text", truth, truth)
        count(counts, "as written, audio", truth, tag(program, timed, *audio))
        bare = [without_hyphens(utterance) for utterance in truth]
        count(counts, "no hyphens, text", truth, tag(program, bare))
        count(counts, "no hyphens, audio", truth, tag(program, bare, *audio))
        if (plain := recording.with_suffix(".txt")).exists():
            errors["plain transcript"] += start_errors(truth, tag(program, plain, *audio))
        else:
            errors["timed utterances"] += start_errors(
                truth, tag(program, timed, *audio, "--retime")
            )

    for row, kind in dict.fromkeys(key[:2] for key in counts):
        true, found, false = (counts[row, kind, what] for what in ("true", "found", "false"))
        print(f"{row:18} {kind:8} {found} of {true} found, {false} false")
    for name, seconds in errors.items():
        if seconds:
            median, near = statistics.median(seconds), sum(error <= 0.2 for error in seconds)
            print(f"{name}: median start error {1000 * median:.0f} ms;", end=" ")
            print(f"{near} of {len(seconds)} within 200 ms")


if __name__ == "__main__":
    main()
