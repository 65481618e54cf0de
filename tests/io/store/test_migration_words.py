"""What the naming network left in a model of an earlier format is kept, and can be searched without it."""

import json
from pathlib import Path

import numpy as np
import pytest

import pictree
from pictree._core.space import unit_rows


@pytest.mark.parametrize("version", [1, 2, 3])
def test_its_vectors_terms_and_names_are_kept(version):
    folder = Path(__file__).with_name(f"version-{version}") / "model"
    manifest = json.loads((folder / "pictree.json").read_text())
    parts = manifest.get("contents") or {
        part: json.loads((folder / "parts" / file).read_text()) for part, file in manifest["parts"].items()
    }
    embedded, vectors = (np.load(folder / "arrays" / parts["semantics"][name]) for name in ("embedded", "vectors"))
    model = pictree.load(folder, progress=False)
    semantics = model._contents.semantics
    assert np.array_equal(np.flatnonzero(semantics.seen), embedded)
    assert (unit_rows(semantics.vectors[embedded].astype("f4")) * vectors).sum(axis=1).min() > 0.998
    assert semantics.vocabulary.terms == parts["semantics"]["terms"]
    assert [name.text for name in model._contents.node_names] == [name["text"] for name in parts["node_names"]]

    assert set(model.search("stars", all=True).file.str[:8]) == {"galaxies"}  # which is not among its words
    first = model.export("keywords").groupby("file").word.first()
    assert set(first[first.index.str.startswith("cup")]) == {"cup"}
