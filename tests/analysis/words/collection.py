"""Small models put together by hand, with no fit."""

import hashlib
import io
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path

import numpy as np
from PIL import Image

from pictree._analysis.tags.tagger import fit_tagger
from pictree._core.run import Progress, Run
from pictree._features.describer import thumbnail
from pictree._records.blobs import Blobs
from pictree._records.contents import Contents
from pictree._records.features import FeatureSettings, View
from pictree._records.pictures import Pictures
from pictree._records.tree import Placement, Tree

RUN = Run(jobs=1)


@dataclass
class Heard(Progress):
    lines: list[str] = field(default_factory=list)

    def say(self, message):
        self.lines.append(message)

    warn = say


def clusters(count, groups, noise=0.5, seed=0, width=32):
    """Descriptors and their groups, which take turns. The centres do not depend on the seed."""
    labels = np.arange(count) % groups
    centres = np.random.default_rng(99).normal(size=(groups, width))
    return (centres[labels] + noise * np.random.default_rng(seed).normal(size=(count, width))).astype("f4"), labels


def tree_of(parent, nodes):
    ones = np.ones(len(nodes), np.float32)
    unused = {part.name: None for part in fields(Tree) if part.default is part.default_factory is MISSING}
    placement = Placement(np.asarray(nodes, np.int32), ones, ones, ones < 0)
    is_leaf = ~np.isin(np.arange(len(parent)), parent)
    return Tree(**{**unused, "parent": np.array(parent, np.int32), "pictures": placement}, is_subject=is_leaf)


def encoded(image, kind="PNG", **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def contents_of(descriptors, words=None, tree=None, pictures=None, folder=None):
    """`pictures` are the bytes of files, which are written to `folder` if there is one."""
    count = len(descriptors)
    words = words or [[] for _ in range(count)]
    files = [f"{index}.png" for index in range(count)]
    images = [Image.open(io.BytesIO(data)).convert("RGB") for data in pictures or []]
    for file, data in zip(files, pictures if folder else [], strict=False):
        Path(folder, file).write_bytes(data)
    table = Pictures(
        files=files,
        folders=[str(folder)],
        folder=np.full(count, 0 if folder else -1, np.int32),
        relative=files,
        digests=[hashlib.sha256(data).hexdigest() for data in pictures or map(np.ndarray.tobytes, descriptors)],
        sizes=np.array([image.size for image in images] or [(0, 0)] * count, np.int32),
        words=words,
        thumbnails=Blobs.of([thumbnail(image) for image in images] or [b""] * count),
        skipped=[],
    )
    view = View(FeatureSettings(), descriptors, Blobs.of([b""] * count), None)
    return Contents(table, view, tree, tagger=fit_tagger(descriptors, words, 0, RUN))
