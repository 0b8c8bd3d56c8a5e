"""Makes a data directory of real sentences with disfluencies written in, and their fluent twins."""

import argparse
import random
import re
from collections.abc import Callable
from pathlib import Path

from . import corrections, stumbles, twins
from .datadir import write
from .grammar import Grammar, Words
from .stumbles import capitalised, hesitate
from .unpunctuate import unpunctuate

Generator = Callable[[Grammar], Words]

SHARES: dict[Generator, float] = {
    corrections.of_phrase: 27,
    corrections.of_clause: 11,
    corrections.withdrawal: 2.5,
    corrections.too_late: 4,
    stumbles.hesitant: 5,
    stumbles.repetition: 4,
    stumbles.fragment: 3,
    stumbles.contraction: 1.5,
    stumbles.article: 0.5,
    stumbles.auxiliary: 0.3,
    twins.before_cue: 3,
    twins.negated_object: 3,
    twins.negated_items: 3,
    twins.contrast: 2.5,
    twins.series: 5,
    twins.echo: 2,
    twins.aside: 9,
    twins.addressed: 2,
    twins.waiting: 2,
    twins.definition: 2,
    twins.literal_verb: 3.5,
    twins.comment: 3,
    twins.dashed: 3.5,
    twins.doubled: 2.5,
    twins.chained: 1.2,
    twins.grammatical_double: 1.2,
    twins.balanced: 1.2,
}


# Without their punctuation these are word for word what a repair looks like.
NEED_PUNCTUATION = (twins.series, twins.dashed, twins.chained, twins.echo, twins.doubled)


def insist(generator: Generator, grammar: Grammar) -> Words:
    """Draws until a sentence suits the generator."""
    while True:
        try:
            return generator(grammar)
        except IndexError:
            continue


def line(grammar: Grammar, shares: dict[Generator, float]) -> str:
    rng = grammar.rng
    words = insist(rng.choices(list(shares), list(shares.values()))[0], grammar)
    words = " ".join(words).split()
    # A filler elsewhere in the sentence must not pass for a sign of a repair.
    if grammar.chance(0.2):
        unmarked = next((n for n, word in enumerate(words) if word[0] in "[{"), len(words))
        words = hesitate(grammar, words, rng.randrange(max(1, unmarked)) * grammar.chance(0.6))
    words = capitalised(words)
    if grammar.chance(0.15):
        words = [*capitalised(grammar.clause()), *words]
    if grammar.chance(0.07):
        words = [*words, *capitalised(grammar.clause())]
    text = re.sub(r"(?<=\w—) (?=\w)", "", " ".join(words))
    return text.upper() if grammar.chance(0.01) else text


def refrain(grammar: Grammar, shares: dict[Generator, float]) -> str:
    """One line several times over. In fluent text a refrain has no disfluency, and a model that
    saw only those would find none in any."""
    simple = {stumbles.hesitant: 40.0, stumbles.repetition: 40.0, stumbles.fragment: 10.0}
    said = line(grammar, shares | simple)
    copies = [said] * grammar.rng.choice([2, 2, 3, 3, 4, 6, 10])
    return " ".join(line(grammar, shares) if grammar.chance(0.1) else copy for copy in copies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parsed", type=Path, help="a file of parse.py")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--lines", type=int, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plain", action="store_true", help="write as a recogniser does")
    parser.add_argument("--refrains", action="store_true", help="say each line several times")
    options = parser.parse_args()
    grammar = Grammar(options.parsed, random.Random(options.seed))
    rarer = {twin: SHARES[twin] / 4 for twin in NEED_PUNCTUATION if options.plain}
    make = refrain if options.refrains else line
    lines = (make(grammar, SHARES | rarer) for _ in range(options.lines))
    write(
        options.output,
        f"spoken{options.seed}-",
        map(unpunctuate, lines) if options.plain else lines,
    )


if __name__ == "__main__":
    main()
