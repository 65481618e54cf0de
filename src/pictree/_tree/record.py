"""What a tree fit leaves behind."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Placement:
    """Where some pictures stand in a tree."""

    node: np.ndarray  # (pictures,) int32: the node where each ends
    probability: np.ndarray  # (pictures,) float32: of ending there
    typicality: np.ndarray  # (pictures,) float32 in 0..1, higher for a picture more like the others of its node
    outlier: np.ndarray  # (pictures,) bool: fits nowhere


@dataclass(frozen=True)
class Tree:
    """A fitted tree. A node's id is its index; the root is 0, a parent comes before its children, and `add` appends."""

    parent: np.ndarray  # (nodes,) int32, -1 for the root
    pictures: Placement
    neighbours: np.ndarray  # (pictures, 12) int32: the most similar other pictures, nearest first, padded with -1
    atoms: np.ndarray  # (atoms, patch features) float32
    usage: np.ndarray  # (nodes, atoms) float32: how often a patch at the node uses the atom
    node_atoms: np.ndarray  # (nodes, 6) int32: the atoms that set each node apart, best first, padded with -1
    atom_examples: np.ndarray  # (nodes, 6, 6, 2) int32: for each of those, (picture, patch) using it most, or -1
    patch_offsets: np.ndarray  # (pictures + 1,) int64 into patch_levels
    patch_levels: np.ndarray  # (patches,) uint8: the depth of the node on the picture's path that explains the patch
    trace: dict[str, np.ndarray]  # per sweep: log_likelihood, nodes, atoms, noise and more
    burn_in: int  # sweeps at the start of the trace that the summary leaves out
    settings: dict[str, bool | int | float | str | None]
    placing: dict[str, np.ndarray]  # what `place` and `grow` need besides; read by this package alone

    def path(self, node: int) -> tuple[int, ...]:
        """The ids from the root's child down to `node`."""
        path = []
        while node > 0:
            path.append(int(node))
            node = self.parent[node]
        return tuple(reversed(path))

    def depths(self) -> np.ndarray:
        return np.array([len(self.path(node)) for node in range(len(self.parent))])

    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.parent]
        for node in range(1, len(self.parent)):
            children[self.parent[node]].append(node)
        return children

    def members(self) -> list[np.ndarray]:
        """For each node, the pictures at it or below, in increasing order."""
        members: list[list[int]] = [[] for _ in self.parent]
        paths = [(0, *self.path(node)) for node in range(len(self.parent))]
        for picture, end in enumerate(self.pictures.node.tolist()):
            for node in paths[end]:
                members[node].append(picture)
        return [np.array(pictures, dtype=np.int64) for pictures in members]
