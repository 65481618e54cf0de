"""What the report, the notebook view and the figures all show of a model: names, typical pictures and crops."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath

import numpy as np

from pictree._records.contents import Contents, tree_of
from pictree._records.names import Name
from pictree._records.patch_layout import label_map


@dataclass(frozen=True)
class Crop:
    """A patch's bounding box, in fractions of its picture's width and height."""

    picture: int
    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True)
class NodeAtom:
    atom: int
    usage: float  # the share of the node's patches that use it
    crops: list[Crop]


def title(contents: Contents) -> str:
    """The name of the pictures' folder, or of its parent where the name says nothing."""
    if not contents.pictures.folders:
        return "Pictures"
    folder = PurePath(contents.pictures.folders[0])
    generic = folder.name.lower() in {"images", "img", "imgs", "data", "train", "test", "val"}
    return (folder.parent.name if generic else "") or folder.name or "Pictures"


def name_at(names: list[Name | None], index: int) -> Name | None:
    return names[index] if index < len(names) else None


def node_name(contents: Contents, node: int) -> Name | None:
    """The root has a name only if the user gave it one."""
    name = name_at(contents.node_names, node)
    return name if node or (name and name.source == "user") else None


def node_label(contents: Contents, node: int) -> str:
    otherwise = f"Group {contents.tree.ids[node]}" if contents.tree and node else "All pictures"
    return _label(node_name(contents, node), otherwise)


def attribute_label(contents: Contents, attribute: int) -> str:
    return _label(name_at(contents.attribute_names, attribute), f"Attribute {attribute}")


def _label(name: Name | None, otherwise: str) -> str:
    return otherwise if name is None else name.text + "?" * name.guess


def typical_order(contents: Contents) -> np.ndarray:
    """All pictures from typical to odd, such that any node's first few cover its leaves and outliers come last."""
    if contents.tree is None:
        return np.arange(len(contents.pictures.files))
    placed = contents.tree.pictures
    sizes = np.bincount(placed.node)
    by_node = np.lexsort((-placed.typicality, placed.node))
    rank = np.empty(len(by_node))
    rank[by_node] = np.arange(len(by_node)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    standing = np.where(sizes[placed.node] > 1, rank / np.maximum(sizes[placed.node] - 1, 1), 0.5)
    return np.lexsort((-placed.typicality, standing, placed.outlier))


def typical_members(contents: Contents) -> list[np.ndarray]:
    """For each node, the pictures at it or below, from typical to odd."""
    order = typical_order(contents)
    if contents.tree is None:
        return [order]
    position = np.argsort(order)
    return [members[np.argsort(position[members])] for members in contents.tree.shape.members()]


def largest_branches(
    contents: Contents, members: list[np.ndarray], top: int, depth: int, most: int
) -> dict[int, list[int]]:
    """The children, largest first, of the nodes to unfold so as to show at most `most` nodes below `top`.

    The largest nodes unfold first, down to `depth`. Only `top` may lose children, if it has too many.
    """
    shape = tree_of(contents).shape
    children = [sorted(nodes, key=lambda node: -len(members[node])) for nodes in shape.children()]
    children[top], levels = children[top][:most], shape.depths() - shape.depths()[top]
    unfolded: dict[int, list[int]] = {}
    for node in sorted(range(len(members)), key=lambda node: -len(members[node])):
        if (node == top or shape.parent[node] in unfolded) and levels[node] < depth and 0 < len(children[node]) <= most:
            unfolded[node], most = children[node], most - len(children[node])
    return unfolded


def node_atoms(contents: Contents, node: int, most: int | None = None) -> list[NodeAtom]:
    """The atoms that set `node` apart, each with the patches that use it most."""
    tree = tree_of(contents)
    atoms = []
    for atom, examples in zip(
        tree.dictionary.marking[node, :most].tolist(), tree.dictionary.examples[node].tolist(), strict=False
    ):
        if atom >= 0:
            crops = [_crop(contents, picture, patch) for picture, patch in examples if picture >= 0]
            atoms.append(NodeAtom(atom, float(tree.dictionary.usage[node, atom]), [crop for crop in crops if crop]))
    return atoms


def _crop(contents: Contents, picture: int, patch: int) -> Crop | None:
    offsets = contents.pictures.thumbnails.offsets
    box = _box(contents.view.regions[picture], patch) if offsets[picture] < offsets[picture + 1] else None
    return box and Crop(picture, *box)


@lru_cache(maxsize=1024)
def _box(regions: bytes, patch: int) -> tuple[float, float, float, float] | None:
    labels = label_map(regions)
    if labels is None or patch not in labels:
        return None
    (rows, columns), (height, width) = np.nonzero(labels == patch), labels.shape
    left, top, right, bottom = int(columns.min()), int(rows[0]), int(columns.max()) + 1, int(rows[-1]) + 1
    return left / width, top / height, (right - left) / width, (bottom - top) / height
