"""Measures `--listen` on real recordings: word times, and fillers that the transcript lacks.

Each recording NAME.flac needs a timed verbatim transcript, NAME.ctm or NAME.TextGrid, whose filled
pauses are "uh" and "um". Its plain transcript is NAME.txt, or else its words in order of starting.
A found filler is right if most of it lies in a true one that no other has claimed.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from real_speech import Json, tokens, true_kind

# A recording and a transcript's file, or none, to utterances; None if the transcript is refused.
Listen = Callable[[Path, Path | None], list[Json] | None]


def is_filler(word: str) -> bool:
    return true_kind(word) == "filler"


def overlap(span: Json, true: Json) -> float:
    """Annotated edges are given 50 ms of grace."""
    return float(min(span["end"], true["end"] + 0.05) - max(span["start"], true["start"] - 0.05))


def whisper_output(recording: Path, folder: Path) -> Path:
    """What Whisper writes when it is not prompted, from the transformers package."""
    path = folder / f"{recording.stem}.json"
    if not path.exists():
        from transformers import pipeline

        recogniser: Any = pipeline("automatic-speech-recognition", str(folder / "whisper-base"))
        options = {"language": "en", "num_beams": 1}
        result = recogniser(str(recording), return_timestamps="word", generate_kwargs=options)
        path.write_text(json.dumps(result))
    return path


class Scores:
    def __init__(self) -> None:
        self.errors: dict[str, list[float]] = defaultdict(list)
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)

    def add_times(self, row: str, truth: list[Json], found: list[Json]) -> None:
        ours, theirs = ([token["text"].lower() for token in side] for side in (found, truth))
        for i, j, size in SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks():
            for word, true in zip(found[i : i + size], truth[j : j + size], strict=True):
                for edge in ("start", "end"):
                    self.errors[f"{row}, word {edge}s"].append(word[edge] - true[edge])

    def add_fillers(self, row: str, truth: list[Json], found: list[Json]) -> None:
        spans = [token for token in tokens(found) if is_filler(token["text"])]
        spans += [d for utterance in found for d in utterance["disfluencies"] if not d["text"]]
        fillers = [word for word in truth if is_filler(word["text"])]
        self.counts[row]["true"] += len(fillers)
        for span in (span for span in spans if span["end"] > span["start"]):
            shared = [overlap(span, filler) for filler in fillers]
            is_right = max(shared, default=0) > (span["end"] - span["start"]) / 2
            self.counts[row]["found" if is_right else "false"] += 1
            if is_right:
                del fillers[shared.index(max(shared))]

    def report(self) -> None:
        for row, errors in self.errors.items():
            sizes = [1000 * abs(error) for error in errors]
            print(f"{row}: median error {statistics.median(sizes):.0f} ms,", end=" ")
            print(f"bias {1000 * statistics.median(errors):+.0f} ms;", end=" ")
            print(f"{sum(size <= 200 for size in sizes)} of {len(sizes)} within 200 ms")
        for row, counts in self.counts.items():
            print(f"{row}: {dict(counts)}")


def measure(
    listen: Listen, truths: dict[Path, list[Json]], cases: list[str], whisper: Path | None
) -> None:
    scores, scratch = Scores(), tempfile.TemporaryDirectory()

    def plain(recording: Path, keep: Callable[[int, str], bool]) -> Path:
        words = [word["text"] for word in truths[recording]]
        if recording.with_suffix(".txt").exists():
            words = recording.with_suffix(".txt").read_text().split()
        path = Path(scratch.name) / "transcript.txt"
        path.write_text(" ".join(word for n, word in enumerate(words) if keep(n, word)))
        return path

    transcripts: dict[str, Callable[[Path], Path | None]] = {
        "verbatim": lambda r: plain(r, lambda _, word: True),
        "fillers-deleted": lambda r: plain(r, lambda _, word: not is_filler(word)),
        "words-deleted": lambda r: plain(r, lambda n, word: not is_filler(word) and n % 5 != 2),
        "whisper": lambda r: whisper_output(r, whisper or Path()),
        "no-transcript": lambda _: None,
        "other-recording": lambda r: plain(
            list(truths)[list(truths).index(r) - 1], lambda *_: True
        ),
    }
    for case in cases:
        for recording, truth in truths.items():
            row = f"{case}, {recording.parent.name}"
            found = listen(recording, transcripts[case](recording))
            scores.counts[row]["refused"] += found is None
            if case != "other-recording":
                scores.add_fillers(row, truth, found or [])
            if case in ("verbatim", "whisper", "no-transcript"):
                scores.add_times(row, truth, tokens(found or []))
    scores.report()


def main() -> None:
    cases = "verbatim,fillers-deleted,words-deleted,no-transcript,other-recording"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--yodomi", default="yodomi")
    parser.add_argument("--cases", default=cases, help="also whisper, with --whisper")
    parser.add_argument("--whisper", type=Path, help="holds whisper-base/, and gets its output")
    arguments = parser.parse_args()

    def tag(*options: str | Path) -> list[Json] | None:
        run = subprocess.run([arguments.yodomi, "tag", *options], capture_output=True, text=True)
        if "another recording" in run.stderr:
            return None
        run.check_returncode()
        return [json.loads(line) for line in run.stdout.splitlines()]

    def listen(recording: Path, transcript: Path | None) -> list[Json] | None:
        given: list[str | Path] = [transcript, "--audio"] if transcript else []
        return tag("--listen", *given, recording)

    def truth(recording: Path) -> list[Json]:
        timed = next(p for p in map(recording.with_suffix, (".ctm", ".TextGrid")) if p.exists())
        return sorted(tokens(tag(timed) or []), key=lambda word: word["start"])

    truths = {recording: truth(recording) for recording in arguments.recordings}
    measure(listen, truths, arguments.cases.split(","), arguments.whisper)


if __name__ == "__main__":
    main()
