"""One way to compile: serial, free of the GIL, cached. Parallel work runs such kernels on Python threads."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

# Numba compiles a kernel anew for each literal or narrower integer that it is passed.
int64 = cast(Callable[[Any], int], np.int64)


def kernel_with(**options: Any) -> Callable[[F], F]:
    """`kernel` with further Numba options, such as `inline="always"` or single `fastmath` flags."""

    def decorate(function: F) -> F:
        settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        try:
            return cast(F, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # nowhere to write a cache: compile in each process
            return cast(F, numba.njit(**settings)(function))

    return decorate


kernel = kernel_with()
lean_kernel = kernel_with(_nrt=False)  # it may not allocate, and so counts no references and compiles sooner


class _FirstCompilation(event.Listener):
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say, self._said = say, False

    def on_start(self, _: event.Event) -> None:
        if not self._said:
            self._said = True
            self._say("Compiling the sampler, which takes some seconds. Later runs skip this.")

    def on_end(self, _: event.Event) -> None:
        pass


def announcing_compilation(say: Callable[[str], None]) -> AbstractContextManager[None]:
    """Explain the pause if a kernel turns out not to be in Numba's cache."""
    return event.install_listener("numba:compile", _FirstCompilation(say))
