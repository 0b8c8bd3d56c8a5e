"""Fillers, repetitions and fragments, written into sentences in bracket notation.

Sentences here and in the other generators are lists of words with marks such as "[" and "+" among
them. A generator raises IndexError when its sentence does not suit it.
"""

import re

from .grammar import Grammar, Words, bare, unpunctuated

FILLERS = ["uh"] * 12 + ["um"] * 12 + "er er erm erm uhm ah eh ehm urm um-um hmm".split()
BREAKS = [",", ",", ",", "", "", "...", "—", "--", " —", " --", " -"]
CLITICS = {"it": "s ll", "that": "s ll", "there": "s", "he": "s d", "she": "s ll", "what": "s"}
CLITICS |= {"we": "re ll ve d", "they": "re ll ve", "you": "re ll ve d", "I": "m ll ve d"}


def capitalised(words: Words) -> Words:
    """With a capital on its first word, inside any marks."""
    text = re.sub(r"^(?:\[ |\{[A-Z] )*.", lambda m: m[0][:-1] + m[0][-1].upper(), " ".join(words))
    return text.split()


def ended(words: Words, mark: str) -> Words:
    return [*words[:-1], bare(words[-1]) + mark]


def filler(grammar: Grammar) -> str:
    rng = grammar.rng
    word = rng.choice(FILLERS)
    if grammar.chance(0.2) and word.isalpha():
        at = rng.randrange(len(word))
        word = word[:at] + word[at] * rng.randint(1, 2) + word[at:]
    return f"{{F {word}}}"


def hesitate(grammar: Grammar, words: Words, at: int) -> Words:
    """With a filler before word `at`, punctuated in one of the ways that recognisers have."""
    rng, before, after = grammar.rng, words[:at], words[at:]
    left, right = rng.choices(
        [(",", ","), ("", ""), ("", ","), (",", "."), (".", "."), ("...", "..."), (",", "")],
        [12, 3, 2, 1, 0.5, 0.5, 1],
    )[0]
    sound = [filler(grammar) + right]
    if before and before[-1][-1].isalnum():
        before = ended(before, left)
    if before and before[-1][-1] in ".?!" and not before[-1].endswith(".."):
        sound, after = capitalised(sound), after if right == "." else lowered(after)
    return [*before, *sound, *(capitalised(after) if right == "." else after)]


def lowered(words: Words) -> Words:
    is_plain = words and re.fullmatch("The|We|It|You|They|He|She|This|That|No|So", bare(words[0]))
    return [words[0].lower(), *words[1:]] if is_plain else words


def hesitant(grammar: Grammar) -> Words:
    words = grammar.sentence().words
    return hesitate(grammar, words, grammar.rng.randrange(len(words)))


def repaired(before: Words, said: Words, between: Words, repair: Words, after: Words) -> Words:
    """The repair's final punctuation goes outside the bracket."""
    mark = repair[-1][len(bare(repair[-1])) :]
    return [*before, "[", *said, "+", *between, *unpunctuated(repair), "]" + mark, *after]


def repetition(grammar: Grammar) -> Words:
    rng, sentence = grammar.rng, grammar.sentence()
    words, start = sentence.words, rng.choice([0, *sentence.edges])
    end = rng.randint(start + 1, start + rng.choice([1, 1, 2, 3]))
    between = [filler(grammar) + rng.choice([",", ""])] if grammar.chance(0.25) else []
    is_content = sentence.tags[end - 1].startswith(("NN", "JJ", "RB", "CD", "UH", "VBG", "VBN"))
    is_content &= words[end - 1] != "one"
    mark = rng.choice(BREAKS)
    # A content word or a whole phrase that is said twice without a break is as often meant.
    is_meant = is_content and not between and mark in ("", ",")
    if is_meant or end >= len(words) or words[end - 1] != bare(words[end - 1]):
        raise IndexError
    said = ended(words[start:end], mark)
    return repaired(words[:start], said, between, words[start:end], words[end:])


def contraction(grammar: Grammar) -> Words:
    """It, it's here."""
    rng, words = grammar.rng, grammar.sentence().words
    at = rng.choice(
        [n for n, word in enumerate(words[:-2]) if re.split("['’]", word)[0] in CLITICS]
    )
    subject = re.split("['’]", words[at])[0]
    if subject == words[at]:
        clitic = {"is": "s", "are": "re", "am": "m", "will": "ll", "have": "ve", "would": "d"}.get(
            words[at + 1], "?"
        )
        if clitic not in CLITICS[subject].split():
            raise IndexError
        words = [*words[:at], f"{subject}'{clitic}", *words[at + 2 :]]
    if at and not words[at - 1].endswith(",") and subject in ("it", "that", "you", "there"):
        raise IndexError
    return repaired(words[:at], [subject + rng.choice(BREAKS)], [], [words[at]], words[at + 1 :])


def fragment(grammar: Grammar) -> Words:
    rng, words = grammar.rng, grammar.sentence().words
    at = rng.choice([n for n, word in enumerate(words) if len(word) > 3 and bare(word).isalpha()])
    start = max(0, at - rng.choice([0, 0, 0, 1, 1, 2]))
    piece = words[at][: rng.randint(1, min(5, len(bare(words[at])) - 1))]
    # Without any mark, a fragment must be long enough not to pass for a word.
    mark = rng.choice(["-", "-", "-", "-,", "--", "—", "–", "...", "" if len(piece) > 2 else "-"])
    hyphen = "-" if mark in ("-", "-,") else ""
    cut = f"{{W {piece}{hyphen}}}{mark.removeprefix(hyphen)}"
    between = [filler(grammar) + ","] if grammar.chance(0.1) else []
    said = [*words[start:at], cut]
    return repaired(words[:start], said, between, words[start : at + 1], words[at + 1 :])


def article(grammar: Grammar) -> Words:
    """We need a, uh, an extra one."""
    words = grammar.sentence().words
    at = grammar.rng.choice([n for n, word in enumerate(words) if word in ("a", "an", "the")])
    wrong = grammar.rng.choice([word for word in ("a", "an", "the") if word != words[at]])
    between = [filler(grammar) + ","] if grammar.chance(0.7) else []
    return repaired(words[:at], [wrong + ","], between, [words[at]], words[at + 1 :])


def auxiliary(grammar: Grammar) -> Words:
    """Can we, could we go?"""
    sentence = grammar.rng.choice(grammar.questions)
    if sentence.tags[:2] != ["MD", "PRP"]:
        raise IndexError
    wrong = [*grammar.like(sentence.words[:1], grammar.slot(sentence, "MD")), sentence.words[1]]
    said = ended(wrong, grammar.rng.choice(BREAKS))
    return repaired([], said, [], sentence.words[:2], sentence.words[2:])
