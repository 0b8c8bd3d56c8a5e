"""Tries the guard for a second channel on real voices in simulated rooms.

Each RECORDING.flac needs a TextGrid with fillers. A second voice, which the transcript lacks,
speaks after it and in some trials through it. A cut is harmful if it takes 50 ms of that voice.
"""

import argparse
import itertools
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile  # type: ignore[import-untyped]
from numpy.typing import NDArray

RATE = 16_000
Signal = NDArray[np.float64]


def read(path: Path) -> Signal:
    command = [
        "ffmpeg",
        "-v",
        "error",
        "-i",
        str(path),
        "-ac",
        "1",
        "-ar",
        str(RATE),
        "-f",
        "f64le",
    ]
    samples = np.frombuffer(subprocess.check_output([*command, "-"]))
    return 0.03 * samples / float(samples.std())


def across_room(sound: Signal, decibels: float, seed: int) -> Signal:
    """5 ms late, and with half its power in an echo that takes 0.3 s to fall by 60 dB."""
    times = np.arange(int(0.3 * RATE)) / RATE
    response = np.random.default_rng(seed).normal(size=len(times)) * 1000 ** (-times / 0.3)
    response[:80] = 0
    response[80] = np.linalg.norm(response)
    response *= 10 ** (decibels / 20) / np.linalg.norm(response)
    size = 1 << (len(sound) + len(response)).bit_length()
    return np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(response, size))[: len(sound)]


def cuts(yodomi: str, channels: list[Signal], transcript: Path) -> list[slice]:
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        noise = np.random.default_rng(0).normal(scale=3e-5, size=(len(channels[0]), 2))
        soundfile.write(file.name, np.stack(channels, axis=1) + noise, RATE)
        options = ["--marked", "--filler", "uh", "--filler", "um", "--dry-run"]
        text = subprocess.check_output([yodomi, "cut", file.name, transcript, *options], text=True)
    rows = [line.split("\t") for line in text.splitlines() if not line.startswith("#")]
    return [slice(int(float(row[0]) * RATE), int(float(row[1]) * RATE)) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--voice", type=Path, required=True, help="a minute of other speech")
    parser.add_argument("--yodomi", default="yodomi")
    arguments = parser.parse_args()

    voice, counts = read(arguments.voice), Counter[str]()
    for recording in arguments.recordings:
        own, transcript = read(recording), recording.with_suffix(".TextGrid")
        own = np.pad(own, (0, len(own)))
        counts["cuts with one voice in both channels"] += len(
            cuts(arguments.yodomi, [own] * 2, transcript)
        )
        spaced = [across_room(own, 0, seed) for seed in (1, 2)]
        counts["cuts with one voice at two far microphones"] += len(
            cuts(arguments.yodomi, spaced, transcript)
        )
        for leak, gain, overlaps in itertools.product([-10, -20, -90], [0, -25], [False, True]):
            other = voice[: len(own)].copy()
            other[: 0 if overlaps else len(own) // 2] = 0
            first, second = own + across_room(other, leak, 1), other + across_room(own, leak, 2)
            found = cuts(arguments.yodomi, [first, second * 10 ** (gain / 20)], transcript)
            is_spoken = np.convolve(other**2, np.ones(160) / 160, "same") > 0.005**2
            harmful = sum(int(is_spoken[cut].sum() > RATE // 20) for cut in found)
            name = "harmful cuts in overlap" if overlaps else "cuts with two voices in turn"
            counts[f"{name}, leak {leak} dB"] += harmful if overlaps else len(found)
    for name, count in sorted(counts.items()):
        print(f"{name}: {count}")


if __name__ == "__main__":
    main()
