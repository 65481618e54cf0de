"""Any model survives the store, and no JSON makes the reader fail in any way but its own."""

import math
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from pictree._io.store.files import read_array, read_document, write_array
from pictree._io.store.parts import build, read_parts, write_parts
from pictree._records.axes import Damage
from pictree._records.columns import Column
from pictree._records.edits import Edit
from pictree._records.names import Name
from tests.render.report.synthetic import planted

QUICK = settings(max_examples=30, derandomize=True, deadline=None, database=None)


TEXT = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("\udc80\udcff"), max_size=6)
DTYPES = st.sampled_from(["?", "u1", "<i4", ">i4", "<i8", "<u8", "<f2", "<f4", "<f8"])
WHOLE = arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3))
ARRAYS = WHOLE | WHOLE.map(np.transpose) | WHOLE.filter(np.ndim).map(lambda array: array[::2])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | TEXT
COLUMNS = (
    st.lists(st.none() | TEXT, min_size=3, max_size=3).map(Column.of_texts)
    | st.lists(st.none() | st.floats(), min_size=3, max_size=3).map(Column.of_numbers)
    | st.lists(st.none() | st.datetimes(), min_size=3, max_size=3).map(Column.of_times)
)
NAMES = st.none() | st.builds(Name, TEXT, st.just("user"))
EDITS = st.builds(Edit, st.just("label"), TEXT, st.none() | st.integers(0, 99), texts=st.lists(TEXT, max_size=2))


@st.composite
def models(draw):
    contents = planted(3, [-1, 0, 0], attributes=0, thumbnails=[b"x"])
    words = draw(st.lists(st.lists(TEXT, max_size=2), min_size=3, max_size=3))
    pictures = replace(contents.pictures, words=words, columns=draw(st.dictionaries(TEXT, COLUMNS, max_size=2)))
    trace, options = draw(st.dictionaries(TEXT, ARRAYS, max_size=2)), draw(st.dictionaries(TEXT, SCALARS, max_size=4))
    return replace(
        contents,
        pictures=pictures,
        tree=replace(contents.tree, sampling=replace(contents.tree.sampling, trace=trace, settings=options)),
        node_names=draw(st.lists(NAMES, min_size=3, max_size=3)),
        history=draw(st.lists(EDITS, max_size=2)),
    )


JSON = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3))


def same(one, other):
    if type(one) is not type(other):
        return False
    if isinstance(one, np.ndarray):
        return (one.dtype, one.shape, one.tobytes()) == (other.dtype, other.shape, other.tobytes())
    if is_dataclass(one):
        return all(same(getattr(one, each.name), getattr(other, each.name)) for each in fields(one))
    if isinstance(one, dict):
        return list(one) == list(other) and same(list(one.values()), list(other.values()))
    if isinstance(one, list | tuple):
        return len(one) == len(other) and all(map(same, one, other))
    return one == other or (isinstance(one, float) and math.isnan(one) and math.isnan(other))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("arrays")


def stored(folder, contents):
    for name in ("arrays", "parts"):
        (folder / name).mkdir(exist_ok=True)
    return write_parts(folder, contents, {})[0]


@QUICK
@given(contents=models())
def test_a_model_comes_back_the_same(folder, contents):
    assert same(read_parts(folder, stored(folder, contents), math.inf)[0], contents)


@QUICK
@given(junk=JSON, data=st.data())
def test_any_json_in_any_field_is_refused_or_gives_a_model_that_can_be_stored(folder, junk, data):
    names = stored(folder, planted(3, [-1, 0, 0], attributes=0, thumbnails=[b"x"]))
    documents = {part: read_document(folder / "parts", name) for part, name in names.items()}
    part = documents[data.draw(st.sampled_from(["pictures", "view", "tree"]))]
    part[data.draw(st.sampled_from(sorted(part)))] = junk
    try:
        contents = build(folder, documents, math.inf)[0]
        contents.check()
    except Damage as damage:
        assert len(str(damage).splitlines()) == 1
    else:
        assert same(read_parts(folder, stored(folder, contents), math.inf)[0], contents)


@QUICK
@given(array=ARRAYS, data=st.data())
def test_any_changed_or_cut_byte_of_an_array_is_noticed_and_mended_by_writing_again(folder, array, data):
    file = folder / write_array(folder, array)
    spoilt = bytearray(file.read_bytes())
    at = data.draw(st.integers(0, len(spoilt) - 1))
    spoilt[at] ^= data.draw(st.integers(1, 255))
    file.write_bytes(spoilt[:at] if data.draw(st.booleans()) else spoilt)
    with pytest.raises(Damage, match="checksum"):
        read_array(folder, file.name)
    assert same(read_array(folder, write_array(folder, array)), np.array(array, order="C"))


def test_a_large_array_is_mapped_and_writing_to_it_leaves_the_file_alone(folder):
    name = write_array(folder, np.ones(1 << 19, np.float32))
    array = read_array(folder, name)
    array[:] = 2
    assert isinstance(array.base, np.memmap)
    assert read_array(folder, name).max() == 1


def test_a_large_array_that_is_taken_on_trust_is_still_checked_for_length(folder):
    file = folder / write_array(folder, np.zeros(1 << 21, np.uint8))
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(Damage, match="not a whole array"):
        read_array(folder, file.name, trusted_from=0)


def test_objects_are_neither_written_nor_read(folder):
    with pytest.raises(TypeError):
        write_array(folder, np.array([{}], object))
    np.save(folder / f"{'0' * 32}.npy", np.array([{}], object))
    with pytest.raises(Damage, match="not a whole array"):
        read_array(folder, f"{'0' * 32}.npy", trusted_from=0)


@pytest.mark.parametrize("name", ["../pictree.json", "/pictree.npy", "", f"{'0' * 32}.npy\n"])
def test_an_array_name_cannot_lead_elsewhere(folder, name):
    with pytest.raises(Damage, match="not the name of an array"):
        read_array(folder, name)
