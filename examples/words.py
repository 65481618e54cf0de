"""Pictures with words, as in the tree paper: the words shape the tree, and the tree then tags new pictures.

The pictures are small crops of the photographs that come with scikit-image, and a patch is a superpixel's colour and
texture. Only some of each picture's words are given.

    python examples/words.py
"""

import numpy as np
from skimage import color, data, filters, segmentation

import pictree

WORDS = {
    "brick": ["texture", "grey", "brick"],
    "grass": ["texture", "grey", "grass"],
    "chelsea": ["photograph", "brown", "cat"],
    "immunohistochemistry": ["microscope", "brown", "tissue"],
    "hubble_deep_field": ["telescope", "dark", "galaxies"],
    "rocket": ["photograph", "dark", "sky"],
}
SIDE = 64


def crop_of(picture, rng):
    top, left = (rng.integers(length - SIDE) for length in picture.shape[:2])
    crop = picture[top : top + SIDE, left : left + SIDE] / 255
    return crop if crop.ndim == 3 else color.gray2rgb(crop)


def superpixels_of(crop):
    regions, grey = segmentation.slic(crop, n_segments=25, compactness=30), color.rgb2gray(crop)
    edges = [np.abs(edge(grey)) ** 0.5 for edge in (filters.sobel_h, filters.sobel_v, filters.laplace)]
    layers = np.dstack([color.rgb2lab(crop) / [100, 30, 30], *edges])
    return np.array([layers[regions == region].mean(axis=0) for region in np.unique(regions)])


def main(each=60, sweeps=60):
    rng, names = np.random.default_rng(0), list(WORDS) * each
    pictures = {name: getattr(data, name)() for name in WORDS}
    patches = [superpixels_of(crop_of(pictures[name], rng)) for name in names]
    known = 2 * len(names) // 3
    words = [[word for word in WORDS[name] if rng.random() < 0.7] for name in names[:known]]

    tree = pictree.NestedDictionaryLearning(n_components=64, n_sweeps=sweeps, random_state=0)
    tree.fit(patches[:known], words=words)
    vocabulary, draw = np.array(tree.vocabulary_), tree.draws_[0][-1]
    print("The likeliest words of the commonest paths, in the last draw:")
    for node in np.argsort(-np.bincount(draw.labels))[:8]:
        print(f"  {np.sum(draw.labels == node):3} pictures: {', '.join(vocabulary[np.argsort(-draw.psi[node])[:3]])}")

    tags = vocabulary[np.argsort(-tree.word_proba(patches[known:]), axis=1)[:, :3]]
    right = np.mean([np.isin(own, WORDS[name]) for own, name in zip(tags, names[known:], strict=True)])
    print(f"Of the three likeliest words for each new picture, {right:.0%} are right.")
    return right


if __name__ == "__main__":
    main()
