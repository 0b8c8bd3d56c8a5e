"""Joins short real utterances into one recording NAME.flac, with its transcript NAME.txt.

SOURCE is LibriSpeech's test-clean, or WUW Corpus II (the folder with data.json). The speakers are
dealt into two halves, so that settings can be chosen on one and reported on the other. WUW's own
test set is left out: sessions divisible by 3, and sentences with a fragment.
"""

import argparse
import json
import random
import re
from pathlib import Path

import numpy as np
import soundfile  # type: ignore[import-untyped]

# A file, and what is said in it.
Clip = tuple[Path, str]


def librispeech(source: Path, half: int) -> list[Clip]:
    readers = sorted(path for path in source.iterdir() if path.is_dir())[half::2]
    tables = [table for reader in readers for table in sorted(reader.glob("*/*.trans.txt"))]
    rows = [(table, line.split(" ", 1)) for table in tables for line in table.open()]
    return [(table.with_name(f"{row[0]}.flac"), row[1].strip().lower()) for table, row in rows]


def wuw(source: Path, half: int) -> list[Clip]:
    clips = []
    for entry in json.loads((source / "data.json").read_text())["entries"]:
        text = re.sub(r"\{.*?\}", " ", entry.get("transcription") or "")
        is_improvised = "006" <= entry["utteranceNumber"] <= "010"
        is_plain = re.fullmatch(r"[A-Za-z' ,.?!]+", text) and len(text.split()) > 2
        if int(entry["sessionNumber"]) % 3 == half + 1 and is_improvised and is_plain:
            clips.append((source / entry["filePath"], text))
    return clips


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("name", type=Path)
    parser.add_argument("--half", type=int, choices=[0, 1], default=1)
    parser.add_argument("--clips", type=int, default=40)
    arguments = parser.parse_args()

    is_wuw = (arguments.source / "data.json").exists()
    clips = (wuw if is_wuw else librispeech)(arguments.source, arguments.half)
    clips = random.Random(0).sample(clips, arguments.clips)
    raw = {"format": "RAW", "subtype": "ULAW", "samplerate": 8000, "channels": 1} if is_wuw else {}
    sounds, rates = zip(*(soundfile.read(path, **raw) for path, _ in clips), strict=True)
    soundfile.write(arguments.name.with_suffix(".flac"), np.concatenate(sounds), rates[0])
    arguments.name.with_suffix(".txt").write_text("".join(f"{text}\n" for _, text in clips))


if __name__ == "__main__":
    main()
