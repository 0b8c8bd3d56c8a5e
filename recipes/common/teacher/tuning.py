"""The training loop, which resumes where it was interrupted."""

import logging
import random
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from .examples import FACTS, Example

CHECKPOINT_SECONDS = 240
# The facts that matter most are also the hardest.
FACT_WEIGHTS = [{"reparandum": 3.0, "interrupted": 1.5}.get(fact, 0.7) for fact in FACTS]


@dataclass(frozen=True)
class Batch:
    pieces: torch.Tensor  # [sentences, pieces]
    mask: torch.Tensor  # [sentences, pieces]
    firsts: torch.Tensor  # [words]: each word's first piece, counted through the rows
    targets: torch.Tensor  # [words, facts]
    weights: torch.Tensor  # [words]


def make_batches(
    examples: list[Example], tokeniser: Any, size: int, rng: random.Random
) -> list[Batch]:
    """Batches of about `size` pieces, each of sentences of one length, in random order."""
    rng.shuffle(examples)
    texts = [[word.text + word.mark for word in example.words] for example in examples]
    encoded = tokeniser(texts, is_split_into_words=True, truncation=True, max_length=256).encodings
    groups: list[list[int]] = [[]]
    for index in sorted(range(len(examples)), key=lambda index: len(encoded[index].ids)):
        if groups[-1] and (len(groups[-1]) + 1) * len(encoded[index].ids) > size:
            groups.append([])
        groups[-1].append(index)
    rng.shuffle(groups)

    def batch(group: list[int]) -> Batch:
        width = len(encoded[group[-1]].ids)
        pieces = torch.full((len(group), width), tokeniser.pad_token_id)
        firsts, targets, weights = [], [], []
        for row, index in enumerate(group):
            pieces[row, : len(encoded[index].ids)] = torch.tensor(encoded[index].ids)
            owners = encoded[index].word_ids
            for place, owner in enumerate(owners):
                if owner is not None and owner != owners[place - 1]:
                    firsts.append(row * width + place)
                    targets.append([fact in examples[index].words[owner].facts for fact in FACTS])
                    weights.append(examples[index].weight)
        mask = pieces != tokeniser.pad_token_id
        return Batch(pieces, mask, *map(torch.tensor, (firsts, targets, weights)))

    return [batch(group) for group in groups]


def logits_of(model: Any, batch: Batch) -> torch.Tensor:
    device = model.device
    native_bf16 = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(device.type, torch.bfloat16, enabled=native_bf16):
        output = model(input_ids=batch.pieces.to(device), attention_mask=batch.mask.to(device))
    logits: torch.Tensor = output.logits.flatten(0, 1)[batch.firsts.to(device)]
    return logits.float().cpu()


@torch.no_grad()
def f_scores(model: Any, batches: list[Batch]) -> str:
    """Of each fact, word by word."""
    model.eval()
    found = torch.cat([logits_of(model, batch) > 0 for batch in batches])
    true = torch.cat([batch.targets for batch in batches])
    scores = 200 * (found & true).sum(0) / (found.sum(0) + true.sum(0))
    named = zip(FACTS, scores, strict=True)
    return ", ".join(f"{fact} {score:.1f}" for fact, score in named if not score.isnan())


def fit(model: Any, batches: list[Batch], rate: float, checkpoint: Path) -> None:
    """One pass over `batches`, with a rate that warms up and then falls to zero."""
    # The head starts from nothing, and the lower layers have the least to learn.
    layers = model.base_model.encoder.layer
    groups = [{"params": list(model.classifier.parameters()), "peak": 10 * rate}]
    for depth, layer in enumerate(reversed(layers)):
        learning = [p for p in layer.parameters() if p.requires_grad]
        groups.append({"params": learning, "peak": rate * 0.94**depth})
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    done = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=model.device)
        model.load_state_dict(state["model"])
        optimiser.load_state_dict(state["optimiser"])
        done = state["done"]
        logging.info("resuming at step %d", done)

    model.train()
    typical_weight = sum(float(batch.weights.sum()) for batch in batches) / len(batches)
    saved, losses = time.monotonic(), []
    for step in range(done, len(batches)):
        torch.manual_seed(step)
        progress = (step + 1) / (len(batches) + 1)
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * min(progress / 0.05, (1 - progress) / 0.95)
        batch = batches[step]
        weights = batch.weights[:, None] * torch.tensor(FACT_WEIGHTS) / typical_weight
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            logits_of(model, batch), batch.targets.float(), weights, reduction="sum"
        )
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if (step + 1) % 25 == 0:
            logging.info("step %d of %d: loss %.3f", step + 1, len(batches), sum(losses[-25:]) / 25)
        if time.monotonic() - saved > CHECKPOINT_SECONDS:
            state = {"model": model.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save(state | {"done": step + 1}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            saved = time.monotonic()
