"""Both architectures from PyTorch's own layers: the reference for results and for speed."""

import random
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils import rnn

import model_file
from model_file import Weights

PAD = 0
PARTS = ("weight", "bias")


@dataclass
class Rows:
    """`[rows, length]` ids. A row holds one sentence or several, and then padding."""

    ids: torch.Tensor
    # Of each token: its sentence's number within the row, from 1, and its place in the sentence.
    sentences: torch.Tensor
    positions: torch.Tensor

    @staticmethod
    def of(sentences: list[list[int]], device: str) -> "Rows":
        """A row for each sentence."""
        ids = rnn.pad_sequence([torch.tensor(row) for row in sentences], batch_first=True)
        parts = (ids, (ids != PAD).long(), torch.arange(ids.shape[1]).expand_as(ids))
        return Rows(*(part.to(device) for part in parts))

    def mask(self, keys: "Rows") -> torch.Tensor:
        """What each token may attend to. Padding attends to everything, so that no row is empty."""
        sentences = self.sentences[:, None, :, None]
        return (sentences == keys.sentences[:, None, None, :]) | (sentences == PAD)


@dataclass
class Batch:
    source: Rows
    inputs: Rows
    target: torch.Tensor
    # The places of the real tokens in the flattened target. A mask would make the host wait.
    places: torch.Tensor

    @staticmethod
    def of(pairs: list[dict[str, Any]], device: str = "cpu") -> "Batch":
        target = Rows.of([pair["target"] for pair in pairs], device).ids
        return Batch(
            Rows.of([pair["source"] for pair in pairs], device),
            Rows.of([[pair["start"], *pair["target"][:-1]] for pair in pairs], device),
            target,
            target.flatten().nonzero()[:, 0],
        )

    def real(self, values: torch.Tensor) -> torch.Tensor:
        """Of `[rows, length, ...]`, what belongs to the target's tokens and not to its padding."""
        return values.flatten(0, 1).index_select(0, self.places)


def load_state(layers: nn.ModuleDict, state: Weights) -> None:
    layers.load_state_dict({name: torch.tensor(values) for name, values in state.items()})


