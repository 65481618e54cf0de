"""A small model with awkward names, built without fitting."""

import hashlib
from dataclasses import MISSING, fields

import numpy as np

from pictree._records.attributes import Attributes
from pictree._records.blobs import Blobs
from pictree._records.contents import Contents
from pictree._records.features import FeatureSettings, View
from pictree._records.names import Name
from pictree._records.pictures import Pictures
from pictree._records.tree import Placement, Tree
from tests.io.inputs.made import encoded, lay_out, scene

FILES = ["a/1.png", "b/1.png", "=1+1.png", "é #%.png", "top.png"]
NODES = [3, 3, 2, 1, 0]
NAMES = [None, Name("../x", "user"), Name("=1+1", "words"), Name("boats|<&>\x1b", "machine", guess=True)]


def model(folder, files=FILES, nodes=NODES, names=NAMES, on_disk=True):
    """The root has the children 1 and 2, and 3 is below 1."""
    count, none = len(files), np.empty(0)
    if on_disk:
        lay_out(folder, {file: encoded(scene(8 + index, 8)) for index, file in enumerate(files)})
    blobs = Blobs.of([b""] * count)
    pictures = Pictures(
        files=files,
        folders=[str(folder)],
        folder=np.full(count, 0 if on_disk else -1),
        relative=files,
        digests=[hashlib.sha256(encoded(scene(8 + index, 8))).hexdigest() for index in range(count)],
        sizes=np.full((count, 2), 8),
        words=[["boat"] if node == 3 else [] for node in nodes],
        thumbnails=blobs,
        skipped=[["bad.jpg", "empty file"]],
    )
    chances = np.full(count, 0.9, np.float32)
    tree = Tree(
        **{
            **{field.name: none for field in fields(Tree) if field.default is field.default_factory is MISSING},
            "parent": np.array([-1, 0, 0, 1]),
            "pictures": Placement(np.array(nodes), chances, chances / 2, np.array(nodes) == 0, chances),
            "is_subject": np.array([False, False, True, True]),
            "stability": np.ones(4, np.float32),
        }
    )
    strengths = np.zeros((count, 2), np.float32)
    strengths[0] = -1.5, 2e-7
    attributes = Attributes(
        **{**dict.fromkeys(Attributes.__dataclass_fields__, none), "strengths": strengths, "components": np.eye(2)}
    )
    return Contents(
        pictures,
        View(FeatureSettings("hog"), np.zeros((count, 2)), blobs, None),
        tree,
        attributes,
        node_names=names,
        attribute_names=[Name("water", "machine")],
    )


def snapshot(folder):
    """What is in a folder: the bytes of each file, the target of each link."""
    paths = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return {
        path.relative_to(folder).as_posix(): path.readlink() if path.is_symlink() else path.read_bytes()
        for path in paths
    }
