"""Makes models in the format of Firefox Translations, and runs them in Bergamot's own engine."""

import gzip
import io
import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
from sentencepiece import sentencepiece_model_pb2

import harness
import marian_binary
import model_file
from model_file import Weights

BERGAMOT = "bergamot==0.4.5"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "bleuprint")
# How many tokens the full-size model writes, which is about what FLORES needs.
WRITTEN_TOKENS = 30
Pair = tuple[str, str]


def tiny_metadata() -> dict[str, Any]:
    metadata: dict[str, Any] = json.loads(
        harness.data("firefox/metadata.tiny.ende.json").read_text()
    )
    return metadata


@dataclass
class Model:
    """A model's files in `folder`. `languages` is as in their names, such as `deen`."""

    folder: Path
    languages: str
    config: dict[str, Any]

    def path(self, kind: str) -> Path:
        name = {
            "model": "model.{}.intgemm.alphas.bin",
            "shortlist": "lex.50.50.{}.s2t.bin",
            "source": "srcvocab.{}.spm",
            "target": "trgvocab.{}.spm",
        }[kind]
        if name.endswith(".spm") and self.config["tied-embeddings-all"]:
            name = "vocab.{}.spm"
        return self.folder / name.format(self.languages)

    def pieces(self, side: str) -> Any:
        return sentencepiece.SentencePieceProcessor(model_file=str(self.path(side)))

    def write(self, weights: Weights, quantised: bool = True) -> None:
        self.path("model").write_bytes(marian_binary.model_bytes(self.config, weights, quantised))

    def imported(self, out: Path, *flags: str) -> Path:
        bleuprint("import", self.folder, "--out", out, *flags)
        return out

    def in_bergamot(
        self, lines: Sequence[str], precision: str, shortlist: bool, *, threads: int = 0
    ) -> dict[str, Any]:
        """The engine's `translations` and `seconds`. With no `threads`, the lines go one by one,
        since the engine shares a shortlist among the sentences of a batch."""
        settings = {
            "models": [str(self.path("model"))],
            "vocabs": [str(self.path(side)) for side in ("source", "target")],
            "beam-size": 1,
            "normalize": 1.0,
            "word-penalty": 0,
            "max-length-break": 128,
            "mini-batch-words": 1024,
            "workspace": 128,
            "max-length-factor": 3.0,
            "skip-cost": True,
            "gemm-precision": precision,
            "ssplit-mode": "paragraph",
            "quiet": True,
        }
        if shortlist:
            settings["shortlist"] = [str(self.path("shortlist")), "false"]
        config = self.folder / "config.yml"
        config.write_text(marian_binary.as_yaml(settings))
        script = Path(__file__).with_name("bergamot_native.py")
        flags = [str(threads)] if threads else ["1", "--one-by-one"]
        command: list[str | Path] = [bergamot_python(), script, config, *flags]
        output = subprocess.check_output(command, input="\n".join(lines), text=True)
        config.unlink()
        answer: dict[str, Any] = json.loads(output)
        return answer


def bergamot_python() -> Path:
    """A Python 3.10 that has the engine, which micromamba installs on first use."""
    home = CACHE / "bergamot"
    if not any(home.glob("lib/python3.10/site-packages/bergamot")):
        create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge"]
        subprocess.run(
            [*create, "--prefix", home, "python=3.10", "pip"], check=True, stdout=sys.stderr
        )
        subprocess.run([home / "bin/pip", "install", "--quiet", BERGAMOT], check=True)
    return home / "bin/python"


def bleuprint(*arguments: str | Path, text: str = "") -> str:
    done = subprocess.run(
        [harness.binary(), *arguments], input=text, capture_output=True, text=True
    )
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def random_weights(config: dict[str, Any], gain: float = 1.0) -> Weights:
    random = np.random.default_rng(1)
    weights = {}
    for name, shape in marian_binary.shapes(config).items():
        inputs = shape[1] if name.endswith("Wemb") else shape[0]
        spread = 0 if shape[0] == 1 else gain * inputs**-0.5
        weights[name] = random.normal(name.endswith("_ln_scale"), spread, shape)
    return weights


