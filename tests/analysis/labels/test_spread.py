import numpy as np

from pictree._analysis.labels import select
from pictree._analysis.labels.from_names import memberships
from pictree._analysis.labels.graph import Graph
from pictree._analysis.labels.select import select_pictures
from pictree._analysis.labels.spread import spread
from pictree._core.neighbours import nearest
from pictree._core.space import unit_rows


def clouds(sizes, noise=0.5):
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    vectors = unit_rows(rng.normal(size=(len(sizes), 32))[truth] + noise * rng.normal(size=(len(truth), 32)))
    return Graph(vectors.astype(np.float32), nearest(vectors, 12, 1)[0]), truth


def chosen(graph, count, labelled=None):
    labelled = np.zeros(len(graph.vectors), bool) if labelled is None else labelled
    return select_pictures(graph, count, labelled, np.ones(len(labelled)), 1)


def test_each_group_gets_a_picture_before_any_gets_two_and_large_ones_come_first():
    graph, truth = clouds([120, 80, 50, 20])
    assert truth[chosen(graph, 4)].tolist() == [0, 1, 2, 3]
    assert chosen(graph, 9)[:4].tolist() == chosen(graph, 4).tolist()


def test_groups_that_have_labels_come_last():
    graph, truth = clouds([120, 80, 50, 20])
    labelled = np.isin(np.arange(len(truth)), chosen(graph, 2))
    assert truth[chosen(graph, 2, labelled)].tolist() == [2, 3]


def test_a_count_beyond_the_collection_lists_every_unlabelled_picture_once(monkeypatch):
    monkeypatch.setattr(select, "_CANDIDATES", 16)
    monkeypatch.setattr(select, "_ROUND", 4)
    graph, truth = clouds([20, 20])
    assert sorted(chosen(graph, 1000, truth == 0)) == np.flatnonzero(truth == 1).tolist()


def test_probabilities_say_how_often_labels_are_right():
    graph, truth = clouds([100] * 12, noise=1.9)
    classes, chances, _ = spread(graph, np.where(np.arange(len(truth)) < 200, truth, -1))
    right, chances = (classes == truth)[200:], chances[200:]
    thirds = np.array_split(chances.argsort(), 3)
    assert right[thirds[0]].mean() < right[thirds[2]].mean() - 0.3
    assert all(abs(right[third].mean() - chances[third].mean()) < 0.1 for third in thirds)


def test_a_class_that_nobody_named_gets_low_probabilities_and_given_labels_stay():
    graph, truth = clouds([60, 60, 60])
    given = np.full(len(truth), -1)
    for group in (0, 1):
        given[np.flatnonzero(truth == group)[:5]] = group
    classes, chances, _ = spread(graph, given)
    assert (classes == truth)[truth < 2].all()
    assert ((chances == 1) == (given >= 0)).all()
    assert chances[truth == 2].max() < 0.6 < chances[truth < 2].min()


def test_looks_mend_the_slips_of_names_and_what_fits_no_name_is_not_sure():
    graph, truth = clouds([80, 80, 80, 80])
    rng, none = np.random.default_rng(1), np.full(len(truth), -1)
    shown = truth[:, None] == np.arange(3)  # the fourth kind has no name
    scores = (1.5 * shown + rng.normal(size=shown.shape)).astype(np.float32)
    classes, chances, _ = spread(graph, none, memberships(graph, scores, np.where(shown, 0.9, 0.02)))
    assert (scores.argmax(axis=1) == truth)[truth < 3].mean() < 0.85 and (classes == truth)[truth < 3].all()
    assert chances[truth == 3].max() < 0.2 and chances[truth < 3].min() > 0.8


def test_a_few_labels_correct_names_that_mislead():
    graph, truth = clouds([80, 80, 80])
    prior = 0.8 * np.eye(3, dtype=np.float32)[np.minimum(truth, 1)]
    given = np.full(len(truth), -1)
    given[np.flatnonzero(truth == 2)[:2]] = 2
    assert (spread(graph, given, prior).classes == truth).mean() > 0.98
