"""What comes with the package: the published network's vectors for the built-in terms, which take minutes to make."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from pictree._core.space import unit_rows

FOLDER = Path(__file__).with_name("built_in")
VECTORS = FOLDER / "vectors.npz"
STEP = 0.006  # vectors are stored as whole steps from a centre, which compress to under four bits a number


def prompt(term: str) -> str:
    return f"a photo of {term}"


@cache
def shipped_vectors() -> dict[str, np.ndarray]:
    """A float32 unit vector for each term."""
    with np.load(VECTORS) as arrays:
        vectors = unit_rows(arrays["centre"] + np.float32(STEP) * arrays["offsets"])
        return dict(zip(arrays["terms"].tolist(), vectors, strict=True))


def shipped_nonsense() -> np.ndarray:
    """The mean vector of some texts that mean nothing."""
    with np.load(VECTORS) as arrays:
        return arrays["nonsense"]


def vectors_of(terms: Sequence[str], otherwise: np.ndarray) -> np.ndarray:
    """The shipped vectors as rows. A term that is no longer built in gets the vector `otherwise`."""
    shipped = shipped_vectors()
    return np.array([shipped.get(term, otherwise) for term in terms])


@cache
def everyday_terms() -> dict[str, str]:
    """The built-in terms that people use of their own photographs, each with its plural if it has one."""
    lines = (FOLDER / "everyday.list").read_text(encoding="utf-8").splitlines()
    entries = [entry.replace("+", f"/{entry[:-1]}s") for line in lines if line[0] != "#" for entry in line.split(", ")]
    return {term: plural for term, _, plural in (entry.partition("/") for entry in entries)}