def full_size(folder: Path) -> Model:
    """Mozilla's `tiny` with its real vocabulary and shortlist. Its weights are random, but for a
    few embeddings that match the positions, so that any engine writes as many tokens as another."""
    model = Model(folder, "ende", tiny_metadata()["modelConfig"])
    for kind, name in (("source", "vocab.deen.spm"), ("shortlist", "lex.50.50.ende.s2t.bin")):
        model.path(kind).write_bytes(
            gzip.decompress(harness.data(f"firefox/{name}.gz").read_bytes())
        )
    weights = random_weights(model.config, gain=0.02)
    positions = model_file.sinusoids(2 * WRITTEN_TOKENS, model.config["dim-emb"])
    positions -= positions.mean(axis=0)
    positions -= positions.mean(axis=1, keepdims=True)
    positions /= np.linalg.norm(positions, axis=1, keepdims=True)
    # The commonest tokens are in every shortlist, and the end token is the first of all.
    for position, token in enumerate([*range(2, 2 + WRITTEN_TOKENS), 0]):
        weights["Wemb"][token] = 0.1 * positions[position]
    model.write(weights)
    return model


def micro(
    folder: Path, languages: str, pairs: Sequence[Pair], sizes: Sequence[int], layers: int
) -> Model:
    """The vocabularies and the shortlist of a model of width 64, which is the least that the
    engine takes. One size gives one vocabulary, and two sizes two."""
    folder.mkdir(parents=True, exist_ok=True)
    config = tiny_metadata()["modelConfig"] | {
        "dim-emb": 64,
        "transformer-dim-ffn": 64 * layers,
        "transformer-heads": 4,
        "enc-depth": layers,
        "dec-depth": layers,
        "dim-vocabs": [sizes[0], sizes[-1]],
        "tied-embeddings": len(sizes) == 2,
        "tied-embeddings-all": len(sizes) == 1,
    }
    model = Model(folder, languages, config)
    sources, targets = map(list, zip(*pairs, strict=True))
    if len(sizes) == 1:
        learn_pieces(model.path("source"), sources + targets, sizes[0])
    else:
        learn_pieces(model.path("source"), sources, sizes[0])
        learn_pieces(model.path("target"), targets, sizes[1])

    # A source token's candidates are the target tokens with the best Dice coefficient.
    together: list[Counter[int]] = [Counter() for _ in range(sizes[0])]
    in_source: Counter[int] = Counter()
    in_target: Counter[int] = Counter()
    encoded = model.pieces("source").encode(sources), model.pieces("target").encode(targets)
    for source, target in zip(*encoded, strict=True):
        in_source.update(set(source))
        in_target.update(set(target))
        for token in set(source):
            together[token].update(set(target))
    candidates = []
    for token, counts in enumerate(together):
        dice = {it: count / (in_source[token] + in_target[it]) for it, count in counts.items()}
        candidates.append(sorted(dice, key=dice.__getitem__, reverse=True)[:100])
    model.path("shortlist").write_bytes(marian_binary.shortlist_bytes(50, candidates))
    return model


def learn_pieces(path: Path, lines: list[str], size: int) -> None:
    learnt = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=learnt,
        vocab_size=size,
        byte_fallback=True,
        bos_id=-1,
        eos_id=0,
        unk_id=1,
        minloglevel=2,
    )
    # The table of the normalisation is 99% of the file, and plain text does not need it.
    proto = sentencepiece_model_pb2.ModelProto.FromString(learnt.getvalue())
    proto.normalizer_spec.ClearField("precompiled_charsmap")
    path.write_bytes(proto.SerializeToString())


