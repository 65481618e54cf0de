"""Tables of labels and predictions, and the ids by which they name pictures."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pictree._app.label_sources import read_predictions, read_sheet
from pictree._core.errors import PictreeError
from pictree._io.pictures.discover import Found
from pictree._io.words.gather import WordChoice, gather
from tests.io.inputs.made import Heard, lay_out

FILES = ["x/img_007.jpg", "x/img_012.jpg"]
PICTURES = SimpleNamespace(files=FILES, folders=[], folder=np.array([-1, -1]), relative=FILES)
LABELS = {0: "cat", 1: "sea lion"}


def hugging_face(**columns):
    classes = {"label": {"names": ["sea lion", "cat"], "_type": "ClassLabel"}}
    table = pa.table({"image": [{"bytes": b"", "path": file} for file in FILES], **columns})
    stream = pa.BufferOutputStream()
    pq.write_table(table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": classes}})}), stream)
    return stream.getvalue().to_pybytes()


@pytest.fixture
def saved(tmp_path):
    return lambda table: lay_out(tmp_path, {"t": table}) / "t" if isinstance(table, str | bytes) else table


@pytest.mark.parametrize(
    "table",
    [
        "img_007.jpg\tcat\t17\t12\t52\t46\nimg_012.jpg\tsea lion\t6\t0\t41\t40\n",
        "img_007.jpg,0.1,0.2,0.5,0.4,cat\nimg_012.jpg,0,0,1,1,sea lion\n",
        "TRAIN,img_007.jpg,cat\nTEST,img_012.jpg,sea lion\n",
        "id,ImgID,label\n100,7,cat\n101,12.0,sea lion\n",
        "isic_code,class\nimg_007,cat\nIMG_012,sea lion\n",
        ",label\nx/img_007,cat\nx/img_012,sea lion\n",
        "img_007,cat\nimg_012,sea lion\n",
        pytest.param(hugging_face(label=[1, 0]), id="class numbers"),
        pd.DataFrame({"label": ["cat", "sea lion"]}, index=["img_007", "img_012"]),
        pd.DataFrame({"image_id": [7, 12], "label": ["cat", "sea lion"]}).set_index("image_id"),
        pd.Series(["cat", "sea lion"], index=[*map(Path, FILES)]),
    ],
)
def test_one_table_gives_the_same_labels_and_words(table, saved):
    assert read_sheet(PICTURES, saved(table), None, None, Heard().run) == LABELS
    found = [Found(file, Path("absent"), file) for file in FILES]
    assert gather(found, WordChoice(saved(table)), Heard().run).words == [["cat"], ["sea lion"]]


def test_a_column_chosen_by_its_number_is_the_only_one(saved):
    table = saved("img_007.jpg,3,17,12,52,46\nimg_012.jpg,4,6,0,41,40\n")
    with pytest.raises(PictreeError, match="numbers from 1, with --file-column and --label-column"):
        read_sheet(PICTURES, table, None, None, Heard().run)
    assert read_sheet(PICTURES, table, None, "2", Heard().run) == {0: "3", 1: "4"}


def test_letters_that_differ_by_case_are_two_classes():
    found = [Found(file, Path("absent"), file) for file in FILES]
    assert gather(found, WordChoice(dict(zip(FILES, "Aa", strict=True))), Heard().run).words == [["A"], ["a"]]


@pytest.mark.parametrize(
    ("table", "true"),
    [
        (
            "file,label,prediction\nimg_007.jpg,cat,cat\nimg_012.jpg,cat,sea lion\nimg_007.jpg,,cat\n",
            {0: "cat", 1: "cat"},
        ),
        ("id;y_pred\n7;cat\n12;sea lion\n", {}),
        (dict(zip(FILES, LABELS.values(), strict=True)), {}),
        pytest.param(hugging_face(label=[1, -1], prediction=[1.0, 0.0]), {0: "cat"}, id="class numbers"),
    ],
)
def test_predictions(table, true, saved):
    assert read_predictions(PICTURES, saved(table), None, None, None, Heard().run) == (LABELS, true)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,label\nimg_007.jpg,cat\n", "(?s)no prediction column, only: file, label.*--prediction-column"),
        ("file,prediction\nimg_007.jpg,cat\nx/img_007,dog\n", "x/img_007 has two predictions"),
        ("file,prediction\nother.jpg,cat\n", "(?s)No name .* matches a picture.*--file-column"),
    ],
)
def test_faulty_predictions(table, message, saved):
    with pytest.raises(PictreeError, match=message):
        read_predictions(PICTURES, saved(table), None, None, None, Heard().run)


def test_longer_classes_that_differ_by_case_are_one_and_that_is_said():
    heard, table = Heard(), {f"{row}.jpg": label for row, label in enumerate(["Turkey", "turkey"] * 3)}
    assert gather([Found(file, Path("absent"), file) for file in table], WordChoice(table), heard.run).words[0] == [
        "turkey"
    ]
    assert heard.warned[0].startswith("Took 'Turkey' and 'turkey' as one class.")


def test_class_numbers_in_any_spelling_are_equal(saved):
    table = saved("file,prediction,label\nimg_007.jpg,1.200000e+01,12.0\nimg_012.jpg,NaN,007\n")
    assert read_predictions(PICTURES, table, None, None, None, Heard().run) == ({0: "12"}, {0: "12", 1: "007"})
