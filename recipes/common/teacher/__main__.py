"""Fine-tunes a BERT, RoBERTa or XLM-R encoder on data directories; see docs/teacher.md."""

import argparse
import hashlib
import logging
import random
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForTokenClassification, AutoTokenizer

from .examples import FACTS, Example, Views, draw, read_turns
from .tuning import f_scores, fit, make_batches


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="teacher", description=__doc__)
    add = parser.add_argument
    add("encoder", help="its name on Hugging Face, or a folder")
    add("--train", action="append", required=True, metavar="DIR[:EPOCHS]", help="repeatable")
    add("--dev", type=Path, required=True, metavar="DIR", help="scored once, at the end")
    add("-o", "--output", type=Path, required=True, metavar="DIR")
    add("--rate", type=float, default=1e-4, help="the top layer's peak learning rate")
    add("--batch", type=int, default=1024, help="word pieces in a step")
    add("--fluent", type=float, default=0.4, help="share drawn of utterances without a repair")
    add("--frozen", type=int, default=0, help="lowest layers left as they are, for speed")
    add("--dropout", type=float, default=0.0, help="worth its time only over several epochs")
    add("--as-written", action="store_true", help="no joined or plain views of the text")
    add("--seed", type=int, default=1)
    return parser.parse_args()


def load(arguments: argparse.Namespace) -> tuple[Any, Any]:
    config = AutoConfig.from_pretrained(
        arguments.encoder,
        id2label=dict(enumerate(FACTS)),
        hidden_dropout_prob=arguments.dropout,
        attention_probs_dropout_prob=0.0,
    )
    torch.manual_seed(arguments.seed)
    model = AutoModelForTokenClassification.from_pretrained(
        arguments.encoder, config=config, dtype=torch.float32
    )
    encoder = model.base_model
    for part in [encoder.embeddings, *encoder.encoder.layer[: arguments.frozen]]:
        part.requires_grad_(False)
    tokeniser = AutoTokenizer.from_pretrained(arguments.encoder, add_prefix_space=True)
    return model.to("cuda" if torch.cuda.is_available() else "cpu"), tokeniser


def main() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X", level=logging.INFO)
    logging.getLogger("httpx2").setLevel(logging.WARNING)
    arguments = parse_arguments()
    rng = random.Random(arguments.seed)
    views = Views(join=0, plain=0) if arguments.as_written else Views()
    examples: list[Example] = []
    for source in arguments.train:
        directory, epochs = source.rsplit(":", 1) if ":" in source[2:] else (source, "1")
        turns, left = read_turns(Path(directory)), float(epochs)
        while left > 0:
            examples.extend(draw(turns, min(left, 1), arguments.fluent, views, rng))
            left -= 1
    model, tokeniser = load(arguments)
    batches = make_batches(examples, tokeniser, arguments.batch, rng)

    # A checkpoint serves only the run with the same settings and data.
    run = hashlib.sha256(repr(arguments).encode())
    for batch in batches:
        run.update(batch.pieces.numpy().tobytes() + batch.targets.numpy().tobytes())
    arguments.output.mkdir(parents=True, exist_ok=True)
    checkpoint = arguments.output / f"{run.hexdigest()[:16]}.checkpoint"
    finished = arguments.output / "finished"
    if finished.exists() and finished.read_text() == checkpoint.stem:
        logging.info("%s is already trained", arguments.output)
        return
    fit(model, batches, arguments.rate, checkpoint)
    finished.unlink(missing_ok=True)
    model.save_pretrained(arguments.output)
    tokeniser.save_pretrained(arguments.output)
    finished.write_text(checkpoint.stem)
    checkpoint.unlink(missing_ok=True)

    dev = [Example(words, 1) for said in read_turns(arguments.dev) for words in said if words]
    logging.info("dev F: %s", f_scores(model, make_batches(dev, tokeniser, 2048, rng)))


if __name__ == "__main__":
    main()