def trained_weights(model: Model, pairs: Sequence[Pair], steps: int, scratch: Path) -> Weights:
    """Has Bleuprint train the model from random weights, and returns them under Marian's names."""
    corpus = scratch / "pairs.tsv"
    corpus.write_text("".join(f"{source}\t{target}\n" for source, target in pairs))
    valid = scratch / "valid.tsv"
    valid.write_text("".join(f"{source}\t{target}\n" for source, target in pairs[:100]))
    weights = random_weights(model.config)
    # Marian has no place for the start token's embedding nor for the SSRU's first bias. A second
    # stage, in which both stay at zero, makes up for their loss.
    stages = [(steps, []), (steps // 3, ["embedding.weight", "ssru.gates.bias"])]
    for number, (count, frozen) in enumerate(stages):
        model.write(weights, quantised=False)
        start = model.imported(scratch / "start.safetensors", "--dtype", "f32")
        recipe = scratch / "recipe.toml"
        recipe.write_text(
            f"preset = 'tiny'\ndata.keep = ['overlap']\n[training]\nsteps = {count}\n"
            f"freeze = {frozen}\ndropout = 0.0\nlabel_smoothing = 0.0\nkeep_best = 'loss'\n"
            f"patience = 0\ndevice = 'cpu'\nlearning_rate = {0.003 if frozen else 0.01}\n"
        )
        run = scratch / f"{model.folder.name}-{number}"
        bleuprint(
            "train", recipe, "--init", start, "--train", corpus, "--valid", valid, "--out", run
        )
        weights = as_marian(model, model_file.read(run / "model.safetensors")[1])
    return weights


def as_marian(model: Model, ours: Weights) -> Weights:
    """Bleuprint's parameters under Marian's names and in its layout."""

    def rows(values: Any) -> Any:
        # Our ids start with padding, unknown, start and end. Theirs start with end and unknown.
        return np.concatenate([values[[3, 1]], values[4:]])

    theirs = {"decoder_ff_logit_out_b": rows(ours["output.bias"])[None]}
    if model.config["tied-embeddings-all"]:
        theirs["Wemb"] = rows(ours["embedding.weight"])
    else:
        theirs["encoder_Wemb"] = rows(ours["source_embedding.weight"])
        theirs["decoder_Wemb"] = rows(ours["embedding.weight"])

    def linear(name: str, block: str, *letters: str) -> None:
        parts = (np.split(ours[f"{name}.{kind}"], len(letters)) for kind in ("weight", "bias"))
        for letter, weight, bias in zip(letters, *parts, strict=True):
            theirs.update({f"{block}_W{letter}": weight.T, f"{block}_b{letter}": bias[None]})

    def norm(block: str, name: str) -> None:
        theirs[f"{name}_ln_scale"] = ours[f"{block}.norm.weight"][None]
        theirs[f"{name}_ln_bias"] = ours[f"{block}.norm.bias"][None]

    for stack, attention, kind in (
        ("encoder", "attention", "self"),
        ("decoder", "cross_attention", "context"),
    ):
        for index in range(model.config[f"{stack[:3]}-depth"]):
            our, their = f"{stack}.{index}", f"{stack}_l{index + 1}"
            linear(f"{our}.{attention}.query", f"{their}_{kind}", "q")
            linear(f"{our}.{attention}.key_value", f"{their}_{kind}", "k", "v")
            linear(f"{our}.{attention}.output", f"{their}_{kind}", "o")
            norm(f"{our}.{attention}", f"{their}_{kind}_Wo")
            linear(f"{our}.feed_forward.expand", f"{their}_ffn", "1")
            linear(f"{our}.feed_forward.contract", f"{their}_ffn", "2")
            norm(f"{our}.feed_forward", f"{their}_ffn_ffn")
            if stack == "decoder":
                linear(f"{our}.ssru.gates", f"{their}_rnn", "", "f")
                del theirs[f"{their}_rnn_b"]
                norm(f"{our}.ssru", f"{their}_rnn_ffn")
    return theirs
