"""Spoken corrections: a slip in one phrase of a real sentence, a cue, and the phrase again."""

import re

from .grammar import FIGURES, NAMES, SET_OF, TIMES, Grammar, Phrase, Sentence, Words, bare
from .stumbles import capitalised, ended, filler, repaired

# These often mean something else, so they announce only a repair that closely matches its slip.
WEAK_CUES = ["no"] * 4 + ["sorry"] * 5 + ["actually"] * 2 + ["wait", "rather", "excuse me"]
CUES = ["I mean"] * 9 + ["no wait", "no, wait"] * 3 + [
    *("wait, no", "wait no", "no, sorry", "sorry, no", "or rather", "correction", "oops"),
    *("I meant", "sorry, I mean", "sorry, I meant", "no, I mean", "no, I meant", "I meant to say"),
    *("oh wait", "I should say", "actually, no", "no, actually", "pardon me", "my mistake"),
    *("hang on", "oh no", "oh sorry", "oops, I mean", "oops, sorry", "no, no", "hold on, no"),
    *("wait, I mean", "correction"),
]  # fmt: skip
# These take a phrase, and not a clause.
PHRASE_CUES = [
    *("make that", "no, make that", "actually, make that", "sorry, make that", "make it"),
    *("no, make it", "actually, make it", "change that to", "wait, make that"),
]
# These withdraw what was said, whatever follows.
WITHDRAWALS = ["scratch that"] * 12 + ["strike that"] * 3 + [
    *("no, scratch that", "actually, scratch that", "sorry, scratch that", "wait, scratch that"),
    *("cancel that", "forget that", "ignore that", "no, forget that", "let me start again"),
    *("let me rephrase that", "let me start over", "no wait, scratch that"),
]  # fmt: skip
# No comma follows these when they run into the repair.
RUN_ON = ("mean", "meant", "say", "actually", "make that", "make it", "to", "rather")


def announce(grammar: Grammar, cue: str, said: Words, repair: Words) -> tuple[Words, Words, Words]:
    """The slip, the interregnum and the repair, with their punctuation and capitals."""
    rng, stop = grammar.rng, said[-1][len(bare(said[-1])) :]
    starts_sentence = stop in (".", "?", "!") and grammar.chance(0.5) or grammar.chance(0.03)
    mark = rng.choices([",", "", "...", " —", " --"], [20, 2, 1, 1, 0.5])[0]
    closing = "" if cue.endswith(RUN_ON) and grammar.chance(0.75) else mark and ","
    if starts_sentence:
        mark = stop if stop in ("?", "!") else "."
        closing = "." if not cue.endswith(RUN_ON) and grammar.chance(0.6) else closing
    between = [f"{{E {cue}}}{closing}"]
    if grammar.chance(0.2):
        between.insert(grammar.chance(0.15), filler(grammar) + (mark and ","))
    between = capitalised(between) if starts_sentence else between
    is_capital = between[-1].endswith(".")
    return ended(said, mark), between, capitalised(repair) if is_capital else repair


def slip(grammar: Grammar) -> tuple[Sentence, Phrase, Words]:
    """A sentence, a phrase of it, and what was said in that phrase's place."""
    sentence = grammar.sentence()
    if grammar.chance(0.2):
        sentence = grammar.with_figure(sentence)
    elif grammar.chance(0.15):
        sentence = grammar.with_name(sentence)
    phrase = grammar.slot(sentence)
    wrong = grammar.like(sentence.of(phrase), phrase)
    # A time that needs no preposition can replace one that has it.
    is_bare_time = phrase.kind in TIMES and "pobj" not in phrase.context and phrase.start
    if is_bare_time and grammar.chance(0.5):
        day, month = (grammar.rng.choice(SET_OF[word]) for word in ("Monday", "June"))
        wrong = grammar.rng.choice([["on", day], ["on", day], ["in", month], ["at", "noon"]])
    return sentence, phrase, wrong


def noun_phrase_end(sentence: Sentence, end: int) -> int:
    """Where the nouns stop that follow a modifier: the "bolts" of "brass bolts"."""
    words = sentence.words
    while end < len(words) and sentence.tags[end].startswith(("NN", "CD")):
        if words[end - 1] != bare(words[end - 1]):
            break
        end += 1
    return end


