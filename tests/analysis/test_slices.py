import numpy as np
import pytest

from pictree._analysis.slices.novel import novel_groups
from pictree._analysis.slices.search import unusual_slices
from pictree._records.shape import Shape

# Four branches, 1 to 4, with five leaves each. Each leaf has 60 pictures.
PARENT = np.array([-1, 0, 0, 0, 0, *np.repeat([1, 2, 3, 4], 5)])
LEAF = np.repeat(np.arange(5, 25), 60)
SHAPE = Shape(PARENT, LEAF)
STRENGTHS = np.random.default_rng(0).choice([-1, 0, 1], (len(LEAF), 8), p=[0.1, 0.75, 0.15])
STRENGTHS[:, 7] = LEAF == 9  # which only repeats a node


def found(rates, seed=1, **options):
    marked = np.random.default_rng(seed).random(len(LEAF)) < rates
    return [(one.kind, one.row, one.sign, one.more) for one in unusual_slices(SHAPE, STRENGTHS, marked, 2, **options)]


@pytest.mark.parametrize("rate", [0, 0.01, 0.1, 0.5, 1])
def test_marks_at_random_give_next_to_nothing(rate):
    assert sum(bool(found(rate, seed, either_way=True)) for seed in range(1, 61)) <= 1


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (LEAF == 9, ("node", 9, 1, True)),
        (PARENT[LEAF] == 2, ("node", 2, 1, True)),
        (STRENGTHS[:, 3] > 0, ("attribute", 3, 1, True)),
        (STRENGTHS[:, 3] < 0, ("attribute", 3, -1, True)),
    ],
)
def test_a_failure_is_found_once_where_it_fits_best(where, expected):
    assert found(np.where(where, 0.45, 0.05)) == [expected]


def test_the_worst_comes_first_and_a_shortfall_counts_only_if_asked_for():
    rates = np.select([LEAF == 6, LEAF == 20, LEAF == 12], [0.7, 0.95, 0], 0.3)
    assert [row for _, row, *_ in found(rates)] == [20, 6]
    assert ("node", 12, 1, False) in found(rates, either_way=True)


def clouds(kinds, seed):
    centres = np.random.default_rng(0).normal(size=(12, 40))
    return (centres[kinds] + 0.7 * np.random.default_rng(seed).normal(size=(len(kinds), 40))).astype(np.float32)


def test_unseen_kinds_are_new_groups_but_a_grown_kind_and_copies_are_not():
    known, kinds = clouds(np.arange(400) % 10, 1), np.array([*range(10)] * 8 + [3] * 150 + [10] * 30 + [11] * 20)
    assert [kinds[group].tolist() for group in novel_groups(known, clouds(kinds, 2), 1)] == [[10] * 30, [11] * 20]
    assert novel_groups(known, known[:100], 1) == novel_groups(known, clouds([11], 3).repeat(30, axis=0), 1) == []
    assert novel_groups(known, clouds(np.arange(1500) % 10, 4), 1) == []
