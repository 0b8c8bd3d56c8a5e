"""Compares `yodomi features` with Kaldi's tools: first their values, then their speed.

    python bench/features.py SPEECH_DIR --kaldi KALDI_BIN

Every FLAC and WAV file under SPEECH_DIR is converted with sox to 8 and 16 kHz. The exit status is
1 if the values disagree. Needs Linux, sox, numpy and kaldiio.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path

import instructions
import kaldiio  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

RATES = (8000, 16000)
MEL_COLUMNS = 120
MAX_MEL_ERROR = 0.01
MAX_PITCH_ERROR = 0.01
MIN_PITCH_AGREEMENT = 0.99
PITCH_SCALE = 2.0


def kaldi_command(kind: str, rate: int, wav_scp: Path) -> str:
    """A shell command that writes an archive to standard output."""
    source = f"--sample-frequency={rate} scp:{wav_scp} ark:-"
    fbank = f"compute-fbank-feats --num-mel-bins=40 --dither=0 {source}"
    pitch = (
        f"compute-kaldi-pitch-feats {source}"
        " | process-kaldi-pitch-feats --delta-pitch-noise-stddev=0 ark:- ark:-"
    )
    full = (
        "paste-feats --length-tolerance=2"
        f" 'ark:{fbank} | add-deltas ark:- ark:- |' 'ark:{pitch} |' ark:-"
    )
    return {"fbank": fbank, "pitch": pitch, "full": full}[kind]


def make_directory(directory: Path, recordings: list[Path]) -> Path:
    directory.mkdir()
    keys = [f"u{index:05}" for index in range(len(recordings))]
    lines = [f"{key} {path}\n" for key, path in zip(keys, recordings, strict=True)]
    (directory / "wav.scp").write_text("".join(lines))
    (directory / "text").write_text("".join(f"{key} speech\n" for key in keys))
    return directory


def convert(sources: list[Path], rate: int, work: Path) -> list[Path]:
    paths = [work / f"{rate}-{index}.wav" for index in range(len(sources))]
    for source, path in zip(sources, paths, strict=True):
        options = ["-r", str(rate), "-b", "16", "-c", "1"]
        subprocess.run(["sox", "-R", "-V1", source, *options, path], check=True)
    return paths


def matrices(command: str) -> list[NDArray[np.float32]]:
    with tempfile.TemporaryFile() as archive:
        subprocess.run(command, shell=True, check=True, stdout=archive, stderr=subprocess.DEVNULL)
        archive.seek(0)
        return [matrix for _, matrix in kaldiio.load_ark(archive)]


def agrees(yodomi: Path, directory: Path, rate: int) -> bool:
    errors = {}
    for kind in ("fbank", "pitch", "full"):
        ours = matrices(f"{yodomi} features {directory} --kind {kind} -o -")
        theirs = matrices(kaldi_command(kind, rate, directory / "wav.scp"))
        if [matrix.shape for matrix in ours] != [matrix.shape for matrix in theirs]:
            print(f"{rate} Hz, {kind}: the frame counts differ")
            return False
        errors[kind] = np.abs(np.concatenate(ours) - np.concatenate(theirs))
    mel = max(errors["fbank"].max(), errors["full"][:, :MEL_COLUMNS].max())
    pitch = np.concatenate([errors["pitch"], errors["full"][:, MEL_COLUMNS:]])
    # The middle feature is scaled log pitch, so its error is a relative error of pitch.
    close = np.mean(pitch[:, 1] / PITCH_SCALE < np.log1p(MAX_PITCH_ERROR))
    all_close = np.mean(pitch.max(axis=1) < MAX_PITCH_ERROR)
    print(
        f"{rate} Hz, {len(errors['full'])} frames: filterbank and deltas within {mel:.4f};"
        f" pitch within 1% on {close:.2%} of frames, all three features within 0.01 on"
        f" {all_close:.2%}"
    )
    return bool(mel <= MAX_MEL_ERROR and close >= MIN_PITCH_AGREEMENT)


def seconds_for(commands: list[str], cores: list[int]) -> float:
    """The time that the commands take when they run at once on the given cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    start = time.perf_counter()
    null = subprocess.DEVNULL
    jobs = [subprocess.Popen(job, shell=True, stdout=null, stderr=null) for job in commands]
    statuses = [job.wait() for job in jobs]
    elapsed = time.perf_counter() - start
    os.sched_setaffinity(0, allowed)
    if any(statuses):
        sys.exit(f"failed: {commands}")
    return elapsed


def duration(path: Path) -> float:
    with wave.open(str(path)) as recording:
        return float(recording.getnframes() / recording.getframerate())


def race(yodomi: Path, recordings: list[Path], rate: int, work: Path, runs: int) -> None:
    audio_seconds = sum(map(duration, recordings))
    whole = make_directory(work / f"timed-{rate}", recordings)
    available = sorted(os.sched_getaffinity(0))
    for threads in sorted({1, len(available)}):
        # Kaldi's tools have one thread, so they get a share of the files each, as in its recipes.
        shares = [
            make_directory(work / f"share-{rate}-{threads}-{job}", recordings[job::threads])
            for job in range(threads)
        ]
        for kind in ("fbank", "full"):
            contenders = (
                [f"{yodomi} features {whole} --kind {kind} --threads {threads} -o -"],
                [kaldi_command(kind, rate, share / "wav.scp") for share in shares],
            )
            cores = available[:threads]
            times = [[seconds_for(jobs, cores) for jobs in contenders] for _ in range(runs)]
            ours, theirs = audio_seconds / np.min(times, axis=0)
            print(
                f"{rate} Hz, {kind:5}, {threads} thread(s): yodomi {ours:6.0f},"
                f" Kaldi {theirs:5.0f} times real time; ratio {ours / theirs:.1f}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, help="a directory of recordings")
    parser.add_argument("--kaldi", type=Path, help="Kaldi's binaries, if not on PATH")
    parser.add_argument("--yodomi", type=Path, default=Path("target/release/yodomi"))
    parser.add_argument("--copies", type=int, default=4, help="times each file is timed in a run")
    parser.add_argument("--runs", type=int, default=3, help="the best counts; 0 skips timing")
    arguments = instructions.parse(parser)
    if arguments.kaldi:
        os.environ["PATH"] += f"{os.pathsep}{arguments.kaldi}"
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    sources = sorted(p for p in arguments.speech.rglob("*") if p.suffix in (".flac", ".wav"))
    if not sources:
        parser.error(f"there are no recordings under {arguments.speech}")
    agreed = True
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        for rate in RATES:
            recordings = convert(sources, rate, work)
            directory = make_directory(work / f"checked-{rate}", recordings)
            agreed &= agrees(arguments.yodomi, directory, rate)
            if arguments.runs > 0:
                race(arguments.yodomi, recordings * arguments.copies, rate, work, arguments.runs)
    sys.exit(0 if agreed else 1)


if __name__ == "__main__":
    main()
