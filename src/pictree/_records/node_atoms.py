"""What each node of a tree is made of."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pictree._records.axes import PER_NODE, PER_PICTURE, PICTURES, To, need_indices, need_shape
from pictree._records.blobs import Blobs

SHOWN = 6  # atoms for a node, and examples for an atom


@dataclass(frozen=True)
class NodeAtoms:
    atoms: np.ndarray  # (atoms, patch features) float32
    usage: Annotated[np.ndarray, PER_NODE]  # (nodes, atoms) float32: how often a patch at the node uses the atom
    marking: Annotated[np.ndarray, PER_NODE]  # (nodes, 6) int32: the atoms that set it apart, best first, or -1
    # (nodes, 6, 6, 2) int32: for each of those atoms, the (picture, patch) that use it most, or -1
    examples: Annotated[np.ndarray, PER_NODE, To(PICTURES, column=0)]
    # Of the published preset: the depth of the node that explains each patch. Pictures added later have none.
    levels: Annotated[Blobs | None, PER_PICTURE] = None

    @classmethod
    def none(cls, nodes: int) -> "NodeAtoms":
        marking, examples = np.full((nodes, SHOWN), -1, np.int32), np.full((nodes, SHOWN, SHOWN, 2), -1, np.int32)
        return cls(np.zeros((0, 0), np.float32), np.zeros((nodes, 0), np.float32), marking, examples)

    def check(self, nodes: int) -> None:
        atoms = need_shape("tree.dictionary.atoms", self.atoms, None, None)[0]
        need_shape("tree.dictionary.usage", self.usage, nodes, atoms)
        need_indices("tree.dictionary.marking", self.marking, -1, atoms)
        shown = need_shape("tree.dictionary.marking", self.marking, nodes, None)[1]
        need_shape("tree.dictionary.examples", self.examples, nodes, shown, None, 2)
