"""Writes the files of a Firefox model: Marian's binary weights, and the binary shortlist."""

import json
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from model_file import Weights

FLOAT32 = 0x0404
INTGEMM8 = 0x4101
INT8 = 0x0101
ALIGNMENT = 256
SHORTLIST_MAGIC = 0xF11A48D5013417F5
# The largest activation that the engine is told to expect, where real models have measured ones.
ACTIVATION_BOUND = 6.0


def shapes(config: Mapping[str, Any]) -> dict[str, tuple[int, int]]:
    """Each parameter of the model, with its shape. A weight is `[inputs, outputs]`."""
    width, inner = config["dim-emb"], config["transformer-dim-ffn"]
    source, target = config["dim-vocabs"]
    found = {"decoder_ff_logit_out_b": (1, target)}
    if config["tied-embeddings-all"]:
        found["Wemb"] = (target, width)
    else:
        found |= {"encoder_Wemb": (source, width), "decoder_Wemb": (target, width)}

    def linear(block: str, letter: str, inputs: int = width, outputs: int = width) -> None:
        found.update({f"{block}_W{letter}": (inputs, outputs), f"{block}_b{letter}": (1, outputs)})

    def norm(name: str) -> None:
        found.update({f"{name}_ln_scale": (1, width), f"{name}_ln_bias": (1, width)})

    for stack, attention in (("encoder", "self"), ("decoder", "context")):
        for number in range(1, config[f"{stack[:3]}-depth"] + 1):
            layer = f"{stack}_l{number}"
            for letter in "qkvo":
                linear(f"{layer}_{attention}", letter)
            norm(f"{layer}_{attention}_Wo")
            linear(f"{layer}_ffn", "1", outputs=inner)
            linear(f"{layer}_ffn", "2", inputs=inner)
            norm(f"{layer}_ffn_ffn")
            if stack == "decoder":
                found[f"{layer}_rnn_W"] = (width, width)
                linear(f"{layer}_rnn", "f")
                norm(f"{layer}_rnn_ffn")
    return found


def model_bytes(config: Mapping[str, Any], weights: Weights, quantised: bool) -> bytes:
    items = []

    def add(name: str, kind: int, shape: Sequence[int], data: bytes) -> None:
        items.append((name, kind, shape, data + bytes(-len(data) % ALIGNMENT)))

    def add_activation_scale(name: str) -> None:
        add(f"{name}_QuantMultA", FLOAT32, (1, 1), struct.pack("<f", 127 / ACTIVATION_BOUND))

    for name, values in sorted(weights.items()):
        if not quantised or len(values) == 1:
            add(name, FLOAT32, values.shape, values.astype("<f4").tobytes())
            continue
        multiplier = 127 / float(np.abs(values).max())
        # An embedding is stored as it is, and any other matrix transposed.
        stored = values if name.endswith("Wemb") else values.T
        data = np.rint(stored * multiplier).astype(np.int8).tobytes()
        add(name, INTGEMM8, values.shape, data + struct.pack("<f", multiplier))
        add_activation_scale(name)
    if quantised:
        # That of the output layer once a shortlist has cut it.
        add_activation_scale("none")
    settings = as_yaml(config).encode() + b"\0"
    items.append(("special:model.yml", INT8, (len(settings),), settings))

    head = struct.pack("<QQ", 1, len(items))
    for name, kind, shape, data in items:
        head += struct.pack("<4Q", len(name) + 1, kind, len(shape), len(data))
    head += b"".join(name.encode() + b"\0" for name, *_ in items)
    head += b"".join(struct.pack(f"<{len(shape)}i", *shape) for _, _, shape, _ in items)
    padding = ALIGNMENT - (len(head) + 8) % ALIGNMENT
    head += struct.pack("<Q", padding) + bytes(padding)
    return head + b"".join(data for *_, data in items)


def as_yaml(config: Mapping[str, Any]) -> str:
    """The settings as Marian's YAML library writes them."""

    def text(value: Any) -> str:
        if isinstance(value, list):
            return "".join(f"\n  - {item}" for item in value) or " []"
        return f" {value if isinstance(value, str) and value else json.dumps(value)}"

    return "\n".join(f"{key}:{text(value)}" for key, value in config.items())


def shortlist_bytes(commonest: int, translations: Sequence[Sequence[int]]) -> bytes:
    """`translations` has the candidates of each source token."""
    offsets = np.cumsum([0, *map(len, translations)], dtype="<u8")
    tokens = np.array([token for found in translations for token in sorted(found)], dtype="<u4")
    sizes = struct.pack("<4Q", commonest, max(map(len, translations)), len(offsets), len(tokens))
    body: bytes = sizes + offsets.tobytes() + tokens.tobytes()
    return struct.pack("<QQ", SHORTLIST_MAGIC, checksum(body)) + body


def checksum(body: bytes) -> int:
    """Marian's hash of a shortlist's whole 64-bit words."""
    seed = 0
    for (word,) in struct.iter_unpack("<Q", body[: len(body) // 8 * 8]):
        seed ^= (word + 0x9E3779B9 + (seed << 6) + (seed >> 2)) % 2**64
    return seed
