"""Times `yodomi tag` on a text file beside a MiniLM-L6 tagger in onnxruntime.

Our time is the whole command: starting, reading, labelling and writing JSON. The peer's is only
its encoder, on tokenised batches sorted by length, at the better of f32 and int8.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import instructions
import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic  # type: ignore[import-untyped]
from tokenizers import Tokenizer

PEER = "Xenova/all-MiniLM-L6-v2"
PEER_LINES, BATCH = 2000, 32


def seconds_of(command: list[str], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def peer_speed(model: Path, lines: list[str], threads: int) -> float:
    tokenizer = Tokenizer.from_file(hf_hub_download(PEER, "tokenizer.json"))
    tokenizer.no_padding()
    pieces = sorted((encoding.ids for encoding in tokenizer.encode_batch(lines)), key=len)
    batches = []
    for first in range(0, len(pieces), BATCH):
        batch = pieces[first : first + BATCH]
        ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
        batches.append(
            {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options)
    session.run(None, batches[-1])
    start = time.perf_counter()
    for inputs in batches:
        session.run(None, inputs)
    return sum(len(line.split()) for line in lines) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="one utterance a line; some 200,000 words")
    parser.add_argument("--yodomi", default="yodomi")
    parser.add_argument("--model", default="en")
    arguments = instructions.parse(parser)
    lines = arguments.text.read_text("utf-8").splitlines()
    words = sum(len(line.split()) for line in lines)
    tag = [arguments.yodomi, "tag", "--model", arguments.model]

    with tempfile.TemporaryDirectory() as folder:
        exact, quantised = Path(hf_hub_download(PEER, "onnx/model.onnx")), Path(folder, "int8.onnx")
        quantize_dynamic(exact, quantised)
        print("| Threads | Yodomi, words/s | MiniLM-L6, words/s | Ratio |\n|---|---|---|---|")
        for threads in (1, os.cpu_count() or 1):
            ours = words / seconds_of([*tag, str(arguments.text), "--threads", str(threads)], 2)
            sample = lines[:: max(1, len(lines) // PEER_LINES)]
            peer = max(peer_speed(model, sample, threads) for model in (exact, quantised))
            print(f"| {threads} | {ours:,.0f} | {peer:,.0f} | {ours / peer:.1f}× |", flush=True)
        sentence = Path(folder, "sentence.txt")
        sentence.write_text("I need a flight to Boston, uh, I mean to Denver.\n")
        print(f"One sentence, start to exit: {1000 * seconds_of([*tag, str(sentence)], 10):.0f} ms")


if __name__ == "__main__":
    main()
