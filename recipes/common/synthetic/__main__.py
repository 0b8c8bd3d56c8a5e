"""Speaks the train, dev and test sets of a prepared corpus, and writes data directories with 8 kHz
synthetic speech, its true word times, and the annotations. The English test voice is a new one.
"""

import argparse
import sys
import wave
import zlib
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from . import acoustics, choose, datadir, english, japanese
from .render import RATE, Speaker, render
from .script import Line

LANGUAGES = {english.CODE: english, japanese.CODE: japanese}

Tables = dict[str, list[tuple[str, str]]]


def speak_recording(directory: Path, code: str, seed: int, lines: Sequence[Line]) -> Tables:
    """Writes one new speaker's lines as one audio file, and returns its rows of each table."""
    language, recording = LANGUAGES[code], lines[0].recording
    rng = np.random.default_rng([seed, zlib.crc32(recording.encode())])
    voices = language.TEST_VOICES if directory.name == "test" else language.TRAINING_VOICES
    voice, make_voice = voices[rng.integers(len(voices))]
    speaker = Speaker(make_voice(rng), warp=rng.uniform(0.86, 1.18), tempo=rng.uniform(0.88, 1.12))

    tables: Tables = defaultdict(list)
    audio = []
    position = 0
    for line in lines:
        take = render(line, speaker, language.DECOYS, rng)
        if take is None:
            continue
        # Whole milliseconds, so that the written times are exact and stay inside the file.
        audio.append(np.pad(take.samples, (0, -len(take.samples) % (RATE // 1000))))
        start, position = position, position + len(audio[-1])
        for name, value in [
            ("segments", f"{recording} {start / RATE:.3f} {position / RATE:.3f}"),
            ("annotations", line.annotation),
            ("utt2spk", recording),
            ("utt2lang", code),
            ("text", line.text),
        ]:
            tables[name].append((line.id, value))
        for word, (begin, end) in zip(line.words, np.round(take.times, 3), strict=True):
            tables["words.ctm"].append((line.id, f"1 {begin:.3f} {end - begin:.3f} {word.text}"))
    if audio:
        path = (directory / "wav" / f"{recording}.wav").resolve()
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(acoustics.record(np.concatenate(audio), rng).tobytes())
        tables["wav.scp"].append((recording, str(path)))
        tables["spk2utt"].append((recording, " ".join(key for key, _ in tables["text"])))
        tables["spk2voice"].append((recording, voice))
    return tables


def speak_set(directory: Path, lines: Sequence[Line], options: argparse.Namespace) -> None:
    (directory / "wav").mkdir(parents=True, exist_ok=True)
    recordings = defaultdict(list)
    for line in lines:
        recordings[line.recording].append(line)
    tables: Tables = defaultdict(list)
    speak = partial(speak_recording, directory, options.lang, options.seed)
    with ProcessPoolExecutor(options.jobs) as pool:
        for part in pool.map(speak, recordings.values(), chunksize=8):
            for name, rows in part.items():
                tables[name] += rows
    datadir.write(directory, tables)
    spans = [value.split()[1:] for _, value in tables["segments"]]
    print(
        f"{directory}: {len(spans)} of {len(lines)} utterances spoken,",
        f"{sum(float(end) - float(start) for start, end in spans) / 3600:.2f} hours,",
        f"{len(tables['spk2utt'])} speakers,",
        f"{sum(value.count('{W ') for _, value in tables['annotations'])} fragments",
        file=sys.stderr,
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="synthetic", description=__doc__)
    parser.add_argument("source", type=Path, help="holds the data directories train, dev and test")
    parser.add_argument("target", type=Path, help="where to write the new ones")
    parser.add_argument("--lang", choices=LANGUAGES, default="en")
    parser.add_argument("--train-hours", type=float, default=10.0)
    parser.add_argument("--dev-hours", type=float, default=0.7)
    parser.add_argument(
        "--test-fragments",
        type=int,
        default=650,
        help="training conversations move to the test set until it has this many",
    )
    parser.add_argument("--jobs", type=int, help="processes (default: one per core)")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    rng = np.random.default_rng(options.seed)
    train, dev, test = (
        LANGUAGES[options.lang].script(datadir.read(options.source / name))
        for name in ("train", "dev", "test")
    )
    lacking = options.test_fragments - sum(line.fragments for line in test)
    moved = choose.set_aside(train, lacking, rng)
    test += [line for line in train if choose.conversation(line) in moved]
    train = [line for line in train if choose.conversation(line) not in moved]
    for name, lines, hours in [
        ("dev", dev, options.dev_hours),
        ("train", train, options.train_hours),
        ("test", test, None),
    ]:
        if not lines:
            raise SystemExit(f"{options.source / name}: nothing to speak; it needs word times")
        speak_set(options.target / name, choose.choose(lines, hours, rng), options)
    names = "".join(f"{name}\n" for name in sorted(moved))
    (options.target / "set-aside").write_text(names, encoding="utf-8")


if __name__ == "__main__":
    main()
