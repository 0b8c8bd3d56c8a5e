"""Fluent sentences that look like corrections: the same cue words, or the same parallel phrases."""

import re

from .corrections import slip
from .grammar import FIGURES, NAMES, TIMES, Grammar, Words, bare, subject
from .stumbles import capitalised, ended, hesitate

CUE_WORD = re.compile(
    r"(no|not|never|nothing|wait|sorry|actually|rather|mean|meant|correction|make|excuse|or)\b"
)
GREETINGS = [
    "hi",
    "hello",
    "hey",
    "dear",
    "thanks,",
    "thank you,",
    "good morning,",
    "okay,",
    "yes,",
]
VERBS = ["scratch"] * 4 + "strike cancel forget ignore make change delete".split()
INTENSIFIERS = "very really so much far way too super many never long".split()
PARTICLE_VERBS = {
    "in": ["log", "sign", "check", "come", "move", "hand it", "join"],
    "on": ["turn it", "switch it", "carry", "move", "try it", "put it"],
    "for": ["ask what we are looking", "know what it is", "say what you asked"],
    "to": ["ask who we gave it", "know who to talk"],
}
AUXILIARY_NEGATIONS = {
    "can": "can't",
    "do": "don't",
    "will": "won't",
    "are": "aren't",
    "did": "didn't",
}
KEYS = """dot dash slash backslash colon equals plus minus star hash tab enter space underscore
    ampersand pipe left right up down next back zero click tap beep knock bye""".split()


def name(grammar: Grammar) -> str:
    return grammar.phrase("PERSON")[0]


def uncounted(grammar: Grammar) -> Words:
    """A noun phrase without its determiner."""
    words = grammar.phrase("NP", "NN", "NNS")
    return words[1:] if len(words) > 1 else words


def before_cue(grammar: Grammar) -> Words:
    """We should, um, wait."""
    words = grammar.sentence().words
    at = grammar.rng.choice([n for n, word in enumerate(words) if CUE_WORD.match(word)])
    return hesitate(grammar, words, at + (grammar.chance(0.2) and at + 1 < len(words)))


def negated_object(grammar: Grammar) -> Words:
    """They found, uh, no errors."""
    sentence = grammar.sentence()
    phrase = grammar.slot(sentence, "NP")
    if not re.search(" (dobj|attr|pobj) ", phrase.context):
        raise IndexError
    noun = sentence.of(phrase)[sentence.tags[phrase.start] in ("DT", "PRP$", "CD") :]
    adverb = ["actually"] * grammar.chance(0.15)
    words = sentence.with_words(phrase, [*adverb, "no", noun[0], *noun[1:]])
    if grammar.chance(0.7):
        return hesitate(grammar, words, phrase.start)
    return [*ended(words[: phrase.start], grammar.rng.choice([",", ""])), *words[phrase.start :]]


def negated_items(grammar: Grammar) -> Words:
    """A tea, no milk, no sugar."""
    rng, words = grammar.rng, grammar.clause()
    for _ in range(rng.choice([1, 1, 2, 3])):
        item = (
            uncounted(grammar) if grammar.chance(0.85) else [rng.choice(["wait", "more", "less"])]
        )
        words = [*ended(words, rng.choice([",", ",", ",", " —", "."])), "no", *item]
        if words[-len(item) - 2].endswith("."):
            words[-len(item) - 1] = "No"
    if grammar.chance(0.2):
        words = [*ended(words, ","), "and", *grammar.phrase("NP")]
    return ended(words, ".")


def contrast(grammar: Grammar) -> Words:
    """On Monday, not on Tuesday."""
    rng, (sentence, phrase, other) = grammar.rng, slip(grammar)
    link = rng.choice(
        ["not", "not", "or", "or maybe", "and", "then", "rather than", "even", "but not"]
    )
    start = rng.choice([phrase.start, *(e for e in sentence.edges if e == phrase.start - 1)])
    again = [*sentence.words[start : phrase.start], *other]
    words = sentence.with_words(phrase, [*ended(sentence.of(phrase), ","), link, *again])
    return hesitate(grammar, words, phrase.end) if grammar.chance(0.3) else words


