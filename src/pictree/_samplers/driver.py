"""The loop that runs every sampler: trace, progress, checkpoints and Ctrl-C."""

import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Protocol, TypeVar

import numpy as np

from pictree._core.run import Run
from pictree._core.threads import serial_blas
from pictree._samplers.jit import announcing_compilation

T = TypeVar("T")
Trace = dict[str, np.ndarray]

CHECKPOINT_SECONDS = 20.0


class Chain(Protocol):
    def start(self) -> None:
        """Build the first state. Not called when a checkpoint is restored."""

    def step(self, sweep: int) -> Mapping[str, float]:
        """Run one sweep, with randomness taken from the seed and `sweep` alone, and return its row of the trace."""

    def state(self) -> Mapping[str, np.ndarray]:
        """All that later sweeps and the summary depend on."""

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Take up a `state`, which may have other entries too."""


def drive(chain: Chain, sweeps: int, run: Run, name: str, label: str) -> Trace:
    """Run `chain` to `sweeps` sweeps, going on from the checkpoint `name` if there is one."""
    checkpoints = run.checkpoints
    saved = None if checkpoints is None else checkpoints.load(name)
    trace: dict[str, list[float]] = {}
    with serial_blas(), announcing_compilation(run.progress.say), run.progress.task(label, sweeps) as advance:
        if saved is None:
            chain.start()
        else:
            trace = {column: values.tolist() for column, values in unnamed("trace", saved).items()}
            chain.restore(saved)
        done = max(map(len, trace.values()), default=0)
        advance(done)
        last_saved = time.monotonic()
        with _held_interrupt(checkpoints is not None) as interrupted:
            for sweep in range(done, sweeps):
                for column, value in chain.step(sweep).items():
                    trace.setdefault(column, []).append(float(value))
                advance(1)
                due = interrupted.is_set() or time.monotonic() - last_saved > CHECKPOINT_SECONDS
                if checkpoints is not None and due:
                    checkpoints.save(name, {**chain.state(), **named("trace", _arrays(trace))})
                    last_saved = time.monotonic()
                if interrupted.is_set():
                    raise KeyboardInterrupt
    return _arrays(trace)


def _arrays(trace: Mapping[str, list[float]]) -> Trace:
    return {column: np.array(values) for column, values in trace.items()}


def named(part: object, values: Mapping[str, T]) -> dict[str, T]:
    """`values` under names that tell them from those of the other parts of a state."""
    return {f"{part}.{name}": value for name, value in values.items()}


def unnamed(part: object, values: Mapping[str, T]) -> dict[str, T]:
    """What `named` was given."""
    return {name.removeprefix(f"{part}."): value for name, value in values.items() if name.startswith(f"{part}.")}


@contextmanager
def _held_interrupt(wanted: bool) -> Iterator[threading.Event]:
    """Let a first Ctrl-C wait for the end of the sweep, when the state is whole. A second one stops at once."""
    interrupted = threading.Event()
    if not wanted or threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def hold(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    earlier = signal.signal(signal.SIGINT, hold)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, earlier)
