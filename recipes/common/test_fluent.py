"""The generators of fluent text and corrections, on a few sentences parsed here."""

import json
import random
import tempfile
import unittest
from pathlib import Path

from fluent import corrections, gather, seams, stumbles
from fluent.datadir import strip_marks
from fluent.generate import insist
from fluent.grammar import Grammar
from fluent.unpunctuate import unpunctuate


def grammar():
    rows = [
        {
            "text": f"Paint the {colour} {thing} today.",
            "tags": ["VB", "DT", "JJ", "NN", "NN"],
            "edges": [0, 1, 4],
            "phrases": [["NP", "dobj", 1, 4], ["JJ", "amod", 2, 3], ["NN", "dobj", 3, 4]],
        }
        for colour, thing in [("red", "door"), ("blue", "gate"), ("green", "shed")]
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "parsed.jsonl")
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        made = Grammar(path, random.Random(1))
    made.with_figure = made.with_name = lambda sentence: sentence
    return made


class Generating(unittest.TestCase):
    def test_deleting_what_is_marked_restores_the_sentence(self):
        made = grammar()
        originals = {unpunctuate(" ".join(s.words)) for s in made.sentences}
        generators = (corrections.of_phrase, corrections.of_clause, stumbles.repetition)
        for generator in generators * 100:
            notation = " ".join(insist(generator, made))
            before, rest = notation.split("[", 1)
            repair = rest.split("+", 1)[1].rsplit("}", 1)[-1].replace("]", "")
            self.assertIn(unpunctuate(strip_marks(before + repair)), originals, notation)

    def test_a_recognisers_copy_keeps_its_marks(self):
        notation = "Take [ 2.5 mg, + {E No, wait}. Ten ]!"
        self.assertEqual(unpunctuate(notation), "take [ 2.5 mg + {E no wait} ten ]")


class Gathering(unittest.TestCase):
    def test_quoted_stumbles_are_not_fluent(self):
        paragraph = "It is 8 mm long. I—I never did. Er, no. It is the the one. I'm in."
        kept = " ".join(gather.passages(paragraph, False, random.Random(1)))
        self.assertEqual(kept, "It is 8 mm long. I'm in.")

    def test_a_seam_has_the_editors_mark(self):
        verbatim, edited = ["So,", "uh,", "we,", "um,", "left."], ["So,", "we", "left."]
        self.assertEqual(list(seams.find(verbatim, edited)), [(1, 2, ","), (3, 4, "")])
