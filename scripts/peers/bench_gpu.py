"""A GPU: its agreement with the CPU, its speed beside PyTorch, and where its time goes.

With `BLEUPRINT_BIN` it builds nothing. `BLEUPRINT_KERNEL_TESTS` names the tests of `ops`, if they
are to run too. On a software adapter all the work is small, and the figures mean nothing.
"""

import gzip
import importlib.util
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import harness


@dataclass(frozen=True)
class Case:
    """A model to train: a preset, or `general` to fine-tune. Its batches count target tokens."""

    name: str
    batch_tokens: int
    updates: int


TRAINING = [
    Case("tiny", 1536, 200),
    Case("tiny", 16384, 60),
    Case("base", 4096, 60),
    Case("base", 16384, 20),
    Case("general", 8192, 40),
    Case("gru", 1536, 20),
]
FIRST_OF_EACH = [next(cases) for _, cases in groupby(TRAINING, lambda case: case.name)]
# Sorting by length over many batches leaves PyTorch next to no padding to pay for.
SETTINGS = ["--set=data.hold_out=0", "--set=training.bucket=100", "--from=de", "--to=en"]
# Enough learning that translations end where they should.
SHORT_RUN = ["--steps=300", "--lr=0.001", "--set=training.warmup=50"]
SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0}


