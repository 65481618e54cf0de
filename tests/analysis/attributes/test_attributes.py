import subprocess
import sys

import numpy as np
import pytest

from pictree import PictreeError
from pictree._analysis.attributes import fit as fitting
from pictree._analysis.attributes.describe import shares, tied_words
from pictree._analysis.attributes.fit import fit_attributes
from pictree._analysis.attributes.score import extend, score, space_and_detector
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._records import axes
from pictree._samplers import driver
from tests.analysis.attributes.planted import THINGS, features, scenes
from tests.checkpoints import Interrupting
from tests.samplers.factors.planted import plant

VALUES, WHERE = scenes()
VECTORS = (plant(rows=150, features=64, count=5, share=0.15, noise=0.5, kind="signed").data[:, None] + 3).astype("f2")
KINDS = {"patches": (VALUES, "default"), "pictures": (VECTORS, "default"), "published": (VECTORS, "published")}


def fit(values, preset="default", **options):
    return fit_attributes(*features(values), preset, 0, Run(**{"jobs": 1, **options}))


@pytest.fixture(scope="module")
def fits():
    return {kind: fit(*arguments) for kind, arguments in KINDS.items()}


def matches(found, true):
    """For each column of `true`, the column of `found` that agrees best with it, and their correlation."""
    correlations = np.corrcoef(true.T, found.T)[: true.shape[1], true.shape[1] :]
    return np.abs(correlations).argmax(axis=1), np.abs(correlations).max(axis=1)


def test_planted_things_are_found_and_pointed_at_in_new_pictures(fits):
    assert len(fits["patches"].components) == THINGS  # and so the places are no attributes
    values, where = scenes(60, seed=1)
    new = axes.take(extend(fits["patches"], *features(values)), axes.PICTURES, np.arange(150, 210), 210)
    best, correlations = matches(new.strengths > 0, where.any(axis=2))
    assert correlations.min() > 0.9 and new.strengths.min() == 0
    pairs = np.argwhere(where.any(axis=2) & (new.strengths[:, best] > 0))
    assert np.mean([(new.heat_of(m)[best[thing]] > 127) == where[m, thing] for m, thing in pairs]) > 0.98


@pytest.mark.parametrize(("preset", "kind"), [("default", "positive"), ("default", "signed"), ("published", "signed")])
def test_planted_attributes_of_whole_pictures_are_found_in_new_pictures(preset, kind):
    """The published model has no offset, so it cannot have strengths of one sign."""
    planted = plant(rows=400, features=60, count=8, share=0.15, noise=0.5, kind=kind)
    attributes = fit(planted.data[:300, None] + 3, preset)
    strengths = score(attributes, planted.data[300:] + 3, None).strengths
    assert matches(np.sign(strengths), np.sign(planted.strengths[300:]))[1].min() > 0.8
    assert planted.worst_cosine(attributes.components) > 0.85
    assert len(attributes.components) <= 10


@pytest.mark.parametrize("kind", KINDS)
def test_a_picture_has_the_attributes_that_are_more_likely_than_not(fits, kind):
    attributes = fits[kind]
    assert attributes.probabilities[attributes.strengths != 0].min() >= 0.5
    assert attributes.probabilities[attributes.strengths == 0].max() <= 0.5
    assert (np.diff(shares(attributes)) <= 0).all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_fitted_picture_scores_as_it_was_fitted(fits, kind):
    attributes = fits[kind]
    grown = extend(attributes, *features(KINDS[kind][0][17:18]))
    np.testing.assert_array_equal(grown.strengths[:150], attributes.strengths)
    np.testing.assert_allclose(grown.strengths[150], attributes.strengths[17], atol=1e-5)
    axes.check(grown, {axes.PICTURES: 151})


