"""Checks `score -t` against `sacrebleu -t`, on sets laid out in a cache as the real ones are.

With --catalogue it writes Bleuprint's list of test sets instead, from the facts in sacreBLEU's.
"""

import argparse
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from sacrebleu.dataset import DATASETS, SUBSETS

import harness

CATALOGUE = harness.ROOT / "trainer/src/corpus/test_sets/catalogue.jsonl"
FAMILIES = ("wmt", "iwslt", "multi30k", "mtedx")
KINDS = {"WMTXMLDataset": "xml", "PlainTextDataset": "text"}


def locate(name: str, urls: list[str], path: str) -> tuple[int, str]:
    """Which download holds a file, and its path there. That is empty if it is the file."""
    names = [url.rpartition("/")[2] for url in urls]
    for index, download in enumerate(names):
        if path == f"{name.replace('/', '_')}.{download}":
            return index, ""
    archives = [index for index, it in enumerate(names) if it.endswith((".tgz", ".tar.gz", ".zip"))]
    if len(archives) > 1:
        # IWSLT has an archive for each folder, and GitHub names the folder after the branch.
        top = path.partition("/")[0]
        archives = [it for it in archives if top.endswith(names[it].partition(".")[0])] or [
            it for it in archives if "statmt" in urls[it]
        ]
    (index,) = archives
    return index, path


def entry(name: str, dataset: Any) -> dict[str, Any]:
    pairs = {}
    for pair, given in dataset.langpairs.items():
        is_table = isinstance(given, dict)
        files = [locate(name, dataset.data, it) for it in ([given["path"]] if is_table else given)]
        pairs[pair] = {"files": files}
        if translators := (given if is_table else {}).get("refs", dataset.kwargs.get("refs")):
            pairs[pair]["translators"] = translators
    found = {
        "name": name,
        "kind": KINDS.get(type(dataset).__name__, "sgml"),
        "downloads": list(zip(dataset.data, dataset.md5, strict=True)),
        "pairs": pairs,
    }
    return found | ({"tags": SUBSETS[name]} if name in SUBSETS else {})


def write_catalogue() -> None:
    entries = (entry(*item) for item in sorted(DATASETS.items()) if item[0].startswith(FAMILIES))
    CATALOGUE.write_text("".join(json.dumps(it, separators=(",", ":")) + "\n" for it in entries))


def lines(name: str) -> list[str]:
    data = harness.data(name).read_bytes()
    return (gzip.decompress(data) if name.endswith(".gz") else data).decode().splitlines()


def lay_out(cache: Path, name: str, pair: str, texts: list[str]) -> None:
    """Puts a pair's files where sacreBLEU unpacks them, beside a stand-in for each download."""
    dataset = DATASETS[name]
    raw = cache / name / "raw"
    given = dataset.langpairs[pair]
    files = dict(zip([given["path"]] if isinstance(given, dict) else given, texts, strict=True))
    files |= {dataset._get_tarball_filename(url): "unpacked" for url in dataset.data}
    for path, text in files.items():
        (raw / path).parent.mkdir(parents=True, exist_ok=True)
        (raw / path).write_text(text)


def as_xml(sources: list[str], references: list[list[str]]) -> str:
    """Documents of ten segments. Every third lacks the second reference, and every seventh both."""
    documents = []
    for number, start in enumerate(range(0, len(sources), 10)):

        def element(tag: str, attributes: str, text: list[str], start: int = start) -> str:
            numbered = enumerate(text[start : start + 10], 1)
            segments = "".join(f'<seg id="{id}">{escape(line)}</seg>\n' for id, line in numbered)
            return f"<{tag} {attributes}><p>\n{segments}</p></{tag}>\n"

        kept = 0 if number % 7 == 6 else 1 if number % 3 == 2 else 2
        parts = [element("src", 'lang="en"', sources)]
        for translator, text in list(zip("AB", references, strict=True))[:kept]:
            parts.append(element("ref", f'lang="de" translator="{translator}"', text))
        parts.append(element("hyp", 'lang="de" system="S"', references[1][::-1]))
        language, domain = ["en", "de"][number % 2], ["news", "social", "chat"][number % 3]
        about = f'origlang="{language}" domain="{domain}"'
        documents.append(f'<doc id="d{number}" {about}>\n{"".join(parts)}</doc>\n')
    return (
        f'<dataset id="x"><collection id="general">\n{"".join(documents)}</collection></dataset>\n'
    )


def check(cache: Path) -> bool:
    sgml = [
        harness.data(f"wmt/sgml/newstest2017-enfi-{it}.sgm").read_text()
        for it in ("src.en", "ref.fi")
    ]
    lay_out(cache, "wmt17", "en-fi", sgml)
    captions = [lines(f"multi30k/raw/test_2016_flickr.{code}.gz") for code in ("en", "de")]
    lay_out(cache, "multi30k/2016", "en-de", ["\n".join(it) + "\n" for it in captions])
    news = [
        lines(f"wmt/{it}")
        for it in ("newstest2017.en", "newstest2017.de", "systems/newstest2017.xmu.4910.en-de")
    ]
    for name in ("wmt22", "wmt21/AB"):
        lay_out(cache, name, "en-de", [as_xml(news[0], news[1:])])

    def run(program: list[Any], flags: str, text: bytes = b"") -> bytes:
        environment = os.environ | {"SACREBLEU": str(cache), "BLEUPRINT_OFFLINE": "1"}
        done = subprocess.run(
            [*program, *flags.split()], input=text, env=environment, capture_output=True
        )
        return re.sub(rb"bleuprint-[\d.]+", b"2.6.0", done.stdout) or done.stderr

    programs: list[list[Any]] = [[harness.binary(), "score"], [harness.peer("sacrebleu")]]
    choices = {
        "-t multi30k/2016 -l en-de": ["", "--echo all"],
        "-t wmt17 -l en-fi": ["", "--origlang en", "-ol non-en -sl", "--echo all", "--list"],
        "-t wmt22 -l en-de": [
            "",
            "--subset ^(news|chat)$",
            "--echo src ref:B S docid domain -ol de",
        ],
        "-t wmt21/AB -l en-de": ["", "--origlang de --subset soc", "--echo ref origlang"],
        "-t wmt22,wmt22 -l en-de": ["-ol en"],
    }
    differences = 0
    for test_set, variants in choices.items():
        # The reference without every fourth word stands in for a system.
        words = (
            line.split(b" ") for line in run(programs[0], f"{test_set} --echo ref").splitlines()
        )
        system = b"".join(
            b" ".join(w for i, w in enumerate(it) if i % 4 != 3) + b"\n" for it in words
        )
        for variant in variants:
            flags = f"{test_set} -w 6 {variant} -m {'bleu' if '-sl' in variant else 'bleu chrf'}"
            ours, theirs = (run(program, flags, system) for program in programs)
            # By now sacreBLEU has written its plain files, which Bleuprint then reads.
            is_same = ours == theirs == run(programs[0], flags, system)
            differences += not is_same
            print("same" if is_same else f"DIFFERENT\n{ours[:400]!r}\n{theirs[:400]!r}\n", flags)
    return differences == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--catalogue", action="store_true")
    if parser.parse_args().catalogue:
        return write_catalogue()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if check(Path(folder)) else 1)


if __name__ == "__main__":
    main()
