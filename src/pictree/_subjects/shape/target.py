"""The distribution over trees that the moves leave invariant. docs/tree-sampler.md states it in full.

    log target = prior of the shape + edges inside leaves + sum over channels of power * log likelihood

In each channel a node's mean is drawn around its parent's, and a picture's vector around its leaf's mean. The means
are integrated out, so a move on a whole subtree is judged without first having to adapt them.
"""

from typing import NamedTuple

import numpy as np


class Evidence(NamedTuple):
    """What is known of the pictures. Channels (descriptor, atom usage, words) lie side by side in `values`."""

    values: np.ndarray  # (pictures, dimensions) float32
    bounds: np.ndarray  # (channels + 1,) int64: channel c has columns bounds[c] to bounds[c + 1]
    precision: np.ndarray  # (pictures, channels) float64 of a picture around its leaf's mean; 0 where it has no vector
    spread: np.ndarray  # (channels,) float64: about the variance, per dimension, of the leaves' means
    power: np.ndarray  # (channels,) float64
    edge_offsets: np.ndarray  # the symmetric neighbour graph in CSR form: int64,
    edge_ends: np.ndarray  # int64
    edge_weights: np.ndarray  # and float64
    # The user's `Constraints`, if any. A tree that does not honour them has no probability.
    pinned: np.ndarray = np.zeros(0, np.int64)  # (pictures,)
    kept: np.ndarray = np.zeros((0, 2), np.int64)  # each kept node's parent, and how many are pinned at it or below


class Rules(NamedTuple):
    """The prior."""

    # The only part that is sampled. First a falling entry for each depth above the last: the log variance, in
    # units of `Evidence.spread`, of a deepest leaf's mean around its ancestor's at that depth. Then a log factor on all
    # of them for each channel. Last, half the logit of the share of the remaining variance that a shallower leaf takes.
    scales: np.ndarray
    max_depth: int
    max_children: int
    min_leaf: int  # does not apply to a leaf with a pinned picture
    balance: float = 2.0  # Dirichlet concentration of each child's share of its parent's pictures
    edge_reward: float = 3.0  # reward in nats for an edge of weight 1 that stays inside a leaf
    node_cost: float = 0.0  # in nats, of each inner node; only the summary sets it
