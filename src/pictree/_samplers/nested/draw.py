"""One draw of every variable of the published model."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from pictree._records.shape import Shape
from pictree._samplers.dictionary.sampler import PatchSampler
from pictree._samplers.nested.block import TreeBlock
from pictree._samplers.nested.levels import draw_mixes
from pictree._samplers.nested.summary import occupied


@dataclass(frozen=True, repr=False)
class Draw:
    """The nodes are this draw's own: the root is 0, and a parent comes before its children."""

    parents: np.ndarray  # (nodes,), -1 for the root
    labels: np.ndarray  # (images,) the node where each path ends
    weights: np.ndarray  # (nodes,) w: the chance of going from the parent to this child; 1 for the root
    sticks: np.ndarray  # (nodes,) nu: the same, as a share of what the earlier siblings left
    pi: np.ndarray  # (nodes, atoms) the chance that a patch at the node uses the atom
    psi: np.ndarray  # (nodes, words) the words of the images that end at the node
    theta: np.ndarray  # (images, levels) each mix of levels, down to where its path ends
    levels: np.ndarray  # (patches,) of all images in order
    codes: sparse.csr_array | None  # (patches, atoms) z * s
    atoms: np.ndarray  # (atoms, features)
    noise_variance: float  # 1 / gamma_e
    weight_variance: float  # 1 / gamma_s
    alpha: float
    gamma: float

    def __repr__(self) -> str:
        return f"<Draw of {len(self.parents)} nodes for {len(self.labels)} images>"

    @property
    def shape(self) -> Shape:
        return Shape(self.parents, self.labels)


def draw_variables(tree: TreeBlock, sampler: PatchSampler, words: int, codes: bool, rng: np.random.Generator) -> Draw:
    """Complete the chain's state from the conditionals of what it leaves out. The chain is not changed."""
    gamma = tree.gamma
    table, paths = tree.draw_tree(rng)
    tree.gamma = gamma
    shape, kept = occupied(table.nodes["parent"], paths)
    rows, nodes = table.rows[kept], table.nodes[kept]
    taken, left = draw_mixes(tree.offsets, tree.levels, tree.alpha, tree.settings.deepest, rng)
    before = np.pad(np.cumsum(left[:, :-1], axis=1), ((0, 0), (1, 0)))
    return Draw(
        *shape,
        weights=np.exp(nodes["log_weight"]),
        sticks=np.exp(nodes["log_stick"]),
        pi=expit(rows[:, : tree.atoms]),
        psi=np.exp(rows[:, tree.atoms + 1 :][:, :words]),
        theta=np.where(paths >= 0, np.exp(taken + before), 0.0),
        levels=tree.levels.copy(),
        codes=sampler.codes_in_units() if codes else None,
        atoms=sampler.atoms.copy(),
        noise_variance=sampler.noise,
        weight_variance=sampler.weight_variance,
        alpha=tree.alpha,
        gamma=gamma,
    )
