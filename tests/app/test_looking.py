"""The stages of a fit: a first report, then the attributes, then the rest of the pictures. Any can be stopped."""

import shutil
from itertools import islice

import numpy as np
import pytest

import pictree
from pictree._app.look import unseen
from pictree._io.store.reader import read_model
from tests.app.conftest import ColourNetwork
from tests.app.helpers import HOG, identity, rows, succeed


@pytest.fixture
def fit(collection, tmp_path, tiny_naming, monkeypatch):
    """Of 40 pictures, of which the first report sees 10."""
    monkeypatch.setenv("PICTREE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("pictree._analysis.words.seeing._FIRST", (10, 10))
    monkeypatch.setattr("pictree._app.plan._QUICK", 0)
    options = *HOG, *tiny_naming[:2], "--name-weights", tiny_naming[3]
    return lambda *more: succeed("fit", collection / "first", "-o", tmp_path / "model", *options, *more)


def test_a_stopped_fit_is_a_whole_model_and_each_way_of_carrying_on_ends_alike(fit, tmp_path, monkeypatch):
    model, embed = tmp_path / "model", ColourNetwork.embed_files

    def stop(*_):
        assert (model / "report.html").exists()
        raise KeyboardInterrupt

    def stop_after_five(self, files, run):
        yield from islice(embed(self, files, run), 5)
        stop()

    with monkeypatch.context() as patch:
        patch.setattr("pictree._app.fit.with_attributes", stop)
        assert "--resume" in fit().err
    contents = read_model(model).contents
    assert contents.attributes is None and unseen(contents) == 30 and all(contents.node_names)

    with monkeypatch.context() as patch:
        patch.setattr(ColourNetwork, "embed_files", stop_after_five)
        assert "25 pictures to see" in fit("--resume").err
    assert read_model(model).contents.attributes is not None
    for command in (("search", model, "--text", "wall"), ("export", model, "--what", "keywords")):
        assert "seen 15 of the 40" in succeed(*command).err

    copy, in_memory = shutil.copytree(model, tmp_path / "copy"), pictree.load(model, progress=False)
    fit("--resume")
    succeed("sync", copy)
    in_memory.sync()
    assert identity(copy)[0] == identity(model)[0] and "seen" not in succeed("search", model, "--text", "wall").err
    assert np.array_equal(in_memory._contents.semantics.vectors, read_model(model).contents.semantics.vectors)
    carried_on = rows("export", model, "--what", "keywords")
    fit("--overwrite", "--exact", "--no-attributes")
    assert [row["word"] for row in rows("export", model, "--what", "keywords")] == [row["word"] for row in carried_on]
