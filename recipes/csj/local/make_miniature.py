"""Writes a miniature corpus in the layout of CSJ's USB edition, spoken by Open JTalk, and a MeCab
dictionary of its words. The sentences are invented. One lecture has a broken tag, to be skipped.
"""

import argparse
import re
import wave
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soxr  # type: ignore[import-untyped]
from synthetic import japanese, openjtalk
from synthetic.render import RATE, Speaker, render
from synthetic.script import Line

SENTENCES = Path(__file__).parents[2] / "hazumi" / "local" / "sentences.txt"
# How many segments each has. The names put them in train, held-out, dev, eval1 and eval2.
LECTURES = {
    **dict.fromkeys(["A01F0002", "A02M0003", "M01M0004"], 8),
    **dict.fromkeys(["A01M0025", "A01F0050"], 4),
    **dict.fromkeys(["A01M0097", "A01M0110", "A01M0137", "A01F0001", "A01F0034"], 1),
}
FILLERS = ("えー", "えーと", "あのー")
CSJ_RATE = 16000
PAUSE_SECONDS = 0.6  # too long for segments to be joined
SCRIPTS = ("HIRAGANA", "KATAKANA", "KANJI", "NUMERIC", "ALPHA")


def disfluent(sentence: str, rng: np.random.Generator) -> str:
    """The sentence with a filler, and the first mora of one of its words."""
    words = openjtalk.pronounce(sentence)
    pieces = [written for written, _ in words]
    phrases = [index for index, (_, spoken) in enumerate(words) if ":" in spoken]
    cut, hesitation = rng.choice(phrases, 2)
    mora = openjtalk.morae(words[cut][1])[0].translate(japanese.HIRAGANA)
    pieces[cut] = f"{{W {mora}}}{pieces[cut]}"
    pieces[hesitation] = f"{{F {rng.choice(FILLERS)}}}{pieces[hesitation]}"
    return "".join(pieces)


def write_lecture(corpus: Path, name: str, lines: Iterable[str], rng: np.random.Generator) -> None:
    speaker = Speaker(openjtalk.Speaker(rng), warp=1.0, tempo=1.0)
    transcript, samples = [f"%講演ID:{name}", "%<SOT>"], np.zeros(0, np.float32)
    for number, annotation in enumerate(lines, 1):
        words = japanese.spoken_words(annotation, rng)
        line = Line(name, name, "", annotation, words)
        if not words or not (take := render(line, speaker, japanese.DECOYS, rng)):
            continue
        start, end = len(samples) / RATE, (len(samples) + len(take.samples)) / RATE
        samples = np.pad(np.append(samples, take.samples), (0, round(PAUSE_SECONDS * RATE)))
        tagged = annotation.replace("{W", "(D").replace("{", "(").replace("}", ")")
        sounds = "".join(mora for word in words for mora in openjtalk.morae(word.spoken))
        transcript += [f"{number:04} {start:09.3f}-{end:09.3f} L:", f"{tagged} & {sounds}"]
    write_transcript(corpus, name, [*transcript, "%<EOT>"])

    samples = soxr.resample(samples / np.abs(samples).max(), RATE, CSJ_RATE)
    with wave.open(str(corpus / "WAV" / "noncore" / f"{name}.wav"), "wb") as file:
        file.setparams((1, 2, CSJ_RATE, 0, "NONE", ""))
        file.writeframes(
            (16000 * samples + rng.normal(0, 20, len(samples))).astype("<i2").tobytes()
        )


def write_transcript(corpus: Path, name: str, lines: list[str]) -> None:
    path = corpus / "TRN" / "Form1" / "noncore" / f"{name}.trn"
    path.write_text("\n".join([*lines, ""]), encoding="shift_jis", newline="\r\n")


def write_dictionary(directory: Path, sentences: Iterable[str]) -> None:
    """All its words cost the same and connect alike."""
    rows = (row.split(",") for text in sentences for row in openjtalk.frontend().run_mecab(text))
    files = {
        "words.csv": sorted({",".join([row[0], "1", "1", "4000", *row[1:10]]) for row in rows}),
        "unk.def": [f"{script},1,1,10000,名詞,一般,*,*,*,*,*" for script in SCRIPTS],
        "matrix.def": ["2 2", "0 0 0", "0 1 0", "1 0 0", "1 1 0"],
    }
    for name, lines in files.items():
        (directory / name).write_text("\n".join([*lines, ""]), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("dictionary", type=Path)
    options = parser.parse_args()
    for folder in ("TRN/Form1/noncore", "WAV/noncore"):
        (options.corpus / folder).mkdir(parents=True, exist_ok=True)
    options.dictionary.mkdir(parents=True, exist_ok=True)

    clauses = re.split("[、\n]", SENTENCES.read_text(encoding="utf-8"))
    sentences = [clause for clause in clauses if 9 <= len(clause) <= 14][:20]
    rng = np.random.default_rng(1)
    for name, segments in LECTURES.items():
        lines = [disfluent(str(sentence), rng) for sentence in rng.choice(sentences, segments)]
        write_lecture(options.corpus, name, lines, rng)
    write_transcript(
        options.corpus, "A01M0005", ["0001 00000.000-00001.000 L:", "(F えー & (F エー"]
    )
    write_dictionary(options.dictionary, sentences)


if __name__ == "__main__":
    main()
