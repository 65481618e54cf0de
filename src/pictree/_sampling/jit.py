"""One way to compile: serial, free of the GIL, cached. Parallel work runs such kernels on Python threads."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel_with(**options: Any) -> Callable[[F], F]:
    """`kernel` with further Numba options, such as `inline="always"` or single `fastmath` flags."""

    def decorate(function: F) -> F:
        settings = {"nogil": True, "error_model": "numpy", **options}
        try:
            return cast(F, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # nowhere to write a cache: compile in each process
            return cast(F, numba.njit(**settings)(function))

    return decorate


def kernel(function: F) -> F:
    return kernel_with()(function)
