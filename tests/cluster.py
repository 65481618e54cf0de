"""A real Dask scheduler and workers, as separate processes on loopback.

Import the `cluster` fixture into a test module, or use `running_cluster` for one whose workers may be killed.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

_PATIENCE = 180
_QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@dataclass
class Cluster:
    address: str
    client: Any
    workers: dict[str, subprocess.Popen]  # by worker name

    def kill(self, name: str) -> None:
        """End one worker with no warning, as a power cut would."""
        self.workers[name].kill()
        self.workers[name].wait()


@contextmanager
def running_cluster(folder: Path, workers: int = 2) -> Iterator[Cluster]:
    distributed = pytest.importorskip("distributed")
    contact = folder / "scheduler.json"
    environment = {**os.environ, "DASK_TEMPORARY_DIRECTORY": str(folder)}
    processes: list[subprocess.Popen] = []

    def launch(program: str, *options: str) -> subprocess.Popen:
        command = [sys.executable, "-m", f"distributed.cli.{program}", "--scheduler-file", str(contact), *_QUIET]
        with (folder / f"process-{len(processes)}.log").open("w") as log:
            processes.append(subprocess.Popen([*command, *options], stdout=log, stderr=log, env=environment))
        return processes[-1]

    try:
        scheduler = launch("dask_scheduler", "--port", "0")
        names = [f"worker-{number}" for number in range(workers)]
        started = {name: launch("dask_worker", "--no-nanny", "--nthreads", "2", "--name", name) for name in names}
        address = _address_in(contact, scheduler)
        with distributed.Client(address, set_as_default=False, timeout=_PATIENCE) as client:
            if workers:
                client.wait_for_workers(workers, timeout=_PATIENCE)
            yield Cluster(address, client, started)
    finally:
        for process in processes:
            process.kill()
            process.wait()


def _address_in(contact: Path, scheduler: subprocess.Popen) -> str:
    deadline = time.monotonic() + _PATIENCE
    while scheduler.poll() is None and time.monotonic() < deadline:
        try:
            return json.loads(contact.read_text())["address"]
        except (FileNotFoundError, json.JSONDecodeError):
            time.sleep(0.05)
    raise RuntimeError(f"The scheduler did not start; its log is in {contact.parent}.")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    with running_cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running
