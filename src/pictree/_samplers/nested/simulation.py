"""New images drawn from the published model: from its prior, or from one draw of its posterior."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.utils import Bunch

from pictree._core.checks import whole_number
from pictree._core.errors import PictreeError
from pictree._records.shape import Shape
from pictree._samplers.dictionary.fitted import FittedDictionary
from pictree._samplers.nested.draw import Draw
from pictree._samplers.nested.settings import PublishedSettings


def root_from_prior(
    settings: PublishedSettings,
    features: int,
    words: int,
    variances: tuple[float, float],
    rng: np.random.Generator,
) -> Draw:
    """A draw with no images and no nodes, from which `Simulation` draws everything else from the prior."""
    alpha = settings.alpha or rng.gamma(settings.alpha_prior[0], 1.0 / settings.alpha_prior[1])
    gamma = settings.gamma or rng.gamma(settings.gamma_prior[0], 1.0 / settings.gamma_prior[1])
    atoms = settings.n_components
    nothing, dictionary = np.zeros(0, np.int64), rng.normal(0.0, features**-0.5, (atoms, features))
    pi, psi, theta = np.zeros((0, atoms)), np.zeros((0, words)), np.zeros((0, 0))
    return Draw(nothing, nothing, nothing, nothing, pi, psi, theta, nothing, None, dictionary, *variances, alpha, gamma)


class Simulation:
    """The infinite tree of one draw. Nodes that the draw lacks come from the prior when an image first reaches them."""

    def __init__(self, draw: Draw, settings: PublishedSettings, rng: np.random.Generator) -> None:
        self.draw, self.settings, self.rng = draw, settings, rng
        self.parents, self.weights = draw.parents.tolist(), draw.weights.tolist()
        self.pi, self.psi = list(draw.pi), list(draw.psi.astype(np.float64))
        self.children = draw.shape.children()
        if not self.parents:
            self._add_node(-1, 1.0)

    def images(self, count: int, patches: int, words: int, vocabulary: Sequence[str]) -> Bunch:
        """`count` images, each with this many patches and words."""
        count, patches = whole_number("n_images", count, 1), whole_number("n_patches", patches, 1)
        if whole_number("n_words", words, 0) and not len(vocabulary):
            raise PictreeError("Words cannot be drawn without a vocabulary.")
        draw, rng = self.draw, self.rng
        levels = np.array([self._levels(patches) for _ in range(count)])
        labels = np.array([self._path_end(depth) for depth in levels.max(axis=1)])
        shape, pi = Shape(np.array(self.parents), labels), np.array(self.pi)
        dictionary = FittedDictionary(draw.atoms, pi[0], draw.noise_variance, draw.weight_variance)
        drawn = [
            dictionary.draw_rows(pi[path[own]], rng) for path, own in zip(shape.paths()[labels], levels, strict=True)
        ]
        psi = [self.psi[node] / self.psi[node].sum() for node in labels]
        return Bunch(
            patches=[rows for rows, _ in drawn],
            words=[[vocabulary[word] for word in rng.choice(len(own), words, p=own)] if words else [] for own in psi],
            paths=[shape.path(node) for node in labels],
            levels=list(levels),
            codes=[sparse.csr_array(codes) for _, codes in drawn],
            components=draw.atoms,
        )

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
        self.pi.append(self.rng.beta(*self.settings.usage_prior, len(self.draw.atoms)))
        words = self.draw.psi.shape[1]
        self.psi.append(self.rng.dirichlet(np.full(words, self.settings.eta)) if words else np.zeros(0))
