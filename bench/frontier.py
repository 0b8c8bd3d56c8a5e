"""Plots edit F against words a second, on one core, for models and for encoders in onnxruntime.

Each system is GROUP:NAME:MODEL:DIR, where DIR is a data directory in the form that it was trained
for. A MODEL with a config.json is a fine-tuned encoder, and runs in onnxruntime in int8.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
from encoder import export, run_ours, run_peer, utterances_of

Point = tuple[str, float, float]


def measure(yodomi: str, model: str, directory: Path) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        labels = Path(folder, "labels.jsonl")
        if Path(model, "config.json").exists():
            utterances = utterances_of(yodomi, directory)
            speed = run_peer(export(Path(model), Path(folder))["int8"], Path(model), utterances)
            labels.write_text("".join(json.dumps(line) + "\n" for line in utterances))
        else:
            speed = run_ours(yodomi, directory, ["--model", *model.split()], labels)
        score = [yodomi, "score", str(directory), str(labels), "--preset", "whole-words"]
        rows = map(str.split, subprocess.check_output(score, text=True).splitlines())
        return speed, next(float(row[7]) for row in rows if row[:2] == ["reparandum", "token"])


def draw(groups: dict[str, list[Point]], output: Path) -> None:
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(9, 5.5), layout="constrained")
    for marker, (group, points) in zip("os^Dv", groups.items(), strict=False):
        axes.scatter([p[1] for p in points], [p[2] for p in points], marker=marker, label=group)
        for name, speed, score in points:
            axes.annotate(name, (speed, score), (5, 3), textcoords="offset points", size=8)
    axes.set(xscale="log", xlabel="Words a second on one core", ylabel="Edit F, Switchboard test")
    axes.margins(x=0.1)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    figure.savefig(output, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="+", metavar="GROUP:NAME:MODEL:DIR")
    parser.add_argument("-o", "--output", type=Path, required=True, help="an SVG file")
    parser.add_argument("--yodomi", default="yodomi")
    arguments = parser.parse_args()
    groups: dict[str, list[Point]] = {}
    print("| System | Words a second | Edit F |\n|---|---|---|")
    for system in arguments.systems:
        group, name, model, directory = system.split(":")
        speed, score = measure(arguments.yodomi, model, Path(directory))
        print(f"| {name} | {speed:,.0f} | {score} |", flush=True)
        groups.setdefault(group, []).append((name, speed, score))
    draw(groups, arguments.output)


if __name__ == "__main__":
    main()
