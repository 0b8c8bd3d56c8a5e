"""Counts the word errors of `tag AUDIO --listen` or of faster-whisper, folder by folder.

Each recording NAME.flac needs NAME.txt or NAME.ctm. All texts go through Whisper's own normaliser,
which also drops "uh" and "um". faster-whisper runs with its defaults, in int8.
"""

import argparse
import json
import subprocess
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import jiwer
import numpy as np
from faster_whisper import WhisperModel  # type: ignore[import-untyped]
from huggingface_hub import hf_hub_download
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

Recogniser = Callable[[Path], str]


def reference(recording: Path) -> str:
    if recording.with_suffix(".txt").exists():
        return recording.with_suffix(".txt").read_text()
    rows = [line.split() for line in recording.with_suffix(".ctm").open()]
    return " ".join(row[4] for row in sorted(rows, key=lambda row: float(row[2])))


def yodomi(program: str) -> Recogniser:
    def transcribe(recording: Path) -> str:
        command = [program, "tag", str(recording), "--listen", "--threads", "1"]
        lines = subprocess.check_output(command, text=True).splitlines()
        return " ".join(json.loads(line)["text"] for line in lines)

    return transcribe


def faster_whisper(folder: Path) -> Recogniser:
    model = WhisperModel(str(folder), compute_type="int8", cpu_threads=1)

    def transcribe(recording: Path) -> str:
        decode = ["ffmpeg", "-v", "error", "-i", str(recording), "-ac", "1", "-ar", "16000"]
        samples = np.frombuffer(subprocess.check_output([*decode, "-f", "f32le", "-"]), np.float32)
        segments, _ = model.transcribe(samples, language="en")
        return "".join(segment.text for segment in segments)

    return transcribe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--yodomi", default="yodomi")
    parser.add_argument("--peer", type=Path, help="run faster-whisper, with this converted model")
    parser.add_argument("--show", action="store_true", help="print the errors in their places")
    arguments = parser.parse_args()

    table = Path(hf_hub_download("openai/whisper-base", "normalizer.json")).read_text()
    normalise = EnglishTextNormalizer(json.loads(table))  # type: ignore[no-untyped-call]
    transcribe = faster_whisper(arguments.peer) if arguments.peer else yodomi(arguments.yodomi)
    folders: dict[Path, list[Path]] = defaultdict(list)
    for recording in arguments.recordings:
        folders[recording.parent].append(recording)
    for folder, recordings in folders.items():
        truths = [normalise(reference(recording)) for recording in recordings]
        found = jiwer.process_words(truths, [normalise(transcribe(r)) for r in recordings])
        if arguments.show:
            print(jiwer.visualize_alignment(found, show_measures=False, line_width=160))
        print(
            f"{folder}: {found.wer:.1%} of {sum(len(truth.split()) for truth in truths)} words;",
            f"{found.substitutions} changed, {found.deletions} lost, {found.insertions} added",
        )


if __name__ == "__main__":
    main()
