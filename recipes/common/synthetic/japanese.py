"""Japanese transcripts as scripts, and the voice that speaks them.

The transcripts have no word times, so the voice keeps its own pace, and pauses at each comma.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from . import openjtalk
from .datadir import Utterance
from .openjtalk import morae
from .script import Line, VoiceMaker, Word

CODE = "ja"
DECOYS = ("コト:2", "ソレ:0", "デモ:1", "アト:1", "イマ:1", "ナニ:1", "マタ:0", "トキ:2")
# There is only one voice, so test speakers differ from the others in pitch, pace and size alone.
TRAINING_VOICES: Sequence[tuple[str, VoiceMaker]] = [("mei", openjtalk.Speaker)]
TEST_VOICES = TRAINING_VOICES

# A marked span, a stretch of fluent text, or a comma.
PIECE = re.compile(r"\{([A-Z]) ([^{}]*)\}|([^{}、]+)|、")
CLAUSE = re.compile(r"(?:\{[^{}]*\}|[^{}、])+")
MARK = re.compile(r"\{[A-Z] |\}")
KANA = re.compile(r"[ぁ-ゔァ-ヴ][ぁ-ゔァ-ヴー]*")
SAYABLE = re.compile(r"[ぁ-ゔァ-ヴー々一-鿿]+")
KATAKANA = {code: code + 0x60 for code in range(ord("ぁ"), ord("ゔ") + 1)}
HIRAGANA = {katakana: hiragana for hiragana, katakana in KATAKANA.items()}
ONE_PHONE = "アイウエオンッー"
ENDINGS = ("カ", "ク", "シ", "タ", "ト", "ナ", "マ", "リ", "ル", "ー")
SHORTEST, LONGEST = 5, 48  # characters
PAUSES = (0.15, 0.6)  # seconds


def script(utterances: Sequence[Utterance]) -> list[Line]:
    """The parts of utterances that can be spoken: short enough, and without Latin letters."""
    lines = []
    for utterance in utterances:
        rng = np.random.default_rng(zlib.crc32(utterance.id.encode()))
        for number, annotation in enumerate(parts(utterance.annotation)):
            text = MARK.sub("", annotation)
            if SHORTEST <= len(text) <= LONGEST and (words := spoken_words(annotation, rng)):
                key = f"{utterance.id}-{number:02}"
                lines.append(Line(key, utterance.recording, text, annotation, words))
    return lines


def parts(annotation: str) -> Iterator[str]:
    """Splits a long utterance at commas, but never between a fragment and what follows it."""
    part = ""
    for clause in CLAUSE.findall(annotation):
        joined = f"{part}、{clause}" if part else clause
        if part and len(MARK.sub("", joined)) > LONGEST and not re.search(r"\{W [^}]*\}$", part):
            yield part
            joined = clause
        part = joined
    yield part


def spoken_words(annotation: str, rng: np.random.Generator) -> list[Word]:
    """The words with their pronunciations and pauses; none if any cannot be said."""
    words: list[Word] = []
    fragments = []
    for kind, marked, fluent in PIECE.findall(annotation):
        text = marked or fluent
        if not text:
            words[-1:] = [replace(word, pause=rng.uniform(*PAUSES)) for word in words[-1:]]
            continue
        if not SAYABLE.fullmatch(text):
            return []
        if kind and KANA.fullmatch(text):
            said = [(text, text.translate(KATAKANA) + (":1" if kind == "B" else ":0"))]
        else:
            said = openjtalk.pronounce(text)
        if "".join(written for written, _ in said) != text or not all(morae(s) for _, s in said):
            return []
        words += [Word(written, spoken, 1.0, None, 0.0) for written, spoken in said]
        if kind == "W":
            fragments.append(len(words) - 1)
    for index in fragments:
        words[index] = cut_short(words[index], words[index + 1 : index + 6], rng)
    return words


def cut_short(fragment: Word, following: Sequence[Word], rng: np.random.Generator) -> Word:
    """Completes a fragment as a following word that begins like it, or else at random."""
    heard = morae(fragment.spoken)
    guesses = [morae(word.spoken) for word in following] + [[*heard, *rng.choice(ENDINGS, 2)]]
    whole = next(g for g in guesses if g[: len(heard)] == heard and len(g) > len(heard))
    spoken = f"{''.join(whole)}:{rng.integers(len(whole))}"
    return replace(fragment, spoken=spoken, share=phones(heard) / phones(whole))


def phones(sounds: Sequence[str]) -> int:
    return sum(1 if mora in ONE_PHONE else 2 for mora in sounds)
