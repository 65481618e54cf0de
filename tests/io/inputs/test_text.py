import pytest
from hypothesis import given
from hypothesis import strategies as st

from pictree._core.text import fold
from pictree._io.metadata.sidecars import read_text
from pictree._io.words.text import one_spelling, split_caption, split_tags
from tests.io.inputs.made import quick


@pytest.mark.parametrize(
    ("caption", "words"),
    [
        ("A man's hat is on the fire-truck .", "man hat fire-truck"),
        ("A photo of a car by the sea", "car sea"),
        ("The dog and its son in a van by the door", "dog son van door"),
        ("Der Hund läuft über die Straße", "hund läuft straße"),
        ("L’église près du cafe\u0301", "église café"),
        ("Кошка на диване", "кошка диване"),
        ("बिल्ली घर में है", "बिल्ली घर"),
        ("قطة على السرير", "قطة السرير"),
        ("一只猫在沙发", "猫 沙发"),
        ("猫がソファーで寝ている", "猫 ソファー 寝"),
        ("빨간 집", "빨간 집"),
    ],
)
def test_captions_are_split_in_any_script_less_stop_words(caption, words):
    assert split_caption(caption) == words.split()


@pytest.mark.parametrize(
    "text",
    [
        "New York;cat",
        "New York, cat,",
        " New\xa0 York | cat",
        "New York\ncat",
        "['New York', 'cat']",
        "['New York' 'cat']",
        '"New York", "cat"',
        "[New York, cat]",
        "New&nbsp;York<br>cat",
        '<a href="/n">New York</a>, <a href="/c">cat</a>',
        "<a><b>New</b> York</a> <a>cat</a>",
        "<ul><li>New York, cat</li></ul>",
    ],
)
def test_lists_of_tags(text):
    assert split_tags(text) == ["New York", "cat"]


def test_tags_as_web_tools_export_them():
    assert split_tags("oil &amp; gas;caf&#233;;R&notes;x") == ["oil & gas", "café", "R&notes", "x"]
    assert split_tags("#sunset #new_york") == ["sunset", "new_york"]


def test_a_tag_keeps_its_comma_and_its_signs():
    assert split_tags("Paris, France;C++;'=1+1;[draft];the") == ["Paris, France", "C++", "=1+1", "[draft]", "the"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("golden retriever, beach, looking at viewer\n", ["golden retriever", "beach", "looking at viewer"]),
        ("golden retriever", ["golden retriever"]),
        ("new york city\nnight", ["new york city", "night"]),
        ("cat, sofa.", ["cat", "sofa"]),
        ("monument, Washington D.C.", ["monument", "Washington D.C."]),
        ("2006, summer", ["2006", "summer"]),
        ("A dog, running", ["dog", "running"]),
        ("dog on grass", ["dog", "grass"]),
        ("Two dogs play in the snow, chasing balls.", ["two", "dogs", "play", "snow", "chasing", "balls"]),
        ("0 0.5 .25 1e-2 0.2\r\n3 0,1 0,2 0,3 0,4\r\n", []),
        ("Car 0.00 0 -1.57 614.24 181.78\n", []),
        ("", []),
    ],
)
def test_a_text_sidecar_is_tags_a_caption_or_boxes(text, words):
    assert read_text(text) == words


def test_case_variants_are_one_word_in_its_commonest_spelling():
    words = [["Paris", "PARIS", "Straße"], ["Paris", "paris", "STRASSE"], ["Straße"]]
    assert one_spelling(words) == [["Paris", "Straße"], ["Paris", "Straße"], ["Straße"]]


@quick
@given(st.text(st.characters()))
def test_any_text_gives_tidy_words(text):
    for word in split_caption(text) + split_tags(text) + read_text(text):
        assert word and word == " ".join(word.split())
        assert not set(word.encode()) & set(range(32))
        assert fold(fold(word)) == fold(word)
