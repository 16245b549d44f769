"""Fine-tuning t5-small on GNOME's help with default settings, beside PyTorch with `transformers`.

Both get the same batches and all cores. PyTorch has fused AdamW, and is timed in f32 and with bf16.
"""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

import bench_train
import harness
from imported import T5

UPDATES = 12
ROUNDS = 3
IGNORED_LABEL = -100


def pytorch(batches: list[Any], has_bf16: bool) -> float:
    """Target tokens a second. Our ids stand for T5's, which makes no difference to the time."""
    model: Any = transformers.T5ForConditionalGeneration.from_pretrained(T5)
    model.train()
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)

    def update(pairs: list[Any]) -> int:
        sources, labels = (
            pad_sequence([torch.tensor(it[side]) for it in pairs], True, padding)
            for side, padding in [("source", 0), ("target", IGNORED_LABEL)]
        )
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bf16):
            loss = model(input_ids=sources, attention_mask=sources != 0, labels=labels).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        return sum(len(it["target"]) for it in pairs)

    # Untimed: the first update allocates the optimiser's state and starts the threads.
    update(batches[0][:4])
    start = time.perf_counter()
    return sum(map(update, batches)) / (time.perf_counter() - start)


def run() -> None:
    binary = harness.binary()
    torch.set_flush_denormal(True)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "t5.safetensors")
        subprocess.run([binary, "import", T5, "--out", model, "--dtype=f32"], check=True)
        valid = Path(folder, "valid.tsv")
        valid.write_text("Open the file.\tÖffnen Sie die Datei.\n", encoding="utf-8")
        corpus = harness.data("domains/gnome-help.train.en-de.tsv")
        flags = [f"--init={model}", f"--train={corpus}", f"--valid={valid}", "--from=en", "--to=de"]
        flags += ["--device=cpu", f"--steps={UPDATES}"]
        plan = json.loads(subprocess.check_output([binary, "probe", "batches", *flags]))
        rounds = [
            (
                bench_train.ours(binary, flags)[0],
                pytorch(plan["batches"], has_bf16=False),
                pytorch(plan["batches"], has_bf16=True),
            )
            for _ in range(ROUNDS)
        ]
    speeds = [statistics.median(it) for it in zip(*rounds, strict=True)]
    names = ["Bleuprint", "PyTorch", "PyTorch with bf16"]
    rows = [
        [name, f"{speed:,.0f}", f"{speeds[0] / speed:.2f}×"]
        for name, speed in zip(names, speeds, strict=True)
    ]
    harness.print_table(["", "Tokens/s", "Our ratio"], rows)
