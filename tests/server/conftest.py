from dataclasses import replace

import numpy as np
import pytest

from pictree._core.run import Progress, Run
from pictree._io.store.reader import read_model
from pictree._io.store.writer import writing
from pictree._server.serving import serving
from pictree._server.state import State
from tests.render.report.conftest import browser  # noqa: F401
from tests.render.report.synthetic import planted, with_subjects
from tests.server.tab import Tab


@pytest.fixture
def store(tmp_path):
    def write(contents, fit="first"):
        with writing(tmp_path / "model", Progress()) as writer:
            writer.commit(contents, {"tree": fit}, "an earlier report")
        return writer.folder

    return write


@pytest.fixture
def folder(store):
    """A stored `planted` model, in which the pictures of a node lie close together."""
    contents = with_subjects(planted())
    vectors = contents.view.descriptors[:, :8].astype(np.float16)
    placing = replace(contents.tree.geometry, axes=np.eye(48, 8), vectors=vectors, node_centres=np.zeros((10, 8)))
    return store(replace(contents, tree=replace(contents.tree, geometry=placing)))


@pytest.fixture
def tab(folder):
    with serving(folder, 0, Run(jobs=1)) as address:
        yield Tab(address, State(read_model(folder)).head())
