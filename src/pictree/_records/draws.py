"""The groups of pictures in each kept draw of the published sampler."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from pictree._core.checks import whole_number
from pictree._records.axes import PER_PICTURE, need, need_indices, need_shape
from pictree._records.shape import Shape


@dataclass(frozen=True)
class Draws:
    """Each draw numbers its nodes in its own way. Edits leave them as they were drawn."""

    parent: np.ndarray  # (chains, draws, most nodes) int32, padded with empty children of the root
    node: Annotated[np.ndarray, PER_PICTURE]  # (pictures, chains, draws) int32: where each ends; -1 if added later

    @classmethod
    def of(cls, chains: Sequence[Sequence[Shape]], rows: np.ndarray) -> "Draws":
        """Picture `m` is row `rows[m]` of each draw."""
        most = max(len(draw.parent) for chain in chains for draw in chain)
        parent = [[np.pad(draw.parent, (0, most - len(draw.parent))) for draw in chain] for chain in chains]
        node = np.array([[draw.leaf for draw in chain] for chain in chains], np.int32)
        return cls(np.array(parent, np.int32), np.moveaxis(node, 2, 0)[rows])

    def with_later(self, pictures: int) -> "Draws":
        return replace(self, node=np.pad(self.node, ((0, pictures), (0, 0), (0, 0)), constant_values=-1))

    @property
    def sampled(self) -> np.ndarray:
        """The pictures that took part in the fit."""
        return np.flatnonzero(self.node[:, 0, 0] >= 0)

    def shapes(self) -> Iterator[tuple[int, int, Shape]]:
        """Each chain's number, each of its draws' number, and that tree of the `sampled` pictures."""
        node = self.node[self.sampled]
        for chain, draw in np.ndindex(self.parent.shape[:2]):
            yield chain, draw, Shape(self.parent[chain, draw], node[:, chain, draw])

    def co_clustering(self, depth: int | None) -> np.ndarray:
        """The share of the draws in which two `sampled` pictures end together, or with `depth`, agree that far down."""
        level = None if depth is None else whole_number("depth", depth, 1)
        together = np.zeros((len(self.sampled),) * 2, np.float32)
        for _, _, shape in self.shapes():
            nodes = shape.paths()[:, : level and level + 1].max(axis=1)[shape.leaf]
            together += nodes[:, None] == nodes
        return together / self.parent[..., 0].size

    def check(self) -> None:
        chains, draws, most = need_shape("tree.sampling.draws.parent", self.parent, None, None, None)
        need_indices("tree.sampling.draws.parent", self.parent[..., 1:], 0, most)
        need(
            self.parent.size and (self.parent < np.arange(most)).all(), "tree.sampling.draws.parent does not hold trees"
        )
        need_shape("tree.sampling.draws.node", self.node, None, chains, draws)
        need_indices("tree.sampling.draws.node", self.node, -1, most)
