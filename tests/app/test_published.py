"""The published preset on pictures: its settings, its draws and its way of tagging."""

import shutil

import numpy as np
import pytest

import pictree
from pictree._io.store.reader import read_model
from tests.app.helpers import HOG, refusal, rows, subject, succeed

PUBLISHED = ("--preset", "published")


@pytest.fixture(scope="module")
def published(collection):
    priors = [f"--prior={prior}" for prior in ("n_components=24", "eta=0.5", "thin=15", "gamma_prior=2,1")]
    options = *HOG, *PUBLISHED, *priors, "--chains", 2, "--words", collection / "tags.csv"
    succeed("fit", collection / "first", "-o", collection / "published", *options)
    return collection / "published"


def test_the_cap_on_atoms_is_a_setting(published, collection, tmp_path):
    assert len(read_model(published).contents.tree.dictionary.atoms) == 24
    fit = "fit", collection / "first", "-o", tmp_path / "model", *HOG
    assert "published preset takes n_components" in refusal(*fit, "--prior", "n_components=8")
    assert "n_components must be" in refusal(*fit, *PUBLISHED, "--prior", "n_components=many")


def test_psi_tags_new_pictures_from_their_patches(published, collection):
    tags = rows("tag", published, collection / "unseen", "--method", "psi", "--top", 4)
    assert np.mean([row["word"] == subject(row["file"]) for row in tags[::4]]) >= 0.85
    assert sum(float(row["probability"]) for row in tags[:4]) == pytest.approx(1, abs=0.01)


def test_psi_of_an_own_picture_counts_the_words_of_the_others_at_its_node(published):
    model = pictree.load(published)
    node = model.export().set_index("file").node
    for file, word, probability in model.tag(method="psi", top=1).itertuples(index=False):
        others = [subject(other) for other in node.index[node == node[file]] if other != file and int(other[-6:-4]) < 9]
        assert probability == pytest.approx((others.count(word) + 0.5) / (len(others) + 4 * 0.5), abs=1e-3)


def test_draws_give_the_co_clustering_and_outlast_changes(published, collection, tmp_path):
    folder = shutil.copytree(published, tmp_path / "model")
    model = pictree.load(folder)
    draws, together = model.export("draws"), model.co_clustering(depth=1)
    tops = draws.assign(top=draws.path.str.partition("/")[0]).pivot(
        index="file", columns=["chain", "draw"], values="top"
    )
    assert tops.shape == (40, 4)
    tops = tops.loc[together.index].to_numpy()
    np.testing.assert_allclose(together, (tops[:, None] == tops).mean(axis=2))
    assert 0.1 < together.to_numpy().mean() < 0.5

    succeed("add", folder, collection / "unseen")
    succeed("edit", folder, "drop", together.index[0])
    assert pictree.load(folder).co_clustering(depth=1).equals(together.iloc[1:, 1:])
    assert len(rows("tag", folder, collection / "other", "--method", "psi", "--top", 1)) == 12


def test_the_default_preset_has_neither_psi_nor_draws(fitted):
    assert "--preset published" in refusal("tag", fitted, "--method", "psi")
    assert "--preset published" in refusal("export", fitted, "--what", "draws")


def test_attributes_run_several_chains(collection, tmp_path):
    options = "--chains", 2, "--prior", "n_sweeps=4", "--prior", "init=empty", "--prior", "noise=sample"
    succeed("attributes", collection / "unseen", "-o", tmp_path / "model", *PUBLISHED, *options)
    assert pictree.load(tmp_path / "model").traces().posterior["log_joint"].shape == (2, 2)
