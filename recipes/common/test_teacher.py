"""The teacher's views and its resumption, on the tiny encoder of the Rust tests."""

import random
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import torch
from teacher import __main__ as teacher
from teacher import tuning
from teacher.examples import Views, read_turns, view

ENCODER = Path(__file__).parents[2] / "crates/pretrained/tests/text"
MARKED = "[ We {W don-}, + {F uh}, we don't ] go."


class Teacher(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in [("text", "We don-, uh, we don't go."), ("annotations", MARKED)]:
            (self.folder / name).write_text("".join(f"u{n} {text}\n" for n in range(12)))

    def test_facts_follow_their_words_into_the_plainest_view(self):
        words = read_turns(self.folder)[0][0]
        plain = view(words, Views(plain=1, drop_fragments=1, split_clitics=1), random.Random(1))
        self.assertEqual(
            [(word.text + word.mark, sorted(word.facts)) for word in plain],
            [
                ("we", ["interrupted", "reparandum"]),
                ("uh", ["filler"]),
                *[(word, ["repair"]) for word in ("we", "do", "n't")],
                ("go", []),
            ],
        )

    def train(self, name):
        options = f"--train {self.folder} --dev {self.folder} --batch 40 --dropout 0.1 --rate 0.01"
        arguments = ["teacher", str(ENCODER), *options.split(), "-o", str(self.folder / name)]
        with mock.patch.object(sys, "argv", arguments):
            teacher.main()
        return (self.folder / name / "model.safetensors").read_bytes()

    def test_an_interrupted_run_resumes_to_the_same_weights(self):
        backward, steps = torch.autograd.backward, []

        def interrupt_third(loss):
            steps.append(loss)
            if len(steps) == 3:
                raise KeyboardInterrupt
            backward(loss)

        with (
            mock.patch.object(tuning, "CHECKPOINT_SECONDS", -1),
            mock.patch.object(torch.autograd, "backward", interrupt_third),
            self.assertRaises(KeyboardInterrupt),
        ):
            self.train("resumed")
        with self.assertLogs(level="INFO") as logs:
            resumed = self.train("resumed")
        self.assertIn("resuming at step 2", "".join(logs.output))
        self.assertEqual(resumed, self.train("whole"))
