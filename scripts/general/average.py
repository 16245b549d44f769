"""Averages the weights of two model files in f32: average.py EARLIER LATER SHARE OUTPUT [SCORE...]

LATER was fine-tuned from EARLIER, and SHARE is its weight, from 0 to 1. The result has LATER's
description. Its card's scores are those in the SCORE files, which `evaluate --json` has written for
the validation set. docs/model-file.md specifies the format.
"""

import json
import struct
import sys
import zlib
from array import array
from pathlib import Path
from typing import Any

Header = dict[str, Any]


def read(path: str) -> tuple[Header, bytearray]:
    content = Path(path).read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    return json.loads(content[8:end]), bytearray(content[end:])


def card_score(path: str) -> dict[str, Any]:
    evaluation = json.loads(Path(path).read_text())
    fields = {key: evaluation[key] for key in ["from", "to", "bleu", "signature", "beam"]}
    return {"set": "validation", "weights": "f32", **fields}


def main(earlier: str, later: str, share: float, output: str, scores: list[str]) -> None:
    (first_header, first), (header, data) = read(earlier), read(later)
    description = json.loads(header["__metadata__"]["bleuprint"])
    tokens = json.loads(first_header["__metadata__"]["bleuprint"])["vocabulary"]["tokens"]
    if description["vocabulary"]["tokens"][: len(tokens)] != tokens:
        sys.exit("the later model does not have the earlier one's tokens")
    description["card"]["scores"] = [card_score(path) for path in scores]
    header["__metadata__"]["bleuprint"] = text = json.dumps(description, ensure_ascii=False)
    checksum = zlib.crc32(text.encode())
    for name in sorted(header.keys() - {"__metadata__", "checksum"}):
        tensor, other = header[name], first_header[name]
        if {tensor["dtype"], other["dtype"]} != {"F32"}:
            sys.exit(f"{name} is not in f32 in both models")
        place = slice(*tensor["data_offsets"])
        values = array("f", data[place])
        # The rows of tokens that the later model has gained come last, and stay as they are.
        for at, value in enumerate(array("f", first[slice(*other["data_offsets"])])):
            values[at] = value + share * (values[at] - value)
        data[place] = values.tobytes()
        shape = struct.pack(f"<{len(tensor['shape'])}Q", *tensor["shape"])
        checksum = zlib.crc32(name.encode() + b"F32" + shape + data[place], checksum)
    data[slice(*header["checksum"]["data_offsets"])] = checksum.to_bytes(4, "little")
    encoded = json.dumps(header).encode()
    encoded += b" " * (-len(encoded) % 8)
    Path(output).write_bytes(len(encoded).to_bytes(8, "little") + encoded + data)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], float(sys.argv[3]), sys.argv[4], sys.argv[5:])
