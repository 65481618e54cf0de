"""Set up .venv and run the tests in it. Other arguments are passed on to pytest."""

import argparse
import shutil
import sys

from environment import PYTHON, ROOT, prepare, run, succeeds

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
FETCH_NETWORKS = """
from pictree._core.progress import ShownProgress
from pictree._features.networks import dinov2, siglip

for network in (dinov2, siglip):
    network.RELEASE.locate(None, ShownProgress())
"""


def lint() -> None:
    for tool in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]):
        run(PYTHON, "-m", *tool, folder=ROOT)
    run(PYTHON.with_name("lint-imports"), folder=ROOT)
    npm = shutil.which("npm") or sys.exit("Linting the report's scripts needs Node.js, and npm is not on PATH.")
    run(npm, "ci", "--no-audit", "--no-fund", folder=ROOT)
    run(npm, "run", "lint", folder=ROOT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--lint", action="store_true", help="first run ruff, mypy, import-linter, Biome and tsc")
    parser.add_argument("--networks", action="store_true", help="download both networks, for the tests that use them")
    parser.add_argument("--parity", action="store_true", help="get PyTorch too, to compare the networks with its own")
    options, others = parser.parse_known_args()
    prepare("test", *(extra for extra in ("lint", "parity") if getattr(options, extra)))
    if options.lint:
        lint()
    if options.networks or options.parity:  # tests of the real networks skip where the weights are not at hand
        run(PYTHON, "-c", FETCH_NETWORKS)
    try:
        run(PYTHON, "-m", "pytest", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile", *others, folder=ROOT)
    finally:
        if not any(map(shutil.which, BROWSERS)):
            print("The browser tests were skipped: Chromium is not on PATH.")
        if not succeeds("-c", "from importlib.metadata import version; version('torch'); version('transformers')"):
            print("The parity tests were skipped: they need PyTorch, which --parity installs.")


if __name__ == "__main__":
    main()
