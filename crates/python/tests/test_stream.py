"""Live speech through the installed wheel."""

import threading
import unittest

import yodomi

SPOKEN, MEANT = "um we took the the early ferry", "We took the early ferry."


class Live(unittest.TestCase):
    def test_words_come_back_labelled_and_as_a_sentence(self):
        *words, sentence = yodomi.stream(SPOKEN)
        self.assertEqual([word["kind"] for word in words[:4]], ["filler", None, None, "reparandum"])
        self.assertEqual(sentence["text"], MEANT)

    def test_a_list_and_an_iterator_give_the_same(self):
        words = [*SPOKEN.split(), {"start": 1}, "again"]
        events = list(yodomi.stream(words))
        self.assertEqual(events, list(yodomi.stream(iter(words))))
        self.assertEqual([event["line"] for event in events if "line" in event], [8])
        # The thread that streamed can still hand work to the others.
        self.assertEqual(yodomi.clean_batch(["Um, yes."] * 600), ["Yes."] * 600)

    def test_a_caller_can_revise_and_let_time_pass(self):
        live = yodomi.Stream(lookahead=3, max_delay=2)
        self.assertIsNone(live.timeout)
        self.assertEqual(live.push("wreck", speaker="A") + live.push("a", speaker="A"), [])
        self.assertEqual(live.push({"text": "yes", "index": 0, "speaker": "A"}), [])
        self.assertAlmostEqual(live.timeout, 2, places=3)
        self.assertEqual([event["text"] for event in live.wait(2)], ["yes", "Yes."])
        with self.assertRaisesRegex(ValueError, "has been emitted"):
            live.push("no", index=0, speaker="A")

    def test_a_silent_source_holds_no_word(self):
        emitted = threading.Event()

        def source():
            yield "hello"
            self.assertTrue(emitted.wait(60))
            yield {"start": 1}
            raise OSError("unplugged")

        events = yodomi.stream(source(), max_delay=0.05)
        self.assertEqual(next(events)["text"], "hello")
        emitted.set()
        self.assertEqual({next(events)["event"], next(events)["event"]}, {"error", "sentence"})
        self.assertRaisesRegex(OSError, "unplugged", next, events)
