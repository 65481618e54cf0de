"""What each group's patches look like, and which patches stand out in the collection."""

from dataclasses import dataclass

import numpy as np

from pictree._analysis.regions.evidence import pooled
from pictree._core.patches import Patches, map_pictures
from pictree._core.space import spread_rows, unit_rows
from pictree._core.threads import serial_blas
from pictree._records.copies import row_keys
from pictree._records.features import NETWORKS, View
from pictree._records.shape import Shape

_AXES = 48  # the first of the projection; more would be slower and find no better regions
_SAMPLE_PICTURES, _SAMPLE_PATCHES = 256, 256  # the second from each picture
_CENTRED = 0.05  # a mean patch shorter than this, beside patches of length 1, shows no direction
_TAKEN_UP = 0.3  # the weight of the second part of salience, against 1 for the first
_CONTRAST = 1.7  # the standard deviation of salience, once it is pooled


def learn_directions(patches: Patches, view: View) -> tuple[np.ndarray, np.ndarray]:
    """The `scales` and the `salience` of a `Regions`.

    A network's token stands out if it is unlike the collection's mean token, as walls, sky and grass are not, and if it
    is of a kind that the class tokens take up. The user's vectors have only the first part, and
    classic features neither.
    """
    rows = spread_rows(len(patches.offsets) - 1, _SAMPLE_PICTURES)
    sample = [
        own[spread_rows(len(own), _SAMPLE_PATCHES), :_AXES] for own in (patches.read(row, row + 1) for row in rows)
    ]
    values = np.concatenate(sample)
    variances = values.var(axis=0)
    scales = (variances + 1e-3 * variances.mean() + 1e-20) ** -0.25
    kind, projection = view.settings.kind, view.projection
    assert projection is not None
    axes = projection.axes[:_AXES]
    with serial_blas():
        unusual = -projection.scale * axes @ projection.mean
        if kind not in (*NETWORKS, "embeddings") or np.linalg.norm(unusual) < _CENTRED:
            return scales, np.zeros_like(scales)
        salience = unusual / ((values @ unusual).std() + 1e-20)
        if kind in NETWORKS:
            classes = view.descriptors[rows, : len(projection.mean)].astype(np.float32)
            classes = unit_rows((classes - classes.mean(axis=0)) @ axes.T * scales)
            units = unit_rows(np.stack(sample) * scales)
            likeness = units @ classes[:, :, None]
            taken_up = scales * (units * (likeness - likeness.mean(axis=1, keepdims=True))).mean(axis=(0, 1))
            salience += _TAKEN_UP * taken_up / ((values @ taken_up).std() + 1e-20)
        spread = np.concatenate([pooled(own, salience)[1] for own in sample]).std()
    return scales, salience * _CONTRAST / (spread + 1e-20)


def summarise(patches: Patches, scales: np.ndarray, jobs: int) -> np.ndarray:
    """For each picture, the mean direction of its patches."""

    def means(values: np.ndarray, offsets: np.ndarray, _: slice) -> np.ndarray:
        sums = np.add.reduceat(unit_rows(values[:, : len(scales)] * scales), offsets[:-1])
        return np.asarray(sums / np.diff(offsets)[:, None], np.float16)

    return np.concatenate(map_pictures(means, patches, jobs))


@dataclass(frozen=True)
class Signatures:
    """A node's signature is the direction in which its pictures' summaries differ from those of the collection."""

    sums: np.ndarray  # (nodes, features), of the centred summaries; exact copies count once
    sizes: np.ndarray  # (nodes,)
    centre: np.ndarray

    @classmethod
    def of(cls, summaries: np.ndarray, shape: Shape) -> "Signatures":
        distinct = np.unique(np.rec.fromarrays([row_keys(summaries), shape.leaf]), return_index=True)[1]
        distinct = distinct[summaries[distinct].any(axis=1)]
        rows, ends = summaries[distinct].astype(np.float32), shape.leaf[distinct]
        centre, sums = (
            rows.sum(axis=0) / max(len(rows), 1),
            np.zeros((len(shape.parent), summaries.shape[1]), np.float32),
        )
        np.add.at(sums, ends, rows - centre)
        return cls(shape.totals(sums), shape.totals(np.bincount(ends, minlength=len(sums))), centre)

    def along(self, paths: np.ndarray, without: np.ndarray | None) -> np.ndarray:
        """Unit rows for each picture's path, and NaN past its end.

        A member's own summary is left out, or any picture would look like its group.
        """
        sums, sizes = self.sums[paths], self.sizes[paths, None]
        if without is not None:
            sums = (sums - (without - self.centre)[:, None]) * (sizes > 1)
        return np.where(paths[..., None] < 0, np.nan, unit_rows(sums * (sizes < self.sizes[0]))).astype(np.float32)
