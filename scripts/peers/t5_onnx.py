"""Writes t5-small for ONNX Runtime in int8: an encoder, and one step of a decoder with a cache.

The encoder also gives each layer's keys and values for cross-attention, so no step repeats them.
"""

from pathlib import Path
from typing import Any

import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor

from imported import T5

HEADS, HEAD_WIDTH, LAYERS = 8, 64, 6
# The most tokens of a sentence.
LONGEST = 256
CROSS = [f"cross_{number}" for number in range(2 * LAYERS)]
PAST = [f"past_{number}" for number in range(2 * LAYERS)]


def by_head(x: Tensor) -> Tensor:
    return x.view(-1, HEADS, HEAD_WIDTH).transpose(0, 1)


def attend(block: Any, x: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Any:
    scores = by_head(block.q(x)) @ keys.transpose(1, 2)
    weights = (scores if bias is None else scores + bias).softmax(-1)
    return block.o((weights @ values).transpose(0, 1).reshape(-1, HEADS * HEAD_WIDTH))


def position_bias(stack: Any) -> Tensor:
    bias: Tensor = stack.block[0].layer[0].SelfAttention.compute_bias(LONGEST, LONGEST)
    return bias[0].detach()


class Encoder(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model: Any = model
        self.bias = position_bias(model.encoder)

    def forward(self, ids: Tensor) -> list[Tensor]:
        x = self.model.shared(ids)
        bias = self.bias[:, : ids.shape[0], : ids.shape[0]]
        for attention, feed_forward in (block.layer for block in self.model.encoder.block):
            normed, block = attention.layer_norm(x), attention.SelfAttention
            keys, values = by_head(block.k(normed)), by_head(block.v(normed))
            x = feed_forward(x + attend(block, normed, keys, values, bias))
        x = self.model.encoder.final_layer_norm(x)
        blocks = (block.layer[1].EncDecAttention for block in self.model.decoder.block)
        return [by_head(project(x)) for block in blocks for project in (block.k, block.v)]


class Step(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model: Any = model
        # The last query's row. A shorter past takes its end.
        self.bias = position_bias(model.decoder)[:, -1:]

    def forward(self, token: Tensor, cross: list[Tensor], past: list[Tensor]) -> list[Tensor]:
        x = self.model.shared(token)
        bias = self.bias[:, :, LONGEST - 1 - past[0].shape[1] :]
        present = []
        for number, layer in enumerate(self.model.decoder.block):
            attention, source, feed_forward = layer.layer
            normed, block = attention.layer_norm(x), attention.SelfAttention
            keys = torch.cat([past[2 * number], by_head(block.k(normed))], 1)
            values = torch.cat([past[2 * number + 1], by_head(block.v(normed))], 1)
            present += [keys, values]
            x = x + attend(block, normed, keys, values, bias)
            keys, values = cross[2 * number : 2 * number + 2]
            x = x + attend(source.EncDecAttention, source.layer_norm(x), keys, values, None)
            x = feed_forward(x)
        return [self.model.lm_head(self.model.decoder.final_layer_norm(x)).argmax(-1), *present]


def export(folder: Path) -> None:
    """Writes `encoder.onnx` and `step.onnx`."""
    model: Any = transformers.T5ForConditionalGeneration.from_pretrained(T5)
    model.eval()

    def write(
        name: str, part: torch.nn.Module, sample: Any, inputs: list[str], outputs: list[str]
    ) -> None:
        floats = folder / "floats.onnx"
        axes = {"ids": [0], **dict.fromkeys(CROSS + PAST, [1])}  # noqa: RUF024
        torch.onnx.export(
            part,
            sample,
            floats,
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={it: axes[it] for it in inputs if it in axes},
            dynamo=False,
        )
        quantize_dynamic(floats, folder / name)

    ids = torch.tensor([5, 6, 7, 1])
    write("encoder.onnx", Encoder(model), (ids,), ["ids"], CROSS)
    cross, past = ([torch.zeros(HEADS, size, HEAD_WIDTH) for _ in PAST] for size in (4, 2))
    outputs = ["next", *(f"new_{name}" for name in PAST)]
    write("step.onnx", Step(model), (ids[:1], cross, past), ["token", *CROSS, *PAST], outputs)
