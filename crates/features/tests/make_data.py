"""Writes data/: a generated signal, and what Kaldi's tools make of it.

Needs Kaldi's binaries on PATH.
"""

import math
import random
import struct
import subprocess
import wave
from pathlib import Path

DATA = Path(__file__).parent / "data"
SECONDS = 0.7
# Kaldi's numbers for its three ways of compressing.
COMPRESSION_METHODS = {"quartiles": 2, "two-bytes": 3, "one-byte": 5}


def signal(rate: int) -> list[int]:
    """Faint noise, a voice-like glide from 110 Hz upwards, then a hiss."""
    noise = random.Random(1)
    samples = []
    for index in range(int(SECONDS * rate)):
        t = index / rate
        phase = 2 * math.pi * (110 * t + 60 * t * t)
        voice = sum(math.sin(k * phase) / k for k in range(1, 15)) if 0.1 < t < 0.55 else 0
        samples.append(round(40 + 4000 * voice + noise.gauss(0, 900 if t > 0.6 else 20)))
    return samples


def kaldi(command: str) -> None:
    subprocess.run(command, shell=True, check=True, cwd=DATA, stderr=subprocess.DEVNULL)


def main() -> None:
    for rate in (8000, 16000):
        samples = signal(rate)
        with wave.open(str(DATA / f"{rate}.wav"), "wb") as file:
            file.setparams((1, 2, rate, 0, "NONE", ""))
            file.writeframes(struct.pack(f"<{len(samples)}h", *samples))
        source = f"--sample-frequency={rate} 'scp:echo glide {rate}.wav |' ark:-"
        fbank = f"compute-fbank-feats --num-mel-bins=40 --dither=0 {source}"
        pitch = f"compute-and-process-kaldi-pitch-feats --delta-pitch-noise-stddev=0 {source}"
        pasted = f'"ark:{fbank} | add-deltas ark:- ark:- |" "ark:{pitch} |"'
        kaldi(f"paste-feats {pasted} ark:{rate}.ark")

    kaldi("select-feats 0-2,120-122 ark:8000.ark ark:small.ark")
    kaldi("copy-feats ark:small.ark ark,t:small.txt")
    kaldi("compute-cmvn-stats ark:small.ark ark:small-stats.ark")
    kaldi("apply-cmvn --norm-vars ark:small-stats.ark ark:small.ark ark:small-normalised.ark")
    for name, method in COMPRESSION_METHODS.items():
        options = f"--compress --compression-method={method}"
        kaldi(f"copy-feats {options} ark:small.ark ark:small-{name}.ark")
        kaldi(f"copy-feats ark:small-{name}.ark ark:small-{name}-expanded.ark")


if __name__ == "__main__":
    main()
