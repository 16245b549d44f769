"""Writes the tests' micro T5 and Marian, in the published layouts, with `transformers`' answers."""

import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sentencepiece
import torch
import transformers
from sentencepiece import sentencepiece_model_pb2

import harness

FOLDER = harness.ROOT / "trainer/tests/published"
# English, German, French.
LESSONS = [
    ("The dog sees the cat.", "Der Hund sieht die Katze.", "Le chien voit le chat."),
    ("The cat sees the dog.", "Die Katze sieht den Hund.", "Le chat voit le chien."),
    ("The dog sleeps.", "Der Hund schläft.", "Le chien dort."),
    ("The cat sleeps.", "Die Katze schläft.", "Le chat dort."),
    ("The dog sees 😀.", "Der Hund sieht 😀.", "Le chien voit 😀."),
]
UNSEEN = ["The dog sleeps the cat sees the dog sees the cat sleeps the dog", "Ｔhe cat sees"]
Encoder = Callable[[str], list[int]]


def learn_pieces(path: Path, lines: list[str], **ids: int) -> Any:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(line.replace("😀", "") for line in lines * 9),
        model_writer=model,
        vocab_size=60,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
        **ids,
    )
    # Bleuprint does not read the table of the normalisation, which is 99% of the file.
    proto = sentencepiece_model_pb2.ModelProto.FromString(model.getvalue())
    proto.normalizer_spec.ClearField("precompiled_charsmap")
    path.write_bytes(proto.SerializeToString())
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


def finish(
    folder: Path, model: Any, sources: dict[str, Encoder], target: Encoder, pieces: list[str]
) -> None:
    """Teaches the model the lessons, and saves it with its greedy translations."""
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(120):
        for english, *translations in LESSONS:
            for source, text in zip(sources.values(), translations, strict=True):
                inputs = torch.tensor([source(english)])
                labels = torch.tensor([target(text)])
                model(input_ids=inputs, labels=labels).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    model.eval().save_pretrained(folder)
    (folder / "generation_config.json").unlink()
    (folder / "README.md").write_text("---\nlicense: mit\n---\n")

    cases = []
    for language, source in sources.items():
        for line in [lesson[0] for lesson in LESSONS] + UNSEEN:
            ids = source(line)
            output = model.generate(
                torch.tensor([ids]),
                max_new_tokens=2 * len(ids) + 12,
                forced_eos_token_id=None,
                output_logits=True,
                return_dict_in_generate=True,
            )
            steps = zip(output.sequences[0, 1:], output.logits, strict=True)
            written = [
                (pieces[at], round(logits[0].softmax(0)[at].item(), 4)) for at, logits in steps
            ]
            tokens = [token for token in written if token[0] != "</s>"]
            cases.append({"to": language, "line": line, "tokens": tokens})
    lines = (json.dumps(case, ensure_ascii=False) + "\n" for case in cases)
    (folder / "expected.jsonl").write_text("".join(lines))


def t5(folder: Path) -> None:
    prefixes = {"de": "to German: ", "fr": "to French: "}
    lines = [text for lesson in LESSONS for text in lesson] + list(prefixes.values())
    cutter = learn_pieces(folder / "spiece.model", lines, pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    config = transformers.T5Config(
        vocab_size=len(cutter),
        d_model=16,
        d_kv=8,
        d_ff=24,
        num_layers=2,
        num_heads=2,
        relative_attention_num_buckets=8,
        relative_attention_max_distance=12,
        dropout_rate=0.0,
        decoder_start_token_id=0,
    )
    config.task_specific_params = {
        f"translation_en_to_{code}": {"prefix": prefix} for code, prefix in prefixes.items()
    }

    def after(prefix: str) -> Encoder:
        return lambda text: [*cutter.encode(prefix + text), 1]

    sources = {code: after(prefix) for code, prefix in prefixes.items()}
    pieces = cutter.id_to_piece(list(range(len(cutter))))
    finish(folder, transformers.T5ForConditionalGeneration(config), sources, after(""), pieces)


def marian(folder: Path) -> None:
    english = learn_pieces(folder / "source.spm", [lesson[0] for lesson in LESSONS])
    others = learn_pieces(folder / "target.spm", [text for it in LESSONS for text in it[1:]])
    known = [cutter.id_to_piece(at) for cutter in (english, others) for at in range(3, len(cutter))]
    pieces = list(dict.fromkeys(["</s>", "<unk>", ">>de<<", ">>fr<<", *known, "<pad>"]))
    ids = {piece: at for at, piece in enumerate(pieces)}
    (folder / "vocab.json").write_text(json.dumps(ids, ensure_ascii=False) + "\n")
    (folder / "tokenizer_config.json").write_text('{"source_lang": "en", "target_lang": "mul"}\n')
    config = transformers.MarianConfig(
        vocab_size=len(ids),
        d_model=16,
        **{f"{stack}_layers": 2 for stack in ("encoder", "decoder")},
        **{f"{stack}_attention_heads": 2 for stack in ("encoder", "decoder")},
        **{f"{stack}_ffn_dim": 24 for stack in ("encoder", "decoder")},
        activation_function="swish",
        scale_embedding=True,
        init_std=0.2,
        dropout=0.0,
        pad_token_id=ids["<pad>"],
        decoder_start_token_id=ids["<pad>"],
        eos_token_id=0,
    )
    model = transformers.MarianMTModel(config)
    model.final_logits_bias.normal_()
    model.final_logits_bias[0, ids["<pad>"]] = -30

    def encoder(cutter: Any, *tags: str) -> Encoder:
        return lambda text: [
            ids.get(piece, 1) for piece in [*tags, *cutter.encode(text, out_type=str), "</s>"]
        ]

    sources = {code: encoder(english, f">>{code}<<") for code in ("de", "fr")}
    finish(folder, model, sources, encoder(others), pieces)


if __name__ == "__main__":
    for make in (t5, marian):
        torch.manual_seed(1)
        (FOLDER / make.__name__).mkdir(parents=True, exist_ok=True)
        make(FOLDER / make.__name__)
