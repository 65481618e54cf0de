"""Damaged, newer and foreign folders, and readers and writers at the same time."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pictree import PictreeError
from pictree._app import edit
from pictree._core.run import Progress
from pictree._io.store import parts
from pictree._io.store.change import change_model
from pictree._io.store.checkpoints import FolderCheckpoints
from pictree._io.store.files import read_document, write_array, write_document
from pictree._io.store.manifest import VERSION, manifest_text
from pictree._io.store.reader import read_model
from pictree._io.store.writer import writing
from pictree._records.names import Name

MODEL = Path(__file__).with_name("version-1") / "model"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(MODEL, tmp_path / "model")


@pytest.fixture
def newest(tmp_path):
    return shutil.copytree(MODEL.parent.with_name(f"version-{VERSION}") / "model", tmp_path / "newest")


def refusal(folder):
    with pytest.raises(PictreeError) as caught:
        read_model(folder)
    assert len(str(caught.value).splitlines()) <= 2
    return str(caught.value)


def rewrite(folder, change):
    """Change the manifest, and give it a checksum that fits."""
    manifest = json.loads((folder / "pictree.json").read_text())
    del manifest["checksum"]
    change(manifest)
    (folder / "pictree.json").write_bytes(manifest_text(manifest)[0])


def stamped(contents, number):
    """A model with `number` both in its JSON and in an array."""
    names = [Name(str(number), "user"), *contents.node_names[1:]]
    pictures = replace(contents.pictures, sizes=np.full_like(contents.pictures.sizes, number))
    return replace(contents, pictures=pictures, node_names=names)


def write(folder, contents):
    with writing(folder, Progress()) as writer:
        writer.commit(contents, {}, "report")


def test_each_missing_file_is_named(newest):
    for file in sorted(newest.glob("*/*")):
        data = file.read_bytes()
        file.unlink()
        assert f"damaged: {file.parent.name}/{file.name} is missing" in refusal(newest)
        file.write_bytes(data)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_a_changed_byte_of_the_manifest_is_refused_or_changes_no_value(tmp_path_factory, data):
    folder = tmp_path_factory.getbasetemp() / "spoilt"
    if not folder.exists():
        shutil.copytree(MODEL, folder)
    whole = (MODEL / "pictree.json").read_bytes()
    at = data.draw(st.integers(0, len(whole) - 1))
    spoilt = whole[:at] + data.draw(st.binary(max_size=2)) + whole[at + 1 :]
    (folder / "pictree.json").write_bytes(spoilt)
    try:
        read_model(folder)
    except PictreeError as error:
        assert "damaged" in str(error) or "newer" in str(error) or "not a pictree model" in str(error)
    else:
        assert json.loads(spoilt) == json.loads(whole)


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"format": "pictree model", "ver', "[" * 100_000], ids=len)
def test_a_manifest_that_is_no_manifest(folder, text):
    (folder / "pictree.json").write_text(text)
    assert "damaged: pictree.json" in refusal(folder)


def test_other_indentation_and_line_endings_do_no_harm(folder):
    checksum = read_model(folder).checksum
    manifest = json.loads((folder / "pictree.json").read_text())
    (folder / "pictree.json").write_text(json.dumps(manifest, indent=4, sort_keys=True), newline="\r\n")
    assert read_model(folder).checksum == checksum


def test_a_newer_model_says_to_upgrade(folder):
    manifest = folder / "pictree.json"
    manifest.write_text(manifest.read_text().replace('"version": 1', f'"version": {VERSION + 1}', 1))
    assert "newer pictree" in refusal(folder)


@pytest.mark.parametrize(
    ("place", "spoil"),
    [
        ("view.descriptors", lambda array: array[:-1]),
        ("view.projection.axes", lambda array: array[:, 1:]),
        ("pictures.folder", lambda array: array + 1),
        ("pictures.thumbnails.offsets", lambda array: array[::-1]),
        ("tree.parent", lambda array: np.roll(array, 1)),
        ("tree.pictures.node", lambda array: array + 1000),
        ("tree.pictures.node", lambda array: array.astype(float)),
        ("tree.neighbours", lambda array: array + 1000),
        ("tree.dictionary.usage", np.ravel),
        ("attributes.strengths", lambda array: array[1:]),
        ("tagger.word_ids", lambda array: array - 1),
        ("semantics.keywords", lambda array: array + 1000),
    ],
)
def test_arrays_that_do_not_fit_together_are_named(newest, place, spoil):
    part, *way, last = place.split(".")

    def change(manifest):
        record = document = read_document(newest / "parts", manifest["parts"][part])
        for step in way:
            record = record[step]
        record[last] = write_array(newest / "arrays", spoil(np.load(newest / "arrays" / record[last])))
        manifest["parts"][part] = write_document(newest / "parts", json.dumps(document).encode())

    rewrite(newest, change)
    assert "damaged: " in refusal(newest) and last in refusal(newest)


def test_a_value_of_the_wrong_kind_is_named(folder):
    rewrite(folder, lambda manifest: manifest["contents"]["tree"].update(burn_in="many"))
    assert "damaged: tree is invalid" in refusal(folder) and "burn_in" in refusal(folder)


@pytest.mark.parametrize("own", ["holiday.jpg", "pictree.json", "report.html", "arrays/a.npy"])
def test_a_folder_of_the_users_is_never_written_to(tmp_path, own):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text("{}")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(PictreeError, match="not a pictree model"):
        write(tmp_path, read_model(MODEL).contents)
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / own).read_text() == "{}"


def test_a_change_clears_old_arrays_away_and_keeps_the_users_files(folder):
    for own in ("notes.txt", "arrays/mine.npy"):
        (folder / own).write_text("mine")
    write(folder, stamped(read_model(folder).contents, 7))
    manifest = "".join(part.read_text() for part in (folder / "parts").iterdir())
    assert [file.name for file in (folder / "arrays").iterdir() if file.name not in manifest] == ["mine.npy"]
    assert (folder / "notes.txt").read_text() == "mine"


def test_a_small_change_writes_no_large_array_and_reads_none_again(folder, monkeypatch):
    write(folder, read_model(folder).contents)
    held, written = read_model(folder), []
    monkeypatch.setattr(parts, "write_array", lambda at, array: written.append(array) or write_array(at, array))
    monkeypatch.setattr(parts, "read_array", lambda *_: pytest.fail("read again"))
    stored = change_model(folder, lambda old: edit.move(old, 1, [0, 1]), Progress(), held=held)
    large = held.contents.view.descriptors, held.contents.pictures.thumbnails.data, held.contents.tree.geometry.vectors
    assert written and not any(array is one for array in written for one in large)
    monkeypatch.undo()
    assert read_model(folder).contents.history == stored.contents.history and not read_model(folder).report_is_current


def test_each_missing_or_changed_part_is_named(folder):
    write(folder, read_model(folder).contents)
    for file in sorted((folder / "parts").iterdir()):
        data = file.read_bytes()
        file.write_bytes(data + b" ")
        assert f"damaged: parts/{file.name} does not match" in refusal(folder)
        file.unlink()
        assert f"damaged: parts/{file.name} is missing" in refusal(folder)
        file.write_bytes(data)


def test_a_reader_that_is_overtaken_by_a_writer_gets_the_new_model(folder, monkeypatch):
    contents, read_array = read_model(folder).contents, parts.read_array

    def overtaken(*arguments):
        monkeypatch.undo()
        write(folder, stamped(contents, 7))
        return read_array(*arguments)

    monkeypatch.setattr(parts, "read_array", overtaken)
    assert read_model(folder).contents.pictures.sizes[0, 0] == 7


def test_writers_take_turns_and_readers_see_only_whole_models(folder):
    write(folder, stamped(read_model(folder).contents, 0))

    def count_up():
        for _ in range(6):
            with writing(folder, Progress()) as writer:
                contents = read_model(folder).contents
                writer.commit(stamped(contents, int(contents.node_names[0].text) + 1), {}, "report")

    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(count_up) for _ in range(2)]
        while not all(writer.done() for writer in writers):
            contents = read_model(folder).contents
            assert contents.pictures.sizes[0, 0] == int(contents.node_names[0].text)
    assert [writer.result() for writer in writers] == [None, None]
    assert read_model(folder).contents.node_names[0].text == "12"


def test_a_writer_that_waited_for_a_failed_first_fit_still_gets_the_folder(tmp_path):
    folder, waiting = tmp_path / "new" / "model", threading.Event()

    class Watched(Progress):
        def say(self, message):
            waiting.set()

    def second():
        with writing(folder, Watched()) as writer:
            return writer.commit(read_model(MODEL).contents, {}, "report").checksum

    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyError), writing(folder, Progress()):
            checksum = pool.submit(second)
            assert waiting.wait(60)
            raise KeyError
        assert checksum.result() == read_model(folder).checksum


def test_checkpoints_serve_only_their_own_fit_and_only_when_resuming(folder):
    def checkpoints(recipe="a", resume=True, part="tree"):
        return FolderCheckpoints(folder, part, recipe, resume, Progress())

    checkpoints().save("chain", {"sweep": np.arange(3), "file": np.ones(1)})
    assert checkpoints().load("chain")["sweep"].tolist() == [0, 1, 2]
    for other in (checkpoints("b"), checkpoints(resume=False), checkpoints(part="attributes")):
        assert other.load("chain") is None
    (file,) = folder.rglob("*.npz")
    file.write_bytes(file.read_bytes().replace(np.arange(3).tobytes(), np.arange(1, 4).tobytes()))
    with pytest.warns(UserWarning, match="checkpoint is damaged"):
        assert checkpoints().load("chain") is None


def test_a_read_only_model_is_replaced_as_windows_needs(folder, monkeypatch):
    def as_on_windows(source, file, replace=Path.replace):
        if file.exists() and not file.stat().st_mode & 0o200:
            raise PermissionError(13, "Access is denied")
        return replace(source, file)

    write(folder, stamped(read_model(folder).contents, 1))
    for name in ("pictree.json", "report.html"):
        (folder / name).chmod(0o444)
    monkeypatch.setattr(Path, "replace", as_on_windows)
    write(folder, stamped(read_model(folder).contents, 2))
    assert read_model(folder).contents.node_names[0].text == "2" and not list(folder.glob(".pictree-next*"))
