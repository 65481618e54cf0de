"""Regions where the answer is known: in made-up patches, and in photographs seen by the real network."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from skimage import data

from pictree._analysis.regions.find import placed_regions, with_regions
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._features.extract import extract
from pictree._features.networks.dinov2 import RELEASE
from pictree._features.projection import learn_projection, projected
from pictree._io.pictures.discover import discover
from pictree._records.blobs import Blobs
from pictree._records.features import FeatureSettings, Projection, View
from pictree._records.patch_layout import patch_centres
from pictree._records.regions import Regions
from pictree._records.shape import Shape
from pictree._records.tree import Placement

PARENT = np.array([-1, 0, 0, 0, 1, 1])
PATCHES, FEATURES = 36, 96
LOOKS = np.random.default_rng(0).normal(size=(len(PARENT) + 1, FEATURES))  # one for each node, and for a new one
VIEW = View(
    FeatureSettings("embeddings"), None, None, Projection(np.zeros(FEATURES, "f"), np.eye(FEATURES, dtype="f"), 1)
)


@dataclass(frozen=True)
class Groups:
    """As much of a tree as regions need. Each leaf is a subject."""

    shape: Shape
    regions: Regions | None = None

    @property
    def pictures(self):
        return Placement(self.shape.leaf, None, None, None)

    def subjects(self):
        return np.arange(len(self.shape.parent))


def collages(leaves, seed=0):
    """Each picture has the root's ground, and 15% to 60% of its patches from its leaf."""
    rng, leaf = np.random.default_rng(seed), np.repeat(leaves, 30)
    inside = rng.random((len(leaf), PATCHES)) < rng.uniform(0.15, 0.6, (len(leaf), 1))
    return LOOKS[inside * leaf[:, None]] + rng.normal(0, 0.6, (*inside.shape, FEATURES)), leaf, inside


def fitted(values, tree, jobs=1):
    patches = ArrayPatches.of(values)
    return with_regions(tree, VIEW, patches, patches, Blobs.of([b""] * len(values)), Run(jobs=jobs))


def rows_of(blobs):
    return np.array([np.frombuffer(blob, np.uint8) for blob in blobs])


def overlap(found, true):
    return (((found > 0) & true).sum(axis=1) / ((found > 0) | true).sum(axis=1)).mean()


VALUES, LEAF, INSIDE = collages([2, 3, 4, 5])
TREE = Groups(Shape(PARENT, LEAF))


@pytest.fixture(scope="module")
def tree():
    return fitted(VALUES, TREE)


def test_the_subjects_patches_are_its_region_on_any_number_of_threads(tree):
    levels, evidence = rows_of(tree.regions.levels), rows_of(tree.regions.evidence)
    assert overlap(levels, INSIDE) > 0.9 and (levels == INSIDE * TREE.shape.depths()[LEAF, None]).mean() > 0.9
    assert np.median(evidence[INSIDE]) > 3 * max(np.median(evidence[~INSIDE]), 1)
    assert tree.regions.probabilities.data.mean() > 0.8 * 255
    np.testing.assert_array_equal(rows_of(fitted(VALUES, TREE, jobs=3).regions.evidence), evidence)


def test_control_with_patches_shuffled_among_the_pictures_the_overlap_is_gone():
    order = np.random.default_rng(0).permutation(INSIDE.size)
    levels = rows_of(fitted(VALUES.reshape(-1, FEATURES)[order].reshape(VALUES.shape), TREE).regions.levels)
    assert overlap(levels, INSIDE.ravel()[order].reshape(INSIDE.shape)) < 0.3


def test_a_picture_has_no_region_alone_with_its_copies_at_the_root_or_in_the_wrong_group():
    values = np.concatenate([VALUES, collages([6])[0][[0, 0, 0, 1, 2]]])
    shape = Shape(np.append(PARENT, 0), np.append(LEAF, [6, 6, 6, 0, 2]))
    assert not rows_of(fitted(values, Groups(shape)).regions.levels)[len(LEAF) :].any()


def test_placed_and_added_pictures_get_regions_and_earlier_ones_keep_theirs(tree):
    values, leaf, inside = collages([3, 6], seed=2)
    placed = placed_regions(tree, VIEW, ArrayPatches.of(values[:30]), Blobs.of([b""] * 30), leaf[:30], Run())
    assert overlap(rows_of(placed.levels), inside[:30]) > 0.9
    grown = fitted(values, replace(tree, shape=Shape(np.append(PARENT, 0), np.append(LEAF, leaf))))
    earlier, familiar, novel = np.split(rows_of(grown.regions.levels), [len(LEAF), len(LEAF) + 30])
    np.testing.assert_array_equal(earlier, rows_of(tree.regions.levels))
    assert overlap(familiar, inside[:30]) > 0.9 and overlap(novel, inside[30:]) > 0.9


@pytest.mark.skipif(RELEASE.needs_download(None), reason="needs DINOv2: python scripts/test.py --networks")
@pytest.mark.parametrize("common", ["watermark", "ground", "thing"])
def test_what_a_group_rests_on_lights_up(common, tmp_path):
    """Every picture has a thing on a ground. The second group differs from the first in what is `common` to it."""
    rng, boxes, leaf = np.random.default_rng(0), [], np.repeat([1, 2], 9)
    things = [Image.fromarray(own()) for own in (data.astronaut, data.coffee, data.rocket, data.chelsea)]
    grounds = [Image.fromarray(own()).convert("RGB") for own in (data.grass, data.gravel, data.moon, data.brick)]
    for number, has in enumerate([""] * 9 + [common] * 9):
        left, top = rng.integers(0, 176, 2).tolist()
        picture = grounds[3 if has == "ground" else number % 3].crop((left, top, left + 336, top + 336))
        picture.paste(things[3 if has == "thing" else number // 3 % 3].resize((160, 160)), (left, top))
        boxes.append((left, top, left + 160, top + 160))
        if has == "watermark":
            left, top = int(rng.integers(0, 180)), 280 if top < 88 else 10
            ImageDraw.Draw(picture).text((left, top), "STOCK", "white", ImageFont.load_default(46), stroke_width=1)
            boxes[-1] = (left, top, left + 155, top + 55)
        picture.save(tmp_path / f"{number:02}.png")
    settings, run = FeatureSettings(), Run()
    seen = extract(discover(tmp_path), settings, run)
    view = View(settings, seen.descriptors, seen.regions, learn_projection(seen, settings, run))
    with projected(seen.patches, view.projection, run) as patches:
        tree = with_regions(Groups(Shape(PARENT[:3], leaf)), view, seen.patches, patches, seen.regions, run)
    centres = 336 * patch_centres(tree.regions.layouts[0])
    assert len(centres) == 12 * 12
    brightest, boxes = centres[rows_of(tree.regions.evidence).argmax(axis=1)], np.array(boxes)
    in_box = ((boxes[:, :2] <= brightest) & (brightest <= boxes[:, 2:])).all(axis=1)
    assert np.count_nonzero(in_box[9:] == (common != "ground")) >= 8
