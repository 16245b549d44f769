"""Gives a Bleuprint Transformer's weights to CTranslate2."""

from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import TransformerSpec

import model_file


def position_buckets(table: Any, reach: int, is_encoder: bool) -> Any:
    """Our bias for each distance, as so many of T5's buckets that each distance has its own."""
    by_head = table.reshape(-1, 2 * reach + 1)
    distances = np.minimum(np.arange(2 * reach), reach)
    places = [reach - distances, reach + distances] if is_encoder else [reach - distances]
    return np.ascontiguousarray(by_head[:, np.concatenate(places)].T)


def convert(path: Path, folder: Path) -> None:
    """Writes an int8 model to `folder`. Its tokens are Bleuprint's ids, in decimal."""
    description, weights = model_file.read(path)
    config = description["architecture"]
    embedding = weights["embedding.weight"]
    is_t5 = config.get("variant", {}).get("norm") == "rms"
    spec = TransformerSpec.from_config(
        (config["encoder_layers"], config["decoder_layers"]),
        config["heads"],
        relative_attention_bias=is_t5,
        rms_norm=is_t5,
    )

    def set_linear(linear: Any, name: str) -> None:
        linear.weight, linear.bias = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def set_norm(owner: Any, name: str) -> None:
        owner.layer_norm.gamma = weights[f"{name}.norm.weight"]
        if not is_t5:
            owner.layer_norm.beta = weights[f"{name}.norm.bias"]

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        if is_t5:
            reach = config["variant"]["positions"]["relative"]["reach"]
            buckets = position_buckets(weights[f"{side}.position_bias"], reach, side == "encoder")
            for layer in stack.layer:
                layer.self_attention.relative_attention_bias = buckets
                layer.self_attention.relative_attention_max_distance = np.int32(2 * reach)
        else:
            stack.position_encodings.encodings = model_file.sinusoids(512, config["width"])
        set_norm(stack, side)
        for index, layer in enumerate(stack.layer):
            name = f"{side}.{index}.attention"
            set_norm(layer.self_attention, name)
            fused, output = layer.self_attention.linear
            fused.weight, fused.bias = (
                model_file.joined(weights, name, part) for part in ("weight", "bias")
            )
            set_linear(output, f"{name}.output")
            if side == "decoder":
                name = f"{side}.{index}.cross_attention"
                set_norm(layer.attention, name)
                for linear, part in zip(
                    layer.attention.linear, ("query", "key_value", "output"), strict=True
                ):
                    set_linear(linear, f"{name}.{part}")
            name = f"{side}.{index}.feed_forward"
            set_norm(layer.ffn, name)
            set_linear(layer.ffn.linear_0, f"{name}.expand")
            set_linear(layer.ffn.linear_1, f"{name}.contract")
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = embedding
    spec.decoder.projection.weight, spec.decoder.projection.bias = embedding, weights["output.bias"]

    tokens = [str(number) for number in range(len(embedding))]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.unk_token, spec.config.bos_token, spec.config.eos_token = "1", "2", "3"
    spec.config.decoder_start_token = str(description["directions"][0]["start"])
    spec.config.layer_norm_epsilon = 1e-6 if is_t5 else 1e-5
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))


def speller(path: Path) -> list[bytes]:
    """The bytes of each id."""
    vocabulary = model_file.read(path)[0]["vocabulary"]
    has_bytes = vocabulary["kind"] == "subwords" or vocabulary.get("byte_fallback")
    return [
        *[b""] * vocabulary["reserved"],
        *(bytes([byte]) for byte in range(256) if has_bytes),
        *map(str.encode, vocabulary["tokens"]),
    ]
