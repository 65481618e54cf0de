"""Small models without a tree, made of real pictures or of vectors alone."""

import hashlib
import io
from dataclasses import replace

import numpy as np
from PIL import Image
from skimage import data

from pictree._analysis.audit.audit import Audit
from pictree._core.run import Run
from pictree._features.describer import thumbnail
from pictree._records.blobs import Blobs
from pictree._records.columns import Column
from pictree._records.contents import Contents
from pictree._records.features import FeatureSettings, View
from pictree._records.pictures import Pictures

RUN = Run(jobs=1)


def photo(name, side=240):
    image = Image.fromarray(getattr(data, name)()).convert("RGB")
    image.thumbnail((side, side))
    return image


def of_vectors(descriptors, labels=None):
    count, none = len(descriptors), Blobs.of([b""] * len(descriptors))
    files, words = [f"{row}.jpg" for row in range(count)], [[label] for label in labels or []] or [[]] * count
    digests = [hashlib.sha256(row.tobytes()).hexdigest() for row in descriptors]
    pictures = Pictures(files, [], np.full(count, -1), files, digests, np.zeros((count, 2), np.int32), words, none, [])
    return Contents(pictures, View(FeatureSettings(), descriptors.astype(np.float32), none, None))


def of_images(images, folder=None, alike=(), labels=None, splits=None, formats=None):
    """Descriptors are random, but for the rows `alike`, which lie close together. Files are written to `folder`.

    `formats` has "PNG", or a JPEG's quality, for some rows.
    """
    descriptors = np.random.default_rng(0).normal(size=(len(images), 32))
    descriptors[list(alike)] = descriptors[0] + 0.05 * descriptors[list(alike)]
    contents, saved = of_vectors(descriptors, labels), []
    for row, (file, image) in enumerate(zip(contents.pictures.files, images, strict=True)):
        how = (formats or {}).get(row, 90)
        image.save(stream := io.BytesIO(), **({"format": how} if how == "PNG" else {"format": "JPEG", "quality": how}))
        saved.append(stream.getvalue())
        if folder:
            (folder / file).write_bytes(saved[-1])
    pictures = replace(
        contents.pictures,
        folders=[str(folder)] if folder else [],
        folder=np.full(len(images), 0 if folder else -1),
        digests=[hashlib.sha256(one).hexdigest() for one in saved],
        sizes=np.array([image.size for image in images], np.int32),
        thumbnails=Blobs.of([thumbnail(Image.open(io.BytesIO(one)).convert("RGB")) for one in saved]),
        columns={"split": Column.of_texts(splits)} if splits else {},
    )
    return replace(contents, pictures=pictures)


def found(contents, *issues):
    """The issue of each flagged picture, among `issues` if any are named."""
    return {one.picture: one.issue for one in Audit(contents, RUN).findings if not issues or one.issue in issues}