def series(grammar: Grammar) -> Words:
    """To schools, to shops, and to homes; it was cold, it was wet."""
    rng, sentence = grammar.rng, grammar.sentence()
    phrase = grammar.slot(sentence)
    starts = [edge for edge in [0, *sentence.edges] if phrase.start - 4 <= edge <= phrase.start]
    start = rng.choice([phrase.start, *starts])
    lead, count = sentence.words[start : phrase.start], rng.choice([1, 2, 2, 2, 3])
    is_final = phrase.end == len(sentence.words)
    if count == 1 and not (is_final and lead) or phrase.kind in ("MD", "RP", "RB"):
        raise IndexError
    words = [*sentence.words[: phrase.start], *sentence.of(phrase)]
    for item in range(count):
        link = [rng.choice(["and", "or"])] * (item + 1 == count > 1 and grammar.chance(0.6))
        at = len(words)
        words = [*ended(words, ","), *link, *lead, *grammar.like(sentence.of(phrase), phrase)]
        if count > 1 and grammar.chance(0.15):
            words = hesitate(grammar, words, at)
    return [*ended(words, "." if is_final else ""), *sentence.words[phrase.end :]]


def echo(grammar: Grammar) -> Words:
    """The red one is cheap. Actually, the blue one is cheap too."""
    rng, (sentence, phrase, other) = grammar.rng, slip(grammar)
    again = sentence.with_words(phrase, other)
    if len(again) > 9:
        raise IndexError
    if grammar.chance(0.5):
        cue = rng.choice(["actually,", "actually,", "in fact,", "sorry,", "{D I mean},", "wait,"])
        again = [cue, *ended(again, ""), rng.choice(["too.", "as well.", "too.", "also."])]
    return [*sentence.words, *capitalised(again)]


def aside(grammar: Grammar) -> Words:
    """I can't come, sorry, I have a class. The second clause replaces nothing."""
    rng, first, second = grammar.rng, grammar.sentence().words, grammar.clause()
    cue = rng.choice(
        ["sorry"] * 5
        + ["actually", "{D I mean}"] * 2
        + ["no, wait", "no", "wait", "excuse me", "oops"]
    )
    if grammar.chance(0.55):
        first = rng.choice(
            grammar.by_subject[rng.choice(["I", "I", "I", "we", "we", "it", "the", "she"])]
        )
        second = rng.choice(grammar.by_subject[subject(first)])
    if grammar.chance(0.45):
        shared = grammar.phrase("PP", "DATE")
        endings = [ended(ending, ".") for ending in (shared, grammar.varied(shared))]
        first = [*ended(first, ""), *endings[0]]
        second = [*ended(second, ""), *rng.choice(endings)] if grammar.chance(0.7) else second
    if grammar.chance(0.5) and not cue.startswith("no"):
        return [*ended(first, ","), cue + ",", *second]
    if grammar.chance(0.3) and cue not in ("actually", "{D I mean}"):
        return [*first, *capitalised([cue + "."]), *capitalised(second)]
    return [*first, *capitalised([cue + ","]), *second]


def addressed(grammar: Grammar) -> Words:
    """Hi Bob, sorry, Ann is out."""
    rng, sentence = grammar.rng, grammar.rng.choice(grammar.clauses)
    words = sentence.words
    if words[0] in ("he", "she", "it") or grammar.chance(0.3) and sentence.tags[0] == "PRP":
        words = [*grammar.phrase("PERSON", "PERSON", "DATE"), *words[1:]]
    elif grammar.chance(0.8):
        raise IndexError
    cue = rng.choice(["sorry", "sorry", "actually", "no", "excuse me", "wait"])
    opening = [rng.choice(GREETINGS), name(grammar) + ",", cue + ","]
    return [*(opening if grammar.chance(0.85) else [cue + ",", name(grammar) + ","]), *words]


def waiting(grammar: Grammar) -> Words:
    """Press it, wait, then let go."""
    rng = grammar.rng
    first, second = (rng.choice(grammar.commands).words for _ in range(2))
    how = rng.choice([["for", *grammar.phrase("NP")], ["until", *grammar.phrase(*TIMES)]])
    how = rng.choice([how, how, grammar.phrase("TIME"), ["here"], ["a", "moment"]])
    if grammar.chance(0.5):
        wait = ["wait,"] if grammar.chance(0.7) else ["wait", *ended(how, ",")]
        return [*ended(first, ","), *wait, rng.choice(["then", "and", "and then"]), *second]
    opening = rng.choice(grammar.questions).words if grammar.chance(0.6) else first
    cue = rng.choice(["No, wait", "No, wait", "No. Wait", "No, just wait", "Wait"])
    return [*opening, cue, *ended(how, ".")]


