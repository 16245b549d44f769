"""Trains in PyTorch on the output of `bleuprint probe batches`, and prints its tokens a second.

scripts/peers/run torch_train.py [cuda] < PLAN
"""

import json
import random
import sys
import time

import torch

from torch_models import PAD, Batch, build


def main() -> None:
    device = sys.argv[1] if sys.argv[1:] else "cpu"
    plan = json.load(sys.stdin)
    training = plan["recipe"]["training"]
    torch.set_num_threads(training["threads"])
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    random.seed(1)
    model = build(plan["recipe"]["model"], plan["vocabulary"], training["dropout"])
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
        targets = batch.target[batch.target != PAD]
        logits = model.logits(batch, training["teacher_forcing"][0])
        smoothing = training["label_smoothing"]
        torch.nn.functional.cross_entropy(logits, targets, label_smoothing=smoothing).backward()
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
    print(tokens / (time.perf_counter() - start))


if __name__ == "__main__":
    main()
