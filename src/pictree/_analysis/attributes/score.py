"""The attributes of any pictures, whether the fit saw them or not."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from pictree._analysis.attributes.detector import Detector
from pictree._analysis.attributes.patch_space import PatchSpace
from pictree._core.errors import PictreeError
from pictree._core.patches import Patches, map_pictures
from pictree._core.space import unit_rows
from pictree._core.threads import blocks, serial_blas
from pictree._records.attributes import Attributes
from pictree._records.blobs import Blobs
from pictree._records.regions import CERTAIN
from pictree._samplers.factors.coding import BLOCK_ROWS, Coder

LEAST_AREA = 0.04  # a picture has an attribute if this share of its patches show it


@dataclass(frozen=True)
class Scores:
    """The fields of `Attributes` that have a row for each picture."""

    strengths: np.ndarray
    probabilities: np.ndarray
    heat: Blobs | None = None


def require_finite(descriptors: np.ndarray) -> None:
    broken = np.count_nonzero(~np.isfinite(descriptors).all(axis=1))
    if broken:
        raise PictreeError(f"The features of {broken} of {len(descriptors)} pictures hold NaN or infinite values.")


def score(attributes: Attributes, descriptors: np.ndarray, patches: Patches | None, jobs: int = 1) -> Scores:
    """`patches` are the raw ones, and may be None for attributes of whole pictures."""
    count, features = attributes.components.shape
    if descriptors.shape[1] != features:
        raise PictreeError(f"The attributes were fitted on {features} features a picture, not {descriptors.shape[1]}.")
    require_finite(descriptors)
    if attributes.settings.get("rows") == "patches":
        assert patches is not None
        return _of_patches(attributes, patches, jobs)
    strengths = np.zeros((len(descriptors), count), np.float32)
    probabilities = np.zeros(strengths.shape, np.float16)
    with serial_blas():
        for rows in blocks(len(descriptors), BLOCK_ROWS):
            strengths[rows], probabilities[rows] = _of_pictures(attributes, descriptors[rows])
    return Scores(strengths, probabilities)


def extend(
    attributes: Attributes, descriptors: np.ndarray, patches: Patches | None = None, jobs: int = 1
) -> Attributes:
    """Append the scores of new pictures. The attributes and the earlier scores stay as they are."""
    new = score(attributes, descriptors, patches, jobs)
    return replace(
        attributes,
        strengths=np.concatenate([attributes.strengths, new.strengths]),
        probabilities=np.concatenate([attributes.probabilities, new.probabilities]),
        heat=None if attributes.heat is None or new.heat is None else attributes.heat.join(new.heat),
    )


def picture_response(responses: np.ndarray) -> np.ndarray:
    """From the (patches, attributes) responses of one picture, those that `LEAST_AREA` of it reaches."""
    return np.sort(responses, axis=0)[-math.ceil(LEAST_AREA * len(responses))]


def space_and_detector(attributes: Attributes) -> tuple[PatchSpace, Detector]:
    """Of the default preset."""
    return _stored(attributes, PatchSpace), _stored(attributes, Detector)


def _of_patches(attributes: Attributes, patches: Patches, jobs: int) -> Scores:
    space, detector = space_and_detector(attributes)
    if patches.dim != len(space.mean):
        raise PictreeError(f"These patches have {patches.dim} features, but the model's have {len(space.mean)}.")

    def of_block(values: np.ndarray, offsets: np.ndarray, _: slice) -> tuple[np.ndarray, np.ndarray, list[bytes]]:
        responses = [detector.responses(space.embed(own)) for own in np.split(values, offsets[1:-1])]
        strengths, probabilities = _read(detector, np.array(list(map(picture_response, responses))))
        heat = [
            np.rint(CERTAIN * detector.presence(own).T[row != 0]).astype(np.uint8).tobytes()
            for own, row in zip(responses, strengths, strict=True)
        ]
        return strengths, probabilities, heat

    strengths, probabilities, heat = zip(*map_pictures(of_block, patches, jobs), strict=True)
    blobs = Blobs.of([own for block in heat for own in block])
    return Scores(np.concatenate(strengths), np.concatenate(probabilities).astype(np.float16), blobs)


def _of_pictures(attributes: Attributes, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if attributes.settings["preset"] == "published":
        coder = _stored(attributes, Coder)
        codes = coder.encode(descriptors)
        return codes.strengths / np.sqrt(coder.variances), codes.presence
    space, detector = space_and_detector(attributes)
    return _read(detector, detector.responses(unit_rows(space.project(descriptors))))


def _read(detector: Detector, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    probabilities = detector.presence(responses)
    return np.where(probabilities > 0.5, detector.strengths(responses), 0), probabilities


def _stored(attributes: Attributes, record: Any) -> Any:
    return record(**{field.name: attributes.scoring[field.name] for field in fields(record)})
