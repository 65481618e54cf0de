"""Names, keywords and search with a stand-in for the network, for which a picture's colour says what it shows."""

import io
import threading
from dataclasses import replace
from itertools import islice
from typing import ClassVar

import numpy as np
import pytest
from PIL import Image

from pictree import PictreeError
from pictree._analysis.words import embedding, seeing, terms
from pictree._analysis.words.index import FOUND
from pictree._analysis.words.keywords import SURE, keywords
from pictree._analysis.words.names import with_names
from pictree._analysis.words.shipped import prompt
from pictree._analysis.words.vocabulary import built_in
from pictree._app import name as naming
from pictree._app.look import look, looked, seen_note, unseen
from pictree._app.name import Naming
from pictree._app.search import find, search_for
from pictree._core.run import Run
from pictree._core.space import unit_rows
from pictree._features.networks.weights import Release, WeightsUnavailable
from pictree._records.attributes import Attributes
from pictree._records.columns import Column
from pictree._records.names import Name
from tests.analysis.words.collection import RUN, Heard, clusters, contents_of, encoded, tree_of

TERMS = built_in().terms
*VECTORS, NONSENSE = unit_rows(np.random.default_rng(0).normal(size=(len(TERMS) + 1, 256))).astype("f4")
VECTOR = dict(zip(TERMS, VECTORS, strict=True))
SHOWN = ["lion", "tiger", "apple", "pear", "guitar", "guitar"]  # by the leaves 4 to 9
PARENT = [-1, 0, 0, 0, 1, 1, 2, 2, 3, 3]
LEAF = np.arange(60) % 6
SNOWY = (LEAF == 5) | (np.arange(60) < 12)  # which their descriptors do not tell


class FakeNetwork:
    identity = ("fake",)
    seen: ClassVar[list] = []
    loaded: ClassVar[list] = []

    def __init__(self, weights, run):
        self.loaded.append(self)

    def embed_files(self, files, run):
        for label, data in files:
            self.seen.append(image := Image.open(io.BytesIO(data)))
            red, _, blue = image.getpixel((0, 0))
            shown = VECTOR[SHOWN[round(red / 40)]] + 0.6 * (blue > 100) * VECTOR["in snow"]
            yield label, unit_rows(shown + 0.5 * NONSENSE)

    def embed_texts(self, texts):
        self.seen += texts
        known = [[VECTOR[word] for word in text.split() if word in VECTOR] for text in texts]
        return unit_rows(np.array([sum(vectors) if vectors else NONSENSE for vectors in known]))


