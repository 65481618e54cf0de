"""The default tree as a scikit-learn clusterer."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from pictree._core.errors import PictreeError
from pictree._core.run import Run, count_jobs
from pictree._records.copies import Copies
from pictree._records.sampling import Sampling
from pictree._records.shape import Shape
from pictree._samplers.streams import seed_from
from pictree._subjects.infer import infer
from pictree._subjects.metric import NEIGHBOURS, graph_of, neighbours_of
from pictree._subjects.observed import observe
from pictree._subjects.place import place
from pictree._subjects.settings import USUAL_DEPTH, SubjectSettings
from pictree._subjects.stability import stability_of
from pictree._subjects.survey import Survey


class SubjectTree(ClusterMixin, BaseEstimator):
    """Group vectors of any kind into a tree, and choose the cut through it that a person would call the subjects.

    This is the tree of `pictree fit`, without the pictures. It needs no number of clusters and no reduction of the
    dimensions beforehand, and can stand in for HDBSCAN in a pipeline or in BERTopic. Unlike HDBSCAN it gives every row
    a subject, so no label is -1; see `outliers_` and `probabilities_`. Data with no groups gives one subject.

    Parameters
    ----------
    detail : {"coarse", "normal", "fine"}, default="normal"
        How narrow the subjects and the leaves are.
    max_depth : int, default=8
        The most levels below the root. A node has at most 12 children.
    random_state : int, RandomState, Generator or None, default=None
        One seed gives one result, on any number of threads.
    n_jobs : int or None, default=None
        The number of threads. None means all cores.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's subject, numbered from 0, the largest first.
    probabilities_ : ndarray of shape (n_samples,)
        The chance that the row is of the kind that its subject stands for.
    outliers_ : ndarray of shape (n_samples,)
        Whether the row is far from its neighbours.
    paths_ : list of tuple
        For each row, the nodes from the root's child down to its leaf.
    parents_ : ndarray of shape (n_nodes,)
        Each node's parent. The root is node 0, and has -1.
    subject_nodes_ : ndarray of shape (n_subjects,)
        The node of each subject.
    """

    def __init__(
        self,
        *,
        detail: str = "normal",
        max_depth: int = USUAL_DEPTH,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.detail = detail
        self.max_depth = max_depth
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None, *, words: list[list[str]] | None = None) -> "SubjectTree":
        """Infer the tree of `X`, of shape (n_samples, n_features). `y` is ignored.

        `words` has a list of words for each row, which may be empty. Rows with like words are drawn together.
        """
        settings, run = SubjectSettings(self.max_depth, self.detail), Run(count_jobs(self.n_jobs))
        rows = validate_data(self, X, dtype=(np.float32, np.float64, np.float16))
        if words is not None and (len(words) != len(rows) or any(isinstance(own, str) for own in words)):
            raise PictreeError(f"words must hold one list of words for each of the {len(rows)} rows.")
        self._seed = seed_from(self.random_state)
        # Rows of any size or offset are brought into the range in which single precision holds their differences.
        self._offset = np.median(rows[:: len(rows) // 1000 + 1], axis=0).astype(np.float64)
        self._scale = float(np.abs(rows[:: len(rows) // 1000 + 1] - self._offset).mean()) or 1.0
        self._rows = self._scaled(rows)

        survey = Survey.of(self._rows, words, Copies.of(self._rows), run)
        observed = observe(survey.descriptors, survey.vectors, survey.neighbours, survey.words, run.jobs)
        shape, is_subject, _, trace = infer(observed, settings, self._seed, run)
        unmeasured = np.ones(len(is_subject), np.float32)
        self._tree = tree = survey.tree(shape, is_subject, unmeasured, Sampling({}, trace, 0), run.jobs)

        subjects = np.flatnonzero(is_subject)
        self.subject_nodes_ = subjects[np.argsort(-tree.shape.sizes()[subjects], kind="stable")]
        self.labels_ = self._labels(tree.pictures.node)
        self.probabilities_ = tree.pictures.subject_probability.astype(np.float64)
        self.outliers_, self.parents_ = tree.pictures.outlier, tree.parent
        paths = [tree.shape.path(node) for node in range(len(tree.parent))]
        self.paths_ = [paths[node] for node in tree.pictures.node.tolist()]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The subject of each row, by its neighbours among the fitted ones. A fitted row gets its fitted subject."""
        check_is_fitted(self)
        rows = self._scaled(validate_data(self, X, dtype=(np.float32, np.float64, np.float16), reset=False))
        return self._labels(place(self._tree, self._rows, rows, Run(count_jobs(self.n_jobs))).node)

    def stability(self) -> np.ndarray:
        """For each node, from 0 to 1, how much of it comes back when part of the rows are grouped afresh."""
        check_is_fitted(self)
        tree, jobs = self._tree, count_jobs(self.n_jobs)
        points = tree.geometry.vectors[tree.geometry.distinct].astype(np.float32)
        shape = Shape(tree.parent, tree.pictures.node[tree.geometry.distinct])
        return stability_of(shape, points, graph_of(*neighbours_of(points, NEIGHBOURS, jobs)), self._seed, jobs)

    def _scaled(self, rows: np.ndarray) -> np.ndarray:
        scaled = np.subtract(rows, self._offset.astype(rows.dtype), dtype=np.promote_types(rows.dtype, np.float32))
        scaled /= self._scale
        return np.ascontiguousarray(scaled, np.float32)

    def _labels(self, node: np.ndarray) -> np.ndarray:
        label = np.zeros(len(self._tree.parent), np.int64)
        label[self.subject_nodes_] = np.arange(len(self.subject_nodes_))
        return label[self._tree.subjects()[node]]
