"""What is said of attributes, in a tree of ten nodes whose picture `i` ends at node `i % 10`."""

from dataclasses import replace

import numpy as np
import pytest

from pictree import PictreeError
from pictree._analysis.attributes.crossing import crossings
from pictree._analysis.attributes.describe import best_crops, shares, strongest, tied_words
from pictree._analysis.attributes.shortcuts import shortcuts
from pictree._records.attributes import Attributes
from pictree._records.blobs import Blobs
from pictree._records.columns import Column
from pictree._records.names import Name
from pictree._render.tables.attributes import attribute_list_table, shortcuts_table
from tests.render.report.synthetic import planted, without_words

BASE = planted(200, attributes=0, grid=8)
INDEX = np.arange(200)
NODE = INDEX % 10


def having(*columns, heat=None):
    strengths = np.stack(columns, axis=1).astype(np.float32)
    attributes = Attributes(strengths, np.zeros((len(columns), 48), np.float32), {}, 0, {}, {}, heat=heat)
    tree = replace(BASE.tree, is_subject=np.isin(np.arange(10), [2, 3, 4, 5]), ids=np.arange(10) * 10, next_id=100)
    return replace(BASE, attributes=attributes, tree=tree)


def test_shares_strongest_pictures_and_words():
    strengths = np.zeros((100, 2), np.float32)
    strengths[:20, 0], strengths[20:30, 0], strengths[::7, 1] = np.linspace(1, 2, 20), -1, 1
    attributes = Attributes(strengths, np.eye(2), {}, 0, {}, {})
    words = [["photo", "boat" if row < 20 else "desert" if row < 30 else "other"] for row in range(100)]
    words[19].append("once")
    assert shares(attributes).tolist() == [0.3, 0.15]
    assert strongest(attributes, 0, 1, 3).tolist() == [19, 18, 17]
    assert strongest(attributes, 0, -1, 50).tolist() == list(range(20, 30))
    assert strongest(attributes, 1, -1, 3).tolist() == []
    assert tied_words(attributes, words) == [["boat"], []]
    assert tied_words(attributes, [[]] * 100) == [[], []]


def test_a_crop_frames_the_hot_patches():
    maps = np.zeros((200, 8, 8), np.uint8)
    maps[0, 4:, :4], maps[1], maps[2:, 0, 0] = 255, 255, 255
    contents = having(200 - INDEX, heat=Blobs.of(list(map(bytes, maps))))
    (first, quarter), (second, whole) = best_crops(contents, 0, 2)
    assert (first, second) == (0, 1) and whole == (0, 0, 1, 1)
    np.testing.assert_allclose(quarter, (0, 0.5, 0.5, 0.5), atol=0.06)
    assert best_crops(having(200 - INDEX), 0, 2) == []


def test_attributes_that_cross_subjects_come_first_and_those_that_repeat_a_node_last():
    contents = having(
        np.isin(NODE, [2, 6, 7]), np.isin(NODE, [3, 5]) & (INDEX < 60), np.isin(NODE, [3, 4, 5, 6]) & (INDEX < 70)
    )
    assert [(one.attribute, one.subjects, one.repeats) for one in crossings(contents)] == [
        (2, [2, 3, 4, 5], None),
        (1, [3, 5], None),
        (0, [2], 2),
    ]
    rows = attribute_list_table(contents).records()
    assert [(row["rank"], row["subjects"], row["repeats"]) for row in rows[:2]] == [(3, [20], 20), (2, [30, 50], None)]
    assert [one.attribute for one in crossings(replace(contents, tree=None))] == [0, 1, 2]
    names = [Name("sure", "machine"), None, Name("unsure", "machine", guess=True)]
    assert [one.attribute for one in crossings(replace(contents, attribute_names=names))] == [0, 2, 1]


def test_a_shortcut_is_an_attribute_that_a_label_shares_with_a_few_other_pictures():
    water = ((NODE == 3) & (INDEX != 13)) | ((INDEX > 170) & (NODE != 3))
    contents = having(water, NODE == 3, np.random.default_rng(0).random(200) < 0.7)
    labelled = contents.with_columns(label=Column.of_texts(["boat" if node == 3 else f"other {node}" for node in NODE]))
    assert [(one.label, one.attribute) for one in shortcuts(contents)] == [("kind3", 0)]
    (row,) = shortcuts_table(labelled).records()
    assert (row["label"], row["pictures"], row["share"], row["exceptions"]) == ("boat", 20, 0.95, ["img/00013.jpg"])
    assert row["share_elsewhere"] == pytest.approx(26 / 180, abs=1e-3)


def test_shortcuts_without_labels_name_the_command_that_gives_them():
    with pytest.raises(PictreeError, match="pictree label"):
        shortcuts_table(without_words(having(NODE)))
