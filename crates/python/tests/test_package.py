"""The installed wheel."""

import multiprocessing
import subprocess
import sys
import tempfile
import unittest
import wave
from pathlib import Path

import numpy as np
import yodomi

SAMPLE = Path(__file__).resolve().parents[3] / "data" / "sample"
SPOKEN, MEANT = "Um, we took the, the early ferry.", "We took the early ferry."


class Package(unittest.TestCase):
    def test_clean_keeps_the_layout_and_follows_its_options(self):
        self.assertEqual(yodomi.clean(f"{SPOKEN}\r\n\r\n  Fine."), f"{MEANT}\r\n\r\n  Fine.")
        self.assertEqual(yodomi.clean(SPOKEN, remove=["filler"]), "We took the, the early ferry.")
        self.assertEqual(yodomi.clean(SPOKEN, keep="um"), "Um, we took the early ferry.")

    def test_a_whisper_result_comes_back_as_one(self):
        segment = {"id": 0, "start": np.float32(0), "end": 3.0, "text": f" {SPOKEN}"}
        result = {"text": f" {SPOKEN}", "segments": [segment], "language": "en"}
        cleaned = yodomi.clean(result)
        self.assertEqual([cleaned["text"], cleaned["segments"][0]["text"]], [f" {MEANT}"] * 2)
        kinds = [found["kind"] for found in yodomi.tag(result)[0]["disfluencies"]]
        self.assertEqual(kinds, ["filler", "reparandum"])

    def test_audio_gives_times(self):
        lines = yodomi.tag((SAMPLE / "trip.txt").read_text(), SAMPLE / "trip.flac")
        self.assertGreater(lines[2]["tokens"][0]["start"], 5)

    def test_cut_follows_a_list_or_a_timed_transcript(self):
        with tempfile.TemporaryDirectory() as folder:
            audio, short = SAMPLE / "trip.flac", Path(folder, "short.wav")
            result = yodomi.cut(audio, output=short, cuts=np.array([[3, 4], [1, 1.5]]))
            self.assertEqual([cut["start"] for cut in result["cuts"]], [1, 3])
            with wave.open(str(short)) as written:
                seconds = written.getnframes() / written.getframerate()
            self.assertAlmostEqual(seconds, result["duration"] - 1.5)
            with self.assertRaisesRegex(ValueError, "never overwritten"):
                yodomi.cut(short, output=short, cuts=[])

            spoken = enumerate(["Well,", "um,", "yes."])
            words = [{"word": word, "start": at + 0.1, "end": at + 0.9} for at, word in spoken]
            text = Path(folder, "short.txt")
            result = yodomi.cut(audio, {"words": words}, listen=False, write_transcript=text)
            self.assertEqual([cut["label"] for cut in result["cuts"]], ["filler: um"])
            self.assertEqual(text.read_text(), "Well, yes.\n")

    def test_batches_and_forked_workers_agree_with_single_calls(self):
        texts = [SPOKEN, "", "Fine.\nUh, thanks."]
        self.assertEqual(yodomi.tag_batch(texts), [yodomi.tag(text) for text in texts])
        with multiprocessing.Pool(2) as pool:
            self.assertEqual(pool.map_async(yodomi.clean, texts).get(60), yodomi.clean_batch(texts))

    def test_features_equal_those_of_the_command(self):
        samples = (8000 * np.sin(np.arange(8000) ** 1.3 / 50)).astype(np.int16)
        with tempfile.TemporaryDirectory() as folder:
            with wave.open(f"{folder}/chirp.wav", "wb") as file:
                file.setparams((1, 2, 8000, 0, "NONE", ""))
                file.writeframes(samples.tobytes())
            command = [sys.executable, "-m", "yodomi", "features", "chirp.wav", "-o", "chirp.npy"]
            subprocess.run(command, cwd=folder, check=True)
            np.testing.assert_array_equal(
                yodomi.features(samples, 8000), np.load(f"{folder}/chirp.npy")
            )

    def test_features_do_not_depend_on_how_the_samples_are_stored(self):
        samples = np.sin(np.arange(4000, dtype=np.float32) ** 1.3 / 50)
        expected = yodomi.features(samples, 8000)
        self.assertTrue(expected.flags.writeable)
        for stored in [
            np.stack([samples, -samples], axis=1)[:, 0],
            samples.astype(">f4"),
            np.frombuffer(b"x" + samples.tobytes(), np.float32, offset=1),
            samples.tolist(),
        ]:
            np.testing.assert_array_equal(yodomi.features(stored, 8000), expected)
        self.assertEqual(yodomi.features(samples[:0], 8000).shape, (0, 123))

    def test_bad_input_is_a_value_error(self):
        for call, cause in [
            (lambda: yodomi.tag("hello", "absent.wav"), "absent.wav"),
            (lambda: yodomi.clean("hello", remove=["mumble"]), "unknown kind"),
            (lambda: yodomi.tag("hello", listen=True), "needs the audio"),
            (lambda: yodomi.transcribe("a.wav", listen=yodomi.Listen(folder="no")), "download"),
            (lambda: yodomi.features(np.zeros((2, 100)), 8000), "one channel"),
        ]:
            self.assertRaisesRegex(ValueError, cause, call)
