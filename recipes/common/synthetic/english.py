"""English transcripts as scripts, and the voices that speak them."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from . import espeak, flite
from .datadir import Utterance
from .script import Line, VoiceMaker, Word

CODE = "en"
DECOYS = ("the", "and", "so", "it", "we", "to", "like", "in", "but", "you", "for", "kind")
# Each voice has a share of the speakers in proportion to how often it is listed.
TRAINING_VOICES: Sequence[tuple[str, VoiceMaker]] = [
    *[("slt", partial(flite.Speaker, "slt", (135, 215)))] * 3,
    *[("awb", partial(flite.Speaker, "awb", (85, 165)))] * 3,
    *[("kal", partial(flite.Speaker, "kal16", (85, 170)))] * 2,
    *[("espeak", espeak.Speaker)] * 2,
]
TEST_VOICES: Sequence[tuple[str, VoiceMaker]] = [("rms", partial(flite.Speaker, "rms", (85, 125)))]

MARK = re.compile(r"(\{[A-Z] |[\[\]+}])")
PUNCTUATION = re.compile(r'[.,?!;:"]')
SAYABLE = re.compile(r"[a-z][a-z'-]*")
SHORTEST, LONGEST = 3, 35  # words


def script(utterances: Sequence[Utterance]) -> list[Line]:
    """The utterances that can be spoken: lower case, no punctuation, no hyphen on a fragment."""
    pieces = [normalise(utterance.annotation) for utterance in utterances]
    texts = [[piece for piece in line if not MARK.match(piece + " ")] for line in pieces]
    completions: dict[str, str] = {}
    for word, _ in Counter(word for words in texts for word in words).most_common():
        if word.isalpha():
            for length in range(1, len(word) - 1):
                completions.setdefault(word[:length], word)
    lines = []
    for utterance, marked, text in zip(utterances, pieces, texts, strict=True):
        if words := timed_words(utterance, text, completions):
            annotation = " ".join(piece.rstrip("-") for piece in marked).replace(" }", "}")
            plain = " ".join(word.text for word in words)
            lines.append(Line(utterance.id, utterance.recording, plain, annotation, words))
    return lines


def normalise(annotation: str) -> list[str]:
    """The marks and the bare words of an annotation, in order."""
    pieces: list[str] = []
    for index, part in enumerate(MARK.split(annotation)):
        pieces += [part.strip()] if index % 2 else PUNCTUATION.sub("", part).lower().split()
    return pieces


def timed_words(utterance: Utterance, text: list[str], completions: dict[str, str]) -> list[Word]:
    """The words with their real durations and pauses; none if the utterance is unsuitable."""
    times = utterance.times
    suitable = SHORTEST <= len(text) == len(times) <= LONGEST
    if not suitable or not all(SAYABLE.fullmatch(word) for word in text):
        return []
    words = []
    for index, (written, (start, end)) in enumerate(zip(text, times, strict=True)):
        heard = spoken = written.rstrip("-")
        if heard != written:
            # The corpus's own note, else a word of the repair, else the commonest completion.
            guesses = [utterance.intended.get(index, ""), *text[index + 1 : index + 6]]
            guesses.append(completions.get(heard, ""))
            whole = (word for word in guesses if word != heard and not word.endswith("-"))
            spoken = next((word for word in whole if word.startswith(heard)), "")
            if not SAYABLE.fullmatch(spoken):
                return []
        pause = times[index + 1][0] - end if index + 1 < len(times) else 0.0
        words.append(Word(heard, spoken, len(heard) / len(spoken), end - start, pause))
    return words
