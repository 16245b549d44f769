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
class Batch:
    """Padded ids, each `[sentences, length]`."""

    source: torch.Tensor
    inputs: torch.Tensor
    target: torch.Tensor

    @staticmethod
    def of(pairs: list[dict[str, Any]]) -> "Batch":
        def pad(rows: list[list[int]]) -> torch.Tensor:
            return rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True)

        return Batch(
            pad([pair["source"] for pair in pairs]),
            pad([[pair["start"], *pair["target"][:-1]] for pair in pairs]),
            pad([pair["target"] for pair in pairs]),
        )


def load_state(layers: nn.ModuleDict, state: Weights) -> None:
    layers.load_state_dict({name: torch.tensor(values) for name, values in state.items()})


class Transformer:
    def __init__(self, config: dict[str, Any], vocabulary: list[int], dropout: float) -> None:
        self.width = width = config["width"]
        shape = (width, config["heads"], config["feed_forward"], dropout)

        def block(kind: Any) -> nn.Module:
            layer = kind(*shape, batch_first=True, norm_first=True)
            # Dropout falls on the residual branches only.
            layer.dropout = nn.Identity()
            for part in layer.children():
                if isinstance(part, nn.MultiheadAttention):
                    part.dropout = 0.0
            return layer

        encoder = block(nn.TransformerEncoderLayer)
        decoder = block(nn.TransformerDecoderLayer)
        self.layers = layers = nn.ModuleDict()
        layers.encoder = nn.TransformerEncoder(
            encoder, config["encoder_layers"], nn.LayerNorm(width), enable_nested_tensor=False
        )
        layers.decoder = nn.TransformerDecoder(
            decoder, config["decoder_layers"], nn.LayerNorm(width)
        )
        layers.output = nn.Linear(width, vocabulary[1])
        layers.dropout = nn.Dropout(dropout)
        self.positions = torch.tensor(model_file.sinusoids(256, width))

    def load(self, weights: Weights) -> None:
        state = {
            "output.weight": weights["embedding.weight"],
            "output.bias": weights["output.bias"],
        }
        attentions = {"attention": "self_attn", "cross_attention": "multihead_attn"}
        for side, blocks in (("encoder", ["attention"]), ("decoder", [*attentions])):
            for part in PARTS:
                state[f"{side}.norm.{part}"] = weights[f"{side}.norm.{part}"]
                for index in range(len(self.layers[side].layers)):
                    ours = f"{side}.{index}"
                    theirs = f"{side}.layers.{index}"
                    for number, block in enumerate([*blocks, "feed_forward"], 1):
                        state[f"{theirs}.norm{number}.{part}"] = weights[
                            f"{ours}.{block}.norm.{part}"
                        ]
                    for number, name in enumerate(("expand", "contract"), 1):
                        state[f"{theirs}.linear{number}.{part}"] = weights[
                            f"{ours}.feed_forward.{name}.{part}"
                        ]
                    for block in blocks:
                        name = f"{theirs}.{attentions[block]}"
                        state[f"{name}.in_proj_{part}"] = model_file.joined(
                            weights, f"{ours}.{block}", part
                        )
                        state[f"{name}.out_proj.{part}"] = weights[f"{ours}.{block}.output.{part}"]
        load_state(self.layers, state)

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        embedded = nn.functional.embedding(ids, self.layers.output.weight) * self.width**0.5
        return self.layers.dropout(embedded + self.positions[: ids.shape[1]])

    def logits(self, batch: Batch, teacher_forcing: float) -> torch.Tensor:
        """`[real target tokens, vocabulary]`. The Transformer is always teacher-forced."""
        is_padding = batch.source == PAD
        memory = self.layers.encoder(self.embed(batch.source), src_key_padding_mask=is_padding)
        states = self.layers.decoder(
            self.embed(batch.inputs),
            memory,
            tgt_mask=nn.Transformer.generate_square_subsequent_mask(batch.inputs.shape[1]),
            tgt_is_causal=True,
            memory_key_padding_mask=is_padding,
        )
        return self.layers.output(states[batch.target != PAD])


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
        is_padding = batch.source == PAD
        embedded = layers.source(batch.source)
        embedded = layers.dropout(embedded) if self.tied else embedded
        lengths = (~is_padding).sum(1)
        packed = rnn.pack_padded_sequence(embedded, lengths, batch_first=True, enforce_sorted=False)
        outputs, finals = layers.encoder(packed)
        forward, backward = rnn.pad_packed_sequence(outputs, batch_first=True)[0].chunk(2, dim=2)
        encoded = forward + backward
        state = finals[0]
        for_state, for_source = layers.attention.weight.chunk(2, dim=1)
        keys = nn.functional.linear(encoded, for_source, layers.attention.bias)

        steps: list[torch.Tensor] = []
        for tokens in batch.inputs.T:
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
        return self.head(torch.stack(steps, 1)[batch.target != PAD])


def build(config: dict[str, Any], vocabulary: list[int], dropout: float) -> Transformer | Gru:
    kind = Transformer if config["kind"] == "transformer" else Gru
    return kind(config, vocabulary, dropout)
