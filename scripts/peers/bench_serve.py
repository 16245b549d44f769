"""`bleuprint serve` on loopback: its rate beside a file's, its memory, and a sentence's wait."""

import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import harness

CALLERS = 16
SENTENCES = 600
REQUESTS = 10_000
ROUNDS = 3


@dataclass(frozen=True)
class Server:
    url: str
    process_id: int

    def translate(self, text: str) -> str:
        body = json.dumps({"q": text, "source": "de", "target": "en"}).encode()
        request = Request(f"{self.url}/translate", body, {"Content-Type": "application/json"})
        with OPENER.open(request) as response:
            return str(json.load(response)["translatedText"])

    def translate_all(self, lines: list[str]) -> list[str]:
        with ThreadPoolExecutor(CALLERS) as callers:
            return list(callers.map(self.translate, lines))

    def milliseconds(self, text: str) -> float:
        start = time.perf_counter()
        self.translate(text)
        return 1e3 * (time.perf_counter() - start)

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.process_id}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) * 1024 / 1e6


OPENER = build_opener(ProxyHandler({}))


@contextmanager
def served(*arguments: str) -> Iterator[Server]:
    command = [str(harness.binary()), "serve", "--port", "0", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        assert process.stderr
        try:
            yield Server(process.stderr.readline().split()[-1], process.pid)
        finally:
            process.terminate()


def rate(server: Server, lines: list[str]) -> list[str]:
    """The share of a file's rate, whose time leaves out the start, as the server's does."""
    command = [str(harness.binary()), "translate", "--from", "de"]

    def translate_file(lines: list[str]) -> tuple[list[str], float]:
        start = time.perf_counter()
        printed = subprocess.check_output(command, input="\n".join(lines), encoding="utf-8")
        return printed.splitlines(), time.perf_counter() - start

    shares = []
    for _ in range(ROUNDS):
        due, seconds = translate_file(lines)
        seconds -= translate_file(["Ja."])[1]
        start = time.perf_counter()
        answers = server.translate_all(lines)
        shares.append(seconds / (time.perf_counter() - start))
        if answers != due:
            raise SystemExit("error: the server's translations differ from the command's")
    return [f"{CALLERS} callers, as a share of a file's rate", f"{statistics.median(shares):.0%}"]


def wait(server: Server, lines: list[str]) -> list[str]:
    alone = statistics.median(map(server.milliseconds, lines[:15]))
    with ThreadPoolExecutor(1) as caller:
        document = caller.submit(server.translate, "\n".join(lines))
        time.sleep(0.5)
        beside = statistics.median(map(server.milliseconds, lines[:15]))
        if document.done():
            raise SystemExit("error: the document was done before the sentences")
    return ["A sentence alone, and during a long document", f"{alone:.0f} ms, {beside:.0f} ms"]


def memory(server: Server) -> list[str]:
    sizes = []
    for part in range(10):
        numbers = range(part * REQUESTS // 10, (part + 1) * REQUESTS // 10)
        answers = server.translate_all([f"Seite {number}" for number in numbers])
        pairs = zip(numbers, answers, strict=True)
        if any(str(number) not in answer.replace(",", "") for number, answer in pairs):
            raise SystemExit("error: a caller got another's answer")
        sizes.append(server.megabytes())
    label = f"Memory after {REQUESTS // 10:,} more requests, and after {REQUESTS:,}"
    return [label, f"{sizes[0]:.0f} MB, {sizes[-1]:.0f} MB"]


def run() -> None:
    lines = harness.data("general/eval/newstest2019-deen.de").read_text().splitlines()[:SENTENCES]
    with served() as server:
        rows = [rate(server, lines), wait(server, lines), memory(server)]
    harness.print_table(["", "Result"], rows)
