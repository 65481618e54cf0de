import csv
import io
import json
import posixpath
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pictree._core.errors import PictreeError
from pictree._io.matching import match_names
from pictree._io.pictures.discover import discover
from pictree._render.tables import tree as tables
from pictree._render.tables.attributes import attributes_table
from pictree._render.tables.nested import tree_json
from pictree._render.tables.table import FORMATS, Table, json_text
from tests.io.inputs.made import quick
from tests.render.exports.made import FILES, model


def written(table, format):
    stream = io.StringIO()
    table.write(stream, format)
    return stream.getvalue()


def cells(table):
    return list(csv.reader(io.StringIO(written(table, "csv"))))


def test_formulas_become_text_and_numbers_stay_numbers():
    row = [
        "=1+1",
        " @SUM(A1)",
        "-2+3",
        "\tx",
        ["a", "+b"],
        -1.5,
        np.float32(-0.1),
        np.int64(-3),
        "-7",
        None,
        np.nan,
        True,
    ]
    expected = ["'=1+1", "' @SUM(A1)", "'-2+3", "'\tx", "a;'+b", "-1.5", "-0.1", "-3", "-7", "", "", "true"]
    assert cells(Table(["=c"] * len(row), [row])) == [["'=c"] * len(row), expected]


def test_the_file_column_stays_a_path_to_the_same_file():
    files = ["-abc_1.jpg", "@me/1.jpg", "=1+1.jpg", "-2+3.jpg", "@SUM(1).jpg"]
    column = [row[0] for row in cells(Table(["file"], [[file] for file in files]))[1:]]
    assert column == ["-abc_1.jpg", "@me/1.jpg", "./=1+1.jpg", "./-2+3.jpg", "./@SUM(1).jpg"]
    assert list(map(posixpath.normpath, column)) == files


def test_a_table_is_aligned_and_never_cut():
    table = Table(["file", "size", "p"], [["猫.jpg", 5, 0.25], ["a" * 8, None, 1.0]])
    assert written(table, "table").splitlines() == [
        "file      size      p",
        "猫.jpg       5  0.250",
        "aaaaaaaa        1.000",
    ]


def test_an_empty_table_and_an_unknown_format():
    assert [written(Table(["file"], []), format) for format in FORMATS] == ["file\n", "file\n", "[\n]\n"]
    with pytest.raises(PictreeError, match="table, csv, json"):
        written(Table([], []), "xml")


def test_a_data_frame_has_the_unaltered_values():
    pytest.importorskip("pandas")
    assert Table(["file", "p"], [["=a", np.float32(0.1)]]).to_frame().to_dict("records") == [{"file": "=a", "p": 0.1}]


@quick
@given(
    st.lists(
        st.text(st.sampled_from('=+-@ \t\r\n",;\\1a\x1b\x9b\x00\u202e\udce9') | st.characters()), min_size=2, max_size=2
    )
)
def test_any_text_is_harmless_in_every_format_and_exact_in_json(row):
    table = Table(["file", "word"], [row])
    for format in FORMATS:
        text = written(table, format)
        controls = {sign for sign in text if unicodedata.category(sign) in ("Cc", "Cs")}
        assert controls <= ({"\n", "\t"} if format == "csv" else {"\n"})
    assert written(table, "table").count("\n") == 2
    assert json.loads(written(table, "json")) == json.loads(json.dumps(table.records()))
    _, (file, word) = cells(table)
    assert not file.lstrip().startswith("=")
    assert not word.lstrip().startswith(("=", "+", "-", "@")) or float(word) <= 0


def test_pictures(tmp_path):
    header, *rows = (row[:9] for row in cells(tables.pictures_table(model(tmp_path))))
    assert header == [
        "file",
        "path",
        "probability",
        "node",
        "name",
        "name_source",
        "name_guess",
        "typicality",
        "outlier",
    ]
    assert rows[0] == ["a/1.png", "1/3", "0.9", "3", "boats|<&>\\u001b", "machine", "true", "0.45", "false"]
    assert rows[4] == ["top.png", "", "0.9", "0", "", "", "false", "0.45", "true"]
    found = discover(tmp_path)
    assert [found[index].file for index in match_names([row[0] for row in rows], found).picture.values()] == FILES


def test_nodes(tmp_path):
    assert [row[:7] for row in cells(tables.nodes_table(model(tmp_path)))] == [
        ["node", "parent", "depth", "size", "name", "name_source", "name_guess"],
        ["0", "", "0", "5", "", "", "false"],
        ["1", "0", "1", "3", "../x", "user", "false"],
        ["2", "0", "1", "1", "'=1+1", "words", "false"],
        ["3", "1", "2", "2", "boats|<&>\\u001b", "machine", "true"],
    ]


def test_attributes(tmp_path):
    assert cells(attributes_table(model(tmp_path)))[:3] == [
        ["file", "attribute 0: water (auto)", "attribute 1"],
        ["a/1.png", "-1.5", "2e-07"],
        ["b/1.png", "0.0", "0.0"],
    ]


def test_json_has_the_whole_tree(tmp_path):
    whole = json.loads(json_text(tree_json(model(tmp_path))))
    root = whole["tree"]
    leaf = root["children"][0]["children"][0]
    assert (root["files"], [child["name"] for child in root["children"]]) == (["top.png"], ["../x", "=1+1"])
    assert (leaf["files"], leaf["words"], leaf["name"], leaf["name_guess"]) == (
        FILES[:2],
        ["boat"],
        "boats|<&>\x1b",
        True,
    )
    assert [picture["file"] for picture in whole["pictures"]] == FILES
    assert [(row["name"], row["share"], row["negative"]) for row in whole["attributes"]] == [
        ("water", 0.2, ["a/1.png"]),
        ("", 0.2, []),
    ]
    assert whole["skipped"] == [{"file": "bad.jpg", "reason": "empty file"}]


def test_a_part_that_the_model_lacks(tmp_path):
    with pytest.raises(PictreeError, match="no tree"):
        tables.pictures_table(replace(model(tmp_path), tree=None))
    with pytest.raises(PictreeError, match="no attributes"):
        attributes_table(replace(model(tmp_path), attributes=None))
