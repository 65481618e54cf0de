"""Set up .venv and run `pictree demo` in it. Arguments are passed on: python scripts/demo.py [-o MODEL]."""

import os
import sys

from environment import PYTHON, prepare, run

if __name__ == "__main__":
    prepare()
    run(PYTHON, "-m", "pictree", "demo", *sys.argv[1:])
    activate = PYTHON.with_name("activate")
    print(f"\nFor the `pictree` command itself, first run: {activate if os.name == 'nt' else f'source {activate}'}")