def definition(grammar: Grammar) -> Words:
    """By soon I mean before Friday."""
    rng = grammar.rng
    term = rng.choice(
        [grammar.phrase("NP", "JJ", "NN", "RB"), [rng.choice(["that", "we", "this"])]]
    )
    meaning = grammar.phrase("NP", "PP", "JJ", *TIMES)
    meaning = rng.choice([meaning, [*meaning, *grammar.phrase("PP")], grammar.clause()])
    opening = rng.choice(["by", "by", "and by", "when I say", "when I said", "if I say"])
    verb = "meant" if "said" in opening else "mean"
    defined = [opening, *ended(term, rng.choice(["", ","])), "I", verb, *ended(meaning, ".")]
    stressed = [*ended(grammar.clause(), ","), rng.choice(["I mean it.", "and I mean that."])]
    return defined if grammar.chance(0.85) else stressed


def literal_verb(grammar: Grammar) -> Words:
    """Don't scratch that, it is new."""
    rng, sentence = grammar.rng, grammar.sentence()
    at = rng.choice([n for n, tag in enumerate(sentence.tags) if tag == "VB"])
    lead = sentence.words[:at] or [rng.choice(["don't", "do not", "please don't", "never"])]
    if grammar.chance(0.3):
        lead = [*lead, rng.choice(["let", "let", "make", "see", "help"]), *grammar.phrase("NP")]
    words = [*lead, rng.choice(VERBS), "that"]
    if grammar.chance(0.3):
        words = hesitate(grammar, words, len(lead))
        return [
            *words,
            *ended(grammar.phrase("NN", "JJR", "PP"), ""),
            *ended(grammar.phrase("DATE", "PP"), "."),
        ]
    if grammar.chance(0.4):
        words = [*words[len(lead) * grammar.chance(0.3) :], *grammar.phrase("NN")]
    if grammar.chance(0.5):
        words = [*ended(words, ","), *["but"] * grammar.chance(0.3), *grammar.clause()]
    else:
        words = [*ended(words, "."), *capitalised(grammar.clause())]
    return [*grammar.clause(), *capitalised(words)] if grammar.chance(0.4) else words


def comment(grammar: Grammar) -> Words:
    """It costs $10, actually less than before."""
    rng, sentence = grammar.rng, grammar.sentence()
    sentence = grammar.with_figure(sentence) if grammar.chance(0.5) else sentence
    said = sentence.words[: grammar.slot(sentence, "NP", *FIGURES, *NAMES).end]
    degree = rng.choice([["less"], ["more"], grammar.phrase("JJR"), ["a", "bit", "more"]])
    remark = rng.choice(
        [
            ["actually", *degree, "than", *grammar.phrase("NP")],
            [
                "actually",
                "a",
                rng.choice(["bit", "little", "lot"]),
                *degree,
                "than",
                *grammar.phrase("VBN"),
            ],
            ["actually", *grammar.clause()],
            [
                "actually",
                *grammar.phrase("CD"),
                "of",
                rng.choice(["us", "them"]),
                *grammar.phrase("VBD"),
            ],
            ["sorry", rng.choice(["about", "for"]), *grammar.phrase("NP")],
            ["no", rng.choice(["doubt", "matter what", "less", "problem", "worries", "thanks"])],
            [rng.choice(["actually", "sorry", "I mean"])],
        ]
    )
    return [*ended(said, ","), *ended(remark, ".")]


def dashed(grammar: Grammar) -> Words:
    """This firm—any firm—must; don't use that -- use this."""
    rng, sentence = grammar.rng, grammar.sentence()
    dash, phrase = rng.choice(["—", " —", " --", " -", ","]), grammar.slot(sentence, "NP")
    if grammar.chance(0.4):
        sentence = rng.choice(grammar.commands)
        phrase = grammar.slot(sentence, "NP")
        again = sentence.with_words(phrase, grammar.like(sentence.of(phrase), phrase))
        return [
            rng.choice(["don't", "do not", "never"]),
            *ended(
                again[
                    : rng.choice(
                        [len(again), max(2, len(again) - len(sentence.words) + phrase.end)]
                    )
                ],
                dash,
            ),
            *sentence.words,
        ]
    if grammar.chance(0.1):
        named = ["the", rng.choice(["correction", "wait", "mistake"])]
        sentence = sentence.holding(phrase, named, "NN", "NP")
        phrase = sentence.phrases[0]
    noun = sentence.of(phrase)
    lead = rng.choice(
        [["any"], ["every"], ["a", *grammar.phrase("JJ")], ["the", *grammar.phrase("JJ")]]
    )
    closing = dash if phrase.end < len(sentence.words) else "."
    lead = ["the", rng.choice(["only", "very", "same", "last"])] if grammar.chance(0.2) else lead
    tail = rng.choice(
        [[], [], grammar.phrase("PP"), [rng.choice(["we", "I", "they"]), *grammar.phrase("VBD")]]
    )
    gloss = ended([*lead, rng.choice([noun[-1], noun[-1], "one"]), *tail], closing)
    return [*ended(sentence.words[: phrase.end], dash), *gloss, *sentence.words[phrase.end :]]


