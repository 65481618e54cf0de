import errno
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from safetensors.numpy import load_file

from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._features import extract as extract_module
from pictree._features.describer import Describer
from pictree._features.extract import extract
from pictree._io import digests
from pictree._io.cache import ArrayStore, key_of
from pictree._io.pictures.discover import discover
from pictree._records.features import FeatureSettings
from tests.features.samples import Heard, everything, picture, write_pictures, write_tiny_dinov2

HOG = FeatureSettings("hog")
QUICK = settings(derandomize=True, deadline=None, max_examples=40, database=None)
ENTRIES = st.dictionaries(
    st.text("abcé ", max_size=5),
    arrays.arrays(st.sampled_from(["u1", "<f2", "<i4", "?"]), arrays.array_shapes(min_dims=0, min_side=0)),
    min_size=1,
    max_size=3,
)
EXTRACTOR = """
import os, pathlib, sys
from pictree._features.extract import extract
from pictree._records.features import FeatureSettings
from pictree._io.pictures.discover import discover
from pictree._core.run import Run

folder, number, left = sys.argv[1], int(sys.argv[2]), [int(sys.argv[3])]
rename = pathlib.Path.replace

def replace(source, target):  # the signal lands between writing an entry and renaming it
    left[0] -= 1
    if left[0] == 0:
        os.kill(os.getpid(), number)
    return rename(source, target)

pathlib.Path.replace = replace
found = discover(folder)
print(flush=True)
sys.stdin.read()
extract(found, FeatureSettings("hog"), Run(jobs=1))
"""


@pytest.fixture
def found(tmp_path):
    return write_pictures(tmp_path / "pictures", 12)


@pytest.fixture
def expected(found, cache):
    rows = everything(extract(found, HOG, Run()))
    shutil.rmtree(cache)
    return rows


@pytest.fixture
def computed(expected, monkeypatch):
    """Grows by one for each picture that does not come from the cache."""
    calls, describe = [], Describer._decoded
    monkeypatch.setattr(Describer, "_decoded", lambda self, data: calls.append(1) or describe(self, data))
    return calls


