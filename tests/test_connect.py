"""Reaching a Dask scheduler."""

import socket
import sys

import pytest

from pictree import PictreeError
from pictree._core.cluster import connect
from tests.cluster import running_cluster


def test_a_scheduler_without_workers_gets_a_plain_error(tmp_path, monkeypatch):
    monkeypatch.setattr("pictree._core.cluster.WORKER_PATIENCE", 0.2)
    with (
        running_cluster(tmp_path, workers=0) as idle,
        pytest.raises(PictreeError, match="no workers"),
        connect(idle.address),
    ):
        pass


def test_an_unreachable_scheduler_gets_a_plain_error():
    pytest.importorskip("distributed")
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(PictreeError, match=f"Cannot reach a Dask scheduler at {address}"), connect(address, 0.3):
            pass


@pytest.mark.parametrize("address", ["", "tcp://127.0.0.1:port", "pigeon://loft"])
def test_a_malformed_address_gets_a_plain_error(address):
    pytest.importorskip("distributed")
    with pytest.raises(PictreeError, match="looks like tcp://HOST:8786"), connect(address, 0.3):
        pass


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(PictreeError, match=r"pictree\[dask\]"), connect("unused"):
        pass
