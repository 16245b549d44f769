"""Trains in PyTorch on the output of `bleuprint probe batches`, and prints its tokens a second."""

import json
import random
import sys
import time

import torch

from torch_models import PAD, Batch, build


def main() -> None:
    plan = json.load(sys.stdin)
    training = plan["recipe"]["training"]
    torch.set_num_threads(training["threads"])
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    random.seed(1)
    model = build(plan["recipe"]["model"], plan["vocabulary"], training["dropout"])
    parameters = list(model.layers.parameters())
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

    batches = [Batch.of(pairs) for pairs in plan["batches"]]
    # Untimed: the first update allocates the optimiser's state and starts the threads.
    update(Batch.of(plan["batches"][0][:8]))
    start = time.perf_counter()
    tokens = sum(map(update, batches))
    print(tokens / (time.perf_counter() - start))


if __name__ == "__main__":
    main()
