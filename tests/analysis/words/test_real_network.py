import numpy as np
import pytest
from PIL import Image
from skimage import data

from pictree._analysis.words.embedding import Embedder
from pictree._analysis.words.index import FOUND
from pictree._analysis.words.shipped import shipped_vectors
from pictree._app.name import name
from pictree._app.search import find
from pictree._features.networks.siglip import RELEASE
from tests.analysis.words.collection import RUN, clusters, contents_of, encoded, tree_of


def test_real_pictures_are_named_and_found(tmp_path):
    if RELEASE.needs_download(None):
        pytest.skip("SigLIP has not been downloaded; `pictree name` does that")
    pictures = [encoded(Image.fromarray(load()), "JPEG") for load in (data.chelsea, data.coffee, data.brick)]
    contents = contents_of(clusters(3, 3)[0], None, tree_of([-1, 0, 0, 0], [1, 2, 3]), pictures, tmp_path)
    named = name(contents, None, False, None, RUN)
    cat, coffee, _ = (given.text for given in named.node_names[1:])
    assert "cat" in cat and coffee in ("coffee", "espresso", "cups")
    found = {"animals": [0], "an espresso with a spoon on a red saucer": [1], "a wall of bricks": [2]}
    for text, pictures in {**found, "bicycle": [], "asdfgh": [], "flibbertigibbet": []}.items():
        assert np.flatnonzero(find(named, text, RUN) >= FOUND).tolist() == pictures, text

    shipped = list(shipped_vectors().items())[::1000]
    computed = Embedder(None, RUN).texts([term for term, _ in shipped])
    assert (computed * np.array([vector for _, vector in shipped])).sum(axis=1).min() > 0.98
