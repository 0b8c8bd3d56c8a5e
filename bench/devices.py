"""Trains one configuration on the CPU and on a GPU, and compares each epoch's loss and dev F1."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np

SEEDS = [1, 2, 3]
DEVICES = ["cpu", "cuda"]
# All the runs are at once, and those on the GPU need about a core each.
THREADS = max(1, (os.cpu_count() or 1) // (len(SEEDS) + 1))


def curve(arguments: argparse.Namespace, device: str, seed: int) -> list[tuple[float, float]]:
    """Each epoch's loss, and the mean of its dev figures."""
    with tempfile.TemporaryDirectory() as folder:
        command = [arguments.yodomi, "train", arguments.config, "--device", device, "-o", folder]
        command += ["--train", arguments.train, "--dev", arguments.dev, "--threads", str(THREADS)]
        settings = [f"training.seed={seed}", "training.patience=1000", *arguments.set]
        command += [f"--set={setting}" for setting in settings]
        run = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
    print(f"{device}, seed {seed}:\n{run.stderr}", file=sys.stderr)
    run.check_returncode()
    return [
        (float(loss), float(np.mean([float(part.split()[-1]) for part in figures.split(", ")])))
        for loss, figures in re.findall(r"loss ([\d.]+), \d+ tokens/s; (.+)", run.stderr)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("config", "train", "dev"):
        parser.add_argument(name)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--yodomi", default="yodomi")
    arguments = parser.parse_args()
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(curve, arguments, *run) for run in product(DEVICES, SEEDS)]
    curves = np.reshape([run.result() for run in runs], (len(DEVICES), len(SEEDS), -1, 2))
    (cpu, gpu), spread = curves.mean(1), np.ptp(curves, 1).max(0)
    print("| Epoch | Figure | CPU | GPU | Spread between seeds | Within it |\n" + "|---" * 6 + "|")
    for epoch, figure in np.ndindex(cpu.shape):
        ours, theirs, allowed = (values[epoch, figure] for values in (cpu, gpu, spread))
        numbers = " | ".join(f"{value:.4g}" for value in (ours, theirs, allowed))
        verdict = "yes" if abs(ours - theirs) <= allowed else "no"
        print(f"| {epoch + 1} | {['loss', 'dev F1'][figure]} | {numbers} | {verdict} |")


if __name__ == "__main__":
    main()