def doubled(grammar: Grammar) -> Words:
    """Very, very cold; dot dot slash; Bora Bora."""
    rng, sentence = grammar.rng, grammar.sentence()
    phrase = grammar.slot(sentence, "JJ", "NN", "PERSON", "GPE")
    word = sentence.of(phrase)[-1]
    if phrase.kind == "JJ":
        twice = rng.choice([word, *rng.choices(INTENSIFIERS, k=2)])
        words = [twice + rng.choice([",", ""]), twice, *[word] * (twice != word)]
    elif phrase.kind == "NN":
        keys = rng.choices(KEYS, k=rng.randint(1, 3))
        keys.insert(at := rng.randrange(len(keys)), keys[at])
        words = [*[word] * grammar.chance(0.5), *keys, *grammar.phrase("NN") * grammar.chance(0.6)]
    else:
        place = [word, rng.choice(["City,", "County,", "State,"]), word]
        words = rng.choice([[word, word], place])
    return sentence.with_words(phrase, words)


def chained(grammar: Grammar) -> Words:
    """If they don't trust you, you pay: one clause ends in the word that begins the next."""
    rng = grammar.rng
    first, second = rng.choice(grammar.clauses), rng.choice(grammar.clauses).words
    word = bare(first.words[-1])
    if word in ("you", "it") and second[0] in ("we", "I", "they", "he", "she", "it", "you"):
        opening = rng.choice(["if", "when", "once", "because", "although", ""])
        return [opening, *ended(first.words, ","), word, *second[1:]]
    if first.tags[-1] == "NNP" and second[0] in ("he", "she", "it"):
        return [*ended(first.words, ","), word, *second[1:]]
    raise IndexError


def grammatical_double(grammar: Grammar) -> Words:
    """Log in in the morning; they do do repairs; whatever you do, do it well."""
    rng, phrase = grammar.rng, grammar.phrase("PP")
    who = rng.choice(["I", "we", "you", "they"])
    if phrase[0] in PARTICLE_VERBS:
        lead = rng.choice([[], ["please"], [who, "can"]])
        return [*lead, rng.choice(PARTICLE_VERBS[phrase[0]]), phrase[0], *ended(phrase, ".")]
    if grammar.chance(0.7):
        raise IndexError
    command, thing = rng.choice(grammar.commands).words, ended(grammar.phrase("NP", "NNS"), ".")
    opening = rng.choice(["whatever", "if", "when", "once"])
    return rng.choice(
        [
            [who, rng.choice(["do do", "had had", "gave her her"]), *thing],
            [opening, who, command[0] + ",", *command],
            [opening, who, "will,", who, "will", *command],
            [
                "the",
                rng.choice(["thing", "question", "point"]),
                "is,",
                "is",
                "it",
                *ended(thing, "?"),
            ],
        ]
    )


def balanced(grammar: Grammar) -> Words:
    """The more you read, the more you learn; some can, some can't; I am sorry I am late."""
    rng = grammar.rng
    who = rng.choice(["I", "we", "you", "they"])
    degrees = [rng.choice([["more"], ["less"], grammar.phrase("JJR", "RBR")]) for _ in range(2)]
    verbs = [rng.choice(grammar.commands).words[: rng.randint(1, 3)] for _ in range(2)]
    halves = [["the", *degree, who, *verb] for degree, verb in zip(degrees, verbs, strict=True)]
    auxiliary, some = (
        rng.choice(list(AUXILIARY_NEGATIONS)),
        rng.choice(["some", "some people", who]),
    )
    apology = rng.choice(["I am sorry", "I'm sorry", "I'm so sorry", "we are sorry"])
    return rng.choice(
        [
            [*ended(halves[0], ","), *ended(halves[1], ".")],
            [some, auxiliary + ",", some, *ended([AUXILIARY_NEGATIONS[auxiliary]], ".")],
            [
                apology + rng.choice(["", "", ","]),
                *rng.choice(grammar.by_subject[subject(apology.split())]),
            ],
        ]
    )
