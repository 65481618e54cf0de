"""The tree paper's result: a tree of pictures with words, drawn with each node's atoms, typical pictures and words.

The pictures are small crops of the photographs that come with scikit-image, and their patches are raw pixels. Only
some of each picture's words are given. The tree then tags pictures that it has not seen.

    python examples/words.py [FOLDER]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from skimage import color, data, util

import pictree

WORDS = {
    "brick": ["texture", "grey", "brick"],
    "grass": ["texture", "grey", "grass"],
    "chelsea": ["photograph", "brown", "cat"],
    "immunohistochemistry": ["microscope", "brown", "tissue"],
    "hubble_deep_field": ["telescope", "dark", "galaxies"],
    "rocket": ["photograph", "dark", "sky"],
}
SIDE, PATCH = 96, 4  # in pixels. The patches are of the picture at a quarter of its size
DEPTH, SHOWN, FEWEST = 3, 5, 5  # the levels that are drawn; atoms and pictures for a node; the smallest node drawn


def crop_of(picture, rng):
    top, left = (rng.integers(length - SIDE) for length in picture.shape[:2])
    crop = picture[top : top + SIDE, left : left + SIDE] / 255
    return crop if crop.ndim == 3 else color.gray2rgb(crop)


def patches_of(crop):
    """Differences from mid grey."""
    small = util.view_as_blocks(crop, (4, 4, 1)).mean(axis=(3, 4, 5))
    return util.view_as_blocks(small - 0.5, (PATCH, PATCH, 3)).reshape(-1, PATCH * PATCH * 3)


def draw_tree(tree, crops, patches, words):
    """A row for each node, below its parent and to the right of it."""
    paths = sorted({path[:depth] for path in tree.paths_ for depth in range(DEPTH + 1)})
    members = {node: np.flatnonzero([path[: len(node)] == node for path in tree.paths_]) for node in paths}
    rows = {node: row for row, node in enumerate(node for node in paths if len(members[node]) >= FEWEST)}
    figure, axes = plt.subplots(figsize=(9, 0.5 * len(rows) + 0.5), layout="constrained")
    atoms_at, pictures_at, words_at = DEPTH + 1.5, DEPTH + SHOWN + 2, DEPTH + 2 * SHOWN + 2.3

    def tiles(pictures, left, row):
        for x, picture in enumerate(pictures):
            axes.imshow(picture.clip(0, 1), extent=(left + x, left + x + 0.9, row + 0.45, row - 0.45))

    for node, row in rows.items():
        own, depth = members[node], len(node)
        if node:
            axes.plot([depth - 0.8, depth - 0.8, depth - 0.1], [rows[node[:-1]] + 0.25, row, row], color="0.6")
        axes.text(depth, row, len(own), va="center")

        atoms = tree.components_[np.argsort(-tree.usage_[node[-1] if node else 0])[:SHOWN]]
        tiles(
            (0.5 + 0.5 * atoms / np.abs(atoms).max(axis=1, keepdims=True)).reshape(-1, PATCH, PATCH, 3), atoms_at, row
        )

        means = np.array([patches[picture].mean(axis=0) for picture in own])
        typical = own[np.argsort(np.linalg.norm(means - np.median(means, axis=0), axis=1))[:SHOWN]]
        tiles([crops[picture] for picture in typical], pictures_at, row)

        found, counts = np.unique([word for picture in own for word in words[picture]], return_counts=True)
        axes.text(words_at, row, ", ".join(found[np.argsort(-counts)[:3]]), va="center")
    for x, title in {0: "Pictures", atoms_at: "Atoms", pictures_at: "Typical pictures", words_at: "Words"}.items():
        axes.text(x, -0.8, title, weight="bold")
    axes.set(xlim=(-0.2, words_at + 5), ylim=(len(rows) - 0.4, -1.3))
    axes.set_axis_off()
    return figure


def main(folder, each=60, sweeps=None):
    rng, names = np.random.default_rng(0), list(WORDS) * each
    pictures = {name: getattr(data, name)() for name in WORDS}
    crops = [crop_of(pictures[name], rng) for name in names]
    patches, known = list(map(patches_of, crops)), 2 * len(names) // 3
    words = [[word for word in WORDS[name] if rng.random() < 0.7] for name in names[:known]]

    tree = pictree.NestedDictionaryLearning(n_components=64, n_sweeps=sweeps, random_state=0)
    tree.fit(patches[:known], words=words)
    draw_tree(tree, crops, patches, words).savefig(Path(folder) / "words.png", dpi=120)

    tags = np.array(tree.vocabulary_)[np.argsort(-tree.word_proba(patches[known:]), axis=1)[:, :3]]
    right = np.mean([np.isin(own, WORDS[name]) for own, name in zip(tags, names[known:], strict=True)])
    print(f"Of the three likeliest words for each new picture, {right:.0%} are right.")
    return right


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else ".")
