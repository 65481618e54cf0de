"""Turn a folder of pictures into a browsable tree of subjects."""

from importlib import import_module
from typing import Any

from pictree._errors import PictreeError

__version__ = "0.1.0"

# Imported on first use, so that `import pictree` and `pictree --help` do not wait for Numba and scikit-learn.
_HOMES = {
    "BetaProcessDictionaryLearning": "pictree._dictionary.estimator",
    "InfiniteSparseFactorAnalysis": "pictree._factors.estimator",
    "NestedDictionaryLearning": "pictree._tree.estimator",
}

__all__ = ["PictreeError"]
__all__ += sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pictree' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
