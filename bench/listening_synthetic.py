"""Measures `--listen` on the first seconds of a synthetic data directory's recordings.

The transcript is plain, a line to an utterance, without the fillers that the annotations mark.
"""

import argparse
import json
import re
import subprocess
import tempfile
import wave
from collections import defaultdict
from itertools import accumulate
from pathlib import Path

from listening import Listen, Scores
from real_speech import Json, tokens


def table(path: Path) -> dict[str, str]:
    return dict(line.split(" ", 1) for line in path.read_text().splitlines())


def measure(listen: Listen, data: Path, count: int, seconds: float) -> None:
    scores, scratch = Scores(), tempfile.TemporaryDirectory()
    recording, transcript = Path(scratch.name, "a.wav"), Path(scratch.name, "a.txt")
    annotations, segments = table(data / "annotations"), table(data / "segments")
    words: dict[str, list[Json]] = defaultdict(list)
    for key, _, start, length, text in map(str.split, (data / "words.ctm").open()):
        begins = float(segments[key].split()[1]) + float(start)
        words[key].append({"text": text, "start": begins, "end": begins + float(length)})

    for name, path in list(table(data / "wav.scp").items())[:count]:
        ends = {key: float(s.split()[2]) for key, s in segments.items() if s.split()[0] == name}
        keys = sorted((key for key in ends if ends[key] <= seconds), key=lambda key: ends[key])
        with wave.open(path) as whole, wave.open(str(recording), "wb") as part:
            part.setparams(whole.getparams())
            part.writeframes(whole.readframes(int(ends[keys[-1]] * whole.getframerate())))
        kept, fillers, lines = [], [], []
        for key in keys:
            # Each character of a filler becomes a star.
            starred = re.sub(
                r"\{F ([^{}]*)\}", lambda m: re.sub(r"\w", "*", m[1]), annotations[key]
            )
            plain = re.sub(r"\{[A-Z] |[{}\[\]+]", "", starred)
            letters = re.sub(r"[^\w*]", "", plain)
            lengths = (len(re.sub(r"\W", "", word["text"])) for word in words[key])
            for word, end in zip(words[key], accumulate(lengths), strict=True):
                if letters[end - 1] == "*":
                    fillers.append(word | {"text": "uh"})
                else:
                    kept.append(word)
            lines.append(plain.replace("*", ""))
        transcript.write_text("\n".join(lines))
        found = listen(recording, transcript) or []
        scores.add_fillers("fillers deleted", fillers, found)
        # A Japanese word is several tokens.
        spelled = [token for token in tokens(found) for _ in re.findall(r"\w", token["text"])]
        lengths = (len(re.findall(r"\w", word["text"])) for word in kept)
        starts = accumulate(lengths, initial=0)
        pairs = zip(kept, starts, strict=False) if found else []
        scores.errors["word starts"] += [spelled[at]["start"] - word["start"] for word, at in pairs]
    scores.report()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--yodomi", default="yodomi")
    parser.add_argument("--recordings", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()

    def listen(recording: Path, transcript: Path | None) -> list[Json]:
        command = [arguments.yodomi, "tag", "--listen", str(transcript), "--audio", recording]
        return [json.loads(line) for line in subprocess.check_output(command).splitlines()]

    measure(listen, arguments.data, arguments.recordings, arguments.seconds)


if __name__ == "__main__":
    main()
