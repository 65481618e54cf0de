"""The first and the last step of fitting either kind of tree: measuring the pictures, and writing the record."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._core.space import Space
from pictree._core.threads import by_rows, serial_blas
from pictree._records.copies import Copies
from pictree._records.node_atoms import NodeAtoms
from pictree._records.sampling import Sampling
from pictree._records.shape import Shape
from pictree._records.tree import Geometry, Placement, Tree
from pictree._subjects import place
from pictree._subjects.metric import NEIGHBOURS, centres_of, learn_metric, measure, neighbours_of
from pictree._subjects.observed import count_words, neighbours_wanted


@dataclass(frozen=True)
class Survey:
    """The distinct pictures of a collection, in a measure of distance that was learned from them."""

    copies: Copies
    descriptors: np.ndarray
    words: sparse.csr_array | None
    space: Space
    vectors: np.ndarray
    neighbours: tuple[np.ndarray, np.ndarray]  # their rows, and the squared distances

    @classmethod
    def of(
        cls, descriptors: np.ndarray, words: list[list[str]] | None, copies: Copies, run: Run, neighbours: int = 0
    ) -> "Survey":
        """Each picture gets at least that many `neighbours`."""
        if not np.isfinite(descriptors).all():
            raise PictreeError("The features hold NaN or infinite values.")
        own = descriptors if len(copies.distinct) == len(descriptors) else descriptors[copies.distinct]
        counts = count_words(words, copies.group)
        with run.progress.task("Finding neighbours", 2) as advance, serial_blas():
            space = learn_metric(own, run.jobs)
            vectors = measure(space, own)
            advance(1)
            found = neighbours_of(vectors, max(neighbours, neighbours_wanted(counts)), run.jobs)
            advance(1)
        return cls(copies, own, counts, space, vectors, found)

    def tree(self, shape: Shape, is_subject: np.ndarray, stability: np.ndarray, sampling: Sampling, jobs: int) -> Tree:
        """The tree of all pictures, copies included, from the `shape` of the distinct ones. It has no atoms yet."""
        (parent, node), (indices, squares), vectors = shape, self.neighbours, self.vectors
        distinct, group = self.copies.distinct, self.copies.group
        spacing, centres = place.spacing_of(squares), centres_of(vectors, node, len(parent))
        typicality = by_rows(
            lambda part: place.typicality(vectors[part], centres[node[part]], spacing), len(node), 2**14, 1
        )
        outlier = place.is_outlier(spacing, indices[:, :NEIGHBOURS], spacing)
        chances = np.ones((2, len(group)), np.float32)  # which need the rest of the record
        tree = Tree(
            parent=parent.astype(np.int32),
            pictures=Placement(node.astype(np.int32)[group], chances[0], typicality[group], outlier[group], chances[1]),
            neighbours=place.shown_neighbours(distinct[indices])[group],
            geometry=Geometry(
                self.space.centre,
                self.space.axes,
                vectors.astype(np.float16)[group],
                distinct,
                spacing[group],
                centres,
                place.learn_weights(vectors, indices, node, centres),
            ),
            dictionary=NodeAtoms.none(len(parent)),
            sampling=sampling,
            is_subject=is_subject,
            stability=stability,
        )
        chances[:] = np.array(place.left_out_probabilities(tree, vectors, distinct[indices], node, jobs))[:, group]
        return tree
