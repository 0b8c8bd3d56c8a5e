"""The speech-aware tagger in PyTorch: the peer in benchmarks, and the reference in tests."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


@dataclass(frozen=True)
class Shape:
    """The network's sizes; the defaults are those of recipes/swbd/conf/paper.toml."""

    features: int = 123
    encoder_layers: int = 4
    labeller_layers: int = 3
    units: int = 320
    embedding: int = 320
    attention: int = 320
    channels: int = 10
    reach: int = 100
    states: int = 5


def mask_of(lengths: Tensor, size: int) -> Tensor:
    """[batch, size], true inside each sequence."""
    return torch.arange(size, device=lengths.device) < lengths[:, None]


def reverse(x: Tensor, lengths: Tensor) -> Tensor:
    """Reverses each sequence of [batch, steps, size] within its length."""
    index = (lengths[:, None] - 1 - torch.arange(x.shape[1], device=x.device)).clamp(min=0)
    return x.gather(1, index[..., None].expand_as(x))


def run_lstm(lstm: nn.LSTM, x: Tensor, lengths: Tensor) -> Tensor:
    """Packs only when lengths differ, since PyTorch's fastest CPU path takes no packed input."""
    if bool((lengths == x.shape[1]).all()):
        states: Tensor = lstm(x)[0]
        return states
    packed = pack_padded_sequence(x, lengths.cpu(), batch_first=True, enforce_sorted=False)
    return pad_packed_sequence(lstm(packed)[0], batch_first=True)[0]


class Decoder(nn.Module):
    """One direction of the label network's first layer: an LSTM with location-based attention."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.units = shape.units
        width = 4 * shape.units + shape.attention
        self.input = nn.Linear(shape.embedding, width)
        self.state = nn.Linear(shape.units, width, bias=False)
        self.context = nn.Linear(2 * shape.units, 4 * shape.units, bias=False)
        self.keys = nn.Linear(2 * shape.units, shape.attention)
        self.score = nn.Linear(shape.attention, 1, bias=False)
        self.filters = nn.Conv1d(
            1, shape.channels, 2 * shape.reach + 1, padding=shape.reach, bias=False
        )
        self.mix = nn.Linear(shape.channels, shape.attention, bias=False)

    def forward(self, tokens: Tensor, values: Tensor, inside: Tensor, start: Tensor) -> Tensor:
        keys = self.keys(values)
        weights = nn.functional.one_hot(start, values.shape[1]).to(keys.dtype)
        state = cell = keys.new_zeros(len(tokens), self.units)
        states = []
        for projected in self.input(tokens).unbind(1):
            state, cell, weights = self.step(projected, state, cell, weights, keys, values, inside)
            states.append(state)
        return torch.stack(states, 1)

    def step(
        self,
        projected: Tensor,
        state: Tensor,
        cell: Tensor,
        weights: Tensor,
        keys: Tensor,
        values: Tensor,
        inside: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The next state, cell and attention weights."""
        gates = projected + self.state(state)
        gates, query = gates[:, : 4 * self.units], gates[:, 4 * self.units :]
        location = self.mix(self.filters(weights[:, None]).transpose(1, 2))
        scores = self.score(torch.tanh(keys + query[:, None] + location))[..., 0]
        weights = scores.masked_fill(~inside, -torch.inf).softmax(1)
        i, f, g, o = (gates + self.context((weights[:, None] @ values)[:, 0])).chunk(4, 1)
        cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
        return o.sigmoid() * cell.tanh(), cell, weights


class Tagger(nn.Module):
    """From frames and embedded tokens, both [batch, steps, size], to a CRF's emissions."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()

        def blstm(inputs: int, layers: int) -> nn.LSTM:
            return nn.LSTM(inputs, shape.units, layers, batch_first=True, bidirectional=True)

        self.encoder = blstm(shape.features, shape.encoder_layers)
        self.decoders = nn.ModuleList([Decoder(shape), Decoder(shape)])
        self.upper = blstm(2 * shape.units, shape.labeller_layers - 1)
        self.output = nn.Linear(2 * shape.units, shape.states)
        # The last row and column are the edges of the sequence.
        self.transitions = nn.Parameter(torch.zeros(shape.states + 1, shape.states + 1))

    def forward(
        self, frames: Tensor, frame_counts: Tensor, tokens: Tensor, token_counts: Tensor
    ) -> Tensor:
        values = run_lstm(self.encoder, frames, frame_counts)
        inside = mask_of(frame_counts, values.shape[1])
        ahead = self.decoders[0](tokens, values, inside, torch.zeros_like(frame_counts))
        behind = self.decoders[1](reverse(tokens, token_counts), values, inside, frame_counts - 1)
        states = torch.cat([ahead, reverse(behind, token_counts)], 2)
        emissions: Tensor = self.output(run_lstm(self.upper, states, token_counts))
        return emissions.float()

    def loss(self, emissions: Tensor, paths: Tensor, lengths: Tensor) -> Tensor:
        """The summed negative log-probability of the paths."""
        inside = mask_of(lengths, paths.shape[1])
        steps = self.transitions[:-1, :-1]
        alpha = self.transitions[-1, :-1] + emissions[:, 0]
        for t in range(1, paths.shape[1]):
            following = (alpha[:, :, None] + steps).logsumexp(1) + emissions[:, t]
            alpha = torch.where(inside[:, t, None], following, alpha)
        before = nn.functional.pad(paths[:, :-1], (1, 0), value=len(steps))
        along = emissions.gather(2, paths[..., None])[..., 0] + self.transitions[before, paths]
        closing = self.transitions[paths.gather(1, lengths[:, None] - 1), -1]
        partition = (alpha + self.transitions[:-1, -1]).logsumexp(1)
        return partition.sum() - (along * inside).sum() - closing.sum()

    def viterbi(self, emissions: Tensor) -> Tensor:
        """The best paths of sequences of equal length."""
        best = self.transitions[-1, :-1] + emissions[:, 0]
        origins = []
        for scores in emissions.unbind(1)[1:]:
            best, origin = (best[:, :, None] + self.transitions[:-1, :-1]).max(1)
            best = best + scores
            origins.append(origin)
        path = [(best + self.transitions[:-1, -1]).argmax(1, keepdim=True)]
        for origin in reversed(origins):
            path.append(origin.gather(1, path[-1]))
        return torch.cat(path[::-1], 1)
