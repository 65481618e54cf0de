from dataclasses import replace

import numpy as np
import pytest

from pictree import PictreeError
from pictree._analysis import ridge
from pictree._analysis.audit.review import doubtful_tags
from pictree._analysis.tags import evidence, tagger
from pictree._analysis.tags.tagger import fit_tagger, suggest, suggest_own
from pictree._core.run import Run
from pictree._core.space import unit_rows
from pictree._records import axes
from tests.analysis.words.collection import RUN, clusters, contents_of


def chance_of(word, suggestions):
    return np.array([dict(row).get(word, 0.0) for row in suggestions])


def test_new_pictures_get_the_words_of_their_group():
    descriptors, labels = clusters(200, 5)
    contents = contents_of(descriptors, [[f"group {label}"] for label in labels])
    new, truth = clusters(50, 5, seed=1)
    suggestions = suggest(contents, new, 3, RUN)
    assert [row[0][0] for row in suggestions] == [f"group {label}" for label in truth]
    assert all(row[0][1] > 0.8 > 0.1 > row[1][1] >= row[2][1] for row in suggestions)


def test_probabilities_match_the_rates_at_which_words_are_given():
    descriptors, labels = clusters(1500, 3)
    rates = np.array([0.1, 0.5, 0.9])
    given = np.random.default_rng(0).random(1500) < rates[labels]
    contents = contents_of(descriptors, [["photo", "sunny"][: 1 + has] for has in given])
    new, truth = clusters(300, 3, seed=1)
    chances = chance_of("sunny", suggest(contents, new, 2, RUN))
    np.testing.assert_allclose([chances[truth == group].mean() for group in range(3)], rates, atol=0.07)


def test_words_unrelated_to_the_pictures_get_their_base_rate_even_with_copies():
    descriptors = np.tile(clusters(300, 1)[0], (2, 1))
    coin = np.tile(np.random.default_rng(5).integers(2, size=300), 2)
    contents = contents_of(descriptors, [[["heads", "tails"][side]] for side in coin])
    own = chance_of("tails", suggest_own(contents, 2))
    assert abs(own[coin == 1].mean() - own[coin == 0].mean()) < 0.08
    new = chance_of("tails", suggest(contents, clusters(100, 1, seed=1)[0], 2, RUN))
    assert abs(new.mean() - 0.5) < 0.2


@pytest.mark.parametrize("tagged", [1, 2])
def test_one_or_two_tagged_pictures_reach_their_like_and_no_further(tagged):
    descriptors, labels = clusters(100, 5, noise=0.2)
    contents = contents_of(descriptors, [[f"w{index}"] if index < tagged else [] for index in range(100)])
    chances = chance_of("w0", suggest_own(contents, 2))[5:]
    assert np.median(chances[labels[5:] == 0]) > 0.4
    assert chances[labels[5:] != 0].max() < 0.1


def test_subjects_that_nobody_tagged_get_no_confident_word():
    descriptors, labels = clusters(400, 8, noise=0.8)
    words = [[f"w{label}"] if label < 2 and index < 200 else [] for index, label in enumerate(labels)]
    best = np.array([row[0][1] for row in suggest_own(contents_of(descriptors, words), 1)])[200:]
    assert np.median(best[labels[200:] < 2]) > 0.8
    assert np.quantile(best[labels[200:] >= 2], 0.95) < 0.2


def test_words_too_rare_for_the_linear_model_come_from_neighbours(monkeypatch):
    monkeypatch.setattr(evidence, "_COMMON_WORDS", 4)
    descriptors, labels = clusters(400, 100, noise=0.2)
    contents = contents_of(descriptors, [[f"rare {label}", f"common {label % 4}"] for label in labels])
    new, truth = clusters(100, 100, noise=0.2, seed=1)
    found = [{word for word, _ in row} for row in suggest(contents, new, 2, RUN)]
    assert sum(row == {f"rare {n}", f"common {n % 4}"} for row, n in zip(found, truth, strict=True)) >= 95


@pytest.mark.parametrize("exact", [True, False])
def test_leverage_gives_the_prediction_that_does_not_depend_on_the_own_target(exact, monkeypatch):
    if not exact:
        monkeypatch.setattr(ridge, "EXACT_ROWS", 10)
        monkeypatch.setattr(ridge, "_ANCHORS", 20)
    vectors = unit_rows(clusters(60, 3)[0])
    targets = np.random.default_rng(0).normal(size=(60, 1)).astype("f4")
    plain, held_out = [], []
    for value in (-5, 5):
        targets[7] = value
        fitted = ridge.fit_ridge(vectors, targets, 0.2, np.random.default_rng(0))
        plain.append((ridge.similarities(vectors[7:8], vectors[fitted.anchors]) @ fitted.coefficients).item())
        held_out.append((plain[-1] - fitted.leverage[7] * value) / (1 - fitted.leverage[7]))
    assert plain[1] - plain[0] > 0.3
    assert held_out[0] == pytest.approx(held_out[1], abs=1e-3)


