"""A tree of scikit-learn's handwritten digits, from raw patches, with the published model.

python examples/digits.py [FOLDER]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_mutual_info_score

import pictree

DEPTH = 3  # that is drawn


def patches_of(images, side=6, step=1):
    """For each 8 x 8 image, its overlapping squares. They do not say where in the image they were."""
    squares = sliding_window_view(images / 16, (side, side), axis=(1, 2))[:, ::step, ::step]
    return list(squares.reshape(len(images), -1, side * side))


def draw_tree(paths, images):
    """Each node is the mean of its images, with their number."""
    nodes = sorted({path[:depth] for path in paths for depth in range(DEPTH + 1)})
    tips = [node for node in nodes if not any(other[:-1] == node for other in nodes if other)]
    across = {node: np.mean([x for x, tip in enumerate(tips) if tip[: len(node)] == node]) for node in nodes}
    figure, axes = plt.subplots(figsize=(0.5 * len(tips) + 1, DEPTH + 1.2), layout="constrained")
    for node in nodes:
        x, y, members = across[node], -2 * len(node), [path[: len(node)] == node for path in paths]
        axes.plot([across[node[:-1]], x], [min(y + 2, 0), y], color="0.7", zorder=-1)
        axes.imshow(images[members].mean(axis=0), cmap="gray_r", extent=(x - 0.45, x + 0.45, y - 0.45, y + 0.45))
        axes.text(x, y - 0.5, sum(members), ha="center", va="top", fontsize=7)
    axes.set(xlim=(-1, len(tips)), ylim=(-2 * DEPTH - 1, 0.6))
    axes.set_axis_off()
    return figure


def main(folder, count=1797, sweeps=None):
    digits = load_digits()
    images, labels = digits.images[:count], digits.target[:count]
    tree = pictree.NestedDictionaryLearning(n_sweeps=sweeps, random_state=0).fit(patches_of(images))
    agreement = adjusted_mutual_info_score(labels, tree.labels_)
    print(f"{len(set(tree.labels_))} groups, whose adjusted mutual information with the digits is {agreement:.2f}.")
    draw_tree(tree.paths_, images).savefig(Path(folder) / "digits.png", dpi=120)
    return agreement


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else ".")
