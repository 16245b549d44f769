"""Trains in PyTorch on the output of `bleuprint probe batches`, and prints its tokens a second.

scripts/peers/run torch_train.py < PLAN
"""

import json
import random
import sys
import time
from typing import Any

import torch

from torch_models import Batch, build


def tokens_per_second(plan: dict[str, Any], device: str) -> float:
    """In eager mode, and on a GPU in bf16."""
    training = plan["recipe"]["training"]
    torch.set_num_threads(training.get("threads") or torch.get_num_threads())
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    random.seed(1)
    model = build(plan["model"], plan["vocabulary"], training["dropout"])
    parameters = list(model.layers.to(device).parameters())
    optimiser = torch.optim.AdamW(
        parameters,
        lr=1e-4,
        betas=training["betas"],
        eps=training["epsilon"],
        weight_decay=training["weight_decay"],
        fused=True,
    )

    def update(batch: Batch) -> int:
        targets = batch.real(batch.target)
        smoothing = training["label_smoothing"]
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            logits = model.logits(batch, training["teacher_forcing"][0])
            loss = torch.nn.functional.cross_entropy(logits, targets, label_smoothing=smoothing)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, training["grad_clip"], foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        return len(targets)

    batches = [Batch.of(pairs, device) for pairs in plan["batches"]]
    # Untimed: the first update allocates the optimiser's state and starts the threads. A GPU also
    # loads its kernels for each new shape.
    for batch in batches if device == "cuda" else [Batch.of(plan["batches"][0][:8])]:
        update(batch)
    start = time.perf_counter()
    tokens = sum(map(update, batches))
    # Reading a weight waits for the GPU.
    parameters[0].flatten()[0].item()
    return tokens / (time.perf_counter() - start)


if __name__ == "__main__":
    print(tokens_per_second(json.load(sys.stdin), "cpu"))
