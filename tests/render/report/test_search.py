"""The page's search beside the command's, and its account of a name."""

from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from pictree._analysis.tags.tagger import fit_tagger
from pictree._analysis.words.index import FOUND
from pictree._analysis.words.names import with_names
from pictree._app.search import find
from pictree._core.run import Run
from pictree._records.names import Name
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
]


def test_the_page_finds_what_the_command_finds_and_says_why_a_node_has_its_name(visit):
    contents = planted()
    tree = contents.tree
    branch = tree.shape.paths()[tree.pictures.node, 1]
    words = [WORDS[node % 3] if picture % 2 else [] for picture, node in enumerate(branch)]
    tagger = fit_tagger(contents.view.descriptors, words, tree, 0, RUN)
    names = [None] * (len(tree.parent) - 2) + [Name("Anna's garden", "user"), Name("puppy", "user")]
    contents = with_names(
        replace(contents, pictures=replace(contents.pictures, words=words), tagger=tagger, node_names=names)
    )
    page = visit(contents, "#/node/1")
    for query in [*QUERIES, contents.pictures.files[3]]:
        found = page.evaluate("async (query) => [...(await import('search.js')).findPictures(query).found]", query)
        assert any(found), query
        assert np.array_equal(np.array(found) > 0, find(contents, query, RUN) >= FOUND), query

    page.get_by_text("Named from your words").click()
    expect(page.locator(".why tbody th")).to_have_text([one.text for one in contents.node_names[1].candidates])
