"""Collections of patches that both trees must place whole."""

import numpy as np
import pytest

from tests.subjects.planted import planted_patches

_IMAGES = planted_patches([[15, 12], 18], features=32, patches=30)[0][:20]
_ODD = {
    "one": _IMAGES[:1],
    "two": _IMAGES[:2],
    "copies": [_IMAGES[0]] * 9,
    "zeros": np.zeros((9, 4, 3)),
    "one number": np.arange(9.0).reshape(9, 1, 1),
    "ragged": [image[: 1 + index] for index, image in enumerate(_IMAGES)],
    "huge": [image * 1e12 for image in _IMAGES],
}

odd_collections = pytest.mark.parametrize("images", _ODD.values(), ids=_ODD)
