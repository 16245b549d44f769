"""A GPU: its agreement with the CPU, its launches and memory, and its speed beside PyTorch.

It needs Multi30k, and with `BLEUPRINT_BIN` it builds nothing.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import harness

# A preset, its target tokens in a batch, and the updates on a GPU and on the CPU.
CASES = [
    ("tiny", 1536, 400, 12),
    ("tiny", 16384, 100, 4),
    ("base", 4096, 40, 4),
    ("gru", 1536, 40, 12),
]
# Sorting by length over many batches leaves PyTorch next to no padding to pay for.
SETTINGS = ["--set=data.hold_out=0", "--set=training.bucket=100"]
MICRO_MODEL = harness.ROOT / "trainer/tests/released/1-transformer-int8.safetensors"


class Bench:
    def __init__(self, folder: Path) -> None:
        self.binary = harness.binary()
        self.folder = folder
        self.data = [*harness.multi30k_flags(folder), *SETTINGS]

    def run(self, *arguments: str | Path, text: str = "", **env: str) -> str:
        """What the command prints, and then what it says."""
        command = [self.binary, *arguments]
        done = subprocess.run(
            command, input=text, capture_output=True, text=True, env=os.environ | env
        )
        if done.returncode != 0:
            sys.exit(f"error: {' '.join(map(str, command))} failed:\n{done.stderr}")
        return done.stdout or done.stderr

    def probe(self, *arguments: str, text: str = "") -> Any:
        return json.loads(self.run("probe", *arguments, text=text))

    def agreement(self) -> None:
        """`--device auto` compares the loss and every gradient."""
        for preset in ("tiny", "gru"):
            flags = [f"--preset={preset}", "--steps=1", f"--out={self.folder / preset}"]
            said = self.run("train", *self.data, *flags, BLEUPRINT_TRY_SOFTWARE_GPU="1")
            print(
                f"`{preset}`:", *(line for line in said.splitlines() if line.startswith("The GPU"))
            )
        print()

    def count_launches(self, *arguments: str | Path, text: str = "") -> int:
        log = self.folder / "launches"
        log.write_text("")
        logging = {"CUBECL_DEBUG_LOG": str(log), "CUBECL_DEBUG_OPTION": "profile-full"}
        self.run(*arguments, "--device=gpu", text=text, **logging)
        return sum(line.startswith("| ") for line in log.read_text().splitlines())

    def launches(self) -> None:
        few, more = (
            self.count_launches("probe", "updates", *self.data, f"--steps={n}") for n in (4, 8)
        )
        sentence = self.count_launches(
            "translate", f"--model={MICRO_MODEL}", text="Der Hund sieht die Katze."
        )
        rows = [
            ["An update of `tiny`", f"{(more - few) // 4}"],
            ["A short sentence, 1+1 layers", f"{sentence}"],
        ]
        harness.print_table(["Work", "Launches"], rows)

    def pytorch(self, flags: list[str]) -> str:
        """Without a PyTorch that sees the GPU there is no figure."""
        command = [sys.executable, str(Path(__file__).with_name("torch_train.py")), "cuda"]
        plan = self.run("probe", "batches", *flags, "--steps=30")
        done = subprocess.run(command, input=plan, capture_output=True, text=True)
        return f"{float(done.stdout):,.0f}" if done.returncode == 0 else "not run"

    def training(self) -> None:
        rows = []
        for preset, tokens, *steps in CASES:
            flags = [*self.data, f"--preset={preset}", f"--set=training.batch_tokens={tokens}"]
            gpu, cpu = (
                self.probe("updates", *flags, f"--device={device}", f"--steps={count}")
                for device, count in zip(("gpu", "cpu"), steps, strict=True)
            )
            speeds = (
                sorted(it["tokens_per_second"] for it in run["quarters"])[1] for run in (gpu, cpu)
            )
            memory = " to ".join(
                f"{gpu['quarters'][at]['memory']['reserved'] / 1e6:,.0f}" for at in (0, -1)
            )
            figures = [*(f"{speed:,.0f}" for speed in speeds), self.pytorch(flags), memory]
            rows.append([f"`{preset}`, {tokens:,}", *figures])
            print(*rows[-1], sep="; ", file=sys.stderr, flush=True)
        print(f"{gpu['device']}; {cpu['device']}. Target tokens a second:\n")
        harness.print_table(
            ["Preset and batch", "GPU", "CPU", "PyTorch", "GPU's MB, in the second half"], rows
        )

    def translation(self) -> None:
        text = gzip.decompress(harness.data("multi30k/raw/train.de.gz").read_bytes()).decode()
        lines = text.splitlines(keepends=True)[:10_000]
        rows, outputs = [], []
        for device in ("gpu", "cpu"):
            alone = self.probe("latency", f"--device={device}", text="".join(lines[:50]))["seconds"]
            began = time.perf_counter()
            outputs.append(
                self.run("translate", f"--device={device}", text="".join(lines)).splitlines()
            )
            speed = len(lines) / (time.perf_counter() - began)
            rows.append([device.upper(), f"{speed:,.0f}", f"{1000 * sorted(alone)[25]:.1f}"])
        harness.print_table(["The default model", "Sentences a second", "ms for one alone"], rows)
        same = sum(ours == theirs for ours, theirs in zip(*outputs, strict=True))
        print(f"{same / len(lines):.1%} are the same. Only the CPU rounds activations to int8.")
        print(
            f"The model takes {self.probe('memory', '--device=gpu')['in_use']:,} bytes on the GPU."
        )


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        for part in (bench.agreement, bench.launches, bench.training, bench.translation):
            part()
