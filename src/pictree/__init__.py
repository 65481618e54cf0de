"""Turn a folder of pictures into a browsable tree of subjects."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pictree._errors import PictreeError

if TYPE_CHECKING:
    from pictree._dictionary.estimator import BetaProcessDictionaryLearning
    from pictree._factors.estimator import InfiniteSparseFactorAnalysis
    from pictree._model.api import attributes, fit, load, scan
    from pictree._model.model import Model
    from pictree._tree.estimator import NestedDictionaryLearning

__version__ = "0.1.0"

# Imported on first use, so that `import pictree` and `pictree --help` do not wait for Numba and scikit-learn.
_HOMES = {
    "BetaProcessDictionaryLearning": "pictree._dictionary.estimator",
    "InfiniteSparseFactorAnalysis": "pictree._factors.estimator",
    "Model": "pictree._model.model",
    "NestedDictionaryLearning": "pictree._tree.estimator",
    "attributes": "pictree._model.api",
    "fit": "pictree._model.api",
    "load": "pictree._model.api",
    "scan": "pictree._model.api",
}

__all__ = [
    "BetaProcessDictionaryLearning",
    "InfiniteSparseFactorAnalysis",
    "Model",
    "NestedDictionaryLearning",
    "PictreeError",
    "attributes",
    "fit",
    "load",
    "scan",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pictree' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
