"""Images drawn from a known tree."""

import numpy as np


def leaves_of(tree, path=()):
    if isinstance(tree, int):
        return [(path, tree)]
    return [leaf for index, subtree in enumerate(tree) for leaf in leaves_of(subtree, (*path, index))]


def planted_patches(tree, seed=0, features=48, patches=40, atoms=5, use=0.5, noise=0.05):
    """Each node owns `atoms` atoms, and each patch mixes those of one node on its image's path.

    A tree is a list of subtrees, and a leaf is its number of images. Returns the images and their true paths.
    """
    rng = np.random.default_rng(seed)
    owned, images, paths = {}, [], []
    for path, size in leaves_of(tree):
        nodes = [path[:depth] for depth in range(len(path) + 1)]
        for node in nodes:
            owned.setdefault(node, rng.normal(size=(atoms, features)) / np.sqrt(features))
        dictionary = np.stack([owned[node] for node in nodes])
        for _ in range(size):
            levels = rng.choice(len(nodes), patches)
            codes = (rng.random((patches, atoms)) < use) * np.abs(rng.normal(size=(patches, atoms)))
            images.append(
                np.einsum("pk,pkf->pf", codes, dictionary[levels]) + rng.normal(0, noise, (patches, features))
            )
            paths.append(path)
    order = rng.permutation(len(images))
    return [images[index] for index in order], [paths[index] for index in order]
