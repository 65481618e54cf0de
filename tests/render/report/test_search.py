"""The page's search beside the command's, and its account of a name."""

from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from pictree._analysis.tags.tagger import fit_tagger
from pictree._analysis.words.index import FOUND
from pictree._analysis.words.keywords import keywords
from pictree._analysis.words.names import with_names
from pictree._analysis.words.seeing import with_seen
from pictree._analysis.words.shipped import shipped_vectors
from pictree._analysis.words.vocabulary import built_in
from pictree._app.search import find
from pictree._core.run import Run
from pictree._records.columns import Column
from pictree._records.names import Name
from pictree._records.semantics import Semantics, blank_rows
from tests.render.report.synthetic import planted

RUN = Run(jobs=1)
WORDS = [["dog", "Café terrace"], ["tennis court", "mice"], ["東京タワー", "dogs", "<b>"]]
QUERIES = [
    "dog",
    "The dogs!",
    "cafe",
    "dog, terraces",
    "tennis",
    "tennis courts",
    "mouse",
    "東京",
    "b",
    "anna",
    "puppies",
    "snow",
    "animals, snow",
    "dog 2019",
    "July, Oslo",
]


def seen_and_dated(contents):
    """The pictures show a tiger, snow and a beagle in turn. Every other one was taken in Oslo in July 2019."""
    count, shipped = len(contents.pictures), shipped_vectors()
    shown = np.array([shipped[term] for term in ("tiger", "snow", "beagle")]) - np.mean(list(shipped.values()), axis=0)
    shown[0] += shown[1]
    blank = Semantics(None, built_in(), None, None, False, **blank_rows(count, shown.shape[1]))
    return replace(contents, semantics=with_seen(blank, {row: shown[row % 3] for row in range(count)})).with_columns(
        taken=Column("time", np.where(np.arange(count) % 2, 1561939200.0, np.nan)),
        city=Column.of_texts(["Oslo" * (row % 2) for row in range(count)]),
    )


def test_the_page_finds_what_the_command_finds_and_says_why_a_node_has_its_name(visit):
    contents = planted()
    tree = contents.tree
    branch = tree.shape.paths()[tree.pictures.node, 1]
    words = [WORDS[node % 3] if picture % 2 else [] for picture, node in enumerate(branch)]
    tagger = fit_tagger(contents.view.descriptors, words, 0, RUN)
    names = [None] * (len(tree.parent) - 2) + [Name("Anna's garden", "user"), Name("puppy", "user")]
    contents = replace(contents, pictures=replace(contents.pictures, words=words), tagger=tagger, node_names=names)
    contents = with_names(seen_and_dated(contents))
    page = visit(contents, "#/node/1")
    for query in [*QUERIES, contents.pictures.files[3]]:
        found = page.evaluate("async (query) => [...(await import('search.js')).findPictures(query).found]", query)
        assert any(found), query
        assert np.array_equal(np.array(found) > 0, find(contents, query, RUN) >= FOUND), query
    for query, needs_serve in {"red car": True, "a dog that swims": True, "red, car": False, "1987": False}.items():
        answer = page.evaluate("async (query) => (await import('search.js')).findPictures(query)", query)
        assert answer["needsServe"] == needs_serve and not any(answer["found"]), query
    shown = page.evaluate("async () => (await import('search.js')).keywordsOf(1).map(({ word }) => word)")
    assert shown == [word for word, _ in keywords(contents)[1]]

    page.get_by_text("Named from your words").click()
    expect(page.locator(".why tbody th")).to_have_text([one.text for one in contents.node_names[1].candidates])
