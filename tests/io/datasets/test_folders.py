"""Which folders are splits, which are classes, and which say nothing."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pictree._io.datasets.folders import read_folders, split_of
from tests.io.inputs.made import quick


@pytest.mark.parametrize(
    "meanings",
    [
        {"train2017/cat": "train cat", "val2017/test_track": "val test_track", "val2017/cat": "val cat"},
        {"seg_train/seg_train/sea": "train sea", "seg_test/seg_test/sea": "test sea", "seg_pred": " seg_pred"},
        {"Training/cat": "train cat", "Testing/cat": "test cat", "Testing/dog": "test dog"},
        {"trainA": "train ", "trainB": "train ", "testA": "test ", "testB": "test "},
        {"train": "train ", "test1": "test "},
        {"train_images/cat": "train cat", "test_images": "test "},
        {"cat/train": "train cat", "cat/valid": "valid cat", "dog/train": "train dog"},
        {"train": " train", "bus": " bus", "car": " car"},
        {"train_station": " train_station", "test_track": " test_track"},
        {"train/train": "train train", "train/bus": "train bus", "test/bus": "test bus"},
        {"vehicles/train": " train", "animals/dog": " dog"},
        {"train/n01/images": "train n01", "train/n02/images": "train n02", "test/images": "test "},
        {"train/cat/cut": "train cat", "train/dog/cut": "train dog", "test/cut": "test "},
        {"cat/images": " cat", "cat/kittens": " kittens"},
        {"traindata": "train ", "testdata": "test "},
        {"images/train": "train ", "images/val": "val "},
        {"kaggle/train": "train ", "kaggle/test": "test "},
        {"photos": " photos", "drawings": " drawings"},
        {"train/cat": "train cat", "test/cat": "test cat"},
        {"A": " A", "a": " a", "v": " v", "0": " 0"},
        {"train.zip/cat": "train cat", "test.tar.gz": "test "},
    ],
)
def test_splits_and_classes(meanings):
    found = read_folders([f"{folder}/1.jpg" for folder in meanings])
    assert {folder: f"{own.split} {own.label}" for folder, own in zip(meanings, found, strict=True)} == meanings


@quick
@given(st.lists(st.lists(st.sampled_from(["train", "test_a", "val2", "images", "cat", "é", "a.zip"]), max_size=4)))
def test_any_folders_mean_the_same_in_any_order_and_give_only_their_own_names(paths):
    files = ["/".join([*path, "1.jpg"]) for path in paths]
    found = read_folders(files)
    assert found == read_folders(files[::-1])[::-1]
    for path, own in zip(paths, found, strict=True):
        assert set(own.words) <= set(path) and (not own.split or any(map(split_of, path)))
