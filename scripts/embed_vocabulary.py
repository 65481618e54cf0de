"""Bring the shipped vectors up to date with the built-in terms, embedding only those that are new.

Delete the vectors' file first if the network's revision has changed.
"""

import string

import numpy as np

from pictree._analysis.words.shipped import STEP, VECTORS, prompt, shipped_vectors
from pictree._analysis.words.vocabulary import built_in
from pictree._core.run import Run
from pictree._features.networks.siglip import Siglip


def nonsense() -> list[str]:
    """Random letters, and made-up words that could be spoken."""
    rng = np.random.default_rng(0)

    def syllable() -> str:
        return "".join(rng.choice(part) for part in (list("bcdfgklmnprstvwz"), list("aeiou"), ["", *"rlnx"]))

    def word() -> str:
        return "".join(syllable() for _ in range(rng.integers(1, 4)))

    letters = ["".join(rng.choice(list(string.ascii_lowercase), rng.integers(4, 10))) for _ in range(16)]
    return letters + [" ".join(word() for _ in range(rng.integers(1, 3))) for _ in range(16)]


def main() -> None:
    network, terms = Siglip(None, Run()), built_in().terms
    known = dict(shipped_vectors()) if VECTORS.exists() else {}
    missing = [term for term in terms if term not in known]
    known.update(zip(missing, network.embed_texts([prompt(term) for term in missing]), strict=True))
    vectors = np.array([known[term] for term in terms])
    centre = np.load(VECTORS)["centre"] if VECTORS.exists() else vectors.mean(axis=0)  # so nothing is rounded twice
    offsets = np.round((vectors - centre) / STEP).clip(-127, 127).astype(np.int8)
    meaningless = network.embed_texts([prompt(text) for text in nonsense()]).mean(axis=0)
    np.savez_compressed(VECTORS, terms=terms, centre=centre, offsets=offsets, nonsense=meaningless)
    print(f"Embedded {len(missing):,} of {len(terms):,} terms into {VECTORS}.")


if __name__ == "__main__":
    main()
