"""What the benchmarks and checks share: the binary, the data, timing and tables."""

import gzip
import importlib.util
import json
import os
import platform
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIME = Path("/usr/bin/time")


def binary(*cargo_flags: str) -> Path:
    """`$BLEUPRINT_BIN`, or else the `bleuprint` that cargo builds with these flags."""
    if given := os.environ.get("BLEUPRINT_BIN"):
        return Path(given).resolve()
    build = ["cargo", "build", "-p", "trainer", "--message-format=json-render-diagnostics"]
    built = subprocess.run([*build, *cargo_flags], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    messages = map(json.loads, built.stdout.splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def site() -> Path:
    """`$BLEUPRINT_SITE`, or else the site that `scripts/build-site` builds."""
    if given := os.environ.get("BLEUPRINT_SITE"):
        return Path(given).resolve()
    subprocess.run([ROOT / "scripts/build-site"], check=True, capture_output=True)
    return ROOT / "dist"


def unpack_npm(package: str, folder: Path) -> Path:
    """Downloads a package without installing it, and gives the folder of its files."""
    subprocess.run(["npm", "pack", package], cwd=folder, check=True, capture_output=True)
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        archive.extractall(folder, filter="data")
    return folder / "package"


def install_module() -> None:
    """Builds the Python module and installs it among the peers, unless `$BLEUPRINT_BIN` is set
    and it is there already."""
    if not (os.environ.get("BLEUPRINT_BIN") and importlib.util.find_spec("bleuprint")):
        install = [sys.executable, "-m", "pip", "install", "--quiet", str(ROOT / "python")]
        subprocess.run(install, check=True)


def peer(name: str) -> Path:
    """A program installed with the peers, such as `sacrebleu`."""
    return Path(sys.executable).with_name(name)


def data(name: str) -> Path:
    """A file or folder of the public data, which must be there."""
    path = Path(os.environ.get("BLEUPRINT_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        sys.exit(f"error: {path} is missing; set BLEUPRINT_DATA to a folder that has {name}")
    return path.resolve()


def multi30k_flags(folder: Path) -> list[str]:
    """Multi30k, with a validation set of one pair, which is put in `folder`."""
    corpus = data("multi30k/raw")
    codes = ("de", "en")
    for code in codes:
        lines = gzip.decompress((corpus / f"val.{code}.gz").read_bytes()).splitlines()
        (folder / code).write_bytes(lines[0])
    train = [str(corpus / f"train.{code}.gz") for code in codes]
    return ["--train", *train, "--valid", *(str(folder / code) for code in codes)]


def machine() -> str:
    """The hardware, to be quoted with any figure."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    processor = next(names, platform.machine())
    return f"{processor}, {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}"


@dataclass(frozen=True)
class Command:
    """A process to time. `env` is added to this process's environment."""

    arguments: Sequence[str | Path]
    stdin: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    runs_per_round: int = 1


@dataclass(frozen=True)
class Timing:
    """Wall and processor time in seconds, peak resident memory, and the standard output."""

    seconds: float
    processor_seconds: float
    peak_megabytes: float
    output: str


def measure(command: Command) -> Timing:
    """Runs a command once, from start to exit. A failure ends the benchmark."""
    if not TIME.exists():
        sys.exit(f"error: {TIME} is needed to measure memory; install the package `time`")
    with tempfile.TemporaryDirectory() as folder, Path(command.stdin or os.devnull).open() as stdin:
        # A child of Python would inherit Python's peak memory, so `time` starts the command.
        report = Path(folder, "time")
        is_mac = platform.system() == "Darwin"
        meter = [str(TIME), "-o", str(report), *(["-l"] if is_mac else ["-f", "%M resident"])]
        before = os.times()
        start = time.perf_counter()
        process = subprocess.run(
            [*meter, *command.arguments],
            stdin=stdin,
            env={**os.environ, **command.env},
            capture_output=True,
            encoding="utf-8",
        )
        seconds = time.perf_counter() - start
        after = os.times()
        if process.returncode != 0:
            sys.exit(f"error: {' '.join(map(str, command.arguments))} failed:\n{process.stderr}")
        peak = next(line for line in report.read_text().splitlines() if "resident" in line)
    processor = after.children_user + after.children_system
    processor -= before.children_user + before.children_system
    megabytes = int(peak.split()[0]) * (1 if is_mac else 1024) / 1e6
    return Timing(seconds, processor, megabytes, process.stdout)


def interleave(commands: Sequence[Command], rounds: int = 3) -> list[Timing]:
    """Each command's median times and highest peak.

    The commands take turns, so that a change in the machine's load falls on all of them.
    """
    timings: list[list[Timing]] = [[] for _ in commands]
    for _ in range(rounds):
        for command, runs in zip(commands, timings, strict=True):
            runs.extend(measure(command) for _ in range(command.runs_per_round))
    return [
        Timing(
            statistics.median(run.seconds for run in runs),
            statistics.median(run.processor_seconds for run in runs),
            max(run.peak_megabytes for run in runs),
            runs[-1].output,
        )
        for runs in timings
    ]


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints Markdown, with the first column aligned left and the others right."""
    widths = [max(3, *map(len, column)) for column in zip(headings, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    for first, *others in (headings, rule, *rows):
        cells = [first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
