"""Reads and writes a model file with Python's `safetensors`, as docs/model-file.md describes it."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

Weights = dict[str, Any]


def read(path: Path) -> tuple[dict[str, Any], Weights]:
    """The description, and each parameter as an f32 array."""
    with safe_open(path, "numpy") as file:
        description = json.loads(file.metadata()["bleuprint"])
        stored = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    for name in [name for name in stored if name.endswith(".coding")]:
        columns, _bits = stored.pop(name)
        matrix = name.removesuffix(".coding")
        values = np.frombuffer(zlib.decompress(stored[matrix].tobytes()), np.int8)
        stored[matrix] = values.reshape(-1, columns)
    weights = {}
    for name, values in stored.items():
        if values.dtype == np.int8:
            weights[name] = values * stored[f"{name}.scale"][:, None]
        elif name != "checksum" and not name.endswith(".scale"):
            weights[name] = values.astype(np.float32)
    return description, weights


def write(path: Path, description: dict[str, Any], weights: Weights) -> None:
    """`weights` are f32 arrays."""
    text = json.dumps(description)
    checksum = zlib.crc32(text.encode())
    for name, values in sorted(weights.items()):
        shape = np.array(values.shape, "<u8")
        checksum = zlib.crc32(f"{name}F32".encode() + shape.tobytes() + values.tobytes(), checksum)
    tensors = {**weights, "checksum": np.array([checksum], np.uint32)}
    save_file(tensors, path, {"bleuprint": text})


def joined(weights: Weights, attention: str, part: str) -> Any:
    """An attention's query, key and value `part` (weight or bias) as one array."""
    return np.concatenate(
        [weights[f"{attention}.{name}.{part}"] for name in ("query", "key_value")]
    )


def sinusoids(positions: int, width: int) -> Any:
    angles = np.arange(positions)[:, None] * 10_000 ** (-np.arange(0, width, 2) / width)
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=1).astype(np.float32)
