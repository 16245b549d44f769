"""What survives translation on real text: protected pieces, terms, and the place of tags.

    scripts/peers/run structure.py [--model FILE] [--from CODE] [--misses]

It finds the pieces with patterns of its own, so it can measure any release.
"""

import argparse
import gzip
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import sacrebleu

import harness

UNIT = r"(?:[kcm]m|kg|mg|ml|[KMG]B|km/h|mph|°[CF]|[%€$£])(?!\w)"
PIECE = re.compile(
    rf"[$£€]?\d+(?:[.,:]\d+)*(?:m\b|bn\b| ?{UNIT})?"
    r"|%[sd]\b|\{\w+\}|\$[A-Za-z_]\w*|(?<!\S)--\w[\w-]*|(?<!\S)~?/[\w./-]*\w|[()\[\]]"
)
# Common nouns of the training part of GNOME's help, with the German that it uses. Model-chosen.
TERMS = (
    "computer=Rechner file=Datei application=Anwendung screen=Bildschirm folder=Ordner "
    "window=Fenster user=Benutzer settings=Einstellungen network=Netzwerk Activities=Aktivitäten "
    "device=Gerät button=Knopf password=Passwort mouse=Maus workspace=Arbeitsfläche "
    "keyboard=Tastatur printer=Drucker section=Abschnitt desktop=Arbeitsumgebung profile=Profil "
    "touchpad=Tastfeld trash=Papierkorb filesystem=Dateisystem command=Befehl battery=Akku "
    "icon=Symbol sidebar=Seitenleiste service=Dienst language=Sprache driver=Treiber "
    "notification=Benachrichtigung pointer=Mauszeiger permissions=Zugriffsrechte session=Sitzung "
    "calendar=Kalender speaker=Lautsprecher screenshot=Bildschirmfoto background=Hintergrund "
    "accessibility=Barrierefreiheit toolbar=Werkzeugleiste shortcut=Tastenkombination "
    "resolution=Auflösung extension=Erweiterung fingerprint=Fingerabdruck headphones=Kopfhörer "
    "administrator=Systemverwalter slider=Schieberegler microphone=Mikrofon preview=Vorschau "
    "font=Schrift"
)
# Words whose translation can be recognised, so that a tag around one can be judged. Model-chosen.
WORDS = (
    "house=Haus dog=Hund book=Buch water=Wasser car=Auto money=Geld school=Schule door=Tür "
    "father=Vater mother=Mutter children=Kinder life=Leben world=Welt city=Stadt country=Land "
    "problem=Problem question=Frage language=Sprache night=Nacht week=Woche police=Polizei "
    "government=Regierung family=Familie time=Zeit today=heute yesterday=gestern always=immer "
    "never=nie very=sehr often=oft but=aber without=ohne against=gegen because=weil two=zwei "
    "three=drei important=wichtig old=alt new=neue said=sagte wanted=wollte speak=sprechen "
    "help=helfen buy=kaufen find=finden understand=verstehen"
)


@dataclass(frozen=True)
class Translator:
    binary: Path
    model: Sequence[str]

    def __call__(self, lines: Sequence[str], source: str, *flags: str) -> list[str]:
        command = [str(self.binary), "translate", *self.model, f"--from={source}", *flags]
        output = subprocess.check_output(command, input="\n".join(lines).encode())
        return output.decode().removesuffix("\n").split("\n")


def read(name: str) -> list[str]:
    raw = harness.data(name).read_bytes()
    text = gzip.decompress(raw) if name.endswith(".gz") else raw
    return text.decode().removesuffix("\n").split("\n")


def columns(name: str) -> dict[str, list[str]]:
    rows = [line.split("\t") for line in read(name)]
    return {"en": [row[0] for row in rows], "de": [row[1] for row in rows]}


def news(direction: str) -> dict[str, list[str]]:
    return {code: read(f"general/eval/newstest2019-{direction}.{code}") for code in ("en", "de")}


def bleu(output: Sequence[str], references: Sequence[str]) -> str:
    return f"{sacrebleu.BLEU().corpus_score(output, [references]).score:.2f}"


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({100 * part / whole:.1f}%)"


