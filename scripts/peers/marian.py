"""Makes a small Marian model with `transformers`, in the layout that OPUS-MT is published in."""

import gzip
import io
import json
from pathlib import Path

import sentencepiece
import torch
import transformers

import harness

PAIRS = 6_000
BATCH = 24
UPDATES = 250


def captions(code: str) -> list[str]:
    text = gzip.decompress(harness.data(f"multi30k/raw/train.{code}.gz").read_bytes())
    return text.decode().splitlines()[:PAIRS]


def write_vocabulary(folder: Path, sides: dict[str, list[str]]) -> int:
    """A SentencePiece model for each side, and one list of ids for both. Returns its length."""
    pieces = []
    for name, lines in sides.items():
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines), model_writer=model, vocab_size=900, minloglevel=2
        )
        (folder / f"{name}.spm").write_bytes(model.getvalue())
        processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        # As in published models, the list lacks the rarest pieces.
        pieces += [processor.id_to_piece(index) for index in range(3, 897)]
    tokens = dict.fromkeys(["</s>", "<unk>", *pieces, "<pad>"])
    ids = {token: index for index, token in enumerate(tokens)}
    (folder / "vocab.json").write_text(json.dumps(ids))
    return len(ids)


def create(folder: Path) -> None:
    """English to German. A little training makes its output depend on its input, and end."""
    english = captions("en")
    german = captions("de")
    size = write_vocabulary(folder, {"source": english, "target": german})
    files = [str(folder / name) for name in ("source.spm", "target.spm", "vocab.json")]
    tokenizer = transformers.MarianTokenizer(*files, source_lang="en", target_lang="de")
    torch.manual_seed(1)
    config = transformers.MarianConfig(
        vocab_size=size,
        d_model=64,
        encoder_layers=2,
        decoder_layers=2,
        encoder_attention_heads=4,
        decoder_attention_heads=4,
        encoder_ffn_dim=128,
        decoder_ffn_dim=128,
        activation_function="swish",
        scale_embedding=True,
        init_std=0.1,
        dropout=0.0,
        pad_token_id=size - 1,
        decoder_start_token_id=size - 1,
        eos_token_id=0,
    )
    model = transformers.MarianMTModel(config)
    model.final_logits_bias.normal_(std=0.3)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.003)
    for update in range(UPDATES):
        rows = slice(update * BATCH, (update + 1) * BATCH)
        batch = tokenizer(
            english[rows], text_target=german[rows], padding=True, return_tensors="pt"
        )
        batch["labels"][batch["labels"] == config.pad_token_id] = -100
        model(**batch).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    model.generation_config.bad_words_ids = [[config.pad_token_id]]
    model.generation_config.forced_eos_token_id = None
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
