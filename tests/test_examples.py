"""The examples, at a small size, and the table of the papers."""

import re
from pathlib import Path

import matplotlib

from examples import digits, hog_attributes, restoration, words

matplotlib.use("agg")

ROOT = Path(__file__).parents[1]


def test_digits(tmp_path):
    assert digits.main(tmp_path, count=200, sweeps=6) > 0.3
    assert (tmp_path / "digits.png").exists()


def test_words(tmp_path):
    assert words.main(tmp_path, each=9, sweeps=8) > 0.6
    assert (tmp_path / "words.png").exists()


def test_attributes_from_hog(tmp_path):
    assert hog_attributes.main(tmp_path, count=80, sweeps=6).min() > 0.7


def test_restoration(tmp_path):
    ratios = restoration.main(tmp_path, size=28, sweeps=3)
    assert ratios["denoised"] > ratios["noisy"] + 3 and ratios["inpainted"] > ratios["holed"] + 10


def test_the_table_of_the_papers_names_functions_and_tests_that_exist():
    named = re.findall(r"`(\w+)/(\w+\.py)`: `(\w+)` \| `(\w+)`", (ROOT / "docs/reference/papers.md").read_text("utf-8"))
    assert len(named) > 25
    for folder, file, name, test in named:
        assert re.search(rf"(def|class) {name}\b", (ROOT / "src/pictree/_samplers" / folder / file).read_text("utf-8"))
        assert any(f"def {test}(" in own.read_text("utf-8") for own in (ROOT / "tests/samplers" / folder).glob("*.py"))
