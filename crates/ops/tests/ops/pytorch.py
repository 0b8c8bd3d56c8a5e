"""Writes pytorch.json. From the repository root: PYTHONPATH=bench python THIS_FILE."""

import json
from pathlib import Path

import torch
from torch.nn.utils.rnn import pad_sequence
from torch_tagger import Shape, Tagger


def rows(tensor):
    return [[round(value, 6) for value in row] for row in tensor.tolist()]


def in_our_layout(tagger, read):
    """Our names and [inputs, outputs] matrices, of the values or gradients that `read` takes."""
    out = {"transitions": read(tagger.transitions)}
    out["output.weights"] = read(tagger.output.weight).T
    out["output.bias"] = read(tagger.output.bias)[None]
    for side, suffix, decoder in zip(
        ("forward", "backward"), ("", "_reverse"), tagger.decoders, strict=True
    ):
        for name, lstm in (("encoder.0", tagger.encoder), ("labeller.1", tagger.upper)):
            out[f"{name}.{side}.input"] = read(getattr(lstm, f"weight_ih_l0{suffix}")).T
            out[f"{name}.{side}.state"] = read(getattr(lstm, f"weight_hh_l0{suffix}")).T
            out[f"{name}.{side}.bias"] = read(getattr(lstm, f"bias_ih_l0{suffix}"))[None]
        layer = {
            "input": read(decoder.input.weight).T,
            "bias": read(decoder.input.bias)[None],
            "state": read(decoder.state.weight).T,
            "context": read(decoder.context.weight).T,
            "keys.weights": read(decoder.keys.weight).T,
            "keys.bias": read(decoder.keys.bias)[None],
            "score": read(decoder.score.weight),
            "filters": read(decoder.filters.weight)[:, 0],
            "mix": read(decoder.mix.weight),
        }
        out |= {f"labeller.0.{side}.{name}": value for name, value in layer.items()}
    return {name: rows(value) for name, value in out.items()}


torch.manual_seed(0)
tagger = Tagger(
    Shape(
        features=3,
        encoder_layers=1,
        labeller_layers=2,
        units=2,
        embedding=3,
        attention=5,
        channels=2,
        reach=3,
        states=3,
    )
)
for name, parameter in tagger.named_parameters():
    # PyTorch's LSTM has two biases where one is enough.
    parameter.data = (
        torch.zeros_like(parameter) if "bias_hh" in name else torch.randn_like(parameter)
    )

frames = [torch.randn(length, 3) for length in (5, 18, 1)]
tokens = [torch.randn(length, 3) for length in (4, 2, 1)]
paths = [torch.randint(3, (len(sequence),)) for sequence in tokens]
frame_counts, token_counts = (torch.tensor([len(s) for s in batch]) for batch in (frames, tokens))
emissions = tagger(
    pad_sequence(frames, batch_first=True),
    frame_counts,
    pad_sequence(tokens, batch_first=True),
    token_counts,
)
loss = tagger.loss(emissions, pad_sequence(paths, batch_first=True), token_counts)
loss.backward()

reference = {
    "frames": [rows(sequence) for sequence in frames],
    "tokens": [rows(sequence) for sequence in tokens],
    "paths": [path.tolist() for path in paths],
    "weights": in_our_layout(tagger, lambda parameter: parameter.data),
    "emissions": rows(torch.cat([e[:n] for e, n in zip(emissions, token_counts, strict=True)])),
    "loss": loss.item(),
    "gradients": in_our_layout(tagger, lambda parameter: parameter.grad),
}
Path(__file__).with_suffix(".json").write_text(json.dumps(reference) + "\n")
