"""A small collection of real pictures, and one model of it that tests copy."""

import shutil
import zlib

import numpy as np
import pytest

from pictree._app.demo import write_pictures
from pictree._core.space import unit_rows
from pictree._io.pictures.loader import load_picture
from tests.app.helpers import HOG, subject, succeed

FOLDERS = {"bricks": "first", "cup": "first", "galaxies": "first", "face": "first", "rocket": "other"}


@pytest.fixture(scope="session")
def collection(tmp_path_factory):
    """first/: ten pictures each of four subjects; unseen/: two more of each; other/: a fifth subject; tags.csv."""
    root = tmp_path_factory.mktemp("collection")
    write_pictures(root / "all", crops=12, side=64)
    tags = ["file,tags"]
    for file in sorted((root / "all").glob("*.jpg")):
        if folder := FOLDERS.get(subject(file.name)):
            number = int(file.stem[-2:])
            folder = "unseen" if folder == "first" and number > 10 else folder
            (root / folder).mkdir(exist_ok=True)
            file.rename(root / folder / file.name)
            if folder == "first" and number < 9:
                tags.append(f"{file.name},{subject(file.name)}")
    (root / "tags.csv").write_text("\n".join(tags))
    return root


@pytest.fixture(scope="session")
def fitted(collection):
    """A tree with words and attributes. Not to be changed."""
    succeed("fit", collection / "first", "-o", collection / "model", *HOG, "--words", collection / "tags.csv")
    succeed("attributes", collection / "first", "-o", collection / "model")
    return collection / "model"


@pytest.fixture
def model(fitted, tmp_path):
    return shutil.copytree(fitted, tmp_path / "model")


class ColourNetwork:
    """Takes SigLIP's place: a picture is its four corners' colours, and a text is a vector of its own."""

    identity, side = ("colours",), 32

    def __init__(self, weights, run):
        pass

    def embed_pictures(self, images, advance=None):
        return unit_rows(np.array([image.resize((2, 2)) for image in images], np.float32).reshape(-1, 12) - 100)

    def embed_files(self, files, run):
        return ((label, self.embed_pictures([load_picture(data).image])[0]) for label, data in files)

    def embed_texts(self, texts):
        return unit_rows(np.array([np.random.default_rng(zlib.crc32(text.encode())).normal(size=12) for text in texts]))


@pytest.fixture
def tiny_naming(tmp_path, monkeypatch):
    """Options with which `name` needs no download."""
    monkeypatch.setattr("pictree._analysis.words.embedding.Siglip", ColourNetwork)
    (tmp_path / "terms.txt").write_text("\n".join(["wall", "mug", "stars", "portrait", "tower", "tree", "sea", "dog"]))
    return "--vocabulary", tmp_path / "terms.txt", "--weights", tmp_path
