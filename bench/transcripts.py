"""The same words in every format that Yodomi reads, for benchmarks."""

import csv
import io
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from xml.sax.saxutils import escape

WORD_MS = 300
PAUSE_MS = 800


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


def timed(texts: Iterable[str]) -> list[Line]:
    """The texts one after another, with a pause between."""
    lines: list[Line] = []
    for text in texts:
        lines.append(Line(text.replace('"', ""), lines[-1].end_ms + PAUSE_MS if lines else 0))
    return lines


def all_words(lines: list[Line]) -> list[tuple[str, float, float]]:
    return [word for line in lines for word in line.words()]


def all_text(lines: list[Line]) -> str:
    return " ".join(line.text for line in lines)


def bare(text: str) -> str:
    """In lower case, without punctuation."""
    return " ".join(word.strip(".,?!") for word in text.lower().split())


def json_lines(objects: Iterable[object]) -> str:
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in objects)


def clock(ms: int) -> str:
    return f"{ms // 3600000:02}:{ms // 60000 % 60:02}:{ms // 1000 % 60:02},{ms % 1000:03}"


def srt(lines: list[Line]) -> str:
    return "".join(
        f"{number}\n{clock(line.start_ms)} --> {clock(line.end_ms)}\n{line.text}\n\n"
        for number, line in enumerate(lines, 1)
    )


def ctm(lines: list[Line]) -> str:
    return "".join(f"r A {start} {WORD_MS / 1000} {word}\n" for word, start, _ in all_words(lines))


def vtt(lines: list[Line]) -> str:
    times = (f"{clock(line.start_ms)} --> {clock(line.end_ms)}".replace(",", ".") for line in lines)
    cues = (f"{time}\n{escape(line.text)}\n\n" for time, line in zip(times, lines, strict=True))
    return "WEBVTT\n\n" + "".join(cues)


def stm(lines: list[Line]) -> str:
    return "".join(f"r 1 A {one.start_ms / 1000} {one.end_ms / 1000} {one.text}\n" for one in lines)


def rttm(lines: list[Line]) -> str:
    return "".join(
        f"LEXEME r 1 {start} {WORD_MS / 1000} {word} lex A <NA>\n"
        for word, start, _ in all_words(lines)
    )


def csj(lines: list[Line]) -> str:
    return "".join(
        f"{number:04} {line.start_ms / 1000:09.3f}-{line.end_ms / 1000:09.3f} L:{line.text}\n"
        for number, line in enumerate(lines, 1)
    )


def lhotse(lines: list[Line]) -> str:
    return json_lines(
        {
            "id": str(number),
            "recording_id": "r",
            "start": line.start_ms / 1000,
            "duration": (line.end_ms - line.start_ms) / 1000,
            "text": line.text,
        }
        for number, line in enumerate(lines)
    )


def deepgram(lines: list[Line]) -> str:
    words = [
        {
            "word": bare(word),
            "start": start,
            "end": end,
            "confidence": 0.98,
            "punctuated_word": word,
        }
        for word, start, end in all_words(lines)
    ]
    best = {"transcript": all_text(lines), "words": words}
    return json_lines([{"results": {"channels": [{"alternatives": [best]}]}}])


def assemblyai(lines: list[Line]) -> str:
    words = [
        {"text": word, "start": round(1000 * start), "end": round(1000 * end), "confidence": 0.98}
        for word, start, end in all_words(lines)
    ]
    return json_lines([{"text": all_text(lines), "words": words}])


def amazon(lines: list[Line]) -> str:
    items = [
        {
            "type": "pronunciation",
            "alternatives": [{"confidence": "0.98", "content": word}],
            "start_time": str(start),
            "end_time": str(end),
        }
        for word, start, end in all_words(lines)
    ]
    return json_lines(
        [{"results": {"transcripts": [{"transcript": all_text(lines)}], "items": items}}]
    )


def rev(lines: list[Line]) -> str:
    space = {"type": "punct", "value": " "}
    elements = [
        element
        for word, start, end in all_words(lines)
        for element in ({"type": "text", "value": word, "ts": start, "end_ts": end}, space)
    ]
    return json_lines([{"monologues": [{"speaker": 0, "elements": elements}]}])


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


def google(lines: list[Line]) -> str:
    def result(line: Line) -> object:
        words = [
            {"startTime": f"{start}s", "endTime": f"{end}s", "word": word}
            for word, start, end in line.words()
        ]
        return {"alternatives": [{"transcript": line.text, "confidence": 0.98, "words": words}]}

    return json_lines([{"results": [result(line) for line in lines]}])


