"""The atoms that set nodes apart: one row a node, each atom by the patches that use it most."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from pictree._core.errors import PictreeError
from pictree._records.contents import Contents
from pictree._render import summary
from pictree._render.drawing import draw_atom, draw_mean_patch
from pictree._render.figures.sheet import GREY, TILE_PIXELS, WIDTH, Sheet, strip_width
from pictree._render.tiles import crop_tile

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_NODES, _ATOMS, _TILES = 12, 3, 4
_ROW, _TILE, _GAP = 0.6, 0.4, 0.1
_MOST_PICTURES = 200  # whose patches are averaged for a node


def plot_atoms(contents: Contents, nodes: Sequence[int] | None = None) -> Figure:
    """For the nodes with these ids, by default the root's largest children.

    With pixels or HOG, a row starts with the node's mean patch, and an atom is drawn before the patches that use it.
    """
    tree = contents.tree
    assert tree is not None
    members = tree.shape.members()
    if nodes is None:
        nodes = summary.largest_branches(contents, members, 0, 1, _NODES).get(0, [0])
    else:
        nodes = [tree.row_of(node) for node in nodes]
    rows = [[(atom, _tiles(contents, atom)) for atom in summary.node_atoms(contents, node)[:_ATOMS]] for node in nodes]
    if not any(tiles for row in rows for _, tiles in row):
        raise PictreeError("There is nothing to draw: these nodes have no atoms with patches of pictures.")
    sheet = Sheet(_ROW * len(rows))
    step = strip_width(_TILES, _TILE) + _GAP
    left = WIDTH - _ATOMS * step + _GAP - 0.02
    for index, (node, row) in enumerate(zip(nodes, rows, strict=True)):
        y = _ROW * index + _TILE / 2 + 0.03
        room, below = left - _GAP, y + _TILE / 2 + 0.08
        if mean := _mean_patch(contents, node, members[node]):
            room -= _TILE + _GAP
            sheet.tiles(room + _GAP - 0.05, y, [mean.resize((TILE_PIXELS, TILE_PIXELS))], _TILE)
            sheet.text(room + _GAP - 0.05, below, "mean", color=GREY, fontsize=6)
        sheet.text(0.02, y, summary.node_label(contents, node), room)
        for column, (atom, tiles) in enumerate(row):
            sheet.tiles(left + column * step, y, tiles, _TILE)
            caption = f"atom {atom.atom}, in {atom.usage:.0%} of patches"
            sheet.text(left + column * step, below, caption, color=GREY, fontsize=6)
    return sheet.figure


def _mean_patch(contents: Contents, node: int, members: np.ndarray) -> Image.Image | None:
    """Of the node's patches, read anew from the thumbnails. Without sampled levels, those are all its pictures'."""
    assert contents.tree is not None
    levels, thumbnails = contents.tree.dictionary.levels, contents.pictures.thumbnails
    depth = len(contents.tree.shape.path(node))

    def chosen(row: int) -> np.ndarray | slice:
        return slice(None) if levels is None else np.flatnonzero(np.frombuffer(levels[row], np.uint8) == depth)

    sample = (row for row in members[:: len(members) // _MOST_PICTURES + 1] if thumbnails[row])
    pictures = ((Image.open(io.BytesIO(thumbnails[row])).convert("RGB"), chosen(row)) for row in sample)
    return draw_mean_patch(contents.view.settings, pictures)


def _tiles(contents: Contents, atom: summary.NodeAtom) -> list[Image.Image]:
    assert contents.tree is not None
    drawing = draw_atom(contents.view.settings, contents.view.projection, contents.tree.dictionary.atoms[atom.atom])
    drawn = [drawing.resize((TILE_PIXELS, TILE_PIXELS))] if drawing else []
    return drawn + [crop_tile(contents, crop, TILE_PIXELS) for crop in atom.crops[: _TILES - len(drawn)]]
