"""The project's own virtual environment, .venv, made with nothing but the standard library."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST = (3, 11)


def prepare(*extras: str) -> None:
    """Install pictree with `extras`, unless that has been done since pyproject.toml last changed."""
    if sys.version_info < OLDEST:
        sys.exit(f"pictree needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    stamp = FOLDER / "pictree-installed.txt"
    state = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    done = stamp.read_text().split() if stamp.exists() and PYTHON.exists() else []
    if state in done and set(extras) <= set(done):
        return
    if not PYTHON.exists() or not succeeds("-m", "pip", "--version"):
        print(f"Making {FOLDER}", flush=True)
        run(sys.executable, "-m", "venv", FOLDER)
    print("Installing pictree and what it needs, which takes a few minutes the first time", flush=True)
    target = f"{ROOT}[{','.join(extras)}]" if extras else ROOT
    run(PYTHON, "-m", "pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check", "--editable", target)
    stamp.write_text(" ".join({state, *extras, *(done if state in done else [])}))


def run(*command: object, folder: object = None) -> None:
    """Run a command, and end with its status if it fails."""
    try:
        status = subprocess.call([str(part) for part in command], cwd=folder)
    except KeyboardInterrupt:
        status = 130
    if status:
        sys.exit(status)


def succeeds(*arguments: str) -> bool:
    """Whether the environment's Python ends well with `arguments`."""
    return subprocess.run([PYTHON, *arguments], capture_output=True).returncode == 0
