"""Times the Python package: one sentence, and a batch beside the command on the same lines."""

import statistics
import subprocess
import sys
import time
import timeit
from pathlib import Path

import yodomi


def main(program: str, text: str) -> None:
    lines = Path(text).read_text("utf-8").splitlines()
    sentence = "I need a flight to Boston, uh, I mean to Denver on Friday."
    yodomi.clean(sentence)
    once = statistics.median(timeit.repeat(lambda: yodomi.clean(sentence), number=1, repeat=500))
    print(f"one sentence: {1000 * once:.2f} ms")
    for job in ("clean", "tag"):
        start = time.perf_counter()
        subprocess.run([program, job, text], stdout=subprocess.DEVNULL, check=True)
        middle = time.perf_counter()
        getattr(yodomi, f"{job}_batch")(lines)
        share = (middle - start) / (time.perf_counter() - middle)
        print(f"{job}_batch: {share:.0%} of the command's speed")


if __name__ == "__main__":
    main(*sys.argv[1:])
