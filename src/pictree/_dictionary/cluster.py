"""Shards that stay on the workers of a Dask cluster."""

from __future__ import annotations

import threading
import uuid
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from pictree._errors import PictreeError
from pictree._patches import Patches

if TYPE_CHECKING:
    from pictree._dictionary.shards import Held, Shard, Work


@contextmanager
def connect(address: str, timeout: float = 10.0) -> Iterator[Any]:
    """A client of the scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError:
        raise PictreeError("A cluster needs Dask: pip install 'pictree[dask]'") from None
    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PictreeError(f"Cannot reach a Dask scheduler at {address}.") from error
    with client:
        yield client
