"""Checks that the parts of a model fit together. Compiled kernels do not check their indices."""

import numpy as np

from pictree._features.record import Blobs
from pictree._geometry.space import Space
from pictree._model.contents import Contents, Pictures, View
from pictree._store.files import Damage
from pictree._tree.record import Tree


def check_consistency(contents: Contents) -> None:
    count = len(contents.pictures.files)
    _check_pictures(contents.pictures, count)
    width = _check_view("view", contents.view, count)
    nodes = _check_tree(contents.tree, count) if contents.tree else 0
    _need(len(contents.node_names) in (0, nodes), "node_names does not have one entry for each node")
    if attributes := contents.attributes:
        view = contents.attribute_view
        seen = _check_view("attribute_view", view, count) if view else width
        found = _shaped("attributes.strengths", attributes.strengths, count, None)[1]
        _shaped("attributes.components", attributes.components, found, seen)
        _need(len(contents.attribute_names) in (0, found), "attribute_names does not have one entry for each attribute")
    if tagger := contents.tagger:
        _check_space("tagger.space", tagger.space, width)
        examples = _indices("tagger.examples", tagger.examples, 0, count, None)[0]
        uses = _indices("tagger.word_ids", tagger.word_ids, 0, len(tagger.vocabulary), None)[0]
        _offsets("tagger.word_offsets", tagger.word_offsets, examples, uses)
        _indices("tagger.likely_words", tagger.likely_words, -1, len(tagger.vocabulary), count, None)
    if semantics := contents.semantics:
        embedded = _indices("semantics.embedded", semantics.embedded, 0, count, None)[0]
        size = _shaped("semantics.vectors", semantics.vectors, embedded, None)[1]
        _shaped("semantics.term_vectors", semantics.term_vectors, len(semantics.terms), size)
        _shaped("semantics.background", semantics.background, None, size)
        _shaped("semantics.baseline", semantics.baseline, count)
        _check_space("semantics.space", semantics.space, width)
        anchors = _indices("semantics.anchors", semantics.anchors, 0, count, None)[0]
        _shaped("semantics.coefficients", semantics.coefficients, anchors, size)


def _check_pictures(pictures: Pictures, count: int) -> None:
    _need(len(set(pictures.files)) == count > 0, "pictures.files is empty or repeats a name")
    for name in ("relative", "digests", "words"):
        _need(len(getattr(pictures, name)) == count, f"pictures.{name} does not have one entry for each picture")
    _need(all(len(row) == 2 for row in pictures.skipped), "pictures.skipped does not hold files with reasons")
    _indices("pictures.folder", pictures.folder, -1, len(pictures.folders), count)
    _shaped("pictures.sizes", pictures.sizes, count, 2)
    _check_blobs("pictures.thumbnails", pictures.thumbnails, count)


def _check_view(name: str, view: View, count: int) -> int:
    _check_blobs(f"{name}.regions", view.regions, count)
    if view.projection:
        raw = _shaped(f"{name}.projection.mean", view.projection.mean, None)[0]
        _shaped(f"{name}.projection.axes", view.projection.axes, None, raw)
    return _shaped(f"{name}.descriptors", view.descriptors, count, None)[1]


def _check_tree(tree: Tree, count: int) -> int:
    nodes = _indices("tree.parent", tree.parent, -1, len(tree.parent.ravel()), None)[0]
    ordered = nodes > 0 and (tree.parent < np.arange(nodes)).all() and (tree.parent[1:] >= 0).all()
    _need(bool(ordered), "tree.parent is not a tree with each parent before its children")
    _indices("tree.pictures.node", tree.pictures.node, 0, nodes, count)
    for name in ("probability", "typicality", "outlier"):
        _shaped(f"tree.pictures.{name}", getattr(tree.pictures, name), count)
    _indices("tree.neighbours", tree.neighbours, -1, count, count, None)
    atoms = _shaped("tree.atoms", tree.atoms, None, None)[0]
    _shaped("tree.usage", tree.usage, nodes, atoms)
    shown = _indices("tree.node_atoms", tree.node_atoms, -1, atoms, nodes, None)[1]
    _shaped("tree.atom_examples", tree.atom_examples, nodes, shown, None, 2)
    _indices("tree.atom_examples", tree.atom_examples[..., 0], -1, count, nodes, shown, None)
    _offsets("tree.patch_offsets", tree.patch_offsets, count, _shaped("tree.patch_levels", tree.patch_levels, None)[0])
    return nodes


def _check_space(name: str, space: Space, width: int) -> None:
    _shaped(f"{name}.centre", space.centre, width)
    _shaped(f"{name}.axes", space.axes, width, None)


def _check_blobs(name: str, blobs: Blobs, count: int) -> None:
    _offsets(f"{name}.offsets", blobs.offsets, count, _shaped(f"{name}.data", blobs.data, None)[0])


def _offsets(name: str, offsets: np.ndarray, count: int, total: int) -> None:
    _indices(name, offsets, 0, total + 1, count + 1)
    rising = offsets[0] == 0 and offsets[-1] == total and (offsets[1:] >= offsets[:-1]).all()
    _need(bool(rising), f"{name} does not rise from 0 to {total}")


def _indices(name: str, array: np.ndarray, start: int, stop: int, *shape: int | None) -> tuple[int, ...]:
    inside = array.dtype.kind in "iu" and (not array.size or (start <= array.min() and array.max() < stop))
    _need(bool(inside), f"{name} does not hold whole numbers from {start} to {stop - 1}")
    return _shaped(name, array, *shape)


def _shaped(name: str, array: np.ndarray, *shape: int | None) -> tuple[int, ...]:
    """None stands for any length."""
    fits = array.ndim == len(shape) and all(due in (None, got) for due, got in zip(shape, array.shape, strict=True))
    _need(fits, f"{name} has the shape {array.shape}, which does not fit the rest")
    return array.shape


def _need(condition: bool, damage: str) -> None:
    if not condition:
        raise Damage(damage)