class Bench:
    def __init__(self, folder: Path) -> None:
        self.binary = harness.binary()
        self.folder = folder
        self.captions = harness.multi30k_flags(folder)
        europarl = [str(harness.data(f"toy-ende/{side}-train.txt")) for side in ("tgt", "src")]
        self.europarl = ["--train", *europarl, *self.captions[-3:]]
        smallest = ["--corpus=demo", "--set=model.width=8", "--batch-size=1", "--steps=1"]
        self.device = self.probe("updates", *smallest, "--device=gpu")["device"]
        self.is_rehearsal = self.device.endswith("in software")
        self.has_pytorch = importlib.util.find_spec("torch") is not None
        self.pytorch_device = "cpu" if self.is_rehearsal else "cuda"

    def run(self, *arguments: str | Path, text: str = "", **env: str) -> str:
        command = [self.binary, *arguments]
        done = subprocess.run(
            command, input=text, capture_output=True, text=True, env=os.environ | env
        )
        if done.returncode != 0:
            sys.exit(f"error: {' '.join(map(str, command))} failed:\n{done.stderr}")
        return done.stdout

    def probe(self, *arguments: str, text: str = "", **env: str) -> Any:
        return json.loads(self.run("probe", *arguments, text=text, **env))

    def flags(self, case: Case, corpus: list[str] | None = None) -> list[str]:
        """Small models learn captions, and large ones Europarl, whose sentences are longer."""
        corpus = corpus or (self.captions if case.name in ("tiny", "gru") else self.europarl)
        model = "--init=general" if case.name == "general" else f"--preset={case.name}"
        sizes = [f"--set=training.batch_tokens={16 if self.is_rehearsal else case.batch_tokens}"]
        if self.is_rehearsal and case.name == "base":
            sizes += ["--set=model.encoder_layers=1", "--set=model.decoder_layers=1"]
        return [*corpus, *SETTINGS, model, *sizes]

    def kernels(self) -> None:
        """Each operation and its gradients against their definition, on odd shapes."""
        if tests := os.environ.get("BLEUPRINT_KERNEL_TESTS"):
            environment = os.environ | {"BLEUPRINT_TEST_GPU": "1"}
            subprocess.run([tests, "--quiet"], env=environment, check=True)

    def agreement(self) -> None:
        """`train` fails unless the GPU's loss, gradients and update are the CPU's."""
        for case in FIRST_OF_EACH:
            learns = case.name in ("tiny", "base") and not self.is_rehearsal
            flags = [*self.flags(case, self.captions), *(SHORT_RUN if learns else ["--steps=1"])]
            self.run("train", *flags, "--device=gpu", "--out", self.folder / case.name)
            print(f"`{case.name}` trains as on the CPU.")
        print()

    def training(self) -> None:
        rows = []
        for case in FIRST_OF_EACH if self.is_rehearsal else TRAINING:
            steps = 4 if self.is_rehearsal else case.updates
            flags = [*self.flags(case), f"--steps={steps}"]
            quarters = self.probe("updates", *flags, "--device=gpu")["quarters"]
            ours = statistics.median(quarter["tokens_per_second"] for quarter in quarters)
            theirs = None
            if self.has_pytorch:
                import torch_train

                plan = self.probe("batches", *flags)
                del plan["batches"][30:]
                theirs = torch_train.tokens_per_second(plan, self.pytorch_device)
            memory = f"{quarters[-1]['memory']['reserved'] / 1e6:,.0f}"
            rows.append([f"`{case.name}`, {case.batch_tokens:,}", *beside(ours, theirs), memory])
        headings = ["Model and batch", "Target tokens a second", "PyTorch", "Ratio", "GPU's MB"]
        harness.print_table(headings, rows)

    def sentences(self, model: str) -> str:
        if model == "general":
            text = harness.data("wmt/newstest2017.de").read_text()
        else:
            text = gzip.decompress(harness.data("multi30k/raw/train.de.gz").read_bytes()).decode()
        return "".join(text.splitlines(keepends=True)[: 2 if self.is_rehearsal else 3000])

    def translation(self) -> None:
        rows = []
        for name in ("tiny", "base", "general"):
            model = name if name == "general" else self.folder / name
            flags = [f"--model={model}", "--from=de", "--to=en", "--beam=1", "--device=gpu"]
            work = self.probe("throughput", *flags, text=self.sentences(name))
            theirs = None
            if self.has_pytorch:
                import torch_translate

                theirs = torch_translate.sentences_per_second(work, self.pytorch_device)
            rows.append([f"`{name}`", *beside(len(work["sentences"]) / work["seconds"], theirs)])
        harness.print_table(["Model", "Sentences a second, greedy", "PyTorch", "Ratio"], rows)

    def default_model(self) -> None:
        """With its own beam. The CPU rounds activations to int8, unless the weights are f32."""
        exact = self.folder / "general.safetensors"
        self.run("export", "general", "--dtype=f32", "--out", exact)
        text = "".join(self.sentences("general").splitlines(keepends=True)[:300])
        gpu, cpu = (
            self.run("translate", "--from=de", "--to=en", *flags, text=text).splitlines()
            for flags in (["--device=gpu"], ["--device=cpu", f"--model={exact}"])
        )
        same = sum(ours == theirs for ours, theirs in zip(gpu, cpu, strict=True))
        print(f"`general` translates {same} of {len(cpu)} lines as the CPU does in f32.\n")
        if same < 0.98 * len(cpu):
            sys.exit("error: near ties do not explain so many differences")

    def profile(self) -> None:
        for case in FIRST_OF_EACH[:2]:
            log = self.logged("updates", *self.flags(case), "--steps=4")
            print_kernels(f"an update of `{case.name}`", log.split("| Name")[-2])
        flags = ["--model=general", "--from=de", "--to=en", "--beam=1"]
        log = self.logged("tokens", *flags, text=self.sentences("general"))
        print_kernels("translating with `general`", log)

    def logged(self, *arguments: str, text: str = "") -> str:
        """CubeCL's log: a line for each launch, and a table headed `Name` after each update."""
        log = self.folder / "kernels.log"
        log.unlink(missing_ok=True)
        logging = {"CUBECL_DEBUG_LOG": str(log), "CUBECL_DEBUG_OPTION": "profile-medium"}
        self.probe(*arguments, "--device=gpu", text=text, **logging)
        return log.read_text()


def print_kernels(work: str, log: str) -> None:
    launch = r"^\| ([\d.]+)(\w+) +\| .*?(\w+)_\w{8}$"
    microseconds: Counter[str] = Counter()
    launches: Counter[str] = Counter()
    for time, unit, name in re.findall(launch, log, re.MULTILINE):
        microseconds[name] += round(1e6 * float(time) * SECONDS[unit])
        launches[name] += 1
    microseconds["All"], launches["All"] = microseconds.total(), launches.total()
    rows = [
        [name, f"{time / 1000:.2f}", str(launches[name])]
        for name, time in microseconds.most_common(20)
    ]
    harness.print_table([f"Kernel, in {work}", "ms", "Launches"], rows)


def beside(ours: float, theirs: float | None) -> list[str]:
    """Our speed, PyTorch's and their ratio."""
    if theirs is None:
        return [f"{ours:,.0f}", "not run", ""]
    return [f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}"]


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        print(f"{bench.device}\n")
        bench.training()
        bench.profile()
        bench.agreement()
        bench.translation()
        bench.default_model()
        bench.kernels()
