"""Collections drawn from known trees."""

import numpy as np

from pictree._app.trees import TreeSettings, fit_tree
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run

# A tree is a list of subtrees, and a leaf is its number of images.
UNEVEN = [[[30, 24], 36, [20, 28, 22]], 40, [26, 34], [25, 25, 30, 20]]


def leaves_of(tree, path=()):
    if isinstance(tree, int):
        return [(path, tree)]
    return [leaf for index, subtree in enumerate(tree) for leaf in leaves_of(subtree, (*path, index))]


def planted_patches(tree, seed=0, features=48, patches=40, atoms=5, use=0.5, noise=0.05, evenness=None):
    """Each node owns `atoms` atoms, and each patch mixes those of one node on its image's path.

    With `evenness`, each image has its own Dirichlet mix of levels. Returns the images and their true paths.
    """
    rng = np.random.default_rng(seed)
    owned, images, paths = {}, [], []
    for path, size in leaves_of(tree):
        nodes = [path[:depth] for depth in range(len(path) + 1)]
        for node in nodes:
            owned.setdefault(node, rng.normal(size=(atoms, features)) / np.sqrt(features))
        dictionary = np.stack([owned[node] for node in nodes])
        for _ in range(size):
            mix = None if evenness is None else rng.dirichlet(np.full(len(nodes), evenness))
            levels = rng.choice(len(nodes), patches, p=mix)
            codes = (rng.random((patches, atoms)) < use) * np.abs(rng.normal(size=(patches, atoms)))
            images.append(
                np.einsum("pk,pkf->pf", codes, dictionary[levels]) + rng.normal(0, noise, (patches, features))
            )
            paths.append(path)
    order = rng.permutation(len(images))
    return [images[index] for index in order], [paths[index] for index in order]


def planted_vectors(tree, seed=0, features=32, step=1.0, shrink=0.7, noise=0.3):
    """One vector an image: each node's mean is a random step from its parent's, shorter at each level."""
    rng = np.random.default_rng(seed)
    steps, images, paths = {}, [], []
    for path, size in leaves_of(tree):
        for depth in range(len(path)):
            steps.setdefault(path[: depth + 1], rng.normal(0, step * shrink**depth, features))
        mean = sum((steps[path[: depth + 1]] for depth in range(len(path))), np.zeros(features))
        images += list(mean + rng.normal(0, noise, (size, 1, features)))
        paths += [path] * size
    return images, paths


def fit_rows(rows, constraints=None, **options):
    """The tree of one vector an image, as `--embeddings` gives it."""
    rows, settings = rows.astype(np.float32), TreeSettings.of(**options)
    patches = ArrayPatches(rows, np.arange(len(rows) + 1))
    return fit_tree(patches, rows, None, settings, 0, Run(), constraints=constraints)


def fit_images(images, words=None, run=None, **options):
    """The tree of images that are known by their patches alone."""
    means = np.array([image.mean(axis=0) for image in images], np.float32)
    return fit_tree(ArrayPatches.of(images), means, words, TreeSettings.of(**options), 0, run or Run(1))


def clouds(sizes, centres, seed=0):
    """Rows of unit variance around the `centres`, and the group of each."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return centres[groups] + np.random.default_rng(seed).normal(size=(len(groups), centres.shape[1])), groups


def subjects_of(tree):
    return tree.subjects()[tree.pictures.node]


def paths_of(tree):
    return [tree.path(node) for node in tree.pictures.node]
