"""The tree above the clumps: first a binary one, and then the few levels of it that are worth showing."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from pictree._records.shape import Shape
from pictree._subjects.clumps import first_clumps
from pictree._subjects.constraints import Zones
from pictree._subjects.metric import centres_of, even_lengths, pair_squares
from pictree._subjects.observed import smoothed
from pictree._subjects.settings import DETAILS, MOST_CHILDREN

_STRETCH = 3.0  # so that a clump's direction says the most, however diffuse it is
_ROUGH = DETAILS["normal"]._replace(min_leaf=3)
_ROUGH_WHOLE = 1000  # pictures, above which a rough tree's clumps are found in cells
_PLAIN_SHARE = 0.7  # in a node's width, of the plain distance between descriptors; the rest is its height
_LEVEL = 0.67  # the parts of a natural level have less than this share of the width of the whole,
_SUDDEN = 0.88  # and less than this share of that of any node between,
_EVEN = 0.65  # none of which is below this share of the height of the whole
_FAN = 4.5  # children that are aimed at where there is no natural level


class Dendrogram(NamedTuple):
    shape: Shape  # each inner node has two children
    height: np.ndarray  # (nodes,): the mean squared distance between the clumps of one child and those of the other
    kept: np.ndarray  # the row of each kept node, or -1


def link(smoothed: np.ndarray, clump: np.ndarray, zones: Zones) -> Dendrogram:
    """Average linkage of the clumps, in which those of each kept node come together before any leaves it."""
    clump = np.unique(clump, return_inverse=True)[1]
    count, zone = int(clump.max()) + 1, zones.of_groups(clump)
    parent, height = np.full(2 * count - 1, -1), np.zeros(2 * count - 1)
    rows = np.arange(2 * count - 1)[::-1]  # SciPy numbers the root last
    if count > 1:
        squares = pair_squares(even_lengths(_STRETCH * centres_of(smoothed, clump, count)))
        step = 2 * squares.max() + 1
        for level in Shape(zones.parent, zone).paths()[zone].T[1:]:
            squares += step * squareform((level != level[:, None]) | (level < 0), checks=False)
        merges = linkage(squares, "average")
        parent[rows[merges[:, :2].astype(np.int64)]] = rows[count:, None]
        height[rows[count:]] = (merges[:, 2] + 1e-9) % step
    shape = Shape(parent, rows[clump])
    return Dendrogram(shape, height, zones.rows_in(shape, rows[:count], zone))


def rough_tree(points: np.ndarray, graph: sparse.csr_array) -> Shape:
    """The linkage of the first clumps, at a fraction of a fit's cost."""
    zones, points = Zones.none(len(points)), smoothed(points, graph, 1)
    return link(points, first_clumps(points, zones.zone, _ROUGH, 1, whole=_ROUGH_WHOLE), zones).shape


def shown_levels(
    tree: Dendrogram, is_subject: np.ndarray, descriptors: np.ndarray, max_depth: int
) -> tuple[Shape, np.ndarray]:
    """The tree to show, with each level's largest nodes first, and the row in `tree` of each of its nodes.

    Subjects and kept nodes stay, and empty nodes go. Only kept nodes may lie deeper than `max_depth`.
    """
    levels, sizes = _Levels(tree, is_subject, descriptors), tree.shape.sizes()
    parent, rows, depths = [-1], [0], [0]
    for row, node in enumerate(rows):
        children = sorted(levels.children(node, depths[row], max_depth - depths[row]), key=lambda child: -sizes[child])
        parent += [row] * len(children)
        depths += [depths[row] + 1] * len(children)
        rows += children
    shown = np.full(len(sizes), -1)
    shown[rows] = np.arange(len(rows))
    return Shape(np.array(parent), shown[tree.shape.lowest(shown >= 0)][tree.shape.leaf]), np.array(rows)


class _Levels:
    """Chooses a node's children among the nodes below it in a dendrogram."""

    def __init__(self, tree: Dendrogram, is_subject: np.ndarray, descriptors: np.ndarray) -> None:
        shape, sizes = tree.shape, tree.shape.sizes()
        is_kept = np.isin(np.arange(len(sizes)), tree.kept)
        self.stays, self.holds_kept = is_subject | is_kept, shape.totals(is_kept.astype(np.int64)) > is_kept
        self.subjects = shape.totals((is_subject & (sizes > 0)).astype(np.int64))
        is_leaf = np.isin(np.arange(len(sizes)), shape.leaf)
        self.leaves = shape.totals(is_leaf.astype(np.int64))
        centres = centres_of(descriptors, shape.leaf, len(sizes)).astype(np.float64)
        means, squares = (
            shape.totals(own) / np.maximum(self.leaves, 1)[:, None]
            for own in (centres, np.square(centres).sum(axis=1, keepdims=True))
        )
        self.halves, self.height, self.width = shape.children(), tree.height.copy(), np.zeros(len(sizes))
        for node in range(len(sizes) - 1, -1, -1):
            self.halves[node] = halves = [child for child in self.halves[node] if sizes[child]]
            if len(halves) == 2:
                plain = max(squares[halves].sum() - 2 * means[halves[0]] @ means[halves[1]], 0)
                self.width[node] = plain**_PLAIN_SHARE * self.height[node] ** (1 - _PLAIN_SHARE)
            elif halves and not is_kept[only := halves[0]]:  # an only child takes its parent's place
                self.halves[node], self.stays[node] = self.halves[only], self.stays[node] or self.stays[only]
                self.height[node], self.width[node] = self.height[only], self.width[only]

    def children(self, node: int, depth: int, room: int) -> list[int]:
        """Those of a natural level if there is one. Otherwise about as many as bring all subjects to one depth."""
        if not self.halves[node] or (room < 1 and not self.holds_kept[node]):
            return []
        ends = self.subjects[node] if self.subjects[node] > 1 else self.leaves[node]
        fewest = ends / MOST_CHILDREN ** (max(room, 1) - 1)  # with which all of them can still be reached
        if len(natural := self._natural_level(node)) >= fewest:
            return natural
        if self.subjects[node] > 1:
            levels = round(math.log(self.subjects[0], _FAN)) - depth
        else:
            levels = math.ceil(math.log(ends, _FAN))
        aim = ends ** (1 / max(min(levels, room), 1))
        for parts, _ in self._divisions(node, self.height):
            if len(parts) >= max(fewest, aim - 0.5):
                break
        return parts

    def _natural_level(self, node: int) -> list[int]:
        """Parts that lie about equally far apart and are all much narrower than that; none if there are no such."""
        narrowest = np.inf
        for parts, opened in self._divisions(node, self.width):
            narrowest = min(narrowest, self.width[opened])
            if self.height[opened] < _EVEN * self.height[node]:
                break
            if (widest := self.width[parts].max()) < _LEVEL * self.width[node]:
                return parts if widest < _SUDDEN * narrowest else []
        return []

    def _divisions(self, node: int, size: np.ndarray) -> Iterator[tuple[list[int], int]]:
        """The parts of `node` as one after another is opened, the largest in `size` first, and the one last opened."""
        parts, opened = self.halves[node], node
        while True:
            yield parts, opened
            closed = [part for part in parts if self.halves[part] and not self.stays[part]]
            if not closed or len(parts) == MOST_CHILDREN:
                return
            opened = max(closed, key=size.__getitem__)
            parts = [part for part in parts if part != opened] + self.halves[opened]
