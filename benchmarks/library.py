"""A library of 100,000 pictures against one of 10,000: a cold default fit up to its first report, and then its use.

The pictures are random crops of the labelled sets. It takes about 40 minutes, and 10 GB of temporary files.
"""

import os
import signal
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


def first_report(pictures, model):
    """The seconds until the report is there, when the fit is interrupted; its peak megabytes; its CPU seconds."""
    start = time.perf_counter()
    fit = subprocess.Popen([sys.executable, "-m", "pictree", "fit", pictures, "-o", model], stdout=subprocess.DEVNULL)
    while not (model / "report.html").exists():
        if os.waitid(os.P_PID, fit.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) and not (model / "report.html").exists():
            raise RuntimeError("The fit failed.")
        time.sleep(0.2)
    seconds = time.perf_counter() - start
    os.kill(fit.pid, signal.SIGINT)
    used = os.wait4(fit.pid, 0)[2]
    return seconds, megabytes(used.ru_maxrss), used.ru_utime + used.ru_stime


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
    for name, *options in (["search", "--text", "a dog on grass"], ["sync"], ["report"], ["audit"]):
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
            fitted = "{:.0f} s, {:,.0f} MB, {:,.0f} s of CPU".format(*first_report(pictures, model))
            columns.append({"`fit`, to its first report": fitted, **dict(uses(model))})
    print_table(["", *(f"{count:,}" for count in SIZES)], ([work, *(c[work] for c in columns)] for work in columns[0]))
