"""Model contents with a planted tree, built without any fit."""

import io
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from pictree._records.attributes import Attributes
from pictree._records.blobs import Blobs
from pictree._records.contents import Contents
from pictree._records.features import FeatureSettings, View
from pictree._records.names import Name
from pictree._records.node_atoms import NodeAtoms
from pictree._records.patch_layout import grid_regions
from pictree._records.pictures import Pictures
from pictree._records.regions import Regions
from pictree._records.sampling import Sampling
from pictree._records.tree import Geometry, Placement, Tree

PARENTS = (-1, 0, 0, 0, 1, 1, 2, 2, 4, 4)
GRID = 4
_ATOMS, _ATOM_FEATURES, _FEATURES = 24, 36, 48


def jpeg(seed: int, size: tuple[int, int] = (64, 48)) -> bytes:
    """A blotchy picture of its own for each seed."""
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1] // 8, size[0] // 8, 3), dtype=np.uint8)
    stream = io.BytesIO()
    Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC).save(stream, "jpeg", quality=80)
    return stream.getvalue()


def random_parents(nodes: int, widest: int = 8, seed: int = 0) -> list[int]:
    rng, parents, parent = np.random.default_rng(seed), [-1], 0
    while len(parents) < nodes:
        parents += [parent] * int(rng.integers(max(2, widest // 3), widest + 1))
        parent += 1
    return parents[:nodes]


def steady_trace(**levels: float) -> dict[str, np.ndarray]:
    """Forty sweeps that climb for ten and then swing about each level."""
    sweeps = np.arange(40.0)
    return {name: level + np.minimum(sweeps - 10, 0) + sweeps % 3 for name, level in levels.items()}


def planted(
    count: int = 120,
    parents: Sequence[int] = PARENTS,
    attributes: int = 3,
    thumbnails: Sequence[bytes] | None = None,
    grid: int = GRID,
) -> Contents:
    """Picture `i` is `img/i.jpg`, ends at node `i % nodes` and is tagged `kind<node>` and `even` or `odd`.

    Within a node, earlier pictures are more typical. The last picture is an outlier. A picture's rows of patches go
    from the root at the top to its own node at the bottom. Attribute `k` is positive in pictures that are 0 modulo
    `k + 3` and negative in those that are 1, and stronger in later ones. `thumbnails` are used in turn, as copies.
    """
    rng, index = np.random.default_rng(0), np.arange(count)
    ends = (index % len(parents)).astype(np.int32)
    thumbnails = thumbnails or [jpeg(seed) for seed in range(count)]
    files = [f"img/{i:05}.jpg" for i in index]
    pictures = Pictures(
        files=files,
        folders=["/pictures/holiday"],
        folder=np.zeros(count, np.int32),
        relative=files,
        digests=[f"{i % len(thumbnails) if thumbnails[0] else i:032x}" for i in index],
        sizes=np.tile(np.int32([640, 480]), (count, 1)),
        words=[[f"kind{end}", "odd" if i % 2 else "even"] for i, end in enumerate(ends)],
        thumbnails=Blobs.of([thumbnails[i % len(thumbnails)] for i in index]),
        skipped=[["img/broken.jpg", "the file is cut short"]],
    )
    descriptors = rng.normal(size=(len(parents), _FEATURES))[ends] + 0.7 * rng.normal(size=(count, _FEATURES))
    regions = Blobs.of([grid_regions(grid, grid)] * count)
    return Contents(
        pictures,
        View(FeatureSettings(), descriptors.astype(np.float32), regions, None),
        tree=_tree(np.int32(parents), ends, grid, rng),
        attributes=_attributes(index, attributes, rng) if attributes else None,
        node_names=[None, *(Name(f"kind{node}", "words") for node in range(1, len(parents)))],
        attribute_names=[None] * attributes,
    )


def with_subjects(contents: Contents) -> Contents:
    """For the usual `PARENTS`: nodes 2 to 5 are the subjects, so pictures at 0 and 1 have none. 5 is unstable."""
    tree, nodes = contents.tree, np.arange(len(PARENTS))
    placed = replace(tree.pictures, subject_probability=np.full(len(contents.pictures), 0.93, np.float32))
    stability = np.where(nodes == 5, 0.2, 0.9).astype(np.float32)
    tree = replace(tree, pictures=placed, is_subject=np.isin(nodes, [2, 3, 4, 5]), stability=stability)
    return replace(contents, tree=tree)


def without_words(contents: Contents) -> Contents:
    pictures = replace(contents.pictures, words=[[] for _ in contents.pictures.files])
    return replace(contents, pictures=pictures, node_names=[], attribute_names=[], tagger=None)


def without_thumbnails(contents: Contents) -> Contents:
    """As from vectors alone."""
    count = len(contents.pictures.files)
    nothing = Blobs.of([b""] * count)
    unknown = {"folders": [], "folder": np.full(count, -1, np.int32), "sizes": np.zeros((count, 2), np.int32)}
    view = replace(contents.view, settings=FeatureSettings("embeddings"), regions=nothing)
    return replace(contents, pictures=replace(contents.pictures, thumbnails=nothing, **unknown), view=view)


def planted_regions(levels: np.ndarray, grid: int) -> Regions:
    """`levels` has a row of bytes for each picture. All that lies below the root is equally bright."""
    lit, none = Blobs.of(list(map(bytes, np.uint8(255) * (levels > 0)))), np.zeros(0, np.float32)
    layouts, summaries = Blobs.of([grid_regions(grid, grid)] * len(levels)), np.zeros((len(levels), 0), np.float16)
    sure = Blobs(np.full_like(lit.data, 255), lit.offsets)
    return Regions(layouts, Blobs.of(list(map(bytes, levels))), sure, lit, summaries, none, none)


def _tree(parent: np.ndarray, ends: np.ndarray, grid: int, rng: np.random.Generator) -> Tree:
    count, nodes = len(ends), len(parent)
    index, chances = np.arange(count), np.full(count, 0.875, np.float32)
    depth = np.zeros(nodes, int)
    for node in range(1, nodes):
        depth[node] = depth[parent[node]] + 1
    rows = np.repeat(np.arange(grid), grid)
    examples = np.arange(nodes)[:, None, None] + nodes * rng.integers(max(1, count // nodes), size=(nodes, 6, 6))
    return Tree(
        parent=parent,
        pictures=Placement(ends, chances, np.float32(1 - index / count), index == count - 1, chances.copy()),
        is_subject=(parent == 0) | (nodes == 1),
        stability=np.ones(nodes, np.float32),
        neighbours=((index[:, None] + nodes * np.arange(1, 13)) % count).astype(np.int32),
        dictionary=NodeAtoms(
            atoms=rng.normal(size=(_ATOMS, _ATOM_FEATURES)).astype(np.float32),
            usage=rng.random((nodes, _ATOMS), np.float32),
            marking=((np.arange(nodes)[:, None] + np.arange(6)) % _ATOMS).astype(np.int32),
            examples=np.stack([examples % count, rng.integers(grid**2, size=examples.shape)], -1).astype(np.int32),
        ),
        regions=planted_regions((rows * (depth[ends, None] + 1) // grid).astype(np.uint8), grid),
        sampling=Sampling(
            trace=steady_trace(log_likelihood=-5000, nodes=nodes + 10, atoms=_ATOMS),
            burn_in=10,
            settings={"preset": "default", "seed": 0, "max_depth": None},
        ),
        geometry=Geometry(
            np.zeros(_FEATURES),
            np.eye(_FEATURES, 2),
            np.zeros((count, 2), np.float16),
            index,
            np.ones(count),
            np.zeros((nodes, 2)),
            np.ones(2),
        ),
    )


def _attributes(index: np.ndarray, count: int, rng: np.random.Generator) -> Attributes:
    rest = index[:, None] % (np.arange(count) + 3)
    strengths = ((rest == 0).astype(np.float32) - (rest == 1)) * np.float32(1 + index[:, None])
    components = rng.normal(size=(count, _FEATURES)).astype(np.float32)
    return Attributes(strengths, components, steady_trace(log_likelihood=-900, attributes=count + 10), 10, {}, {})
