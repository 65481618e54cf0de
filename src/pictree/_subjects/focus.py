"""Neighbours that look past a ground which pictures of all kinds share.

A descriptor of the whole picture is led by whatever fills most of it. So a rough tree is built first, the patches that
all of its branches share are set aside, and the rest give each picture a second descriptor.
"""

import numpy as np

from pictree._core.patches import Patches
from pictree._core.space import spread_rows
from pictree._records.regions import Regions
from pictree._records.shape import Shape
from pictree._subjects.metric import learn_metric, measure
from pictree._subjects.regions import subject_descriptors


def focused(vectors: np.ndarray, patches: Patches, looks: Regions, rough: Shape, jobs: int) -> np.ndarray:
    """`vectors` with the second descriptor beside them. It weighs the more, the less it is just the mean patch."""
    second = subject_descriptors(looks, rough, patches, jobs)
    sample = spread_rows(len(vectors), 1000)
    means = np.stack([patches.read(picture, picture + 1).mean(axis=0) for picture in sample])
    one, other = (rows - rows.mean(axis=0, dtype=np.float64) for rows in (second[sample], means))
    spread = np.square(one).sum() * np.square(other).sum()
    weight = np.float32(1 - (one * other).sum() ** 2 / spread if spread else 0)
    return np.hstack([vectors, weight * measure(learn_metric(second, jobs), second)]) / np.hypot(1, weight)