@pytest.mark.parametrize("kind", KINDS)
def test_copies_order_and_threads_change_nothing(fits, kind):
    (values, preset), rows = KINDS[kind], np.concatenate([np.full(50, 5), np.arange(150)[::-1]])
    other = fit(values[rows], preset, jobs=2)
    np.testing.assert_array_equal(other.components, fits[kind].components)
    np.testing.assert_allclose(other.strengths, fits[kind].strengths[rows], atol=1e-5)


def test_pictures_beyond_the_sample_are_scored_whatever_their_number_of_patches(monkeypatch):
    monkeypatch.setitem(fitting.MOST_SAMPLED, "patches", 100)
    values = [own[: 30 + picture % 7] for picture, own in enumerate(VALUES)]
    attributes = fit_attributes(VALUES.mean(axis=1), ArrayPatches.of(values), "default", 0, Run(jobs=1))
    assert attributes.settings["pictures_sampled"] == 100
    assert matches(attributes.strengths > 0, WHERE[:, :, :30].any(axis=2))[1].min() > 0.7


@pytest.mark.parametrize("kind", ["patches", "published"])
def test_a_resumed_fit_ends_the_same(fits, kind, monkeypatch):
    monkeypatch.setattr(driver, "CHECKPOINT_SECONDS", -1.0)
    memory = Interrupting(fits[kind].burn_in + 5)
    with pytest.raises(KeyboardInterrupt):
        fit(*KINDS[kind], checkpoints=memory)
    resumed = fit(*KINDS[kind], checkpoints=memory)
    np.testing.assert_array_equal(resumed.strengths, fits[kind].strengths)
    np.testing.assert_array_equal(resumed.trace["log_likelihood"], fits[kind].trace["log_likelihood"])


NOISE = np.random.default_rng(0).standard_normal((100, 16, 24))


@pytest.mark.parametrize(
    ("values", "preset"),
    [
        (VALUES[:1], "default"),
        (VECTORS[:1], "default"),
        (VECTORS[[0, 1, 0, 1]], "published"),
        (np.zeros((9, 4, 5), np.float32), "default"),
        (NOISE, "default"),
        (NOISE / np.arange(1, 25) ** 0.5, "default"),
        (NOISE[:, :1], "default"),
        (NOISE[:, :1], "published"),
    ],
)
def test_nothing_to_find_gives_no_attributes(values, preset):
    attributes = fit(values, preset)
    assert attributes.strengths.shape == score(attributes, *features(values)).strengths.shape == (len(values), 0)
    assert tied_words(attributes, [["word"]] * len(values)) == []


def test_bad_features_get_plain_messages(fits):
    broken = VALUES.copy()
    broken[3, 0, 0] = np.nan
    with pytest.raises(PictreeError, match="1 of 150 pictures hold NaN"):
        fit(broken)
    with pytest.raises(PictreeError, match="fitted on 64 features a picture, not 7"):
        score(fits["patches"], *features(VALUES[:, :, :7]))


def test_scoring_imports_nothing_slow():
    code = "import sys, pictree._analysis.attributes.score; print({'numba', 'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"


def test_faint_differences_are_jitter_only_in_a_networks_features():
    descriptors, patches = features(VALUES[:60] + 10)
    assert len(fit_attributes(descriptors, patches, "default", 0, Run(jobs=1)).components) == THINGS
    assert not len(fit_attributes(descriptors, patches, "default", 0, Run(jobs=1), from_network=True).components)


@pytest.mark.parametrize("kind", ["patches", "pictures"])
def test_kept_attributes_stay_as_they_are_and_are_not_found_twice(fits, kind):
    old, (space, detector) = fits[kind], space_and_detector(fits[kind])
    kept = space, detector.take(np.array([1, 3]))
    new = fit_attributes(*features(KINDS[kind][0]), "default", 1, Run(jobs=1), kept=kept)
    assert len(new.components) == len(old.components)
    gaps = np.abs(old.strengths[:, [1, 3], None] - new.strengths[:, None]).max(axis=0)
    assert (gaps.min(axis=1) < 1e-5).all()
