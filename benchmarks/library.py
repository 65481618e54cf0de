"""A library of 100,000 pictures against one of 10,000: a cold default fit, and then its use.

The fit is stopped when it has its names, regions and attributes, and goes on to look at every picture.
The pictures are random crops of the labelled sets. It takes about an hour, and 10 GB of temporary files.
"""

import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import fresh_process, megabytes, print_table, timed

SIZES = (10_000, 100_000)
SETS = ("everyday", "web", "things", "styles", "aerial")
SIDE = 192
LOOKING = "more pictures, for truer words"


def write_crops(data, folder, count):
    """In folders of a thousand, and the same for one `count` at each run."""
    sources = [file for name in SETS for file in sorted((data / name / "images").iterdir())]
    rng = np.random.default_rng(count)
    chosen = rng.integers(len(sources), size=count)
    for source in np.unique(chosen):
        image = Image.open(sources[source]).convert("RGB")
        for number in np.flatnonzero(chosen == source):
            size = rng.uniform(0.35, 0.9, 2) * image.size
            corner = rng.random(2) * (image.size - size)
            crop = image.resize((SIDE, SIDE), Image.Resampling.BILINEAR, (*corner, *(corner + size)))
            (folder / f"{number // 1000:03}").mkdir(parents=True, exist_ok=True)
            crop.save(folder / f"{number // 1000:03}" / f"{number:06}.jpg", quality=80)


def fit_until(pictures, model, said):
    """Stop a default fit once it has `said` something, and give its seconds, peak megabytes and CPU seconds."""
    start, command = time.perf_counter(), [sys.executable, "-m", "pictree", "fit", pictures, "-o", model]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as fit:
        for line in fit.stderr:
            print(f"{time.perf_counter() - start:6.0f} s  {line}", end="", file=sys.stderr)
            if said in line:
                seconds = time.perf_counter() - start
                fit.terminate()
                used = os.wait4(fit.pid, 0)[2]
                return seconds, megabytes(used.ru_maxrss), used.ru_utime + used.ru_stime
    raise RuntimeError(f"The fit ended before it said {said!r}.")


@contextmanager
def served(model):
    command = [sys.executable, "-m", "pictree", "serve", model, "--no-open", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address, browser = (
            server.stdout.readline().strip(),
            urllib.request.build_opener(urllib.request.ProxyHandler({})),
        )
        try:
            yield lambda path: timed(lambda: browser.open(address + path).read())[1]
        finally:
            server.kill()


def uses(model):
    fresh_process(["-m", "pictree", "search", model, "--text", "a red car"])  # which converts the network for texts
    for name, *options in (["search", "--text", "a dog on grass"], ["sync", "--dry-run"], ["report"], ["audit"]):
        _, seconds, memory = fresh_process(["-m", "pictree", name, model, *options])
        yield f"`{name}`", f"{seconds:.1f} s, {memory:,.0f} MB"
    with served(model) as fetch:
        yield "`serve`: the page", f"{fetch(''):.1f} s"
        fetch("search?text=a+red+bus")
        yield "`serve`: a second search", f"{fetch('search?text=a+sleeping+cat'):.2f} s"


def main(data):
    columns = []
    for count in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            pictures, model = Path(scratch, "pictures"), Path(scratch, "model")
            write_crops(data, pictures, count)
            fitted = "{:.0f} s, {:,.0f} MB, {:,.0f} s of CPU".format(*fit_until(pictures, model, LOOKING))
            columns.append({"`fit`": fitted, **dict(uses(model))})
    print_table(["", *(f"{count:,}" for count in SIZES)], ([work, *(c[work] for c in columns)] for work in columns[0]))