def azure(lines: list[Line]) -> str:
    def span(start: float, end: float) -> dict[str, int]:
        return {
            "offsetInTicks": round(1e7 * start),
            "durationInTicks": round(1e7 * (end - start)),
        }

    def phrase(line: Line) -> object:
        words = [{"word": bare(word), **span(start, end)} for word, start, end in line.words()]
        best = {"lexical": bare(line.text), "display": line.text, "words": words}
        return {"channel": 0, **span(line.start_ms / 1000, line.end_ms / 1000), "nBest": [best]}

    whole = {"channel": 0, "lexical": bare(all_text(lines)), "display": all_text(lines)}
    phrases = [phrase(line) for line in lines]
    return json_lines([{"combinedRecognizedPhrases": [whole], "recognizedPhrases": phrases}])


def speechmatics(lines: list[Line]) -> str:
    results = [
        {
            "alternatives": [{"confidence": 0.98, "content": word, "speaker": "S1"}],
            "start_time": start,
            "end_time": end,
            "type": "word",
        }
        for word, start, end in all_words(lines)
    ]
    return json_lines([{"results": results}])


def elevenlabs(lines: list[Line]) -> str:
    words = [
        {"text": text, "start": begin, "end": end, "type": kind, "speaker_id": "speaker_0"}
        for word, start, end in all_words(lines)
        for text, begin, kind in [(word, start, "word"), (" ", end, "spacing")]
    ]
    return json_lines([{"text": all_text(lines), "words": words}])


def vosk(lines: list[Line]) -> str:
    def result(line: Line) -> object:
        words = [{"conf": 1.0, "end": end, "start": at, "word": w} for w, at, end in line.words()]
        return {"result": words, "text": line.text}

    return json_lines(result(line) for line in lines)


def nemo(lines: list[Line]) -> str:
    return json_lines(
        {"audio_filepath": f"{number}.wav", "duration": 2.5, "pred_text": line.text}
        for number, line in enumerate(lines)
    )


def transformers(lines: list[Line]) -> str:
    chunks = [{"text": " " + w, "timestamp": [start, end]} for w, start, end in all_words(lines)]
    return json_lines([{"text": all_text(lines), "chunks": chunks}])


def table(lines: list[Line], delimiter: str) -> str:
    file = io.StringIO()
    rows = [[line.start_ms, line.end_ms, line.text] for line in lines]
    csv.writer(file, delimiter=delimiter).writerows([["start", "end", "text"], *rows])
    return file.getvalue()


def ass(lines: list[Line]) -> str:
    def time(ms: int) -> str:
        return clock(ms).replace(",", ".")[:-1]

    return "[Script Info]\n\n[Events]\n" + "".join(
        f"Dialogue: 0,{time(line.start_ms)},{time(line.end_ms)},Default,,0,0,0,,{line.text}\n"
        for line in lines
    )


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


# By the name of the file, whose extension says what it is.
FORMATS: dict[str, Callable[[list[Line]], str]] = {
    "plain.txt": lambda lines: "".join(line.text + "\n" for line in lines),
    "text.kaldi": lambda lines: "".join(f"u{n} {line.text}\n" for n, line in enumerate(lines)),
    "lines.jsonl": lambda lines: json_lines({"text": line.text} for line in lines),
    "table.csv": lambda lines: table(lines, ","),
    "table.tsv": lambda lines: table(lines, "\t"),
    "cues.ass": ass,
    "cues.srt": srt,
    "cues.vtt": vtt,
    "words.ctm": ctm,
    "segments.stm": stm,
    "words.rttm": rttm,
    "lhotse.jsonl": lhotse,
    "whisper.json": whisper,
    "deepgram.json": deepgram,
    "assemblyai.json": assemblyai,
    "amazon.json": amazon,
    "rev.json": rev,
    "google.json": google,
    "azure.json": azure,
    "speechmatics.json": speechmatics,
    "elevenlabs.json": elevenlabs,
    "vosk.json": vosk,
    "nemo.json": nemo,
    "transformers.json": transformers,
    "tiers.TextGrid": textgrid,
    "tiers.eaf": elan,
    "talk.cha": lambda lines: (
        "@Begin\n" + "".join(f"*A:\t{line.text} .\n" for line in lines) + "@End\n"
    ),
}
