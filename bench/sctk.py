"""Checks `yodomi score --align` against NIST's sclite and md-eval (Debian's package sctk).

The word errors must be sclite's. md-eval aligns by times as well as words, so its error rates may
differ a little on recognised words; the exit status is 1 if one differs by more than --tolerance.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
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


def jsonl(speakers: Speakers) -> Iterator[str]:
    return (json.dumps(line) + "\n" for lines in speakers.values() for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", help="a data directory with word times")
    parser.add_argument("hypothesis", type=Path, help="the JSON lines of yodomi tag")
    parser.add_argument("--speakers", type=int, help="check only so many: md-eval is slow")
    parser.add_argument("--tolerance", type=float, default=2.0, help="in points of error rate")
    parser.add_argument("--yodomi", default="yodomi")
    options = parser.parse_args()
    reference = by_speaker(run(options.yodomi, "data", "export", options.reference))
    hypothesis = by_speaker(options.hypothesis.read_text(encoding="utf-8"))
    names = sorted(reference)[: options.speakers]

    with tempfile.TemporaryDirectory() as folder:
        ref, hyp = Path(folder, "ref"), Path(folder, "hyp")
        for path, speakers in ((ref, reference), (hyp, hypothesis)):
            for form in (trn, rttm, jsonl):
                lines = form({name: speakers[name] for name in names})
                Path(f"{path}.{form.__name__}").write_text("".join(lines), encoding="utf-8")
        scores = run(
            options.yodomi, "score", f"{ref}.jsonl", f"{hyp}.jsonl", "--align", "--to=json"
        )
        files = ["-r", f"{ref}.trn", "trn", "-h", f"{hyp}.trn", "trn"]
        sclite = run("sctk", "sclite", *files, "-i", "spu_id", "-o", "pra", "stdout")
        md_eval = run("sctk", "md-eval", "-w", "-W", "-r", f"{ref}.rttm", "-s", f"{hyp}.rttm")

    report = json.loads(scores)["hypotheses"][0]
    ours = [report["word_errors"][name] for name in ("substitutions", "deletions", "insertions")]
    counts = re.findall(r"Scores: \(#C #S #D #I\) \d+ (\d+) (\d+) (\d+)", sclite)
    theirs = [sum(int(row[column]) for row in counts) for column in range(3)]
    print(f"substitutions, deletions, insertions: {ours}; sclite {theirs}")
    agree = ours == theirs
    rates = dict(re.findall(r"analysis for (\w+)s \*+ +overall error SCORE = ([\d.]+)", md_eval))
    for kind, (measure, unit) in ROWS.items():
        rate = 100 * report["scores"][measure][unit]["error_rate"]
        print(f"{measure} error: {rate:.2f}; md-eval {rates[kind]}")
        agree &= abs(rate - float(rates[kind])) <= options.tolerance
    sys.exit(0 if agree else 1)


if __name__ == "__main__":
    main()
