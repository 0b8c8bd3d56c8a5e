"""Trains and decodes the sparse CRF beside CRFsuite, on the same features of edit words.

Both get the same strings, the same weights to fit, the same penalty and the same rule for stopping.
Times are CPU seconds on one thread, from features in memory: Python's part is left out.
Build ours first: cargo build --release -p yodomi-bench --bin sparse-crf
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import instructions
import pycrfsuite  # type: ignore[import-untyped]

# Each position's label and features.
Sequence = list[tuple[int, list[str]]]
L2, MOST_ITERATIONS, REACH = 1.0, 1000, 8
# The rule and memory of yodomi_ops::minimise, which stops sooner than CRFsuite's own defaults.
STOPPING = {"delta": 2e-4, "period": 8, "num_memories": 8}


def features(words: list[str], at: int) -> list[str]:
    """N-grams of words, and how far ahead a word or a pair comes again."""

    def gram(offset: int, length: int) -> list[str]:
        places = range(at + offset, at + offset + length)
        return [words[place] if 0 <= place < len(words) else "" for place in places]

    def echo(offset: int, length: int) -> int:
        ahead = range(1, min(REACH, len(words) - at - offset - length) + 1)
        return next((d for d in ahead if gram(offset + d, length) == gram(offset, length)), 0)

    grams = [(o, 1) for o in range(-2, 3)] + [(o, 2) for o in range(-2, 2)] + [(-1, 3)]
    echoes = [(o, 1) for o in range(-2, 3)] + [(o, 2) for o in range(-1, 2)]
    return [
        *(f"w{offset}={'|'.join(gram(offset, length))}" for offset, length in grams),
        *(f"e{offset}/{length}={echo(offset, length)}" for offset, length in echoes),
        f"we={words[at]}|{echo(0, 1)}",
        f"ee={echo(0, 1)}|{echo(1, 1)}",
    ]


def read(yodomi: str, directory: str, limit: int) -> list[Sequence]:
    """Sentences of about `limit` words in all, in Liu et al.'s five states."""
    export = subprocess.run([yodomi, "data", "export", directory], capture_output=True, check=True)
    sequences = []
    for line in map(json.loads, export.stdout.splitlines()):
        words = [token["text"].lower() for token in line["tokens"]]
        edits = [found["chars"] for found in line["disfluencies"] if found["kind"] == "reparandum"]
        sequence: Sequence = []
        for at, (start, end) in enumerate(token["chars"] for token in line["tokens"]):
            state = 0
            if any(first <= start < last for first, last in edits):
                inside = at > 0 and sequence[-1][0] > 0
                state = 1 + inside + 2 * any(end == last for _, last in edits)
            sequence.append((state, features(words, at)))
        sequences.append(sequence)
        if (limit := limit - len(words)) <= 0:
            break
    return sequences


def ours(program: str, sets: list[list[Sequence]], folder: Path) -> tuple[float, float, list[int]]:
    paths = [folder / "train", folder / "test"]
    for path, sequences in zip(paths, sets, strict=True):
        with path.open("w", encoding="utf-8") as file:
            for sequence in sequences:
                file.writelines("\t".join([str(state), *own]) + "\n" for state, own in sequence)
                file.write("\n")
    command = [program, *map(str, [*paths, L2, MOST_ITERATIONS])]
    output = subprocess.check_output(command, env=os.environ | {"RAYON_NUM_THREADS": "1"})
    training, decoding, *labels = output.split()
    return float(training), float(decoding), list(map(int, labels))


def crfsuite(sets: list[list[Sequence]], folder: Path) -> tuple[float, float, list[int]]:
    train, test = (
        [pycrfsuite.ItemSequence([own for _, own in sequence]) for sequence in sequences]
        for sequences in sets
    )
    labels = [[str(state) for state, _ in sequence] for sequence in sets[0]]
    settings = {"c1": 0, "c2": L2 / 2, "max_iterations": MOST_ITERATIONS, **STOPPING}
    trainer = pycrfsuite.Trainer("lbfgs", settings | {"feature.possible_transitions": 1}, False)
    start = time.process_time()
    for items, states in zip(train, labels, strict=True):
        trainer.append(items, states)
    trainer.train(str(folder / "model"))
    training = time.process_time() - start
    print(f"CRFsuite took {trainer.logparser.last_iteration['num']} iterations")
    tagger = pycrfsuite.Tagger()
    tagger.open(str(folder / "model"))
    start = time.process_time()
    found = [tagger.tag(items) for items in test]
    decoding = time.process_time() - start
    return training, decoding, [int(state) for states in found for state in states]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", help="a data directory")
    parser.add_argument("dev", help="a data directory")
    parser.add_argument("--words", type=int, default=300_000, help="the most to train on")
    parser.add_argument("--yodomi", default="yodomi")
    parser.add_argument("--program", default="target/release/sparse-crf")
    options = instructions.parse(parser)
    sets = [read(options.yodomi, path, options.words) for path in (options.train, options.dev)]
    truth = [state > 0 for sequence in sets[1] for state, _ in sequence]
    with tempfile.TemporaryDirectory() as folder:
        results = {
            "Yodomi": ours(options.program, sets, Path(folder)),
            "CRFsuite": crfsuite(sets, Path(folder)),
        }
    for name, (training, decoding, states) in results.items():
        found = [state > 0 for state in states]
        correct = sum(a and b for a, b in zip(truth, found, strict=True))
        f1 = 200 * correct / (sum(truth) + sum(found))
        speed = len(truth) / decoding
        print(f"{name:9} edit F {f1:.2f}, trains in {training:.1f} s, decodes {speed:,.0f} words/s")


if __name__ == "__main__":
    main()