def start_extractor(found, number=0, after=-1):
    command = [sys.executable, "-c", EXTRACTOR, str(found[0].folder), str(int(number)), str(after)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.readline()
    return process


def flip(file, position):
    data = bytearray(file.read_bytes())
    data[position % len(data)] ^= 0x10
    file.write_bytes(data)


def plain(entry):
    return {name: (array.dtype, array.shape, array.tobytes()) for name, array in entry.items()}


@QUICK
@given(ENTRIES, st.integers(0, 10**4), st.booleans())
def test_an_entry_reads_whole_or_not_at_all(entry, position, cut):
    with tempfile.TemporaryDirectory() as folder:
        store, key = ArrayStore(Path(folder)), key_of("a")
        assert store.put(key, entry) is None
        assert plain(store.get(key)) == plain(entry)
        if cut:
            os.truncate(store.path(key), position % store.path(key).stat().st_size)
        else:
            flip(store.path(key), position)
        assert store.get(key) is None


def test_an_entry_under_another_key_is_not_believed(tmp_path):
    store = ArrayStore(tmp_path)
    for key in ("aa01", "aa02"):
        store.put(key, {"x": np.arange(3)})
    store.path("aa01").replace(store.path("aa02"))
    assert store.get("aa02") is None


def test_damaged_entries_are_computed_again(found, expected, computed, cache):
    extract(found, HOG, Run())
    files = sorted(cache.glob("hog-*/??/*"))
    files[0].write_bytes(b"")
    flip(files[1], 40)  # the header
    for file, name in zip(files[2:], ("descriptor", "patches"), strict=False):
        flip(file, file.read_bytes().index(load_file(file)[name].tobytes()) + 5)
    computed.clear()
    for _ in range(2):
        assert everything(extract(found, HOG, Run())) == expected
        assert len(computed) == 4


def test_a_large_file_is_read_again_only_when_touched(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "_SETTLED", -1)
    reads, read = [], extract_module.read_bytes
    monkeypatch.setattr(extract_module, "read_bytes", lambda path: reads.append(path) or read(path))
    file = tmp_path / "large.bmp"
    picture(0, (300, 300)).save(file)
    first = everything(extract(discover(file), HOG, Run()))
    assert everything(extract(discover(file), HOG, Run())) == first
    assert len(reads) == 1
    picture(1, (300, 300)).save(file)  # of the same size
    os.utime(file, (1, 1))
    assert everything(extract(discover(file), HOG, Run())) != first


def test_a_damaged_network_is_built_again(found, tmp_path, cache):
    tiny = FeatureSettings(weights=write_tiny_dinov2(tmp_path / "weights"))
    before = everything(extract(found[:1], tiny, Run()))
    shutil.rmtree(*cache.glob("dinov2-*"))
    flip(*cache.glob("networks-*/??/*"), -50)
    assert everything(extract(found[:1], tiny, Run())) == before


def test_the_cache_may_be_emptied_during_a_run(found, expected, cache):
    extracted = extract(found, HOG, Run())
    shutil.rmtree(cache)
    assert everything(extracted) == expected
    shutil.rmtree(cache)
    picture(99).save(found[0].path)
    with pytest.raises(PictreeError, match=r"000\.png has changed"):
        extracted.patches.read(0, 1)


def test_a_full_disk_costs_a_warning_until_memory_runs_short(found, expected, computed, cache, monkeypatch):
    def fill(path, data):
        path.write_text("half an entry")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", fill)
    heard = Heard()
    assert everything(extract(found, HOG, Run(progress=heard))) == expected
    assert len(computed) == len(found)
    assert len(heard.lines) == 1 and os.strerror(errno.ENOSPC) in heard.lines[0]
    assert not any(path.is_file() for path in cache.rglob("*"))
    monkeypatch.setattr(extract_module, "_UNSTORED_BYTES", 10_000)
    with pytest.raises(PictreeError, match="PICTREE_CACHE"):
        extract(found, HOG, Run())


def test_a_network_runs_without_a_cache(found, tmp_path, cache):
    cache.write_text("a file where the folder should be")
    tiny, heard = FeatureSettings(weights=write_tiny_dinov2(tmp_path / "weights")), Heard()
    assert extract(found, tiny, Run(progress=heard)).patches.read(0, 12).shape == (12 * 64, 64)
    assert len(heard.lines) == 1 and "Cannot write to the cache" in heard.lines[0]


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_work_done_before_a_signal_is_kept(name, found, expected, computed):
    process = start_extractor(found, getattr(signal, name), after=8)
    process.communicate()
    assert process.returncode == -getattr(signal, name)
    assert everything(extract(found, HOG, Run())) == expected
    assert len(computed) == 12 - 7


def test_two_writers_leave_a_sound_cache(found, expected, computed):
    writers = [start_extractor(found) for _ in range(2)]
    for writer in writers:
        writer.stdin.close()
    for writer in writers:
        with writer:
            assert (writer.stderr.read(), writer.wait()) == (b"", 0)
    assert everything(extract(found, HOG, Run())) == expected
    assert computed == []


def test_only_old_partial_entries_are_cleared_away():
    folder = ArrayStore.named("test").folder / "partial"
    folder.mkdir(parents=True)
    for name in ("old", "in use"):
        (folder / name).touch()
    os.utime(folder / "old", (0, 0))
    ArrayStore.named("test")
    assert [file.name for file in folder.iterdir()] == ["in use"]


def test_an_entry_that_windows_will_not_replace_while_it_is_read_is_no_failure(cache, monkeypatch):
    store, entry = ArrayStore.named("test"), {"a": np.arange(3)}
    store.put(key_of(1), entry)

    def refuse(source, target):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "replace", refuse)
    assert store.put(key_of(1), entry) is None
    assert isinstance(store.put(key_of(2), entry), PermissionError)
    assert not list((store.folder / "partial").iterdir())
