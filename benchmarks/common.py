"""What the benchmarks share: clocks, memory, tables, the labelled sets and their scores."""

import csv
import importlib.util
import os
import platform
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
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


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT / 1e6


def fresh_process(arguments: Sequence[str | Path], env: Mapping[str, str] | None = None) -> tuple[str, float, float]:
    """Run Python with `arguments`; return its standard output, its seconds and its peak megabytes."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=output, stderr=errors, env={**os.environ, **(env or {})})
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{errors.read()}")
        return output.read(), seconds, usage.ru_maxrss * _RSS_UNIT / 1e6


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


def scorer(data: Path) -> ModuleType:
    """The `score.py` that lies beside the folder of labelled sets and defines the scores."""
    spec = importlib.util.spec_from_file_location("score", data.parent / "score.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def features_of(data: Path, name: str, kind: str = "dinov2") -> Any:
    """pictree's own features of the labelled set `name`, through the feature cache."""
    from pictree._features.extract import extract
    from pictree._features.record import FeatureSettings
    from pictree._inputs.discover import discover
    from pictree._run import Run

    return extract(discover(data / name / "images"), FeatureSettings(kind=kind), Run())
