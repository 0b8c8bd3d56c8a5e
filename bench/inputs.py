"""Cuts the inputs of everything.py, of one size, from data directories."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile  # type: ignore[import-untyped]
from transcripts import FORMATS, all_words, csj, json_lines, timed

# Listening is so much slower that it gets this share of the recording.
LISTENED_SHARE = 0.1
ENCODINGS = ["flac", "mp3", "m4a", "ogg", "opus"]


@dataclass
class Sources:
    english: Path
    japanese: Path
    speech: Path


@dataclass
class Size:
    name: str
    # English words, and Japanese characters.
    tokens: int
    seconds: float


def table(path: Path) -> dict[str, str]:
    rows = (line.partition(" ") for line in path.read_text("utf-8").splitlines())
    return {key: value for key, _, value in rows}


def first(costs: dict[str, float], total: float) -> list[str]:
    """The first keys, until their costs reach the total."""
    count = int(np.searchsorted(np.cumsum(list(costs.values())), total)) + 1
    if count > len(costs):
        raise SystemExit(f"a data directory is too small to give {total} tokens or seconds")
    return list(costs)[:count]


def subset(source: Path, chosen: list[str], target: Path) -> None:
    command = [
        "yodomi",
        "data",
        "subset",
        str(source),
        "--utterances",
        "/dev/stdin",
        "-o",
        str(target),
    ]
    subprocess.run(command, input="\n".join(chosen), text=True, check=True, capture_output=True)
    for stored in ["feats.scp", "cmvn.scp", "feats.toml"]:
        (target / stored).unlink(missing_ok=True)


def write_text(sources: Sources, size: Size, folder: Path) -> None:
    english, japanese = table(sources.english / "text"), table(sources.japanese / "text")
    chosen = first({key: len(text.split()) for key, text in english.items()}, size.tokens)
    subset(sources.english, chosen, folder / "data")
    lines = timed(english[key] for key in chosen)
    files = {name: write(lines) for name, write in FORMATS.items()}
    files["one-line.txt"] = " ".join(line.text for line in lines)
    words = all_words(lines)
    files["live.jsonl"] = json_lines(
        {"text": word, "start": start, "end": end} for word, start, end in words
    )
    chosen = first({key: len(text) for key, text in japanese.items()}, size.tokens)
    lines = timed(japanese[key] for key in chosen)
    files |= {"japanese.txt": FORMATS["plain.txt"](lines), "japanese.trn": csj(lines)}
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    (folder / "own").mkdir()
    for name in ["a", "b", "c"]:
        command = ["yodomi", "data", "export", "data", "--to", "chat", "-o", f"own/{name}.cha"]
        subprocess.run(command, cwd=folder, check=True)
    (folder / "many").mkdir()
    rows = files["plain.txt"].splitlines(keepends=True)
    for start in range(0, len(rows), 10):
        (folder / "many" / f"{start:06}.txt").write_text("".join(rows[start : start + 10]), "utf-8")


def write_recording(speech: Path, seconds: float, stem: Path) -> list[str]:
    """Joins the first utterances into one recording, with a timed and a plain transcript."""
    segments = {key: value.split() for key, value in table(speech / "segments").items()}
    chosen = first(
        {key: float(end) - float(start) for key, (_, start, end) in segments.items()}, seconds
    )
    files, texts = table(speech / "wav.scp"), table(speech / "text")
    rate = soundfile.info(speech / files[segments[chosen[0]][0]]).samplerate
    offsets: dict[str, float] = {}
    with soundfile.SoundFile(stem.with_suffix(".wav"), "w", rate, 1) as out:
        for key in chosen:
            recording, *times = segments[key]
            start, stop = (round(float(time) * rate) for time in times)
            offsets[key] = out.frames / rate
            out.write(
                soundfile.read(speech / files[recording], start=start, stop=stop, always_2d=True)[
                    0
                ][:, 0]
            )
    rows = (line.split() for line in (speech / "words.ctm").read_text("utf-8").splitlines())
    ctm = (
        f"r A {offsets[key] + float(start):.3f} {length} {word}\n"
        for key, _, start, length, word in rows
        if key in offsets
    )
    stem.with_suffix(".ctm").write_text("".join(ctm), "utf-8")
    stem.with_suffix(".txt").write_text("".join(texts[key] + "\n" for key in chosen), "utf-8")
    return chosen


def write_audio(sources: Sources, size: Size, folder: Path) -> None:
    subset(
        sources.speech,
        write_recording(sources.speech, size.seconds, folder / "sound"),
        folder / "speech",
    )
    write_recording(sources.speech, LISTENED_SHARE * size.seconds, folder / "short")
    for ending in ENCODINGS:
        subprocess.run(
            ["ffmpeg", "-v", "error", "-i", "sound.wav", f"sound.{ending}"], cwd=folder, check=True
        )
    cuts = (f"{second + 0.2}\t{second + 0.5}\tum\n" for second in range(0, int(size.seconds), 10))
    (folder / "cuts.txt").write_text("".join(cuts), "utf-8")
    samples, rate = soundfile.read(folder / "sound.wav", dtype="int16")
    soundfile.write(folder / "sound.sph", samples, rate, format="NIST")
