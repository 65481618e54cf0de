import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pictree import PictreeError
from pictree._analysis.words.shipped import shipped_vectors
from pictree._analysis.words.vocabulary import built_in, parse_vocabulary, read_vocabulary

NESTED = {"animal": None, "dog": "animal", "sea lion": "animal", "café": None}


def parents(vocabulary):
    pairs = zip(vocabulary.terms, vocabulary.parent, strict=True)
    return {term: vocabulary.terms[above] if above >= 0 else None for term, above in pairs}


@pytest.mark.parametrize(
    "text",
    [
        "animal\n  dog\n  sea lion\ncafé\n",
        "# mine\r\n\r\nanimal:\r\n\tdog, sea_lion, Dog\r\ncafe\u0301",
        "- animal\n    1. dog\n    2. sea lion\n- café",
        "[animal]\n\tdog\n\t\t{hound}\n\tsea lion\ncafé",
        "animal > dog\nanimal|sea lion\ncafé",
        "term,parent\ndog,animal\nsea lion,animal\ncafé,\nanimal,",
        'My list;;\n\nID;Parent;Name\n1;animal;dog\n;;\n2;animal;"sea lion"\n3;;café',
        '```csv\nterm,parent\n<b>dog</b>,animal\n"sea\nlion",ａｎｉｍａｌ.\ncafé,\n```',
        '// exported\n{"animal": ["dog", "sea lion"], "café": null}',
        "Labels\nanimal>dog\nanimal>sea lion\ncafé",
        json.dumps({"animal": ["dog", "sea lion"], "café": []}),
        json.dumps({"labels": ["animal > dog", "animal > sea lion", "café"]}),
        json.dumps([{"name": "animal", "children": [{"name": "dog"}, "sea lion"]}, {"name": "café", "id": 3}]),
    ],
)
def test_ways_of_writing_one_vocabulary(text):
    assert parents(parse_vocabulary(text)) == NESTED


@pytest.mark.parametrize("text", ["dog, cat", "0,dog\n1,cat", '{"0": "dog", "1": "cat"}', '{"dog": 0, "cat": 1}'])
def test_flat_lists(text):
    assert parents(parse_vocabulary(text)) == {"dog": None, "cat": None}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "v.txt").write_text("animal\n dog\n sea lion\ncafé", encoding=encoding)
    assert parents(read_vocabulary(tmp_path / "v.txt")) == NESTED


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "no such file"),
        (b"# nothing\n", "no terms"),
        (b"term,parent\n", "no terms"),
        (b"PK\x03\x04\x14", "not a text file"),
        (b"word " * 100, "one term a line"),
        (b'["dog",', "not valid JSON"),
        (b">".join(b"t%d" % n for n in range(50)), "nested"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, data, cause):
    if data is not None:
        (tmp_path / "v.txt").write_bytes(data)
    with pytest.raises(PictreeError, match=rf"v\.txt.*{cause}"):
        read_vocabulary(tmp_path / "v.txt")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*'ab >|,;\t\n"[]{}:#-1', "term", "parent"]) | st.text(max_size=2)).map("".join))
def test_any_text_gives_a_forest_or_a_plain_error(text):
    try:
        vocabulary = parse_vocabulary(text)
    except PictreeError:
        return
    assert all(above < index for index, above in enumerate(vocabulary.parent))
    assert all(vocabulary.terms)
    assert len(set(vocabulary.terms)) == len(vocabulary.terms) > 0


def test_the_shipped_vectors_are_those_of_the_built_in_terms():
    assert list(shipped_vectors()) == built_in().terms, "run scripts/embed_vocabulary.py"


def test_a_term_can_have_a_second_broader_term():
    vocabulary = parse_vocabulary("mammal\n whale\nsea life\n whale, mammal\nwhale > sea life")
    assert parents(vocabulary)["whale"] == "mammal"
    assert [[vocabulary.terms[term] for term in link] for link in vocabulary.links] == [["whale", "sea life"]]


def test_the_built_in_terms_are_many_and_short_and_say_nothing_of_a_persons_origin_faith_or_health():
    above = parents(built_in())
    assert len(above) >= 5000
    assert max(len(term.partition(" {")[0]) for term in above) <= 40

    def is_of_people(term):
        return term is not None and (term in ("people", "activity") or is_of_people(above[term]))

    barred = "asian|african|black|white|indian|latin|arab|jew|muslim|christian|hindu|buddh|monk|nun|priest|pray|worship"
    barred += "|patient|sick|disab|wheelchair|blind|pregnan|obese|bald|injur"
    assert [term for term in above if is_of_people(term) and re.search(rf"\b({barred})", term)] == ["blacksmith"]
