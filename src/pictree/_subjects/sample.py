"""The tree of a very large collection is inferred on a sample, and the other pictures are then placed in it.

Most of the sample is drawn at random. The rest goes to the small, distinct groups that such a draw misses.
"""

import numpy as np

from pictree._samplers.streams import generator
from pictree._subjects import place
from pictree._subjects.metric import centres_of, neighbours_of

_FOR_RARE = 0.1  # of the sample
_GROUP = 6  # neighbours that make a group worth a leaf
_COVERED = 8  # pictures of a group that the sample should have


def sample_of(vectors: np.ndarray, squares: np.ndarray, size: int, seed: int, jobs: int) -> np.ndarray:
    """`size` rows, increasing. `squares` are the squared distances of each row's neighbours among all."""
    rare = int(_FOR_RARE * size)
    drawn = np.sort(generator(seed, "tree sample").permutation(len(vectors))[: size - rare])
    to_drawn = neighbours_of(vectors[drawn], _COVERED, jobs, vectors)[1][:, -1]
    missed = to_drawn / (squares[:, :_GROUP].max(axis=1) + 0.1 * np.median(to_drawn) + 1e-12)
    missed[drawn] = -1
    return np.union1d(drawn, np.argsort(-missed, kind="stable")[:rare])


def with_the_rest(vectors: np.ndarray, sample: np.ndarray, node: np.ndarray, jobs: int) -> np.ndarray:
    """The node of every row, given the `node` of each in the `sample`."""
    neighbours = neighbours_of(vectors[sample], place.CANDIDATES + 1, jobs, vectors)[0]
    centres = centres_of(vectors[sample], node, int(node.max()) + 1)
    weights = place.learn_weights(vectors[sample], neighbours[sample, 1:], node, centres)
    placed = place.likeliest(vectors, node[neighbours[:, :-1]], centres, weights, jobs)[0]
    placed[sample] = node
    return placed
