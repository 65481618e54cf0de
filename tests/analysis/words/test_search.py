import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pictree import PictreeError
from pictree._analysis.words.index import FOUND, TERM, WORD
from pictree._analysis.words.query import Phrases
from pictree._analysis.words.search import search_like
from pictree._analysis.words.stems import stems
from pictree._app.search import find
from pictree._core.run import Run
from tests.analysis.words.collection import RUN, Heard, clusters, contents_of

WORDS = [["tennis court", "grass"], ["golf-course", "grass"], ["Boats", "water"], ["beach", "water"], ["東京"]]


@pytest.fixture(scope="module")
def contents():
    descriptors, labels = clusters(200, 5)
    return contents_of(descriptors, [WORDS[label] if index < 50 else [] for index, label in enumerate(labels)])


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("beach", {3}),
        (" BOATS ", {2}),
        ("water", {2, 3}),
        ("tennis court", {0}),
        ("golf course", {1}),
        ("grass, tennis court", {0}),
        ("boats on the water!", {2}),
        ("東京", {4}),
        ("boat", {2}),
        ("The beaches, and water.", {3}),
        ("tennis courts", {0}),
        ("tennis", {0}),
    ],
)
def test_search_finds_tagged_and_untagged_pictures(contents, text, groups):
    assert np.array_equal(find(contents, text, RUN) >= FOUND, np.isin(np.arange(200) % 5, list(groups)))


def test_a_word_on_one_picture_puts_that_picture_first_and_its_like_next():
    descriptors, labels = clusters(400, 40, noise=0.2)
    words = [[f"w{label}"] + ["rex"] * (index == 7) for index, label in enumerate(labels)]
    order = np.argsort(-find(contents_of(descriptors, words), "rex", RUN))
    assert order[0] == 7
    assert set(labels[order[:10]]) == {7}


def test_without_the_network_an_unknown_word_finds_nothing_and_one_line_says_why(contents):
    heard = Heard()
    assert not find(contents, "grass, beech", Run(1, heard)).any()
    assert len(heard.lines) == 1 and "nearest are: beach" in heard.lines[0] and "pictree name" in heard.lines[0]
    with pytest.raises(PictreeError, match="empty"):
        find(contents, " ", RUN)


def test_a_file_is_found_by_its_name_and_not_by_part_of_a_number(contents):
    assert np.flatnonzero(find(contents, "19.png", RUN)).tolist() == [19]


def test_a_model_without_words_points_to_naming():
    with pytest.raises(PictreeError, match="pictree name"):
        find(contents_of(clusters(5, 1)[0]), "dog", RUN)


@pytest.mark.parametrize("count", [10, 100])
def test_search_by_example_ranks_itself_then_its_group(count):
    descriptors, labels = clusters(count, 5)
    scores = search_like(contents_of(descriptors), descriptors[3])
    assert scores.argmax() == 3
    assert set(labels[np.argsort(-scores)[: count // 5]]) == {3}


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text(max_size=30), st.lists(st.text(min_size=1, max_size=10), min_size=1, max_size=5))
def test_any_query_parses_and_any_known_word_is_found(text, vocabulary):
    vocabulary = [known.replace(",", "") for known in vocabulary]
    phrases = Phrases(vocabulary, [TERM] * len(vocabulary))
    assert all(phrase.words and set(phrase.texts) <= set(range(len(vocabulary))) for phrase in phrases.parse(text)[0])
    found, is_known = phrases.parse(vocabulary[0])
    assert is_known and [0 in phrase.texts for phrase in found] == [True] * bool(stems(vocabulary[0]))


@pytest.mark.parametrize(
    ("text", "wanted", "is_known"),
    [
        ("dogs", [[0, 2]], True),
        ("hot dogs", [[1]], True),
        ("mice, CAFE", [[3], [4]], True),
        ("mice CAFE", [[3], [4]], False),
        ("anime", [[]], False),
        ("the who", [[6]], True),
    ],
)
def test_a_term_is_found_whole_and_a_users_word_by_any_part(text, wanted, is_known):
    texts = ["dog", "hot dog", "Anna's dog", "mouse", "café", "animal", "The Who"]
    found = Phrases(texts, [WORD if text[0].isupper() else TERM for text in texts]).parse(text)
    assert ([phrase.texts for phrase in found[0]], found[1]) == (wanted, is_known)
