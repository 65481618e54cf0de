"""What the benchmarks share: clocks, memory, tables, the labelled sets and their scores."""

import csv
import os
import platform
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def machine() -> str:
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """The result of `work`, and the seconds on the wall clock."""
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def megabytes(peak: float) -> float:
    """Of a peak as the system states it."""
    return peak * _RSS_UNIT / 1e6


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    return megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


# A child starts with its parent's peak memory as its own, so a small process stands between them.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ), 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss}", end="")
sys.exit(bool(status))
"""


def fresh_process(arguments: Sequence[str | Path], env: Mapping[str, str] | None = None) -> tuple[str, float, float]:
    """Run Python with `arguments`; return its standard output, its seconds and its peak megabytes."""
    command = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **(env or {})})
    if done.returncode:
        raise RuntimeError(f"python {' '.join(command[4:])} failed:\n{done.stderr}")
    output, _, figures = done.stdout.rpartition("\n")
    seconds, memory = map(float, figures.split())
    return output, seconds, megabytes(memory)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A Markdown table, printed row by row; floats get three significant digits."""

    def cell(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
        return str(value)

    print("| " + " | ".join(columns) + " |")
    print("|" + " --- |" * len(columns), flush=True)
    for row in rows:
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)
    print(flush=True)


def read_rows(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def features_of(data: Path, name: str, kind: str = "dinov2") -> Any:
    """pictree's own features of the labelled set `name`, through the feature cache."""
    from pictree._core.run import Run
    from pictree._features.extract import extract
    from pictree._io.pictures.discover import discover
    from pictree._records.features import FeatureSettings

    return extract(discover(data / name / "images"), FeatureSettings(kind=kind), Run())
