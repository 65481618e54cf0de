"""Turn a folder of pictures into a browsable tree of subjects."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pictree._core.errors import PictreeError
from pictree._core.version import VERSION

if TYPE_CHECKING:
    from pictree._api.functions import attributes, fit, load, scan
    from pictree._api.model import Model
    from pictree._samplers.dictionary.estimator import BetaProcessDictionaryLearning
    from pictree._samplers.factors.estimator import InfiniteSparseFactorAnalysis
    from pictree._samplers.nested.estimator import NestedDictionaryLearning
    from pictree._subjects.estimator import SubjectTree

__version__ = VERSION

# Imported on first use, so that `import pictree` and `pictree --help` do not wait for Numba and scikit-learn.
_HOMES = {
    "BetaProcessDictionaryLearning": "pictree._samplers.dictionary.estimator",
    "InfiniteSparseFactorAnalysis": "pictree._samplers.factors.estimator",
    "Model": "pictree._api.model",
    "NestedDictionaryLearning": "pictree._samplers.nested.estimator",
    "SubjectTree": "pictree._subjects.estimator",
    "attributes": "pictree._api.functions",
    "fit": "pictree._api.functions",
    "load": "pictree._api.functions",
    "scan": "pictree._api.functions",
}

__all__ = [
    "BetaProcessDictionaryLearning",
    "InfiniteSparseFactorAnalysis",
    "Model",
    "NestedDictionaryLearning",
    "PictreeError",
    "SubjectTree",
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