def test_a_blend_with_the_inputs_of_an_earlier_release_is_learned_again():
    descriptors, labels = clusters(100, 4)
    contents, new = contents_of(descriptors, [[f"w{label}"] for label in labels]), clusters(8, 4, seed=1)[0]
    earlier = replace(contents, tagger=replace(contents.tagger, blend=np.zeros(12)))
    assert suggest(earlier, new, 2, RUN) == suggest(contents, new, 2, RUN)


def test_appended_pictures_are_judged_without_their_own_words_which_vote_at_once():
    descriptors, labels = clusters(120, 4)
    order = np.argsort(labels == 3, kind="stable")
    words = [[f"w{label}"] for label in labels[order]]
    words[-1] = ["w0"]
    whole = contents_of(descriptors[order], words)
    blank = axes.take(fit_tagger(descriptors[order][:90], words[:90], 0, RUN), axes.PICTURES, np.r_[:90, [-1] * 30], 90)
    grown = replace(whole, tagger=tagger.with_last_pictures(blank, whole, 30, RUN))
    grown.tagger.check(32)
    assert [row[0][0] for row in suggest_own(grown, 1)] == [f"w{label}" for label in labels[order]]
    assert len(grown.tagger.use_probability) == 120 and grown.tagger.use_probability.argmin() == 119


def test_of_equally_sure_words_the_rarer_is_suggested_and_of_unlikely_ones_the_commoner():
    counts = np.array([1000, 10])
    assert tagger.merit(np.array([0.95, 0.95]), counts).argmax() == 1
    assert tagger.merit(np.array([0.01, 0.01]), counts).argmax() == 0


def test_threads_and_batches_change_nothing():
    descriptors, labels = clusters(300, 6, noise=1.5)
    words = [[f"w{label}"] for label in labels]
    one, two = (fit_tagger(descriptors, words, 3, Run(jobs=jobs)) for jobs in (1, 2))
    np.testing.assert_array_equal(one.likely_probability, two.likely_probability)
    contents, new = contents_of(descriptors, words), clusters(5, 6, seed=1)[0]
    together, alone = suggest(contents, new, 6, RUN)[3], suggest(contents, new[3:4], 6, RUN)[0]
    assert dict(together) == pytest.approx(dict(alone), abs=1e-4)


def test_case_variants_are_one_word_and_identical_pictures_are_fine():
    contents = contents_of(np.ones((3, 4), "f4"), [["Dog"], ["dog", "DOG"], ["dog"]])
    assert [word for word, _ in suggest(contents, np.ones((1, 4), "f4"), 5, RUN)[0]] == ["dog"]


def test_a_model_without_words_says_what_to_do():
    contents = contents_of(clusters(10, 2)[0])
    with pytest.raises(PictreeError, match=r"--words FILE.*--what keywords"):
        suggest(contents, contents.view.descriptors, 3, RUN)
    assert doubtful_tags(contents, RUN) == []


def test_wrong_tags_are_doubted_but_not_words_that_pictures_cannot_show():
    descriptors, labels = clusters(300, 3)
    words = [[f"w{label}"] + ["holiday"] * (index % 20 == 0) for index, label in enumerate(labels)]
    words[4], words[9], words[30] = ["W0"], ["w0", "w2"], ["w0", "unique"]
    doubts = doubtful_tags(contents_of(descriptors, words), RUN)
    assert {doubt[:2] for doubt in doubts} == {(4, "W0"), (9, "w2")}


@pytest.mark.parametrize("first", [7, 199, 200])
def test_tagging_outlives_pictures_that_are_taken_out(first):
    descriptors, labels = clusters(250, 5)
    words = [[f"group {label}"] * (index < 200) for index, label in enumerate(labels)]
    smaller = contents_of(descriptors, words).take(np.arange(first, 250))
    new, truth = clusters(50, 5, seed=1)
    right = [
        row[0][0] == f"group {label}" for row, label in zip(suggest(smaller, new, 1, RUN), truth, strict=True) if row
    ]
    assert sum(right) == {7: 50, 199: 10, 200: 0}[first]


def test_the_top_words_are_the_most_probable_unless_rare_ones_are_favoured():
    descriptors, labels = clusters(400, 20)
    words = [["photo"] + [f"w{label}"] * (index % 160 >= 20) for index, label in enumerate(labels)]
    contents = contents_of(descriptors, words)
    for rare in (False, True):
        share = np.mean([row[0][0] == "photo" for row in suggest_own(contents, 1, rare)])
        assert share < 0.2 if rare else share > 0.9
