"""`evaluate`, `compare` and the labels of `place`, on eight kinds of vectors of which the model knows six."""

import shutil

import numpy as np
import pandas as pd
import pytest

import pictree
from pictree._core.run import Run
from pictree._io.store.reader import read_model
from pictree._render.report.failures import failure_payload
from tests.app.helpers import identity, refusal, rows, succeed

CENTRES = np.random.default_rng(0).normal(size=(8, 48))


def vectors(sizes, seed):
    """By file names, which begin with the kind."""
    rng = np.random.default_rng(seed)
    return {
        f"{kind}-{seed}-{n}.jpg": CENTRES[kind] + 0.6 * rng.normal(size=48)
        for kind, size in enumerate(sizes)
        for n in range(size)
    }


OWN = vectors([60] * 6, 1)
TABLE = pd.DataFrame({"file": list(OWN), "label": [f"kind {file[0]}" for file in OWN]})
WRONG = np.random.default_rng(2).random(len(OWN)) < np.where(TABLE.label == "kind 2", 0.6, 0.04)
TABLE["prediction"] = np.where(WRONG, "kind 9", TABLE.label.str.upper())


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return pictree.fit(embeddings=OWN, progress=False).save(tmp_path_factory.mktemp("kinds") / "model")


@pytest.fixture
def kinds(stored):
    return pictree.load(stored, progress=False)


def test_a_failure_is_listed_once_and_stays_in_the_report(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "model")
    TABLE.to_csv(tmp_path / "predictions.csv", index=False)
    (row,) = rows("evaluate", folder, tmp_path / "predictions.csv")
    inside = TABLE.label == "kind 2"
    assert (row["kind"], row["pictures"], int(row["errors"])) == ("node", "60", WRONG[inside].sum())
    assert float(row["error_rate_elsewhere"]) == pytest.approx(WRONG[~inside].mean(), abs=1e-4)
    assert (row["label"], row["prediction"]) == ("kind 2", "kind 9")
    assert set(row["examples"].split(";")) <= set(TABLE.file[WRONG & inside])
    assert failure_payload(read_model(folder).contents, Run(1))["failures"][0]["id"] == int(row["id"])


def test_the_labels_may_be_the_models_and_dropped_pictures_do_not_count(kinds):
    with pytest.raises(pictree.PictreeError, match="--label-column"):
        kinds.evaluate(TABLE[["file", "prediction"]])
    assert kinds.label(TABLE[["file", "label"]]).evaluate(TABLE[["file", "prediction"]]).pictures.tolist() == [60]
    kinds.drop(TABLE.file[WRONG & (TABLE.label == "kind 2")].tolist())
    shown = failure_payload(kinds._visible, Run(1))
    assert not shown["failures"] and "kind 2 taken for kind 9" not in shown["mistakes"]


def test_errors_at_random_give_no_rows(kinds):
    table = TABLE.assign(prediction=TABLE.label.where(np.random.default_rng(0).random(len(TABLE)) > 0.2, "kind 0b"))
    failures = kinds.evaluate(table)
    assert failures.empty and list(failures.columns[:3]) == ["kind", "id", "name"]


def test_class_numbers_against_names_are_refused(stored, tmp_path):
    before = identity(stored)
    TABLE.assign(prediction=3).to_csv(tmp_path / "predictions.csv", index=False)
    assert "no class in common" in refusal("evaluate", stored, tmp_path / "predictions.csv")
    assert identity(stored) == before


def test_a_batch_like_the_first_gives_no_rows_and_leaves_the_model(stored, tmp_path):
    before, batch = identity(stored), vectors([30] * 6, 3)
    np.savez(tmp_path / "batch", files=list(batch), embeddings=list(batch.values()))
    assert "no more than chance" in succeed("compare", stored, "--embeddings", tmp_path / "batch.npz").err
    assert identity(stored) == before


def test_what_is_new_has_grown_and_has_shrunk(kinds):
    changes = kinds.compare(embeddings=vectors([150, 0, 30, 30, 30, 30, 25, 20], 4))
    said = {(row.change, row.pictures, *{file[0] for file in row.examples}) for row in changes.itertuples()}
    assert said == {("new", 25, "6"), ("new", 20, "7"), ("grown", 150, "0"), ("shrunk", 0, "1")}


@pytest.mark.parametrize("step", [1, 20])
def test_new_pictures_get_labels_but_those_of_an_unseen_class_no_sure_ones(kinds, step):
    new = vectors([10] * 8, 5)
    assert "label" not in kinds.place(embeddings=new)
    placed = kinds.label(TABLE[["file", "label"]][::step]).place(embeddings=new)
    first = next(iter(new))
    alone = kinds.place(embeddings={first: new[first], **{file: OWN[file] for file in TABLE.file[:1]}})
    assert alone.label_probability.sort_values().tolist() == [pytest.approx(placed.label_probability[0], abs=1e-3), 1]
    for table in (placed, kinds.add(embeddings=new).export()[len(OWN) :]):
        known = table.file < "6"
        assert (table.label == "kind " + table.file.str[0])[known].all()
        assert table.label_probability[~known].max() < 0.6 < table.label_probability[known].median()


def test_the_first_label_goes_only_to_pictures_like_it(kinds):
    table = kinds.label({TABLE.file[0]: "first"}).export()
    assert set(table.file[table.label == "first"].str[0]) == {"0"} and (table.label == "first").sum() > 50
    assert table.label_probability.notna().all()
