"""Run benchmarks by name, or all of them: python -m benchmarks [NAME ...] [--data DIR]."""

import argparse
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.common import machine
from benchmarks.data import FOLDER, build_missing

HERE = Path(__file__).parent


def main() -> None:
    known = sorted(file.stem for file in HERE.glob("[a-z]*.py") if "\ndef main(data" in file.read_text("utf-8"))
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    parser.add_argument("--data", type=Path, default=FOLDER, help="the labelled sets, which are downloaded if missing")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}")
    build_missing(options.data)
    if len(options.names) == 1:
        print(f"## {options.names[0]} ({machine()})\n", flush=True)
        import_module(f"benchmarks.{options.names[0]}").main(options.data.resolve())
        return
    for name in options.names or known:  # a process each, so that none inherits another's memory or threads
        subprocess.run([sys.executable, "-m", "benchmarks", name, "--data", str(options.data)], check=True)


if __name__ == "__main__":
    main()
