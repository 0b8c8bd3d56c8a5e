"""Run with `python -m unittest discover recipes/common`; it needs Flite and eSpeak NG."""

import unittest

import numpy as np
from synthetic import english
from synthetic.datadir import Utterance
from synthetic.render import RATE, Speaker, render

# Half a second's pause follows the fragment.
TIMES = [(0.0, 0.3), (0.3, 0.5), (0.5, 0.75), (1.25, 1.85)]
(LINE,) = english.script([Utterance("u", "r", "{F Uh}, the [ {W ele-} +, elephant ].", TIMES, {})])


class SyntheticSpeech(unittest.TestCase):
    def test_the_text_does_not_show_the_fragment(self) -> None:
        self.assertEqual(LINE.annotation, "{F uh} the [ {W ele} + elephant ]")
        self.assertEqual(LINE.words[2].spoken, "elephant")

    def test_every_voice_cuts_the_fragment_and_keeps_the_pause(self) -> None:
        rng = np.random.default_rng(1)
        for name, make_voice in dict([*english.TRAINING_VOICES, *english.TEST_VOICES]).items():
            with self.subTest(name):
                take = render(LINE, Speaker(make_voice(rng), 1.1, 1.0), english.DECOYS, rng)
                assert take is not None
                (start, cut), (resumed, end) = take.times[2:]
                self.assertLess(cut - start, 0.75 * (end - resumed))
                self.assertAlmostEqual(resumed - cut, 0.5, places=3)
                for first, last in take.times:
                    word = take.samples[round(first * RATE) : round(last * RATE)]
                    self.assertGreater(word.std(), 100)

    def test_the_test_voice_is_unheard(self) -> None:
        self.assertFalse(dict(english.TRAINING_VOICES).keys() & dict(english.TEST_VOICES))
