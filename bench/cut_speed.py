"""Times the cutting of a long recording from a list, beside sox and ffmpeg making the same cuts.

The recording is SPEECH, looped. Neither peer crossfades, and ffmpeg cuts only between its blocks.
"""

import argparse
import random
import subprocess
import tempfile
from pathlib import Path

Cuts = list[tuple[float, float]]
FFMPEG = ["ffmpeg", "-v", "error", "-y", "-threads", "1"]


def stays(cuts: Cuts) -> str:
    """ffmpeg's test for a block that stays, as a binary search so that it costs nothing."""
    if not cuts:
        return "1"
    middle = len(cuts) // 2
    start, end = cuts[middle]
    return f"if(lt(t,{start}),{stays(cuts[:middle])},gte(t,{end})*{stays(cuts[middle + 1 :])})"


def measure(command: list[str]) -> str:
    timed = ["/usr/bin/time", "-f", "%U %S %M", *command]
    log = subprocess.run(timed, check=True, stderr=subprocess.PIPE, text=True).stderr
    user, system, kilobytes = map(float, log.splitlines()[-1].split())
    return f"{user:5.1f} s user {system:4.1f} s system {kilobytes / 1000:4.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech")
    parser.add_argument("--yodomi", default="yodomi")
    parser.add_argument("--hours", type=float, default=3)
    parser.add_argument("--rate", default="44100")
    parser.add_argument("--formats", nargs="+", default=["wav", "flac"])
    arguments = parser.parse_args()

    seconds, draw = round(3600 * arguments.hours), random.Random(0).uniform
    starts = [round(at + draw(1, 4), 3) for at in range(0, seconds - 5, 5)]
    cuts = [(start, round(start + draw(0.2, 0.8), 3)) for start in starts]
    print(f"{seconds} s of 16-bit mono at {arguments.rate} Hz, {len(cuts)} cuts")
    for kind in arguments.formats:
        with tempfile.TemporaryDirectory() as folder:
            source, output, labels, script = (
                str(Path(folder, name)) for name in (f"in.{kind}", f"out.{kind}", "cuts", "filter")
            )
            looped = ["-stream_loop", "-1", "-i", arguments.speech, "-t", str(seconds)]
            shape = ["-ac", "1", "-ar", arguments.rate, "-sample_fmt", "s16"]
            subprocess.run([*FFMPEG, *looped, *shape, source], check=True)
            Path(labels).write_text("".join(f"{start}\t{end}\n" for start, end in cuts))
            Path(script).write_text(f"aselect='{stays(cuts)}',asetpts=N/SR/TB")
            ours = [arguments.yodomi, "--threads", "1", "cut"]
            commands = {
                "yodomi": [*ours, source, "--cuts", labels, "-o", output],
                "sox": ["sox", source, output, "trim", "0", *(f"={t}" for c in cuts for t in c)],
                "ffmpeg": [*FFMPEG, "-i", source, "-filter_script:a", script, output],
            }
            for name, command in commands.items():
                cost = measure(command)
                print(
                    f"{kind:4} {name:6} {cost}; {Path(output).stat().st_size / 1e6:.0f} MB written"
                )
                Path(output).unlink()


if __name__ == "__main__":
    main()