def of_phrase(grammar: Grammar) -> Words:
    """Take the red one, sorry, the blue one home."""
    rng, (sentence, phrase, wrong) = grammar.rng, slip(grammar)
    words, mistaken = sentence.words, sentence.with_words(phrase, wrong)
    leads = [edge for edge in sentence.edges if phrase.start - 3 <= edge < phrase.start]
    start = rng.choice(leads) if leads and grammar.chance(0.45) else phrase.start
    ends = [phrase.end, noun_phrase_end(sentence, phrase.end), min(len(words), phrase.end + 4)]
    end = rng.choices(ends, [3, 8, 1.5 * (ends[2] == len(words))])[0]
    said, repair = mistaken[start : end + len(mistaken) - len(words)], words[start:end]
    is_close = phrase.kind in NAMES + FIGURES + TIMES or len(said) > len(wrong)
    is_close |= len(said) > 1 and said[0] == repair[0]
    cues = rng.choices([WEAK_CUES, CUES, PHRASE_CUES, WITHDRAWALS], [1 + 5 * is_close, 8, 1, 1])[0]
    cue = rng.choice(cues)
    if not is_close and cue in ("no", "actually", "wait") or not start and cues is PHRASE_CUES:
        raise IndexError
    said, between, repair = announce(grammar, cue, said, repair)
    return repaired(words[:start], said, between, repair, words[end:])


def of_clause(grammar: Grammar) -> Words:
    """Lock the door. No, wait. Lock the gate."""
    rng, (sentence, phrase, wrong) = grammar.rng, slip(grammar)
    words, mistaken = sentence.words, sentence.with_words(phrase, wrong)
    clauses = [n + 1 for n, word in enumerate(words[: phrase.start]) if word.endswith(",")]
    start = rng.choice([0, *clauses, *clauses])
    cues = rng.choices([WITHDRAWALS, CUES, WEAK_CUES], [5, 5, 1.5])[0]
    said, repair, end = mistaken[start:], words[start:], len(words)
    variation = rng.random()
    if variation < 0.2:
        end = phrase.end
        said, repair = mistaken[start : phrase.start + len(wrong)], words[start:end]
    elif variation < 0.3 and cues is not WEAK_CUES:
        said = [*ended(said, ""), *ended(grammar.phrase("PP", *TIMES), ".")]
    elif variation < 0.45 and cues is not WEAK_CUES and phrase.start - start > 2:
        other = grammar.slot(sentence)
        if not start <= other.start < other.end <= phrase.start:
            raise IndexError
        changed = grammar.like(sentence.of(other), other)
        said = [*mistaken[start : other.start], *changed, *mistaken[other.end :]]
    elif variation < 0.55 and phrase.kind in ("JJ", "NN") and phrase.end < len(words):
        said = [*words[start : phrase.start], *words[phrase.end :]]
    is_loose = cues is WEAK_CUES and phrase.start - start < 2 and sentence.tags[start] == "PRP"
    if not 2 <= len(said) <= 12 or is_loose:
        raise IndexError
    said, between, repair = announce(grammar, rng.choice(cues), said, repair)
    return repaired(words[:start], said, between, repair, words[end:])


def withdrawal(grammar: Grammar) -> Words:
    """Cancel it. Scratch that. We need two more."""
    cue = grammar.rng.choice(WITHDRAWALS)
    said, between, repair = announce(grammar, cue, grammar.clause(), grammar.sentence().words)
    return repaired([], said, between, repair, [])


def too_late(grammar: Grammar) -> Words:
    """Meet at five on Monday, sorry, six. No deletion mends this, so all of it stays."""
    sentence, phrase, wrong = slip(grammar)
    rest = sentence.words[noun_phrase_end(sentence, phrase.end) :]
    if not 2 <= len(rest) <= 8 or phrase.kind not in NAMES + FIGURES + TIMES:
        raise IndexError
    later = [other for other in sentence.phrases if other.start >= phrase.end]
    classes = next(kinds for kinds in (NAMES, FIGURES, TIMES) if phrase.kind in kinds)
    if any(other.kind in classes for other in later):
        raise IndexError
    cue = grammar.rng.choice(WEAK_CUES + CUES + PHRASE_CUES)
    mistaken, repair = sentence.with_words(phrase, wrong), ended(sentence.of(phrase), ".")
    said, between, repair = announce(grammar, cue, mistaken, repair)
    return [*said, re.sub(r"\{E ([^}]*)\}", r"\1", " ".join(between)), *repair]
