import csv
import io
import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from pictree._core.errors import PictreeError
from pictree._io.tables.reader import read_table
from pictree._io.words import listing
from pictree._io.words.annotations import as_records
from pictree._io.words.listing import open_listing, read_entries
from tests.io.inputs.made import Heard, gathered, lay_out, quick

TAGS = {"a.jpg": ["New York", "café"], "b.jpg": ["dog"]}
CAPTIONS = {"a.jpg": ["cat", "sleeps", "sofa"], "b.jpg": ["dog"]}
CLEAN = "file,tags\na.jpg,New York;café\nb.jpg,dog\n"


def parse_listing(content):
    table = read_table(content.encode() if isinstance(content, str) else content, as_records)
    return [entry[:2] for entry in read_entries(table)]


@pytest.fixture
def words_of(tmp_path):
    lay_out(tmp_path, {"in/a.jpg": None, "in/b.jpg": None})

    def read(content, name="words.csv", heard=None):
        return gathered(tmp_path / "in", lay_out(tmp_path, {name: content}) / name, heard=heard)

    return read


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        f"```csv\n{CLEAN}```\n",
        "file,tags\n\ufeffa.jpg\0,\x1b[1;32mNew\xa0York;café\x1b[0m\nb.jpg\xa0,dog\n",
        CLEAN.replace(",", "\t").replace(";", "|"),
        'sep=;\nFile Name;KEYWORDS\na.jpg;"New York;café"\nb.jpg;dog\n',
        "file;tags\na.jpg;New York, café\nb.jpg;dog",
        "Holiday, 2024\n\n,,\n,file,tags\n,,\n,a.jpg,New York;café\n\n,b.jpg,dog\n,,\n",
        "file,tags\na.jpg,New York\nb.jpg,dog\nfile,tags\na.jpg,café\nb.jpg,N/A\n",
        "file,tags,,\na.jpg,New York,café\nb.jpg,dog,,\n",
        ' image , Labels \n a.jpg , "New York, café" \nb.jpg , dog\n',
        "tag_1,tag_2,file_name\nNew York,café,a.jpg\ndog,,b.jpg\n",
        "path,filename,subject\nin,a.jpg,New York|café\nin,b.jpg,dog\n",
        'SourceFile,XMP:Subject,Title\n./a.jpg,"New York, café",x\n./b.jpg,dog,y\n',
        'file,tags\na.jpg,"New York\ncafé"\nb.jpg,dog\n',
        "a.jpg\tNew York;café\nb.jpg\tdog\n",
        '{"a.jpg": ["New York", "café"], "b.jpg": "dog"}',
        '{"a.jpg": ["New York"], "b.jpg": {"tags": ["dog"]}, "a.jpg": ["café"]}',
        '[{"SourceFile": "a.jpg", "Keywords": ["New York", "café"]}, {"SourceFile": "b.jpg", "Keywords": "dog"}]',
        '{"data": [{"file": "a.jpg", "tags": "New York;café"}, {"file": "b.jpg", "tags": ["dog", null]}]}',
        '{"file_name": "a.jpg", "tags": ["New York", "café"]}\r\n\r\n{"file_name": "b.jpg", "tags": "dog"}',
    ],
)
def test_tags_as_people_save_them(words_of, content):
    assert words_of(content) == TAGS


@pytest.mark.parametrize(
    "content",
    [
        'file,caption\na.jpg,"A cat sleeps, on a sofa."\nb.jpg,The dog\n',
        "file,description\na.jpg,A cat sleeps, on a sofa.\nb.jpg,The dog\n",
        'file\ttext\na.jpg\t"A cat sleeps\nb.jpg\tThe dog\na.jpg\ton a "sofa\n',
        'a.jpg#0\t" A cat sleeps .\nb.jpg#0\tThe dog\n\na.jpg#1\tA cat on a sofa .\n',
        "file,text\na.jpg,<p>A <b>cat</b>&nbsp;sleeps<br/>on a sofa</p>\nb.jpg,The dog\n",
        "a.jpg#0    A cat sleeps on a sofa\nb.jpg#0 The dog\n",
        "image,caption\na.jpg#0,A cat sleeps on a sofa\nb.jpg#0,The dog\n",
        '[{"file": "a.jpg", "captions": ["A cat sleeps", "on a sofa"]}, {"file": "b.jpg", "captions": ["The dog"]}]',
    ],
)
def test_captions_as_people_save_them(words_of, content):
    assert words_of(content, "words.txt") == CAPTIONS


def coco(annotations, images=((9, "b.jpg"), (0, "a.jpg"))):
    categories = [{"id": 5, "name": "dog"}, {"id": 1, "name": "café"}, {"id": 0, "name": "New York"}]
    images = [{"id": key, "file_name": name} for key, name in images]
    return json.dumps({"annotations": annotations, "categories": categories, "images": images})


