"""Training speed of the small LSTM language model, beside PyTorch, on one thread.

    python bench/lstm_lm.py target/release/yodomi

Both sides train 2 x 200 units with dropout, clipping and AdamW on the same random text, in
batches of 1,000 tokens. PyTorch gets batches without padding, and tries each number type with
the thesis's full softmax and with its own two-level one. Times are processor time.
"""

import argparse
import os
import random
import subprocess
import tempfile
import time
from itertools import groupby
from pathlib import Path

import instructions
import torch
from torch import Tensor, nn

CONFIG = Path(__file__).parent.parent / "recipes/swbd/conf/lstm-small.toml"
WORDS = 10_000
UNITS = 200
DROPOUT = 0.1
BATCH_TOKENS = 1000
SENTENCES = 60_000
PYTORCH_BATCHES = 20
WARM_UP_BATCHES = 3


def make_text() -> list[list[int]]:
    """Zipf-distributed words in sentences of conversational length. Every word occurs twice."""
    rng = random.Random(0)
    lengths = [1 + int(rng.expovariate(1 / 6.5)) for _ in range(SENTENCES)]
    weights = [1 / rank for rank in range(1, WORDS + 1)]
    words = [*range(WORDS)] * 2 + rng.choices(range(WORDS), weights, k=sum(lengths) - 2 * WORDS)
    rng.shuffle(words)
    return [[words.pop() for _ in range(length)] for length in lengths]


def write_directory(path: Path, text: list[list[int]]) -> None:
    path.mkdir()
    lines = [f"u{i:06} {' '.join(f'w{word}' for word in words)}\n" for i, words in enumerate(text)]
    for name in ("text", "annotations"):
        (path / name).write_text("".join(lines))
    (path / "utt2spk").write_text("".join(f"u{i:06} u\n" for i in range(len(text))))


def time_yodomi(binary: Path, text: list[list[int]]) -> float:
    """Times the whole command: reading the data and writing checkpoints count too."""
    with tempfile.TemporaryDirectory() as scratch:
        train, dev, output = (Path(scratch, name) for name in ("train", "dev", "output"))
        write_directory(train, text)
        write_directory(dev, text[:10])
        command: list[str | Path] = [binary, "train", CONFIG, "--threads", "1", "-o", output]
        command += ["--set", "training.epochs=1", "--train", train, "--dev", dev]
        before = os.times()
        subprocess.run(command, check=True, capture_output=True)
        after = os.times()
    seconds = after.children_user - before.children_user
    seconds += after.children_system - before.children_system
    return sum(len(words) + 1 for words in text) / seconds


class LanguageModel(nn.Module):
    def __init__(self, two_level: bool) -> None:
        super().__init__()
        self.embeddings = nn.Embedding(WORDS, UNITS)
        self.lstm = nn.LSTM(UNITS, UNITS, 2, dropout=DROPOUT)
        self.dropout = nn.Dropout(DROPOUT)
        self.output = (
            nn.AdaptiveLogSoftmaxWithLoss(UNITS, WORDS, [256, 2000]) if two_level else None
        )

    def forward(self, words: Tensor) -> Tensor:
        """The loss per token of [steps + 1, batch]."""
        states = self.lstm(self.dropout(self.embeddings(words[:-1])))[0]
        states, targets = self.dropout(states).flatten(0, 1), words[1:].flatten()
        if self.output is None:
            return nn.functional.cross_entropy(states @ self.embeddings.weight.T, targets)
        with torch.autocast("cpu", enabled=False):
            loss: Tensor = self.output(states.float(), targets).loss
        return loss


def make_batches(text: list[list[int]]) -> list[Tensor]:
    """Full batches of sentences of one length, with word 0 for both edges."""
    batches: list[Tensor] = []
    for length, group in groupby(sorted(text, key=len), key=len):
        size = BATCH_TOKENS // (length + 1)
        sentences = torch.tensor([[0, *words, 0] for words in group])
        batches += [batch.T for batch in torch.split(sentences, size) if len(batch) == size]
    return random.Random(0).sample(batches, PYTORCH_BATCHES)


def time_pytorch(batches: list[Tensor], two_level: bool, bf16: bool) -> float:
    model = LanguageModel(two_level)
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)

    def train(batches: list[Tensor]) -> float:
        start = time.process_time()
        for batch in batches:
            with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
                loss = model(batch)
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
        return sum(batch[1:].numel() for batch in batches) / (time.process_time() - start)

    train(batches[:WARM_UP_BATCHES])
    # oneDNN builds its kernels once for each shape, so the second pass is the fair one.
    return max(train(batches), train(batches)) if two_level else train(batches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yodomi", type=Path, help="a release build")
    binary = instructions.parse(parser).yodomi
    torch.set_num_threads(1)
    text = make_text()
    ours = time_yodomi(binary, text)
    print(f"{'yodomi':34}{ours:8.0f} tokens/s")
    batches = make_batches(text)
    for two_level in (False, True):
        for bf16 in [False] if instructions.is_held() else [False, True]:
            theirs = time_pytorch(batches, two_level, bf16)
            softmax = "adaptive" if two_level else "full"
            name = f"PyTorch {'bf16' if bf16 else 'f32'}, {softmax} softmax"
            print(f"{name:34}{theirs:8.0f} tokens/s  {ours / theirs:.1f}x")


if __name__ == "__main__":
    main()