@pytest.fixture
def contents(tmp_path, monkeypatch):
    monkeypatch.setenv("PICTREE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(embedding, "Siglip", FakeNetwork)
    for module in (embedding, terms):
        monkeypatch.setattr(module, "shipped_vectors", lambda: VECTOR)
    monkeypatch.setattr(terms, "shipped_nonsense", lambda: NONSENSE)
    monkeypatch.setattr(seeing, "_FIRST", (18, 18))
    monkeypatch.setattr(Release, "needs_download", lambda *_: False)
    monkeypatch.setattr(Release, "locate", lambda *_: None)
    FakeNetwork.seen.clear()
    colours = zip((40 * LEAF).tolist(), range(0, 240, 4), (200 * SNOWY).tolist(), strict=True)
    pictures = [encoded(Image.new("RGB", (200, 8), colour)) for colour in colours]
    return contents_of(clusters(60, 6, noise=0.2)[0], None, tree_of(PARENT, LEAF + 4), pictures, tmp_path)


def name_all(contents, vocabulary=None, exact=False, run=RUN, over_words=False):
    return naming.name(contents, vocabulary, exact, None, run, over_words)


def first_named(contents):
    return Naming().begin("dinov2", RUN)(contents)


def texts(names):
    return [name and name.text for name in names]


def matches(contents, text):
    return np.flatnonzero(find(contents, text, RUN) >= FOUND).tolist()


def rows(mask):
    return np.flatnonzero(mask).tolist()


def test_a_parent_gets_the_broader_term_and_twins_say_how_they_differ(contents):
    names = name_all(contents).node_names
    assert texts(names)[:8] == ["all pictures", "wild cat", "fruit", "guitars", "lions", "tigers", "apples", "pear"]
    assert names[9] == Name("guitars in snow", "machine")
    assert names[8].text.startswith("guitars")
    assert not any(name.guess for name in names[:8])
    assert [candidate.text for candidate in names[4].candidates][:2] == ["lion", "wild cat"]


def test_a_parent_whose_children_share_nothing_lists_them(contents):
    names = name_all(replace(contents, tree=tree_of([-1, 0, 0, 0, 1, 2, 1, 2, 3, 3], LEAF + 4))).node_names
    assert set(names[1].text.split(", ")) == {"lions", "apples"}


def test_a_heading_names_a_group_of_subjects_but_never_a_subject(contents, monkeypatch):
    monkeypatch.setitem(globals(), "SHOWN", ["lion", "tiger", "lamp", "chair", "clock", "basket"])
    tree = tree_of([-1, 0, 0, 1, 1, 2, 2, 2, 2], LEAF + 3)
    assert name_all(replace(contents, tree=tree), exact=True).node_names[2] == Name("household items", "machine")
    cut = replace(tree, is_subject=np.isin(np.arange(9), [1, 2]))
    assert "household" not in name_all(replace(contents, tree=cut), exact=True).node_names[2].text


def test_a_collection_of_one_kind_says_the_kind_once(contents):
    guitars = replace(contents, tree=tree_of([-1, 0, 0], 1 + SNOWY)).take(np.flatnonzero(LEAF >= 4))
    names = texts(name_all(guitars).node_names)
    assert (names[0], names[2]) == ("guitars", "in snow")


def test_names_follow_an_edit_and_come_back_with_it(contents):
    named = name_all(contents)
    merged = with_names(replace(named, tree=tree_of(PARENT, np.where(LEAF < 2, 4, LEAF + 4))))
    assert texts(merged.node_names)[4:6] == ["wild cat", None]
    assert with_names(replace(merged, tree=named.tree)).node_names == named.node_names


def test_a_picture_matches_each_thing_in_it_and_its_broader_terms_without_the_network(contents):
    named = name_all(contents)
    FakeNetwork.seen.clear()
    assert matches(named, "lions") == rows(LEAF == 0)
    assert matches(named, "snow") == rows(SNOWY)
    assert matches(named, "The animals!") == rows(LEAF < 2)
    assert matches(named, "snow, fruit") == rows(SNOWY & np.isin(LEAF, [2, 3]))
    assert matches(named, "bicycle") == []
    assert FakeNetwork.seen == []


def test_any_other_text_goes_through_one_network_once_and_nonsense_finds_nothing(contents):
    named = name_all(contents)
    FakeNetwork.seen.clear()
    loaded = len(FakeNetwork.loaded)
    assert matches(named, "a ripe pear") == matches(named, "a ripe pear") == rows(LEAF == 3)
    assert matches(named, "xqzt") == []
    assert FakeNetwork.seen == [prompt("a ripe pear"), prompt("xqzt")] and len(FakeNetwork.loaded) == loaded


def test_a_search_lists_matches_unless_asked_for_the_best_and_says_how_many(contents):
    named, heard = name_all(contents), Heard()

    def count(text, top=None, every=False):
        return len(search_for(named, text, None, top, every, None, None, Run(1, heard)).rows)

    assert [count("lion"), count("lion", top=15), count("xqzt"), count("xqzt", top=3)] == [10, 15, 0, 3]
    assert [count("plant, pear", every=True), count("food"), count("snow", every=True)] == [0, 20, 20]
    assert heard.lines[0] == "10 of 60 pictures match."
    with pytest.raises(PictreeError, match="--all"):
        count("lion", 3, True)


def test_words_names_dates_and_places_combine_with_what_is_seen(contents):
    words = [["pear"] * (leaf == 0) + ["Anna"] * (row < 30) for row, leaf in enumerate(LEAF.tolist())]
    named = name_all(contents)
    named = replace(
        named, pictures=replace(named.pictures, words=words), node_names=[*[None] * 9, Name("Ours", "user")]
    )
    named = named.with_columns(
        taken=Column("time", np.where(np.arange(60) < 6, 1561939200.0, np.nan)),  # the first of July 2019
        city=Column.of_texts(["New York"] * 12 + [None] * 48),
    )
    assert matches(named, "pears") == rows(np.isin(LEAF, [0, 3]))
    assert LEAF[find(named, "pear", RUN).argmax()] == 0
    assert matches(named, "ours") == rows(LEAF == 5)
    assert matches(named, "July 2019") == [0, 1, 2, 3, 4, 5] and matches(named, "tiger 2018") == []
    assert matches(named, "tigers in New York") == [1, 7]
    assert matches(named, "Anna with a ripe apple in 2019") == [2]
    assert FakeNetwork.seen[-1] == prompt("with a ripe apple in")


def test_keywords_say_each_thing_with_a_probability(contents):
    found = keywords(name_all(contents))
    for row in (0, 12, 17):
        assert [word for word, chance in found[row] if chance >= SURE] == [
            SHOWN[row % 6],
            *["in snow"] * int(SNOWY[row]),
        ]
    assert all(len(own) == 8 and own == sorted(own, key=lambda pair: -pair[1]) for own in found)
    assert keywords(contents) == [[]] * 60


def test_the_first_names_rest_on_estimates_and_looking_carries_on_in_steps(contents):
    first = first_named(contents)
    assert len(FakeNetwork.seen) == 18 and unseen(first) == 42 and "18 of the 60" in seen_note(first)
    assert texts(first.node_names)[4:8] == ["lions", "tigers", "apples", "pear"]
    assert matches(first, "pear") == rows(LEAF == 3) and matches(first, "snow") != rows(SNOWY)

    change = look(first, RUN, most=12)
    assert unseen(change(first)) == 30 and unseen(change(first.take(np.arange(59, -1, -1)))) == 30
    whole = looked(change(first), RUN)
    assert matches(whole, "snow") == rows(SNOWY) and seen_note(whole) == "" and looked(whole, RUN) is whole
    assert [image.width for image in FakeNetwork.seen] == [200] * 60
    assert keywords(whole) == keywords(name_all(contents, exact=True))


@pytest.mark.parametrize(("stop", "left"), [(KeyboardInterrupt(), 10), (WeightsUnavailable("No connection."), 42)])
def test_looking_that_is_stopped_leaves_a_whole_model_and_says_so(contents, monkeypatch, stop, left):
    first, heard, embed = first_named(contents), Heard(), FakeNetwork.embed_files

    def stopping(self, files, run):
        yield from islice(embed(self, files, run), 32)
        raise stop

    monkeypatch.setattr(FakeNetwork, "embed_files", stopping)
    stopped = looked(first, Run(1, heard))
    assert unseen(stopped) == left and matches(stopped, "pear") == rows(LEAF == 3)
    assert len(heard.lines) == 2 and "pictree sync" in heard.lines[1]


def test_a_fit_names_by_default_where_its_features_come_from_a_network(contents):
    cases = [(None, "dinov2"), (True, "hog"), (None, "hog"), (False, "dinov2")]
    named = [Naming(wanted).begin(features, RUN)(contents).semantics is not None for wanted, features in cases]
    assert named == [True, True, False, False]
    with pytest.raises(PictreeError, match="--no-name"):
        Naming(False, exact=True)


def test_the_download_is_announced_and_runs_beside_the_fit_which_survives_its_failure(contents, monkeypatch):
    started, fitted, heard = threading.Event(), threading.Event(), Heard()

    def locate(*_):
        started.set()
        assert fitted.wait(30)
        raise WeightsUnavailable("There is no connection.")

    monkeypatch.setattr(Release, "needs_download", lambda *_: True)
    monkeypatch.setattr(Release, "locate", locate)
    finish = Naming().begin("dinov2", Run(1, heard))
    assert "815 MB" in heard.lines[0]
    assert started.wait(30)
    fitted.set()
    assert finish(contents) is contents
    assert "no connection" in heard.lines[-1]
    assert "pictree name" in heard.lines[-1]


def test_thumbnails_stand_in_for_files_that_have_gone_or_changed(contents, tmp_path):
    for index in np.flatnonzero(LEAF == 0):
        (tmp_path / f"{index}.png").unlink()
        (tmp_path / f"{index + 1}.png").write_bytes((tmp_path / "2.png").read_bytes())
    heard = Heard()
    assert texts(name_all(contents, None, True, Run(1, heard)).node_names)[4:6] == ["lions", "tigers"]
    assert "thumbnails for 20 of 60" in heard.lines[0]


def test_own_vocabulary_and_weak_matches(contents, tmp_path):
    (tmp_path / "v.txt").write_text("fierce lion\nstriped tiger\nsofa")
    names = name_all(contents, tmp_path / "v.txt").node_names
    assert names[4:6] == [Name("fierce lion", "machine"), Name("striped tiger", "machine")]
    assert all(name.guess for name in names[6:])


def test_renames_always_stay_and_names_from_words_unless_replaced(contents):
    words = [["Elsa"] if leaf == 0 else [] for leaf in LEAF]
    pictures, names = replace(contents.pictures, words=words), [None] * 6 + [Name("pear", "user")]
    contents = replace(contents, pictures=pictures, node_names=names)
    names = name_all(contents).node_names
    assert names[4:7] == [Name("Elsa", "words"), Name("tigers", "machine"), Name("pear", "user")]
    names = name_all(contents, over_words=True).node_names
    assert (names[4], names[6]) == (Name("lions", "machine"), Name("pear", "user"))


def test_an_attribute_is_named_by_the_pictures_that_have_it_and_one_of_chance_is_a_guess(contents):
    strengths = np.c_[SNOWY, LEAF == 1, np.arange(60) // 6 == 7, np.zeros(60)].astype("f4")
    attributes = Attributes(strengths, np.zeros((4, 32), "f4"), {}, 0, {}, {})
    names = with_names(replace(name_all(contents), attributes=attributes)).attribute_names
    assert names[:2] == [Name("in snow", "machine"), Name("tigers", "machine")]
    assert names[2].guess and names[3] is None


def test_a_model_of_vectors_alone_cannot_be_named(contents):
    with pytest.raises(PictreeError, match="no pictures to name"):
        name_all(contents_of(clusters(5, 1)[0]))
