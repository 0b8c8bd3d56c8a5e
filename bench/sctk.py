"""Checks `yodomi score --align` against NIST's sclite and md-eval (Debian's package sctk).

md-eval runs twice: on sclite's alignment, and on its own, which uses the words' times. The exit
status is 1 unless the word errors are sclite's and the rates are within --tolerance of the first.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Line = dict[str, Any]
Speakers = dict[str, list[Line]]
ROWS = {
    "EDIT": ("reparandum", "token"),
    "IP": ("interruption", "point"),
    "SU": ("boundary", "point"),
}


def run(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def by_speaker(lines: str) -> Speakers:
    speakers: Speakers = defaultdict(list)
    for line in map(json.loads, lines.splitlines()):
        speakers[line["speaker"]].append(line)
    return speakers


def trn(speakers: Speakers) -> Iterator[str]:
    for name, lines in speakers.items():
        words = " ".join(token["text"].lower() for line in lines for token in line["tokens"])
        yield f"{words} ({name}_1)\n"


def rttm(speakers: Speakers) -> Iterator[str]:
    """md-eval needs times that rise, so a word without them gets a moment after the last."""
    for name, lines in speakers.items():
        clock = 0.0
        for line in lines:
            rows, times = [], []
            for token in line["tokens"]:
                start = max(clock, token.get("start", clock))
                clock = max(start + 0.004, token.get("end", start))
                times.append((start, clock))
                rows.append(("LEXEME", start, clock, token["text"].lower(), "lex"))
            starts, ends = ([token["chars"][side] for token in line["tokens"]] for side in (0, 1))
            edits = [
                found["chars"] for found in line["disfluencies"] if found["kind"] == "reparandum"
            ]
            reached = -1
            for first, last in sorted(edits, key=lambda chars: (chars[0], -chars[1])):
                if last > reached:
                    start, end = times[starts.index(first)][0], times[ends.index(last)][1]
                    rows.append(("EDIT", start, end, "<NA>", "repetition"))
                    reached = last
            for last in {chars[1] for chars in edits}:
                end = times[ends.index(last)][1]
                rows.append(("IP", end, end, "<NA>", "edit"))
            first = 0
            for last in map(ends.index, line.get("sentence_ends", ends[-1:])):
                rows.append(("SU", times[first][0], times[last][1], "<NA>", "statement"))
                first = last + 1
            for kind, start, end, word, subtype in sorted(rows, key=lambda row: row[1]):
                duration = "<NA>" if kind == "IP" else f"{end - start:.3f}"
                yield f"{kind} {name} 1 {start:.3f} {duration} {word} {subtype} {name} <NA>\n"


def retime(speakers: Speakers, steps: dict[str, list[str]], lacking: str) -> None:
    """Gives each word the second of its place in an alignment, whose `lacking` steps have none."""
    for name, lines in speakers.items():
        places = (place for place, step in enumerate(steps[name.lower()]) if step != lacking)
        tokens = (token for line in lines for token in line["tokens"])
        for token, place in zip(tokens, places, strict=True):
            token.update(start=place, end=place + 1)


def jsonl(speakers: Speakers) -> Iterator[str]:
    return (json.dumps(line) + "\n" for lines in speakers.values() for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", help="a data directory with word times")
    parser.add_argument("hypothesis", type=Path, help="the JSON lines of yodomi tag")
    parser.add_argument("--speakers", type=int, help="check only so many: md-eval is slow")
    parser.add_argument("--tolerance", type=float, default=1.0, help="in points of error rate")
    parser.add_argument("--yodomi", default="yodomi")
    options = parser.parse_args()
    reference = by_speaker(run(options.yodomi, "data", "export", options.reference))
    hypothesis = by_speaker(options.hypothesis.read_text(encoding="utf-8"))
    names = sorted(reference)[: options.speakers]
    sides = [{name: speakers[name] for name in names} for speakers in (reference, hypothesis)]

    with tempfile.TemporaryDirectory() as folder:

        def write(form: Callable[[Speakers], Iterator[str]]) -> list[Path]:
            paths = [Path(folder, f"{name}.{form.__name__}") for name in ("ref", "hyp")]
            for path, speakers in zip(paths, sides, strict=True):
                path.write_text("".join(form(speakers)), encoding="utf-8")
            return paths

        def md_eval(*flags: str) -> dict[str, str]:
            ref, hyp = write(rttm)
            output = run("sctk", "md-eval", *flags, "-r", ref, "-s", hyp)
            return dict(re.findall(r"for (\w+)s \*+ +overall error SCORE = ([\d.]+)", output))

        scores = run(options.yodomi, "score", *write(jsonl), "--align", "--to=json")
        ref, hyp = write(trn)
        flags = ["-i", "spu_id", "-o", "sgml", "stdout"]
        sgml = run("sctk", "sclite", "-r", ref, "trn", "-h", hyp, "trn", *flags)
        paths = re.findall(r'<PATH id="\((.*?)_1\)".*?>\n(.*?)</PATH>', sgml, re.DOTALL)
        steps = {name: re.findall(r"(?:^|:)([CSDI]),", path) for name, path in paths}
        by_times = md_eval("-w", "-W")
        for speakers, lacking in zip(sides, "ID", strict=True):
            retime(speakers, steps, lacking)
        by_sclite = md_eval("-W")

    report = json.loads(scores)["hypotheses"][0]
    ours = [report["word_errors"][name] for name in ("substitutions", "deletions", "insertions")]
    theirs = [sum(path.count(step) for path in steps.values()) for step in "SDI"]
    print(f"substitutions, deletions, insertions: {ours}; sclite {theirs}")
    agree = ours == theirs
    for kind, (measure, unit) in ROWS.items():
        rate = 100 * report["scores"][measure][unit]["error_rate"]
        print(f"{measure} error {rate:.2f}; md-eval {by_sclite[kind]}, by times {by_times[kind]}")
        agree &= abs(rate - float(by_sclite[kind])) <= options.tolerance
    sys.exit(0 if agree else 1)


if __name__ == "__main__":
    main()
