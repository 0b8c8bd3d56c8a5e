"""Time `yodomi clean` on the same words in each format, beside plain text.

usage: formats.py YODOMI WORDS.txt [OPTIONS OF CLEAN...]

WORDS.txt has an utterance on each line. With `--marked --filler uh,um` no model runs,
which leaves the cost of reading, mending and writing.
"""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

WORD_MS = 300


@dataclass
class Line:
    text: str
    start_ms: int

    @property
    def end_ms(self) -> int:
        return self.start_ms + WORD_MS * len(self.text.split())

    def words(self) -> list[tuple[str, float, float]]:
        starts = range(self.start_ms, self.end_ms, WORD_MS)
        return [
            (w, at / 1000, (at + WORD_MS) / 1000)
            for w, at in zip(self.text.split(), starts, strict=True)
        ]


def clock(ms: int) -> str:
    return f"{ms // 3600000:02}:{ms // 60000 % 60:02}:{ms // 1000 % 60:02},{ms % 1000:03}"


def srt(lines: list[Line]) -> str:
    return "".join(
        f"{number}\n{clock(line.start_ms)} --> {clock(line.end_ms)}\n{line.text}\n\n"
        for number, line in enumerate(lines, 1)
    )


def ctm(lines: list[Line]) -> str:
    words = (word for line in lines for word in line.words())
    return "".join(f"r A {start} {WORD_MS / 1000} {word}\n" for word, start, _ in words)


def whisper(lines: list[Line]) -> str:
    segments = [
        {
            "start": line.start_ms / 1000,
            "end": line.end_ms / 1000,
            "text": " " + line.text,
            "words": [
                {"word": " " + word, "start": start, "end": end, "probability": 0.9876543}
                for word, start, end in line.words()
            ],
        }
        for line in lines
    ]
    text = "".join(" " + line.text for line in lines)
    return json.dumps({"text": text, "segments": segments}, ensure_ascii=False)


def textgrid(lines: list[Line]) -> str:
    end = lines[-1].end_ms / 1000
    header = f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n{end}\n<exists>\n1\n'
    header += f'"IntervalTier"\n"A"\n0\n{end}\n{len(lines)}\n'
    return header + "".join(
        f'{line.start_ms / 1000}\n{line.end_ms / 1000}\n"{line.text}"\n' for line in lines
    )


def elan(lines: list[Line]) -> str:
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="{name}{index}" TIME_VALUE="{ms}"/>\n'
        for index, line in enumerate(lines)
        for name, ms in [("s", line.start_ms), ("e", line.end_ms)]
    )
    annotations = "".join(
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{index}" TIME_SLOT_REF1="s{index}" '
        f'TIME_SLOT_REF2="e{index}"><ANNOTATION_VALUE>{escape(line.text)}</ANNOTATION_VALUE>'
        "</ALIGNABLE_ANNOTATION></ANNOTATION>\n"
        for index, line in enumerate(lines)
    )
    body = f'<TIME_ORDER>{slots}</TIME_ORDER><TIER TIER_ID="A">{annotations}</TIER>'
    return f"<ANNOTATION_DOCUMENT>{body}</ANNOTATION_DOCUMENT>"


FORMATS: dict[str, Callable[[list[Line]], str]] = {
    "txt": lambda lines: "".join(line.text + "\n" for line in lines),
    "srt": srt,
    "ctm": ctm,
    "json": whisper,
    "TextGrid": textgrid,
    "eaf": elan,
    "cha": lambda lines: "@Begin\n" + "".join(f"*A:\t{line.text} .\n" for line in lines) + "@End\n",
}


def spent() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(command: list[str]) -> float:
    """CPU time, which other work on the machine disturbs less than wall time."""
    start = spent()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return spent() - start


def main() -> None:
    program, words_file, *options = sys.argv[1:]
    lines: list[Line] = []
    for row in Path(words_file).read_text(encoding="utf-8").replace('"', "").splitlines():
        if row.split():
            lines.append(Line(" ".join(row.split()), lines[-1].end_ms + 800 if lines else 0))
    count = sum(len(line.text.split()) for line in lines)
    speeds: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        for extension, write in FORMATS.items():
            path = Path(folder, f"words.{extension}")
            path.write_text(write(lines), encoding="utf-8")
            command = [program, "clean", "--threads", "1", str(path), *options]
            speed = speeds[extension] = count / min(seconds(command) for _ in range(3))
            print(f"{extension:9}{speed:12,.0f} words/s{speed / speeds['txt']:6.0%} of plain text")


if __name__ == "__main__":
    main()
