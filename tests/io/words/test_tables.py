"""Words and labels in other tables than plain CSV and JSON."""

import io
import json
import zipfile
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pictree._core.errors import PictreeError
from pictree._io import limits
from pictree._io.pictures.discover import discover
from pictree._io.tables.reader import read_table
from pictree._io.words.gather import WordChoice, gather
from pictree._io.words.labels import read_labels
from pictree._io.words.listing import read_entries
from tests.io.inputs.made import Heard, lay_out, quick

TAGS = [["boats", "open water"], ["7"]]
OFFICE = "http://schemas.openxmlformats.org"


def workbook(*sheets):
    """The least of a .xlsx file that spreadsheets open."""

    def cell(value):
        return f'<c t="inlineStr"><is><t>{value}</t></is></c>' if isinstance(value, str) else f"<c><v>{value}</v></c>"

    stream, numbers = io.BytesIO(), range(1, len(sheets) + 1)
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as book:
        kind = f"{OFFICE}/officeDocument/2006/relationships"
        names = "".join(f'<sheet name="s{n}" sheetId="{n}" r:id="r{n}"/>' for n in numbers)
        links = "".join(f'<Relationship Id="r{n}" Type="{kind}/worksheet" Target="s{n}.xml"/>' for n in numbers)
        main = f'<Relationship Id="r" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
        book.writestr("_rels/.rels", f"<Relationships>{main}</Relationships>")
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{names}</sheets></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for number, rows in enumerate(sheets, 1):
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            book.writestr(f"xl/s{number}.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>")
    return stream.getvalue()


def task(image, *values, cancelled=False):
    result = [{"from_name": "any", "value": value} for value in values]
    guess = [{"result": [{"value": {"choices": ["guessed"]}}]}]
    return {
        "data": {"image": image},
        "annotations": [{"result": result, "was_cancelled": cancelled}],
        "predictions": guess,
    }


WORKBOOK = workbook([["Notes"]], [["Holiday"], [], ["File", "Tags"], ["a b.jpg", "boats, open water"], ["c.jpg", 7]])
PARQUET = pd.DataFrame({"image": [{"path": "a b.jpg"}, {"path": "c.jpg"}], "labels": TAGS}).to_parquet()


@pytest.fixture
def words_of(tmp_path):
    found = discover(lay_out(tmp_path, {"in/a b.jpg": None, "in/c.jpg": None}) / "in")

    def read(content, heard=None, **columns):
        table = lay_out(tmp_path, {"table": content}) / "table" if isinstance(content, str | bytes) else content
        return gather(found, WordChoice(table, **columns), (heard or Heard()).run).words

    return read


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(WORKBOOK, id="Excel"),
        pytest.param(PARQUET, id="Parquet"),
        pd.DataFrame({"tags": TAGS}, index=["a b.jpg", "c.jpg"]),
        "file,boats,open water,text,7,width\na b.jpg,1,1.0,0,0,640\nc.jpg,0,0,0,1,480\n",
        "id;boats;open water;7\na b;TRUE;x;-1\nc;FALSE;;1\n",
        "filename,class\na b.jpg,boats\na b.jpg,open water\nc.jpg,7\n",
        "a b.jpg,boats,open water\nc.jpg,7\n",
        "url,tags\nhttps://example.org/a%20b.jpg?w=200,boats<br>open&nbsp;water\nhttps://example.org/c.jpg,7\n",
        'file,Subject,HierarchicalSubject\na b.jpg,"boats, darktable, jpg","darktable|jpg, open water"\nc.jpg,7,\n',
        json.dumps(
            [
                task(
                    "/data/upload/1/5f82c2d9-a_b.jpg",
                    {"choices": ["boats"]},
                    {"rectanglelabels": ["open water"]},
                ),
                task("/data/local-files/?d=c.jpg", {"taxonomy": [["7"]]}, {"rating": 5}),
                task("c.jpg", {"choices": ["skipped"]}, cancelled=True),
            ]
        ),
        'annotation_id,annotator,id,image,kind\n1,1,1,0cfeb0fa-a_b.jpg,"{""choices"": [""boats"", ""open water""]}"\n'
        "2,1,2,/u/21d7d982-c.jpg,7\n",
    ],
)
def test_tags_in_the_tables_of_other_tools(words_of, content):
    assert words_of(content) == TAGS


@pytest.mark.parametrize(
    "columns",
    [
        {"words_column": "motiv"},
        {"file_column": "Bild", "words_column": "Motiv, Leer"},
        {"file_column": "2", "words_column": "3"},
    ],
)
def test_the_user_chooses_the_columns(words_of, columns):
    table = "tags;Bild;Motiv;Leer\nno;a b.jpg;boats, open water;\nnot;c.jpg;7;\n"
    assert words_of(table, **columns) == TAGS
    with pytest.raises(PictreeError, match="no column `Ort` for --words-column, only: tags, Bild, Motiv, Leer"):
        words_of(table, words_column="Ort")


@pytest.mark.parametrize(
    ("title", "cells", "first"),
    [
        ("tags", ["boats open_water clear", "trees clear"], ["boats", "open_water", "clear"]),
        ("labels", ["rust scab", "rust", "scab"], ["rust", "scab"]),
        ("tags", ["golden retriever", "New York", "dog"], ["golden retriever"]),
        ("tags", ["open_water boats", "sea;sand"], ["open_water boats"]),
        ("class", ["rust scab", "rust", "scab"], ["rust scab"]),
    ],
)
def test_spaces_join_tags_only_where_the_column_shows_it(title, cells, first):
    text = f"file,{title}\n" + "".join(f"{row},{cell}\n" for row, cell in enumerate(cells))
    remarks = []
    assert read_entries(read_table(text.encode()), say=remarks.append)[0].words == first
    assert bool(remarks) == (len(first) > 1)


def test_a_label_is_a_whole_cell(tmp_path):
    text = 'file,caption,label\na.jpg,x,"tench, Tinca tinca"\nb.jpg,x,None\nc.jpg,x,\nd.jpg,x,\'-a\n'
    lay_out(tmp_path, {"a.csv": text, "b.xlsx": WORKBOOK, "c.csv": "file,cat,dog\na.jpg,0,1\nb.jpg,0,0\n"})
    assert read_labels(tmp_path / "a.csv") == [("a.jpg", "tench, Tinca tinca"), ("b.jpg", "None"), ("d.jpg", "-a")]
    assert read_labels(tmp_path / "b.xlsx") == [("a b.jpg", "boats, open water"), ("c.jpg", "7")]
    assert read_labels(tmp_path / "c.csv") == [("a.jpg", "dog")]


@pytest.mark.parametrize("data", [WORKBOOK, PARQUET], ids=["Excel", "Parquet"])
def test_a_table_that_unpacks_past_the_limit_is_refused(data, monkeypatch):
    monkeypatch.setattr(limits, "ANY_EXPANSION_BYTES", 10)
    monkeypatch.setattr(limits, "MAX_EXPANSION", 0)
    with pytest.raises(PictreeError, match="over the limit"):
        read_table(data)


@quick
@given(st.sampled_from([WORKBOOK, PARQUET]), st.lists(st.tuples(st.integers(4, 9999), st.integers(0, 255)), max_size=3))
def test_a_damaged_binary_table_is_read_or_refused(sample, changes):
    data = bytearray(sample)
    for at, value in changes:
        data[at % len(data)] = value
    with suppress(PictreeError):
        assert all(isinstance(entry.name, str) for entry in read_entries(read_table(bytes(data))))
