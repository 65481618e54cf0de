from dataclasses import replace

import numpy as np
import pytest

from pictree._analysis.words.names import with_names
from pictree._analysis.words.node_words import node_words
from pictree._records.attributes import Attributes
from pictree._records.columns import Column
from pictree._records.edits import Edit
from pictree._records.names import Name
from tests.analysis.words.collection import clusters, contents_of, tree_of

PARENT = [-1, 0, 0, 1, 1, 2, 2]
WORDS = {3: ["2019", "pet", "dog"], 4: ["2019", "pet", "cat"], 5: ["2019", "car"], 6: ["2019", "car"]}
NODES = 3 + np.arange(80) % 4


def collection(words=WORDS, tagged=80):
    """Each leaf has 20 pictures. The first `tagged` pictures have the words of their leaf."""
    own = [words.get(node, []) if picture < tagged else [] for picture, node in enumerate(NODES)]
    return contents_of(clusters(80, 4)[0], own, tree_of(PARENT, NODES))


def texts(contents):
    return [name and name.text for name in with_names(contents).node_names]


@pytest.mark.parametrize("tagged", [80, 16])
def test_a_parent_gets_what_its_children_share(tagged):
    assert texts(collection(tagged=tagged)) == ["all pictures", "pet", "car", "dog", "cat", "car", "car"]


def test_words_on_one_or_two_pictures_name_nothing():
    assert texts(collection({3: ["kangaroo"], 5: ["ARK017737"]}, tagged=8))[1:] == [None] * 6
    assert with_names(collection({})).node_names == [None] * 7


def test_a_word_of_one_child_does_not_name_the_parent():
    assert texts(collection({3: ["dog"], 4: ["cat"]}))[1:] == ["dog, cat", None, "dog", "cat", None, None]
    assert with_names(collection({3: ["dog"]})).node_names[1:4] == [
        Name("dog", "words", guess=True),
        None,
        Name("dog", "words"),
    ]


def test_a_place_names_nothing():
    contents = collection({3: ["USA", "elk"], 4: ["USA"], 5: ["car"]})
    assert texts(contents)[1] == "USA"
    assert "USA" not in str(texts(contents.with_columns(country=Column.of_texts(["usa"] * 80))))


def test_a_name_keeps_the_order_of_a_caption_and_says_nothing_twice():
    assert texts(collection({3: ["golf", "course"], 5: ["boat", "boats", "cars"]}))[3::2] == [
        "golf, course",
        "boat, cars",
    ]


def test_verbs_and_fillers_do_not_become_names():
    captions = {3: ["two", "arranged", "boats"], 4: ["road", "goes", "meanders"], 5: ["constitute"], 6: ["Alfred"]}
    assert texts(collection(captions))[3:] == ["boats", "road", None, "Alfred"]


def test_no_name_is_longer_than_40_characters():
    names = texts(collection({3: ["x" * 307], 4: ["A" * 30, "B" * 30], 5: ["C" * 40], 6: ["C" * 40]}))
    assert names[3:5] == [None, "A" * 30]
    assert max(len(name or "") for name in names) == 40


def test_the_users_names_stay_and_change_no_other():
    earlier = [None, Name("Ours", "user"), Name("stale", "words"), Name("Cat", "user")]
    assert texts(replace(collection(), node_names=earlier))[1:5] == ["Ours", "car", "Cat", "cat"]


def test_dropped_pictures_do_not_count():
    dropped = Edit("drop", "", pictures=np.flatnonzero(NODES == 4).tolist())
    names = texts(replace(collection(), history=[dropped]))
    assert names[4] is None
    assert "cat" not in " ".join(filter(None, names))


def test_a_name_records_its_runners_up():
    candidates = with_names(collection()).node_names[3].candidates
    assert [(candidate.text, candidate.share) for candidate in candidates] == [("dog", 1), ("pet", 1)]
    assert candidates[0].score > candidates[1].score


def test_attributes_are_named_in_the_same_way():
    strengths = np.zeros((80, 2), "f4")
    strengths[NODES == 4, 0] = strengths[::5, 1] = 1
    attributes = Attributes(strengths, np.zeros((2, 32), "f4"), {}, 0, {}, {})
    assert with_names(replace(collection(), attributes=attributes)).attribute_names == [Name("cat", "words"), None]


def test_a_node_lists_its_telling_words_before_its_common_ones():
    contents = collection()
    assert node_words(contents.tree, contents.pictures.words, 2)[3] == ["dog", "2019"]


def test_a_word_and_its_plural_count_as_one():
    assert texts(collection({3: ["boat"], 4: ["boats"]}))[1] == "boat"