def keeps_pieces(source: str, output: str) -> bool:
    """Whether each piece is there as often as in the source, but for separators and spaces."""

    def bare(text: str) -> str:
        return re.sub(r"(?<=\d)[.,](?=\d)|(?<=\d) (?=\D)", "", text)

    due = Counter(map(bare, PIECE.findall(source)))
    edges = {piece: r"(?<!\d){}(?!\d)" if re.search(r"\d", piece) else "{}" for piece in due}
    return all(
        len(re.findall(edges[piece].format(re.escape(piece)), bare(output))) >= count
        for piece, count in due.items()
    )


def pieces_row(
    name: str, source: list[str], output: list[str], references: list[str], show: bool
) -> list[str]:
    pairs = [pair for pair in zip(source, output, strict=True) if PIECE.search(pair[0])]
    misses = [pair for pair in pairs if not keeps_pieces(*pair)]
    if show:
        print(*("\n  ".join(pair) for pair in misses), sep="\n")
    return [name, share(len(pairs) - len(misses), len(pairs)), bleu(output, references)]


def terms_row(name: str, source: list[str], output: list[str], references: list[str]) -> list[str]:
    uses = [
        german.lower() in translation.lower()
        for line, translation in zip(source, output, strict=True)
        for english, german in (term.split("=") for term in TERMS.split())
        if re.search(rf"\b{english}s?\b", line, re.IGNORECASE if english.islower() else 0)
    ]
    return [name, share(sum(uses), len(uses)), bleu(output, references)]


def tags_row(name: str, translate: Translator, lines: list[str], source: str) -> list[str]:
    """Puts one word of a line in bold, and looks for the tags around its translation."""
    words = [word.split("=")[:: 1 if source == "en" else -1] for word in WORDS.split()]
    tagged = [
        (re.sub(rf"\b{word}\b", f"<b>{word}</b>", line), due.lower())
        for line in lines
        for word, due in [it for it in words if len(re.findall(rf"\b{it[0]}\b", line)) == 1][:1]
    ][:400]
    output = translate([line for line, _ in tagged], source)
    verdicts = [
        f"<b>{due}</b>" in translation.lower()
        for (_, due), translation in zip(tagged, output, strict=True)
        if len(re.findall(rf"\b{due}\b(?![-'])", translation.lower())) == 1
    ]
    return [name, share(sum(verdicts), len(verdicts)), ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a model file, in place of the default model")
    parser.add_argument("--from", dest="source", choices=["de", "en"], help="only this direction")
    parser.add_argument("--misses", action="store_true", help="print the lines that lose a piece")
    parser.add_argument("--pieces-only", action="store_true", help="for a release without terms")
    args = parser.parse_args()
    translate = Translator(harness.binary(), [f"--model={args.model}"] if args.model else [])
    manual = columns("domains/gnome-help.test.en-de.tsv")

    rows = []
    for source, target in [("en", "de"), ("de", "en")]:
        if args.source not in (None, source):
            continue
        sets = {"newstest2019": news(source + target), "gnome-help": manual}
        for name, corpus in sets.items():
            output = translate(corpus[source], source)
            label = f"Lines that keep all pieces, {name} {source}→{target}"
            rows.append(pieces_row(label, corpus[source], output, corpus[target], args.misses))
        if source == "en":
            rows.append(
                terms_row("Terms used without a glossary", manual["en"], output, manual["de"])
            )
        if args.pieces_only:
            continue
        label = f"Tags on the right word, newstest2019 {source}→{target}"
        rows.append(tags_row(label, translate, sets["newstest2019"][source], source))

    if args.source != "de" and not args.pieces_only:
        with tempfile.NamedTemporaryFile("w", suffix=".tsv") as glossary:
            print(
                "en\tde", *TERMS.replace("=", "\t").split(" "), sep="\n", file=glossary, flush=True
            )
            output = translate(manual["en"], "en", f"--glossary={glossary.name}")
        rows.append(terms_row("Terms used with it", manual["en"], output, manual["de"]))
    harness.print_table(["", "Share", "BLEU"], rows)


if __name__ == "__main__":
    main()
