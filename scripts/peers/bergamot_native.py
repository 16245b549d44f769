"""Translates standard input with Bergamot's native engine, whose wheel needs Python 3.10.

    bergamot_native.py CONFIG.yml THREADS [--one-by-one]

Prints JSON: the translations, and the seconds that they took once the model was loaded.
"""

import importlib.util
import json
import sys
import sysconfig
import time
from pathlib import Path
from typing import Any


def engine() -> Any:
    """The compiled module alone, since importing its package would go online."""
    path = next(Path(sysconfig.get_path("platlib"), "bergamot").glob("_bergamot*.so"))
    spec = importlib.util.spec_from_file_location("_bergamot", path)
    assert spec is not None
    return importlib.util.module_from_spec(spec)


def main() -> None:
    config, threads, *flags = sys.argv[1:]
    lines = sys.stdin.read().splitlines()
    bergamot = engine()
    service = bergamot.Service(bergamot.ServiceConfig(numWorkers=int(threads), logLevel="off"))
    model = service.modelFromConfigPath(config)
    options = bergamot.ResponseOptions(qualityScores=False, alignment=False, HTML=False)

    def translate(texts: list[str]) -> list[str]:
        responses = service.translate(model, bergamot.VectorString(texts), options)
        return [response.target.text for response in responses]

    # Each worker loads its copy of the model at its first batch.
    translate(lines[:1] if flags else lines[:200])
    start = time.perf_counter()
    translations = [translate([line])[0] for line in lines] if flags else translate(lines)
    print(json.dumps({"translations": translations, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