class Transformer:
    """Its parameters have the names that a model file gives them."""

    def __init__(self, config: dict[str, Any], vocabulary: list[int], dropout: float) -> None:
        self.width = width = config["width"]
        self.heads = config["heads"]
        self.dropout = dropout

        def block(**shapes: tuple[int, int]) -> nn.ModuleDict:
            linears = {name: nn.Linear(*shape) for name, shape in shapes.items()}
            return nn.ModuleDict({"norm": nn.LayerNorm(width), **linears})

        def layer(*attentions: str) -> nn.ModuleDict:
            square, hidden = (width, width), config["feed_forward"]
            blocks = {
                name: block(query=square, key_value=(width, 2 * width), output=square)
                for name in attentions
            }
            feed_forward = block(expand=(width, hidden), contract=(hidden, width))
            return nn.ModuleDict({**blocks, "feed_forward": feed_forward})

        def stack(depth: int, *attentions: str) -> nn.ModuleDict:
            layers = {str(index): layer(*attentions) for index in range(depth)}
            return nn.ModuleDict({**layers, "norm": nn.LayerNorm(width)})

        self.layers = layers = nn.ModuleDict()
        layers.encoder = stack(config["encoder_layers"], "attention")
        layers.decoder = stack(config["decoder_layers"], "attention", "cross_attention")
        layers.embedding = nn.Embedding(vocabulary[1], width)
        nn.init.normal_(layers.embedding.weight, std=width**-0.5)
        layers.output = nn.ParameterDict({"bias": torch.zeros(vocabulary[1])})
        sinusoids = torch.tensor(model_file.sinusoids(1024, width))
        layers.register_buffer("sinusoids", sinusoids, persistent=False)

    def load(self, weights: Weights) -> None:
        load_state(self.layers, weights)

    def drop(self, values: torch.Tensor) -> torch.Tensor:
        return nn.functional.dropout(values, self.dropout)

    def attend(
        self, block: nn.ModuleDict, x: torch.Tensor, mask: torch.Tensor, memory: Any = None
    ) -> torch.Tensor:
        normed = block.norm(x)
        keys_values = block.key_value(normed if memory is None else memory).chunk(2, dim=2)
        heads = (
            part.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for part in (block.query(normed), *keys_values)
        )
        context = nn.functional.scaled_dot_product_attention(*heads, attn_mask=mask)
        return x + self.drop(block.output(context.transpose(1, 2).flatten(2)))

    def run(
        self, stack: nn.ModuleDict, rows: Rows, mask: torch.Tensor, *to_source: torch.Tensor
    ) -> torch.Tensor:
        """`to_source` is the decoder's: the mask of its cross-attention, and the encoded source."""
        embedded = self.layers.embedding(rows.ids) * self.width**0.5
        x = self.drop(embedded + self.layers.sinusoids[rows.positions])
        *layers, norm = stack.values()
        for layer in layers:
            x = self.attend(layer.attention, x, mask)
            if to_source:
                x = self.attend(layer.cross_attention, x, *to_source)
            block = layer.feed_forward
            x = x + self.drop(block.contract(block.expand(block.norm(x)).relu()))
        return norm(x)

    def features(self, batch: Batch) -> torch.Tensor:
        """`[rows, length, width]`: what the output layer reads."""
        source, inputs = batch.source, batch.inputs
        memory = self.run(self.layers.encoder, source, source.mask(source))
        causal = inputs.mask(inputs).tril()
        return self.run(self.layers.decoder, inputs, causal, inputs.mask(source), memory)

    def head(self, features: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(features, self.layers.embedding.weight, self.layers.output.bias)

    def logits(self, batch: Batch, teacher_forcing: float) -> torch.Tensor:
        """`[real target tokens, vocabulary]`. The Transformer is always teacher-forced."""
        return self.head(batch.real(self.features(batch)))


class Gru:
    def __init__(self, config: dict[str, Any], vocabulary: list[int], dropout: float) -> None:
        embedding = config["embedding"]
        hidden = config["hidden"]
        depth = config["encoder_layers"]
        self.tied = config["tied"]
        self.layers = layers = nn.ModuleDict()
        layers.source = nn.Embedding(vocabulary[0], embedding)
        layers.target = nn.Embedding(vocabulary[1], embedding)
        between = dropout if depth > 1 else 0.0
        layers.encoder = nn.GRU(
            embedding, hidden, depth, batch_first=True, dropout=between, bidirectional=True
        )
        layers.attention = nn.Linear(2 * hidden, hidden)
        layers.score = nn.Linear(hidden, 1, bias=False)
        layers.decoder = nn.GRUCell(embedding + hidden, hidden)
        layers.output = nn.Linear(embedding if self.tied else 2 * hidden, vocabulary[1])
        layers.dropout = nn.Dropout(dropout)
        if self.tied:
            layers.readout = nn.Linear(2 * hidden, embedding)
            layers.source.weight = layers.output.weight = layers.target.weight

    def load(self, weights: Weights) -> None:
        halves = [weights["attention.query.weight"], weights["attention.key.weight"]]
        state = {
            name: weights[name] for name in weights if name.startswith(("output.", "readout."))
        }
        state["attention.weight"] = np.concatenate(halves, axis=1)
        state["attention.bias"] = weights["attention.key.bias"]
        state["score.weight"] = weights["attention.score"][None]
        if self.tied:
            state |= {
                f"{name}.weight": weights["embedding.weight"]
                for name in ("source", "target", "output")
            }
        else:
            state["source.weight"] = weights["encoder.embedding.weight"]
            state["target.weight"] = weights["decoder.embedding.weight"]
        for part in PARTS:
            for ours, theirs in (("input", "ih"), ("state", "hh")):
                state[f"decoder.{part}_{theirs}"] = weights[f"decoder.{ours}.{part}"]
                for layer in range(self.layers.encoder.num_layers):
                    for way, suffix in (("forward", ""), ("backward", "_reverse")):
                        state[f"encoder.{part}_{theirs}_l{layer}{suffix}"] = weights[
                            f"encoder.{layer}.{way}.{ours}.{part}"
                        ]
        load_state(self.layers, state)

    def head(self, combined: torch.Tensor) -> torch.Tensor:
        if self.tied:
            combined = self.layers.dropout(self.layers.readout(combined).tanh())
        return self.layers.output(combined)

    def logits(self, batch: Batch, teacher_forcing: float) -> torch.Tensor:
        """`[real target tokens, vocabulary]`, with the same savings that Bleuprint makes.

        The source's half of the attention layer is computed once, and the output layer once for
        all steps, apart from the guesses.
        """
        layers = self.layers
        is_padding = batch.source.ids == PAD
        embedded = layers.source(batch.source.ids)
        embedded = layers.dropout(embedded) if self.tied else embedded
        lengths = (~is_padding).sum(1).cpu()
        packed = rnn.pack_padded_sequence(embedded, lengths, batch_first=True, enforce_sorted=False)
        outputs, finals = layers.encoder(packed)
        forward, backward = rnn.pad_packed_sequence(outputs, batch_first=True)[0].chunk(2, dim=2)
        encoded = forward + backward
        state = finals[0]
        for_state, for_source = layers.attention.weight.chunk(2, dim=1)
        keys = nn.functional.linear(encoded, for_source, layers.attention.bias)

        steps: list[torch.Tensor] = []
        for tokens in batch.inputs.ids.T:
            if steps and random.random() >= teacher_forcing:
                with torch.no_grad():
                    tokens = self.head(steps[-1]).argmax(1)
            energy = (keys + (state @ for_state.T)[:, None]).relu()
            weights = layers.score(energy)[..., 0].masked_fill(is_padding, -torch.inf).softmax(1)
            context = (weights[:, None] @ encoded)[:, 0]
            state = layers.decoder(
                torch.cat([layers.dropout(layers.target(tokens)), context], 1), state
            )
            steps.append(torch.cat([state, context], 1))
        return self.head(batch.real(torch.stack(steps, 1)))


def build(config: dict[str, Any], vocabulary: list[int], dropout: float) -> Transformer | Gru:
    kind = Transformer if config["kind"] == "transformer" else Gru
    return kind(config, vocabulary, dropout)
