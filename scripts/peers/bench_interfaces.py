"""The same sentences through each way of translating them, to show what an interface adds.

The model is the small Multi30k Transformer, beside which any such cost stands out.
"""

import html
import json
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import harness
import quality
from harness import Command

MODEL = harness.ROOT / "trainer/models/multi30k-transformer.safetensors"
SIZES = [10, 3_000]
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def cues(lines: list[str], decimal_mark: str) -> str:
    def clock(seconds: int) -> str:
        return f"{time.strftime('%H:%M:%S', time.gmtime(seconds))}{decimal_mark}000"

    return "".join(
        f"{at + 1}\n{clock(4 * at)} --> {clock(4 * at + 3)}\n{line}\n\n"
        for at, line in enumerate(lines)
    )


def elements(template: str, lines: list[str]) -> str:
    return "".join(template.format(html.escape(line), id=at) for at, line in enumerate(lines))


def xliff(lines: list[str]) -> str:
    units = elements('<trans-unit id="{id}"><source>{}</source></trans-unit>\n', lines)
    file = f'<file original="a" source-language="de"><body>{units}</body></file>'
    return f'<xliff version="1.2">{file}</xliff>'


def word_document(lines: list[str]) -> str:
    paragraphs = elements("<w:p><w:r><w:t>{}</w:t></w:r></w:p>", lines)
    return f'<w:document xmlns:w="{WORD}"><w:body>{paragraphs}</w:body></w:document>'


FORMATS: dict[str, Callable[[list[str]], str]] = {
    "txt": "\n".join,
    "srt": lambda lines: cues(lines, ","),
    "vtt": lambda lines: f"WEBVTT\n\n{cues(lines, '.')}",
    "md": "\n\n".join,
    "html": lambda lines: elements("<p>{}</p>\n", lines),
    "po": lambda lines: "".join(
        f'msgid {json.dumps(line, ensure_ascii=False)}\nmsgstr ""\n\n' for line in lines
    ),
    "xlf": xliff,
    "json": lambda lines: json.dumps({f"key{at}": line for at, line in enumerate(lines)}),
    "docx": word_document,
}


def through_command(extension: str, lines: list[str], folder: Path) -> float:
    source = folder / f"source.{extension}"
    content = FORMATS[extension](lines)
    if extension == "docx":
        with zipfile.ZipFile(source, "w") as archive:
            archive.writestr("word/document.xml", content)
    else:
        source.write_text(content, encoding="utf-8")
    # A new output each time, since a second run would redo only what has changed.
    output = Path(tempfile.mkdtemp(dir=folder), source.name)
    flags = [f"--model={MODEL}", "--from=de", "--to=en", f"-i{source}", f"-o{output}"]
    return harness.measure(Command([harness.binary(), "translate", *flags])).seconds


def through_python(lines: list[str]) -> float:
    import bleuprint

    start = time.perf_counter()
    bleuprint.Translator(MODEL).translate(lines, source="de")
    return time.perf_counter() - start


def through_chromium(lines: list[str]) -> dict[str, float]:
    command = [str(harness.ROOT / "scripts/bench-page"), "files", "--site", str(harness.site())]
    found = json.loads(subprocess.check_output(command, input="\n".join(lines).encode()))
    return {"JavaScript": found["module_ms"] / 1e3, "The page": found["page_ms"] / 1e3}


def run() -> None:
    harness.install_module()
    captions = list(dict.fromkeys(quality.multi30k("train")["de"]))
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            lines = captions[:size]
            times = {f"`{it}`": through_command(it, lines, Path(folder)) for it in FORMATS}
            columns.append(times | {"Python": through_python(lines)} | through_chromium(lines))
    rows = [[name, *(f"{1e3 * it[name]:,.0f} ms" for it in columns)] for name in columns[0]]
    harness.print_table(["", *(f"{size:,} sentences" for size in SIZES)], rows)
