"""What the published model says of images that it has not seen."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import logit, logsumexp

from pictree._records.shape import Shape
from pictree._samplers.dictionary.fitted import FittedDictionary
from pictree._samplers.nested.draw import Draw
from pictree._samplers.nested.summary import count_usage, homes_of, mean_usage

_RARE = 1e-4  # atoms that fewer patches use are left out of a new patch's code, which only lowers the bound
_RARE_AT_NODE = 1e-3
_LIKELIEST_PATHS = 3


@dataclass(frozen=True)
class Predictive:
    """A mixture over the nodes where the images of one draw end, with each variable at its mean given that draw."""

    dictionary: FittedDictionary
    pi: np.ndarray  # (nodes, the dictionary's atoms)
    log_none: np.ndarray  # (nodes,) of a patch that uses no atom
    paths: np.ndarray  # (ends, levels), padded with -1
    log_shares: np.ndarray  # (ends,)
    log_theta: np.ndarray  # (ends, levels)
    psi: np.ndarray  # (ends, words)

    @classmethod
    def of(
        cls,
        draw: Draw,
        offsets: np.ndarray,
        words: sparse.csr_array | None,
        usage_prior: tuple[float, float],
        eta: float,
    ) -> "Predictive":
        assert draw.codes is not None
        on, patches = count_usage(homes_of(draw.shape, offsets, draw.levels), len(draw.parents), draw.codes)
        pi = mean_usage(on, patches, usage_prior)
        (overall,) = mean_usage(on.sum(axis=0, keepdims=True), patches.sum(keepdims=True), usage_prior)
        dictionary = FittedDictionary(draw.atoms, overall, draw.noise_variance, draw.weight_variance)
        return cls.of_tree(draw.shape, pi, dictionary, offsets, draw.levels, words, eta)

    @classmethod
    def of_tree(
        cls,
        shape: Shape,
        pi: np.ndarray,
        dictionary: FittedDictionary,
        offsets: np.ndarray,
        levels: np.ndarray,
        words: sparse.csr_array | None,
        eta: float,
    ) -> "Predictive":
        """`dictionary` has all the atoms, with their usage over the whole tree."""
        pi, overall = (np.clip(each.astype(np.float64), 1e-30, 1.0 - 1e-7) for each in (pi, dictionary.usage))
        used = overall >= min(_RARE, overall.max())
        ends, end, sizes = np.unique(shape.leaf, return_inverse=True, return_counts=True)
        paths = shape.paths()[ends]
        patches = (paths >= 0).astype(np.float64)
        np.add.at(patches, (np.repeat(end, np.diff(offsets)), levels), 1.0)
        counts = np.zeros((len(ends), 0)) if words is None else word_weights(end, words, eta)
        with np.errstate(divide="ignore"):
            log_theta = np.log(patches / patches.sum(axis=1, keepdims=True))
        dictionary = replace(dictionary, atoms=dictionary.atoms[used], usage=overall[used])
        psi = counts / counts.sum(axis=1, keepdims=True)
        log_shares = np.log(sizes / len(end))
        return cls(dictionary, pi[:, used], np.log1p(-pi).sum(axis=1), paths, log_shares, log_theta, psi)

    def log_joints(self, patches: np.ndarray) -> np.ndarray:
        """(ends,) a lower bound on the log probability that an image ends there and has these patches.

        Codes over the whole dictionary give a bound at every node, but a loose one, since they hold atoms that the
        node never uses. So they only pick the likeliest paths, whose nodes then code the patches with their own atoms.
        """
        dictionary, missing = self.dictionary, np.zeros(patches.shape, bool)
        _, presence, bound = dictionary.mean_field(patches, missing)
        at_nodes = presence @ logit(self.pi).T + self.log_none + bound[:, None]
        lenient = 0.5 * (self.pi + dictionary.usage)
        rough = self._at_ends(presence @ logit(lenient).T + np.log1p(-lenient).sum(axis=1))
        for node in np.setdiff1d(self.paths[np.argsort(-rough)[:_LIKELIEST_PATHS]], -1):
            own = self.pi[node] >= min(_RARE_AT_NODE, self.pi[node].max())
            local = replace(dictionary, atoms=dictionary.atoms[own], usage=self.pi[node, own])
            _, presence, bound = local.mean_field(patches, missing)
            tighter = presence @ logit(local.usage) + self.log_none[node] + bound
            at_nodes[:, node] = np.maximum(at_nodes[:, node], tighter)
        return self._at_ends(at_nodes)

    def _at_ends(self, at_nodes: np.ndarray) -> np.ndarray:
        """From the log density of each patch at each node."""
        return self.log_shares + logsumexp(at_nodes[:, self.paths] + self.log_theta, axis=2).sum(axis=0)


def word_weights(end: np.ndarray, words: sparse.csr_array, eta: float) -> np.ndarray:
    """(ends, words): the Dirichlet posterior of each `psi`, where image `m` ends at number `end[m]`."""
    members = sparse.csr_array((np.ones(len(end)), (end, np.arange(len(end)))))
    return (members @ words).toarray() + eta