def test_coco_is_joined_by_ids(words_of):
    things = [
        {"image_id": 0, "category_id": 0},
        {"image_id": "9", "category_id": 5.0},
        {"image_id": 0, "category_id": 1},
    ]
    assert words_of(coco(things), "w.json") == TAGS
    heard = Heard()
    captions = [(0, "A cat sleeps on a sofa"), (1, "lost"), (9, "The dog")]
    assert words_of(coco([{"image_id": key, "caption": text} for key, text in captions]), "w.json", heard) == CAPTIONS
    assert "(image_id 1)" in heard.warned[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("file,tags\n", "no pictures listed"),
        ("cat,a.jpg,dog\n", "no words column, as there is no header"),
        ("file,colour\na.jpg,red\n", "no words column, only: file, colour"),
        ("nr,tags\n1,red\n", "no file column"),
        ("file,tags\nx.jpg,cat\n", "No name .* matches a picture.\nIt has x.jpg; the pictures are a.jpg, b.jpg"),
        ('file,tags\na.jpg,"cat\nb.jpg,dog\n', "line 2 has a quotation mark"),
        ('file,tags\na.jpg,"cat\nb.jpg,dog"\n', "line 2 has a quotation mark"),
        ("file,tags,year\na.jpg,cat,dog,2024\n", "line 2 has 4 cells"),
        ("file,tags,caption\na.jpg,cat,sofa,A cat\n", "line 2 has 4 cells"),
        ('n,file,tags\n1,a.jpg,"cat\n2,b.jpg,dog"\n', "line 2 has a quotation mark"),
        ("Bild;Motiv\na.jpg;Hund\n", "only: Bild, Motiv.\n.*--file-column and --words-column"),
        (b"PAR1 and no more", "Parquet file is damaged"),
        pytest.param(json.dumps({"a.jpg": ["x" * 1001]}), "a.jpg has a tag longer than the limit of 1,000", id="long"),
        pytest.param(json.dumps({"a.jpg": [*range(10_001)]}), "more words than the limit of 10,000", id="many"),
        (b"PK\x03\x04", "workbook that is damaged"),
        ('{"file": "a.jpg", "tags": []}\n{"file": ', "line 2 is not valid JSON"),
        ('[{"file": "a.jpg", "year": 1}]', "no words column"),
        ('["a.jpg"]', "record 1 is not an object"),
        pytest.param("[" * 10**6, "nested too deep", id="deep"),
        pytest.param('{"a.jpg": ' + "[" * 150 + "]" * 150 + "}", "nested more than 100", id="deep words"),
        (coco([{"image_id": 0, "category_id": 2}]), "category_id 2"),
        (coco([{"caption": "cat"}]), "needs one image_id"),
        (coco([], [(1, "a.jpg"), (1, "b.jpg")]), "id 1 to both"),
    ],
)
def test_a_faulty_file_gets_a_message_that_names_the_cause(words_of, content, message):
    with pytest.raises(PictreeError, match=message) as raised:
        words_of(content)
    assert "words.csv" in str(raised.value)
    assert str(raised.value).count("\n") <= 1


def test_brackets_in_text_are_not_nesting():
    assert parse_listing(json.dumps({"a.jpg": ['\\"' + "[" * 200]})) == [("a.jpg", ['\\"' + "[" * 200])]


def test_a_missing_or_too_large_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(PictreeError, match="no such file"):
        open_listing(tmp_path / "w.csv")
    monkeypatch.setattr(listing, "MAX_WORDS_FILE_BYTES", 10)
    with pytest.raises(PictreeError, match="larger than the limit"):
        open_listing(lay_out(tmp_path, {"w.csv": CLEAN}) / "w.csv")


names = st.text("abé ,;'\"#%|", max_size=6).map("n{}n.jpg".format)
tags = st.lists(st.text("abéß€'\"#-=", max_size=5).map("t{} t".format), max_size=4)


@quick
@given(
    st.lists(st.tuples(names, tags), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(";,|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_any_table_reads_back(entries, delimiter, joiner, encoding, newline, quoting):
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=delimiter, lineterminator=newline, quoting=quoting)
    writer.writerows([("Tags", "n", "File"), *((joiner.join(own), "1", name) for name, own in entries)])
    assume(encoding != "cp1252" or not ("ß€" in stream.getvalue() or "é€€" in stream.getvalue()))  # valid UTF-8 too
    assert parse_listing(stream.getvalue().encode(encoding)) == entries


@quick
@given(st.lists(st.tuples(names, tags), min_size=1, max_size=5), st.booleans())
def test_any_json_lines_read_back(entries, ascii):
    lines = [json.dumps({"file_name": name, "tags": own}, ensure_ascii=ascii) for name, own in entries]
    assert parse_listing("\n".join(lines)) == entries


KEYS = "file tags caption images annotations categories id image_id category_id file_name name segments_info a.jpg"
values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=12,
)
pieces = st.lists(st.sampled_from([*',;\t|"\n\r []{}\0é', "file", "tags", "caption", "a.jpg", "#0"])).map("".join)


@quick
@given(
    pieces
    | pieces.map("file,tags\n".__add__)
    | pieces.map("tags\tfile\n".__add__)
    | st.binary()
    | values.map(json.dumps)
    | st.fixed_dictionaries({"images": values, "annotations": values}).map(json.dumps),
)
def test_any_file_is_read_or_refused(text):
    try:
        entries = parse_listing(text)
    except PictreeError as error:
        assert str(error)
    else:
        assert all(
            isinstance(name, str) and all(word and isinstance(word, str) for word in own) for name, own in entries
        )
