"""Times a fine-tuned text encoder in Yodomi and in onnxruntime, at each precision, on one core.

Our time is the whole command, less that of loading the model. The peer's is only its network, on
tokenised batches sorted by length, with onnxruntime's transformer fusions.
"""

import argparse
import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import instructions
import numpy as np
import onnxruntime  # type: ignore[import-untyped]
import torch
from onnxruntime.quantization import quantize_dynamic  # type: ignore[import-untyped]
from onnxruntime.transformers.optimizer import optimize_model  # type: ignore[import-untyped]
from transformers import AutoModelForTokenClassification, AutoTokenizer

BATCH = 32


def export(encoder: Path, folder: Path) -> dict[str, Path]:
    """The encoder as ONNX files, by precision."""
    model = AutoModelForTokenClassification.from_pretrained(encoder, attn_implementation="eager")
    files = {precision: folder / f"{precision}.onnx" for precision in ("f32", "int8")}
    example, names = torch.full((2, 9), 5), ["input_ids", "attention_mask"]
    axes = {name: {0: "sentence", 1: "piece"} for name in names}
    arguments = (example, torch.ones_like(example))
    torch.onnx.export(
        model.eval(), arguments, files["f32"], input_names=names, dynamic_axes=axes, dynamo=False
    )
    heads, width = model.config.num_attention_heads, model.config.hidden_size
    optimize_model(str(files["f32"]), "bert", heads, width, opt_level=0).save_model_to_file(
        str(files["f32"])
    )
    quantize_dynamic(
        files["f32"], files["int8"], per_channel=True, extra_options={"DefaultTensorType": 1}
    )
    return files


def utterances_of(yodomi: str, directory: Path) -> list[dict[str, Any]]:
    output = subprocess.check_output([yodomi, "data", "export", str(directory)])
    return [json.loads(line) for line in output.splitlines()]


def run_peer(network: Path, encoder: Path, utterances: list[dict[str, Any]]) -> float:
    """Gives the utterances the peer's reparanda, and returns its words a second."""
    tokeniser = AutoTokenizer.from_pretrained(encoder)
    labels = json.loads((encoder / "config.json").read_text())["id2label"]
    column = next(int(number) for number, name in labels.items() if name == "reparandum")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(network, options)

    def encode(batch: list[dict[str, Any]]) -> Any:
        words = [[token["text"] for token in utterance["tokens"]] for utterance in batch]
        return tokeniser(words, is_split_into_words=True, padding=True)

    ordered = sorted(utterances, key=lambda utterance: len(encode([utterance])["input_ids"][0]))
    seconds = 0.0
    for first in range(0, len(ordered), BATCH):
        batch = ordered[first : first + BATCH]
        pieces = encode(batch)
        inputs = {name: np.array(pieces[name]) for name in ("input_ids", "attention_mask")}
        start = time.process_time()
        scores = session.run(None, inputs)[0]
        seconds += time.process_time() - start
        for row, utterance in enumerate(batch):
            utterance["disfluencies"] = [
                {"kind": "reparandum", "text": token["text"], "chars": token["chars"]}
                for word, token in enumerate(utterance["tokens"])
                if scores[row, pieces.word_to_tokens(row, word).start, column] > 0
            ]
    return sum(len(utterance["tokens"]) for utterance in utterances) / seconds


def cpu_seconds(command: list[str]) -> float:
    """The least of as many runs as take three seconds."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times: list[float] = []
    while sum(times) < 3 and len(times) < 10:
        start = used()
        subprocess.run(command, input=b"yes", stdout=subprocess.DEVNULL, check=True)
        times.append(used() - start)
    return min(times)


def run_ours(yodomi: str, directory: Path, options: list[str], output: Path) -> float:
    """Labels the directory into `output`, and returns the words a second."""
    tag = [yodomi, "tag", "--threads", "1", "--no-guards", *options]
    loading = cpu_seconds([*tag, "-"])
    seconds = cpu_seconds([*tag, str(directory), "-o", str(output)]) - loading
    return sum(len(utterance["tokens"]) for utterance in utterances_of(yodomi, directory)) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder", type=Path, help="the folder that fine-tuning wrote")
    parser.add_argument("model", help="the Yodomi model that was made of it")
    parser.add_argument("data", type=Path, help="a data directory of some 10,000 plain words")
    parser.add_argument("--yodomi", default="yodomi")
    arguments = instructions.parse(parser)
    utterances = utterances_of(arguments.yodomi, arguments.data)
    print("| Precision | Yodomi, words/s | onnxruntime | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for precision, network in export(arguments.encoder, Path(folder)).items():
            options = ["--model", arguments.model, "--precision", precision]
            ours = run_ours(arguments.yodomi, arguments.data, options, Path(folder, "ours.jsonl"))
            peer = run_peer(network, arguments.encoder, utterances)
            print(f"| {precision} | {ours:,.0f} | {peer:,.0f} | {ours / peer:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
