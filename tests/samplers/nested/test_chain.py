"""The chain as the estimator uses it: recovery, threads, resuming, small and odd inputs."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from examples.digits import patches_of
from pictree import PictreeError
from pictree._core.patches import ArrayPatches, offsets_of
from pictree._core.run import Run
from pictree._records.shape import Shape
from pictree._samplers.nested.chain import Problem, PublishedChain
from pictree._samplers.nested.fit import fit_nested
from pictree._samplers.nested.gathering import gather_siblings
from pictree._samplers.nested.settings import PublishedSettings
from pictree._samplers.nested.start import first_levels, first_places, nested_k_means, usual_depth
from pictree._samplers.nested.summary import consensus, groups_of

PARENT = np.array([-1, 0, 0, 0, 1, 1, 2, 2, 3, 3])
ATOMS_EACH = 3
ATOMS = 40
SHORT = PublishedSettings(n_sweeps=6, burn_in=1)
MOVES = ["printed", "mixing"]


class Planted:
    """Pictures from a tree of three branches with two leaves each, whose every node has atoms of its own."""

    def __init__(self, pictures, patches=24):
        rng = np.random.default_rng(0)
        self.leaf = 4 + np.arange(pictures) % 6
        sizes = rng.integers(patches // 2, patches * 3 // 2 + 1, pictures)
        self.levels = rng.integers(3, size=sizes.sum())
        homes = Shape(PARENT, self.leaf).paths()[self.leaf][np.repeat(np.arange(pictures), sizes), self.levels]
        own = np.repeat(np.eye(len(PARENT)), ATOMS_EACH, axis=1)[homes]
        self.codes = own * (rng.random(own.shape) < 0.7) * rng.uniform(1, 2, own.shape)
        atoms = np.linalg.qr(rng.normal(size=(32, 32)))[0][: own.shape[1]]
        values = rng.normal(self.codes @ atoms, 0.05).astype(np.float32)
        self.patches = ArrayPatches(values, offsets_of(sizes))
        self.descriptors = np.add.reduceat(values, self.patches.offsets[:-1]) / sizes[:, None]
        self.words = sparse.csr_array(np.eye(6)[self.leaf - 4] * (rng.random((pictures, 1)) < 0.5))


def problem_of(data, first_tree=None, neighbours=None):
    return Problem(data.patches, data.descriptors, neighbours, data.words, first_tree)


def fit(data, settings, jobs=1, seed=0, **options):
    settings = replace(settings, n_components=ATOMS, n_neighbours=1)
    found = fit_nested(problem_of(data, **options), settings, seed, Run(jobs=jobs))
    return found.trace, (*found.shape, found.probability, found.levels, found.usage)


def assert_same(first, second):
    for ours, theirs in zip(first, second, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


def scrambled(leaf, share):
    rng = np.random.default_rng(1)
    return np.where(rng.random(len(leaf)) < share, rng.integers(4, 10, len(leaf)), leaf)


def test_printed_moves_recover_a_planted_tree_from_a_scrambled_start():
    data = Planted(120)
    start = scrambled(data.leaf, 0.5)
    assert adjusted_rand_score(data.leaf, start) < 0.5
    settings = PublishedSettings(n_sweeps=60, burn_in=40, moves="printed")
    _, (parent, node, probability, levels, _) = fit(data, settings, first_tree=Shape(PARENT, start))
    paths = Shape(parent, node).paths()[node]
    assert adjusted_rand_score(PARENT[data.leaf], paths[:, 1]) > 0.9
    assert adjusted_rand_score(data.leaf, paths[:, 2]) > 0.9
    assert np.mean(levels == data.levels) > 0.9
    assert np.median(probability) > 0.7


def test_mixing_moves_recover_a_planted_tree_from_a_start_of_the_wrong_shape():
    data = Planted(120)
    wrong = Shape(np.array([-1, 0, 0, 1, 2]), 3 + data.leaf % 2)  # each half has a leaf of every branch
    printed, _ = fit(data, PublishedSettings(n_sweeps=60, moves="printed"), first_tree=wrong)

    def scores(seed):
        trace, (parent, node, *_) = fit(data, PublishedSettings(n_sweeps=60), seed=seed, first_tree=wrong)
        branches = adjusted_rand_score(PARENT[data.leaf], Shape(parent, node).paths()[node, 1])
        return branches, adjusted_rand_score(data.leaf, node), trace["log_joint"][30:].mean()

    branches, leaves, log_joint = np.median([scores(seed) for seed in range(3)], axis=0)
    assert branches > 0.9
    assert leaves > 0.9 and log_joint > printed["log_joint"][30:].mean() + 500


def test_the_usual_start_finds_handwritten_digits_far_better_than_nested_k_means():
    digits = load_digits()
    patches = ArrayPatches.of([own.astype(np.float32) for own in patches_of(digits.images[:600], side=4, step=2)])

    def best_level(moves):
        shape = fit_nested(Problem(patches), PublishedSettings(n_sweeps=8, moves=moves), 0, Run(jobs=1)).shape
        return max(adjusted_mutual_info_score(digits.target[:600], level) for level in shape.paths()[shape.leaf].T)

    assert best_level("mixing") > best_level("printed") + 0.1


def test_gathering_gives_siblings_of_one_kind_a_parent_within_the_cap_on_depth():
    shape, kinds = Shape(np.array([-1, 0, 0, 0, 1]), np.array([4, 1, 1, 2, 3, 3, 0])), np.array([0, 0, 1, 1, 0, 0, 0])
    is_cut = shape.depths() == 1
    tree, cut, rows = gather_siblings(shape, is_cut, kinds, max_depth=3)
    assert [tree.path(node) for node in tree.leaf] == [(1, 2, 5), (1, 2), (1, 2), (3,), (1, 4), (1, 4), ()]
    assert np.flatnonzero(cut).tolist() == [1, 3] and rows.tolist() == [0, 2, 3, 4, 5]
    assert_same(gather_siblings(shape, is_cut, kinds, max_depth=2)[0], shape)


def test_same_result_on_one_and_two_threads():
    data, settings = Planted(300, patches=8), replace(SHORT, moves="printed", start_depth=5)
    (trace, summary), (trace_again, summary_again) = fit(data, settings), fit(data, settings, jobs=2)
    assert trace["nodes"].max() > 64  # several pieces of work, by picture and by node
    assert_same([*trace.values(), *summary], [*trace_again.values(), *summary_again])
    assert not np.array_equal(trace["alpha"], fit(data, settings, seed=1)[0]["alpha"])


@pytest.mark.parametrize(("moves", "stop"), [("printed", 1), ("mixing", 4)])
def test_resumes_bit_for_bit(moves, stop):
    data, settings, run = Planted(40), replace(SHORT, moves=moves, n_components=ATOMS, warm_up_batches=30), Run(jobs=1)

    def go_on(state, sweeps):
        chain = PublishedChain(problem_of(data), settings, 0, run)
        chain.start() if state is None else chain.restore(state)
        return (
            [chain.step(sweep) for sweep in sweeps],
            chain.state(),
            consensus(chain.groups)[0] if chain.groups else (),
        )

    rows, state, summary = go_on(None, range(6))
    early, saved, _ = go_on(None, range(stop))
    late, resumed_state, resumed_summary = go_on(saved, range(stop, 6))
    assert early + late == rows
    assert_same([*state.values(), *summary], [*resumed_state.values(), *resumed_summary])


@pytest.mark.parametrize("moves", MOVES)
@pytest.mark.parametrize(("pictures", "max_depth"), [(1, None), (2, None), (30, 0), (30, 1)])
def test_summary_is_a_well_formed_tree(pictures, max_depth, moves):
    data, settings = Planted(pictures, patches=2), replace(SHORT, max_depth=max_depth, moves=moves)
    neighbours = np.roll(np.arange(pictures), 6)[:, None]
    trace, (parent, node, probability, levels, usage) = fit(data, settings, neighbours=neighbours)
    paths = Shape(parent, node).paths()[node]
    assert parent[0] == -1
    assert (parent < np.arange(len(parent))).all()
    assert set(paths[paths >= 0]) == set(range(len(parent)))
    assert (paths[np.repeat(np.arange(pictures), np.diff(data.patches.offsets)), levels] >= 0).all()
    assert max_depth is None or trace["depth"].max() <= max_depth
    assert ((probability > 0) & (probability <= 1)).all()
    assert usage.shape == (len(parent), ATOMS)
    assert ((usage > 0) & (usage < 1)).all()
    assert all(np.isfinite(trace[column]).all() for column in ("log_likelihood", "nodes", "atoms", "noise"))


def test_consensus_matches_nodes_across_draws_and_outvotes_the_last():
    two = np.array([-1, 0, 0])
    usual, renamed = Shape(two, np.array([1, 1, 1, 2, 2, 2])), Shape(two, np.array([2, 2, 2, 1, 1, 1]))
    last = Shape(np.array([-1, 0, 0, 2]), np.array([1, 1, 2, 2, 2, 3]))
    (parent, node), probability = consensus([usual, renamed, usual, last])
    assert parent.tolist() == [-1, 0, 0]
    assert node.tolist() == [1, 1, 1, 2, 2, 2]
    assert probability.tolist() == [1, 1, 0.75, 1, 1, 0.75]
    other_chain = Shape(two, np.array([1, 1, 1, 1, 2, 2]))
    assert consensus([usual], [other_chain])[1].tolist() == [1, 1, 1, 0.5, 1, 1]


def test_groups_leave_out_chains_of_nodes_and_thin_tails():
    shape = Shape(np.array([-1, 0, 1, 1, 2]), np.array([4, 4, 2, 2, 2, 3, 3]))
    levels = np.tile(np.repeat([0, 1, 2], [6, 6, 8]), (7, 1))
    levels[:2, -1] = 3
    (parent, node), folded = groups_of(shape, 20 * np.arange(8), levels.ravel())
    assert parent.tolist() == [-1, 0, 0]
    assert node.tolist() == [1, 1, 1, 1, 1, 2, 2]
    assert folded.tolist() == ([0] * 12 + [1] * 8) * 7


def test_nested_k_means_makes_four_children_then_two_and_leaves_copies_together():
    rng = np.random.default_rng(0)
    parent, node = nested_k_means(rng.normal(size=(200, 3)), 3, rng)
    assert np.bincount(parent[1:]).tolist() == [4] + [2] * 12
    assert len(set(node)) == 16
    parent, node = nested_k_means(np.repeat(np.eye(2), 10, axis=0), 3, rng)
    assert parent.tolist() == [-1, 0, 0]
    assert [usual_depth(pictures) for pictures in (1, 160, 2100, 10**6)] == [1, 3, 6, 8]


def test_first_state_puts_large_children_first_and_reaches_each_paths_end():
    places = first_places(Shape(PARENT, np.array([0, 1, 9, 9, 8])), deepest=9)
    assert places.tolist() == [[0, -1, -1], [0, 1, -1], [0, 0, 0], [0, 0, 0], [0, 0, 1]]
    levels = first_levels(places, np.arange(6), np.random.default_rng(0))
    assert levels.tolist() == [0, 1, 2, 2, 2]


@pytest.mark.parametrize(
    "bad",
    [
        {"moves": "slice"},
        {"burn_in": 999},
        {"start_branching": ()},
        {"a0": 0},
        {"max_depth": -1},
        {"patch_count": 0},
        {"gamma_prior": (1, np.nan)},
    ],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(PictreeError, match=next(iter(bad))):
        len(PublishedSettings(**bad).kept)
