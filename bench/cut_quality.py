"""Measures what `cut` does to the words that stay, on real recordings.

Each recording NAME.flac needs a timed verbatim transcript, NAME.ctm or NAME.TextGrid, as the
reference. `cut` gets the plain NAME.txt where there is one, and otherwise the reference.

- Errors: a recogniser's substitutions and deletions of the words that are no fillers or fragments.
- Clicks: joins at which the error of linear prediction peaks 6 dB above anything that the original
  has near the cut's two edges. The control splices at the reference's times, with no crossfade.
- Edges: kept words that lose more than 30 ms of their time in the reference.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from transformers import pipeline

Samples = NDArray[np.float32]
Cuts = list[tuple[float, float]]
Word = tuple[float, float, str]
RATE, ORDER = 16_000, 16


def read(path: Path) -> Samples:
    decode = ["ffmpeg", "-v", "error", "-i", str(path), "-ac", "1", "-ar", str(RATE)]
    return np.frombuffer(subprocess.check_output([*decode, "-f", "f32le", "-"]), np.float32).copy()


def reference(yodomi: str, transcript: Path) -> list[Word]:
    lines = subprocess.check_output([yodomi, "tag", transcript, "--lang", "en"]).splitlines()
    tokens = (token for line in lines for token in json.loads(line)["tokens"])
    return sorted((token["start"], token["end"], token["text"]) for token in tokens)


def is_disfluent(word: str) -> bool:
    return word.lower() in ("uh", "um") or word.endswith("-")


def spelled(text: str) -> list[str]:
    words = re.findall(r"[a-z0-9']+", text.lower().replace("all right", "alright"))
    return [word for word in words if not is_disfluent(word)]


def errors(truth: list[str], heard: list[str]) -> tuple[int, int]:
    """The words that are wrong or missing, and those that are extra, in the best alignment."""
    row = [(extra, 0) for extra in range(len(heard) + 1)]
    for index, word in enumerate(truth, 1):
        above, row = row, [(index, index)]
        for at, other in enumerate(heard):
            steps = [(above[at], int(word != other), int(word != other))]
            steps += [(above[at + 1], 1, 1), (row[at], 1, 0)]
            row.append(min((total + cost, wrong + lost) for (total, wrong), cost, lost in steps))
    return row[-1][1], row[-1][0] - row[-1][1]


def surprise(samples: Samples, seconds: float, reach: float) -> float:
    """The largest error of linear prediction within `reach` seconds of a time."""
    at, context, near = round(seconds * RATE), RATE // 20, round(reach * RATE)
    stretch = np.pad(samples, context + ORDER)[at : at + 2 * context + ORDER].astype(np.float64)
    rows = np.lib.stride_tricks.sliding_window_view(stretch, ORDER + 1)
    weights = np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0]
    residual = rows[:, -1] - rows[:, :-1] @ weights
    return float(np.abs(residual[context - near : context + near]).max()) + 1e-9


def click_levels(before: Samples, after: Samples, cuts: Cuts) -> list[float]:
    """How far each join stands above the original, in decibels."""
    levels, removed = [], 0.0
    for start, end in cuts:
        own = max(surprise(before, edge, 0.02) for edge in (start, end))
        levels.append(20 * float(np.log10(surprise(after, start - removed, 0.012) / own)))
        removed += end - start
    return levels


def spliced(samples: Samples, cuts: Cuts) -> Samples:
    stays = np.ones(len(samples), bool)
    for start, end in cuts:
        stays[round(start * RATE) : round(end * RATE)] = False
    return samples[stays]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--yodomi", default="yodomi")
    parser.add_argument("--recogniser", default="openai/whisper-base")
    arguments = parser.parse_args()
    recognise: Any = pipeline("automatic-speech-recognition", arguments.recogniser)
    english = {"generate_kwargs": {"language": "en", "num_beams": 1, "max_new_tokens": 200}}
    options = english if "whisper" in arguments.recogniser else {}

    counts: Counter[str] = Counter()
    clicks: dict[str, list[float]] = {"cut": [], "control": []}
    for recording in arguments.recordings:
        timed = next(p for p in map(recording.with_suffix, (".ctm", ".TextGrid")) if p.exists())
        given = plain if (plain := recording.with_suffix(".txt")).exists() else timed
        with tempfile.TemporaryDirectory() as folder:
            result, labels = Path(folder, "cut.wav"), Path(folder, "cuts.txt")
            outputs = ["-o", str(result), "--write-cuts", str(labels)]
            subprocess.run([arguments.yodomi, "cut", recording, given, *outputs], check=True)
            rows = (line.split("\t") for line in labels.read_text().splitlines())
            cuts = [(float(start), float(end)) for start, end, _ in rows]
            before, after = read(recording), read(result)

        words = reference(arguments.yodomi, timed)
        for start, end, word in words:
            lost = sum(max(0.0, min(end, to) - max(start, since)) for since, to in cuts)
            if is_disfluent(word):
                counts["disfluencies"] += 1
                counts["disfluencies that lose half"] += 2 * lost > end - start
            else:
                counts["kept words"] += 1
                counts["kept words that lose 30 ms"] += lost > 0.03
        crude = [(start, end) for start, end, word in words if word.lower() in ("uh", "um")]
        clicks["cut"] += click_levels(before, after, cuts)
        clicks["control"] += click_levels(before, spliced(before, crude), crude)
        if not cuts:
            continue
        truth = spelled(" ".join(word for *_, word in words if not is_disfluent(word)))
        counts["words in recordings with cuts"] += len(truth)
        for name, samples in (("before", before), ("after", after)):
            text = recognise(samples, **options)["text"]
            wrong, extra = errors(truth, spelled(text))
            counts.update({f"errors {name}": wrong, f"insertions {name}": extra})
            print(
                f"{recording.stem} {name}: {wrong} errors, {extra} insertions: {text}", flush=True
            )

    for name, count in counts.items():
        print(f"{name}: {count}")
    for name, levels in clicks.items():
        loud, worst = sum(level > 6 for level in levels), max(levels, default=0)
        print(f"{name}: {loud} clicks at {len(levels)} joins; the worst is at {worst:+.1f} dB")


if __name__ == "__main__":
    main()
