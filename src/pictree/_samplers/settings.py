"""The settings of all three samplers have the names that users give them, and each name has one rule."""

import ast
import math
import numbers
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from types import NoneType
from typing import Any, Self, get_args

import numpy as np

from pictree._core.checks import one_of, whole_number
from pictree._core.errors import PictreeError

Priors = Mapping[str, Any] | Sequence[str] | None

MOVES = ("mixing", "printed")
NOISE_MODELS = ("isotropic", "feature", "sample")
_CHOICES = {"moves": MOVES, "start": ("kmeans", "graph"), "noise": NOISE_MODELS, "init": ("grow", "empty")}
_USUAL_DRAWS = 50


def checked(name: str, value: Any) -> Any:
    """The value in its plain form. Unless its name has another rule, it is a number above 0."""
    value = value.item() if isinstance(value, np.generic) else value
    several = tuple(value) if isinstance(value, tuple | list) else (value,)
    if name in _CHOICES:
        return one_of(name, value, _CHOICES[name])
    if name in ("n_components", "n_sweeps", "n_chains", "thin"):
        return whole_number(name, value, 1)
    if name in ("burn_in", "warm_up_batches", "max_depth", "start_depth", "n_neighbours"):
        return whole_number(name, value, 0)
    if name == "start_branching":
        return tuple(whole_number(name, children, 1) for children in several or [value])

    if name in ("anneal", "fit_offset"):
        good, rule = value in (True, False), "True or False"
    elif name == "noise_floor":
        good, rule = _is_below(value, math.inf), "a number, 0 or more"
    elif name == "birth_probability":
        good, rule = _is_below(value, 1), "at least 0 and less than 1"
    elif name.endswith("_prior"):
        good = len(several) == 2 and all(_is_below(part, math.inf) and part for part in several)
        rule = "two numbers above 0, the shape and rate of a Gamma prior"
    else:
        good, rule = _is_below(value, math.inf) and value, "a number above 0"
    if not good:
        raise PictreeError(f"{name} must be {rule}, not {value!r}.")
    return tuple(map(float, several)) if name.endswith("_prior") else value


def _is_below(value: object, top: float) -> bool:
    return isinstance(value, numbers.Real) and 0 <= float(value) < top


@dataclass(frozen=True, kw_only=True)
class ChainSettings:
    """The estimators describe each setting. A Gamma prior is a pair (shape, rate)."""

    n_sweeps: int = 100
    burn_in: int | None = None
    thin: int | None = None
    n_chains: int = 1

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None or NoneType not in get_args(field.type):
                object.__setattr__(self, field.name, checked(field.name, value))

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Self:
        """From those of an estimator's `parameters` that are settings."""
        return cls(**{field.name: parameters[field.name] for field in fields(cls) if field.name in parameters})

    def with_priors(self, priors: Priors, hidden: Collection[str] = ()) -> Self:
        """Changed by a mapping, or by texts such as "alpha=2", "gamma_prior=2,1" and "moves=printed"."""
        given, known = read_priors(priors), [field.name for field in fields(self) if field.name not in hidden]
        for name in given:
            if name not in known:
                raise PictreeError(f"There is no prior or setting called {name!r}. Choose from {', '.join(known)}.")
        return replace(self, **given)

    @property
    def n_skipped(self) -> int:
        """The length of the burn-in, by default half of the sweeps."""
        if (self.burn_in or 0) >= self.n_sweeps:
            raise PictreeError(f"burn_in must be below the number of sweeps ({self.n_sweeps}), not {self.burn_in}.")
        return self.n_sweeps // 2 if self.burn_in is None else self.burn_in

    @property
    def kept(self) -> range:
        """The sweeps whose draws are kept. The last is one of them."""
        step = self.thin or math.ceil((self.n_sweeps - self.n_skipped) / _USUAL_DRAWS)
        return range(self.n_sweeps - 1, self.n_skipped - 1, -step)[::-1]


def read_priors(priors: Priors) -> dict[str, Any]:
    if isinstance(priors, Mapping):
        return dict(priors)
    found: dict[str, Any] = {}
    for text in [priors] if isinstance(priors, str) else priors or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise PictreeError(f"A prior is given as NAME=VALUE, such as alpha=2, not as {text!r}.")
        name = name.replace("-", "_")
        found[name] = value
        with suppress(ValueError, SyntaxError, TypeError):
            found[name] = ast.literal_eval(value.capitalize())
    return found
