from dataclasses import replace

import arviz_stats
import numpy as np
import pytest

from pictree._core.errors import PictreeError
from pictree._render.report.trust import judge_chain, judge_subjects, split_r_hat
from pictree._render.traces import traces
from tests.render.report.synthetic import planted

NOISE = np.random.default_rng(0).normal(size=200)
FLAT, CLIMB = np.full(200, 7.0), np.arange(200.0)


@pytest.mark.parametrize(
    ("likelihood", "nodes", "burn_in", "headline"),
    [
        (NOISE, FLAT + np.rint(NOISE), 50, "The chain settled"),
        (CLIMB, FLAT + np.minimum(CLIMB, 50), 50, "The chain settled"),
        (NOISE, 1000 + CLIMB / 10, 50, "The chain settled"),
        (NOISE, FLAT + (CLIMB >= 125), 50, "The chain did not settle"),
        (np.minimum(CLIMB, 50), FLAT, 50, "The chain did not move"),
        (NOISE, FLAT, 195, "The chain is too short to judge"),
        (NOISE, FLAT, 200, "The chain is too short to judge"),
        (np.where(CLIMB > 150, np.nan, NOISE), FLAT, 50, "The chain broke down"),
    ],
)
def test_the_verdict_on_a_chain(likelihood, nodes, burn_in, headline):
    verdict = judge_chain({"log_likelihood": likelihood, "nodes": nodes}, burn_in)
    assert (verdict.headline, verdict.doubtful) == (headline, headline != "The chain settled")


@pytest.mark.parametrize(
    ("subjects", "unstable", "headline"),
    [
        ([1, 2, 3], [], "The subjects can be relied on"),
        ([1, 2, 3], [3], "Most subjects can be relied on"),
        ([1, 2, 3], [1], "Many subjects are uncertain"),
        ([0], [1], "No subjects stand apart"),
    ],
)
def test_the_verdict_on_the_subjects(subjects, unstable, headline):
    tree, nodes = planted().tree, np.arange(4)
    placed = replace(tree.pictures, node=np.repeat([1, 2, 3], [50, 40, 10]), subject_probability=np.arange(100) / 10)
    stability = np.where(np.isin(nodes, unstable), 0.4, 0.9)
    tree = replace(tree, parent=np.array([-1, 0, 0, 0]), pictures=placed, is_subject=np.isin(nodes, subjects))
    verdict = judge_subjects(replace(tree, stability=stability))
    assert (verdict.headline, verdict.doubtful) == (headline, "uncertain" in headline)
    assert ("5 of the 100 pictures" in verdict.statements[-1]) == (len(subjects) > 1)


def test_r_hat_agrees_with_arviz():
    draws = NOISE + CLIMB / 100
    assert split_r_hat(draws) == pytest.approx(arviz_stats.rhat(draws.reshape(2, -1), method="identity"))


def test_arviz_reads_the_traces():
    contents = planted()
    data = traces(contents)
    assert data.posterior["nodes"].values.tolist() == [contents.tree.sampling.trace["nodes"][10:].tolist()]
    assert data.warmup_posterior.sizes == {"chain": 1, "draw": 10}
    assert arviz_stats.ess(traces(contents, "attributes"))["attributes"] > 0
    with pytest.raises(PictreeError, match="only of: tree"):
        traces(planted(attributes=0), "attributes")
