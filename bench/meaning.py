"""Measures what `yodomi clean` does to meaning.

cases TABLE...    the rows that come out right, are left without harm, or are garbled
prose TEXT...     the words that it deletes from fluent text
deleted DIR...    the edit F of the words that it really deletes from annotated speech
seams NLP...      its marks at "X, uh, Y" against those of Rev's edited files; it needs --verbatim
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parent.parent / "recipes" / "common"))
from fluent import seams  # noqa: E402

HESITATION = re.compile(r"u+[hmr]+|e+[rhm]+|a+h+|hesitation")
REMOVED = ("filler", "fragment", "reparandum", "editing-term")
Run = Callable[[str, str], str]


def words(text: str) -> list[str]:
    return re.findall(r"\w+(?:['’]\w+)*", text.lower())


def is_harmless(said: list[str], left: list[str]) -> bool:
    """Whether only fillers, fragments and one copy of a repeat are gone."""
    if said == left:
        return True
    if said and left and said[0] == left[0] and is_harmless(said[1:], left[1:]):
        return True
    if said and HESITATION.fullmatch(said[0]):
        return is_harmless(said[1:], left)
    for length in range(1, len(said) // 2 + 1):
        following = [word for word in said[length:] if not HESITATION.fullmatch(word)]
        copy = re.escape(" ".join(said[:length])) + r"(?!\w*['’]t\b)"
        is_again = re.match(copy, " ".join(following)) or said[:length] == following[:length]
        if is_again and is_harmless(said[length:], left):
            return True
    return False


def outcome(kind: str, said: str, expected: str, result: str) -> str:
    is_exact = kind == "seam" or said == expected
    if result == expected or not is_exact and words(result) == words(expected):
        return "right"
    is_left = words(result) == words(expected) or is_harmless(words(said), words(result))
    return "left" if is_left else "garbled"


def cases(run: Run, path: Path, show: bool) -> str:
    counts: Counter[str] = Counter()
    for row in path.read_text("utf-8").splitlines()[1:]:
        kind, said, expected = (cell.replace("\\n", "\n") for cell in row.split("\t"))
        result = run("clean", said + "\n").removesuffix("\n")
        counts[judged := outcome(kind, said, expected, result)] += 1
        if show and judged != "right":
            print(f"{judged}\t{kind}\t{said!r}\t{result!r}")
    right = f"{counts['right']} right ({counts['right'] / counts.total():.1%})"
    return f"{right}, {counts['left']} left, {counts['garbled']} garbled"


def prose(run: Run, path: Path, show: bool) -> str:
    text = path.read_text("utf-8")
    if show:
        for change in re.findall(r".{0,60}\[-.*?-\].{0,50}", run("clean --diff", text)):
            print(change)
    count = len(words(text))
    lost = count - len(words(run("clean", text)))
    return f"{lost} of {count} words deleted, 1 in {count // max(lost, 1)}"


def covered(line: dict[str, Any], kinds: tuple[str, ...]) -> Iterator[bool]:
    spans = [range(*found["chars"]) for found in line["disfluencies"] if found["kind"] in kinds]
    return (any(token["chars"][0] in span for span in spans) for token in line["tokens"])


def deleted(run: Run, path: Path, show: bool) -> str:
    """Words that went but are of another kind that should go count neither way."""
    lines = [json.loads(line) for line in run(f"data export {path}", "").splitlines()]
    unmarked = "".join(json.dumps(line | {"disfluencies": []}) + "\n" for line in lines)
    tagged = list(map(json.loads, run("tag --from jsonl --to jsonl", unmarked).splitlines()))
    # Cleaning keeps the tokens' times, so a token's index can ride in their place.
    for line in tagged:
        for index, token in enumerate(line["tokens"]):
            token["start"] = token["end"] = index
    cleaned = run(
        "clean --marked --from jsonl", "".join(json.dumps(line) + "\n" for line in tagged)
    )
    counts: Counter[str] = Counter()
    for line, found, result in zip(lines, tagged, cleaned.splitlines(), strict=True):
        stays = {token["start"] for token in json.loads(result)["tokens"]}
        flags = (
            covered(line, ("reparandum",)),
            covered(line, REMOVED),
            covered(found, ("reparandum",)),
        )
        for index, (is_edit, is_noise, is_found) in enumerate(zip(*flags, strict=True)):
            if line["tokens"][index]["text"].lower() not in ("uh", "um"):
                goes = index not in stays and (is_edit or not is_noise)
                counts.update(edits=is_edit, gone=goes, right=goes and is_edit)
                counts.update(found=is_found, found_right=is_found and is_edit)
    tag_f = 200 * counts["found_right"] / (counts["found"] + counts["edits"])
    right, gone, edits = counts["right"], counts["gone"], counts["edits"]
    precision, recall, f = 100 * right / gone, 100 * right / edits, 200 * right / (gone + edits)
    return f"findings F {tag_f:.1f}; deleted words P {precision:.1f}, R {recall:.1f}, F {f:.1f}"


def seam_counts(run: Run, verbatim: list[str], edited: list[str]) -> Counter[str]:
    cleaned = run("clean", " ".join(verbatim) + "\n").split()
    ours = {seam.start: seam.mark for seam in seams.find(verbatim, cleaned)}
    counts: Counter[str] = Counter()
    for start, end, mark in seams.find(verbatim, edited):
        if start in ours and verbatim[start - 1].endswith(",") and verbatim[end - 1].endswith(","):
            counts.update(
                needed=bool(mark), unneeded=not mark, stray=bool(ours[start] and not mark)
            )
            counts.update(
                marked=bool(mark and ours[start]), same=bool(mark) and mark == ours[start]
            )
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measure", choices=["cases", "prose", "deleted", "seams"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--yodomi", default="yodomi")
    parser.add_argument("--model", default="en")
    parser.add_argument("--options", default="", help="more options for cleaning")
    parser.add_argument("--verbatim", type=Path, help="the folder of Rev's verbatim files")
    parser.add_argument("--stream", action="store_true", help="take the sentences of `stream`")
    parser.add_argument("--show", action="store_true", help="print what went wrong")
    options = parser.parse_args()

    def run(command: str, text: str) -> str:
        arguments = command.split()
        is_live = options.stream and command == "clean"
        if arguments[0] != "data":
            arguments = ["stream"] if is_live else [*arguments, "-"]
            arguments += [] if "--marked" in arguments else ["--model", options.model]
            arguments += shlex.split(options.options) if command.startswith("clean") else []
        done = subprocess.run(
            [options.yodomi, *arguments], input=text, capture_output=True, text=True, check=True
        )
        if not is_live:
            return done.stdout
        events = map(json.loads, done.stdout.splitlines())
        return " ".join(event["text"] for event in events if event["event"] == "sentence")

    if options.measure == "seams":
        pairs = (seams.transcripts(path, options.verbatim) for path in options.paths)
        counts = sum((seam_counts(run, *pair) for pair in pairs), Counter[str]())
        print(
            f"a mark at {counts['marked']} of the {counts['needed']} that the editor marked",
            f"({counts['same']} the same),",
            f"and at {counts['stray']} of the {counts['unneeded']} others",
        )
        return
    measure = {"cases": cases, "prose": prose, "deleted": deleted}[options.measure]
    for path in options.paths:
        print(f"{path}: {measure(run, path, options.show)}", flush=True)


if __name__ == "__main__":
    main()
