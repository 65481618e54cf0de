"""The atoms that mark each node, and the patches that show them best."""

import numpy as np
from scipy import sparse

from pictree._samplers.jit import kernel

SHOWN = 6  # atoms for a node, and examples for an atom


def node_atoms_of(
    codes: sparse.csr_array, offsets: np.ndarray, paths: np.ndarray, parent: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A `Tree`'s `usage`, `node_atoms` and `atom_examples`. A node's atoms are those it uses more than its siblings."""
    nodes, pictures = len(parent), len(paths)
    owner = sparse.csr_array((np.ones(offsets[-1], np.float32), np.arange(offsets[-1]), offsets))
    using = owner @ sparse.csr_array((np.ones(codes.nnz, np.float32), codes.indices, codes.indptr), codes.shape)
    within, level = np.nonzero(paths >= 0)
    holds = sparse.csr_array((np.ones(len(within), np.float32), (paths[within, level], within)), (nodes, pictures))
    on, total = (holds @ using).toarray(), (holds @ np.diff(offsets))[:, None]
    above = np.maximum(parent, 0)
    own, others = on / np.maximum(total, 1), (on[above] - on + 1) / (total[above] - total + codes.shape[1])
    merit = own * np.log((own + 1e-9) / others)
    merit[0] = own[0]
    best = np.argsort(-merit, axis=1, kind="stable")[:, :SHOWN]
    node_atoms = np.full((nodes, SHOWN), -1, np.int32)
    node_atoms[:, : best.shape[1]] = np.where(np.take_along_axis(merit, best, axis=1) > 0, best, -1)
    examples = np.full((nodes, SHOWN, SHOWN, 2), -1, np.int32)
    starts, indices = codes.indptr.astype(np.int64), codes.indices.astype(np.int32)
    _strongest(starts, indices, codes.data.astype(np.float32), codes.shape[1], offsets, paths, node_atoms, examples)
    return own.astype(np.float32), node_atoms, examples


@kernel
def _strongest(
    starts: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    atoms: int,
    offsets: np.ndarray,
    paths: np.ndarray,
    node_atoms: np.ndarray,
    examples: np.ndarray,
) -> None:
    """Keep, for each atom of each node, the node's patches that use it most, at most one a picture."""
    kept = np.zeros(examples.shape[:3])
    most, where = np.zeros(atoms), np.zeros(atoms, np.int64)
    for picture in range(len(paths)):
        for atom in range(atoms):
            most[atom] = 0.0
        for patch in range(offsets[picture], offsets[picture + 1]):
            for entry in range(starts[patch], starts[patch + 1]):
                if weights[entry] > most[indices[entry]]:
                    most[indices[entry]], where[indices[entry]] = weights[entry], patch - offsets[picture]
        for node in paths[picture]:
            for slot in range(node_atoms.shape[1] if node >= 0 else 0):
                atom, row, found = node_atoms[node, slot], kept[node, slot], examples[node, slot]
                rank = len(row)
                while atom >= 0 and rank > 0 and most[atom] > row[rank - 1]:
                    rank -= 1
                    if rank + 1 < len(row):
                        row[rank + 1], found[rank + 1, 0], found[rank + 1, 1] = (
                            row[rank],
                            found[rank, 0],
                            found[rank, 1],
                        )
                    row[rank], found[rank, 0], found[rank, 1] = most[atom], picture, where[atom]
