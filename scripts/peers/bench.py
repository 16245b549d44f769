"""Runs benchmark sections. The section NAME is `run()` in `bench_NAME.py`, beside this file."""

import argparse
import importlib
from pathlib import Path

import harness


def main() -> None:
    scripts = Path(__file__).parent.glob("bench_*.py")
    known = sorted(script.stem.removeprefix("bench_") for script in scripts)
    parser = argparse.ArgumentParser("scripts/bench", description="Time Bleuprint and its peers.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(known))
    sections = parser.parse_args().sections or [it for it in known if it not in ("gpu", "mpi")]
    for section in sections:
        if section not in known:
            parser.error(f"there is no section {section}; choose from {', '.join(known)}")
    print(harness.machine())
    for section in sections:
        print(f"\n## {section}\n", flush=True)
        importlib.import_module(f"bench_{section}").run()


if __name__ == "__main__":
    main()
