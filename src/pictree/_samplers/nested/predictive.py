"""What the published model says of images that it has not seen, and new images drawn from it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import logit, logsumexp

from pictree._records.shape import Shape
from pictree._samplers.dictionary.fitted import FittedDictionary
from pictree._samplers.nested.draw import Draw
from pictree._samplers.nested.settings import PublishedSettings
from pictree._samplers.nested.summary import homes_of, mean_usage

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
        pi = mean_usage(homes_of(draw.shape, offsets, draw.levels), len(draw.parents), draw.codes, usage_prior)
        overall = mean_usage(np.zeros(len(draw.levels), np.int64), 1, draw.codes, usage_prior)[0]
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


def root_from_prior(
    settings: PublishedSettings,
    atoms: int,
    features: int,
    words: int,
    variances: tuple[float, float],
    rng: np.random.Generator,
) -> Draw:
    """A draw with no images and no nodes, from which `Simulation` draws everything else from the prior."""
    alpha = settings.alpha or rng.gamma(settings.alpha_prior[0], 1.0 / settings.alpha_prior[1])
    gamma = settings.gamma or rng.gamma(settings.gamma_prior[0], 1.0 / settings.gamma_prior[1])
    nothing, dictionary = np.zeros(0, np.int64), rng.normal(0.0, features**-0.5, (atoms, features))
    pi, psi, theta = np.zeros((0, atoms)), np.zeros((0, words)), np.zeros((0, 0))
    return Draw(nothing, nothing, nothing, nothing, pi, psi, theta, nothing, None, dictionary, *variances, alpha, gamma)


class Simulation:
    """The infinite tree of one draw. Nodes that the draw lacks come from the prior when an image first reaches them."""

    def __init__(
        self, draw: Draw, usage_prior: tuple[float, float], settings: PublishedSettings, rng: np.random.Generator
    ) -> None:
        self.draw, self.usage_prior, self.settings, self.rng = draw, usage_prior, settings, rng
        self.parents, self.weights = draw.parents.tolist(), draw.weights.tolist()
        self.pi, self.psi = list(draw.pi), list(draw.psi.astype(np.float64))
        self.children = draw.shape.children()
        if not self.parents:
            self._add_node(-1, 1.0)

    def images(self, count: int, patches: int, words: int) -> dict[str, object]:
        draw, rng = self.draw, self.rng
        levels = np.array([self._levels(patches) for _ in range(count)])
        labels = np.array([self._path_end(depth) for depth in levels.max(axis=1)])
        shape, pi = Shape(np.array(self.parents), labels), np.array(self.pi)
        dictionary = FittedDictionary(draw.atoms, pi[0], draw.noise_variance, draw.weight_variance)
        drawn = [
            dictionary.draw_rows(pi[path[own]], rng) for path, own in zip(shape.paths()[labels], levels, strict=True)
        ]
        psi = [self.psi[node] / self.psi[node].sum() for node in labels]
        return {
            "patches": [rows for rows, _ in drawn],
            "words": [rng.choice(len(own), words, p=own).tolist() if len(own) else [] for own in psi],
            "paths": [shape.path(node) for node in labels],
            "levels": list(levels),
            "codes": [sparse.csr_array(codes) for _, codes in drawn],
            "components": draw.atoms,
        }

    def _levels(self, patches: int) -> np.ndarray:
        levels, going = np.zeros(patches, np.int64), np.ones(patches, bool)
        for _ in range(self.settings.deepest):
            going &= self.rng.random(patches) > self.rng.beta(1.0, self.draw.alpha)
            if not going.any():
                break
            levels += going
        return levels

    def _path_end(self, depth: int) -> int:
        node = 0
        for _ in range(depth):
            children, point = self.children[node], self.rng.random()
            while point >= (edges := np.cumsum([0.0, *(self.weights[child] for child in children)]))[-1]:
                self._add_node(node, (1.0 - edges[-1]) * self.rng.beta(1.0, self.draw.gamma))
            node = children[np.searchsorted(edges, point, side="right") - 1]
        return node

    def _add_node(self, parent: int, weight: float) -> None:
        if parent >= 0:
            self.children[parent].append(len(self.parents))
        self.parents.append(parent)
        self.weights.append(weight)
        self.children.append([])
        self.pi.append(self.rng.beta(*self.usage_prior, len(self.draw.atoms)))
        words = self.draw.psi.shape[1]
        self.psi.append(self.rng.dirichlet(np.full(words, self.settings.eta)) if words else np.zeros(0))
