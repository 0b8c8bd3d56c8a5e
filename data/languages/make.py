"""Makes odds.bin: how much likelier each common word is in another language than in English.

A row has a word's FNV-1a hash (4 bytes, little-endian), a language and a signed byte of quarter
nats, and the rows are sorted. Language 0 stands for every other language at once, and the row of
a particular language is added to that. It needs the Python package wordfreq.
"""

import math
import struct
from pathlib import Path

from wordfreq import get_frequency_dict  # type: ignore[import-not-found,unused-ignore]

# Those in the Latin script, with more words where "um" or "er" is one of them.
WORDS = dict.fromkeys("de pt nl da nb sv is tr".split(), 7000)
WORDS |= dict.fromkeys("es fr it ca ro pl cs sk sl hu fi id fil vi lt".split(), 1500)
ENGLISH_WORDS = 20_000
# The share of any language's words that are borrowed from English.
BORROWED = 0.03
# The probability of a word that a list lacks.
UNLISTED = 2e-7


def fnv(word: str) -> int:
    state = 0x811C9DC5
    for byte in word.encode():
        state = (state ^ byte) * 0x01000193 & 0xFFFFFFFF
    return state


def commonest(frequencies: dict[str, float], count: int) -> list[str]:
    return [word for word in list(frequencies)[:count] if word.replace("'", "").isalpha()]


def main() -> None:
    english = get_frequency_dict("en")

    def odds(word: str, native: float) -> float:
        in_english = english.get(word, 0.0)
        return math.log((native + BORROWED * in_english + UNLISTED) / (in_english + UNLISTED))

    listed = set(commonest(english, ENGLISH_WORDS))
    rows = [(word, 0, odds(word, 0.0)) for word in listed]
    for number, (code, count) in enumerate(WORDS.items(), 1):
        own = get_frequency_dict(code)
        # Each list has English mixed in, by about its share of "the".
        mixed = own.get("the", 0.0) / english["the"]
        for word in commonest(own, count):
            native = max(0.0, own[word] - mixed * english.get(word, 0.0))
            rows.append((word, number, odds(word, native) - odds(word, 0.0) * (word in listed)))
    packed = sorted((fnv(word), number, round(4 * nats)) for word, number, nats in rows)
    table = b"".join(struct.pack("<IBb", *row) for row in packed if row[2])
    (Path(__file__).parent / "odds.bin").write_bytes(table)


if __name__ == "__main__":
    main()
