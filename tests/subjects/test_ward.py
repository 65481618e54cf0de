"""Ward's linkage, against SciPy's."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage, linkage

from pictree._subjects.ward import ward


@pytest.mark.parametrize("count", [2, 3, 150])
def test_the_dendrogram_is_scipys(count):
    points = np.random.default_rng(count).normal(size=(count, 7))
    assert np.allclose(ward(points), linkage(points, "ward"), atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_ties_and_copies_give_a_valid_dendrogram(seed):
    merges = ward(np.random.default_rng(seed).integers(3, size=(200, 3)) / 7)
    assert is_valid_linkage(merges) and is_monotonic(merges) and merges[-1, 3] == 200
