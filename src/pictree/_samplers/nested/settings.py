"""The priors of the published model, and the settings of its sampler."""

from dataclasses import dataclass, fields, replace
from typing import Any

from pictree._core.checks import one_of, whole_number
from pictree._core.errors import PictreeError
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.posterior_settings import Priors, check_gamma_prior, check_positive, kept_sweeps, read_priors

DEEPEST = 255  # a patch's level is stored in a byte
MOVES = ("mixing", "printed")
USUAL_SWEEPS = 60


@dataclass(frozen=True)
class PublishedSettings:
    """A Gamma prior is a pair (shape, rate). `NestedDictionaryLearning` describes each setting."""

    alpha: float | None = None  # None infers it
    gamma: float | None = None
    alpha_prior: tuple[float, float] = (1.0, 1.0)
    gamma_prior: tuple[float, float] = (1.0, 1.0)
    a0: float = DictionarySettings.a0
    b0: float = DictionarySettings.b0
    eta: float = 0.1
    noise_prior: tuple[float, float] = (DictionarySettings.noise_shape, DictionarySettings.noise_rate)
    weight_prior: tuple[float, float] = (DictionarySettings.weight_shape, DictionarySettings.weight_rate)
    noise_floor: float = DictionarySettings.noise_floor
    moves: str = "mixing"
    anneal: bool = True
    start_branching: tuple[int, ...] = (4, 2)
    start_depth: int | None = None
    burn_in: int | None = None
    thin: int | None = None
    n_chains: int = 1
    sweeps: int = USUAL_SWEEPS
    max_depth: int | None = None
    patch_count: float | None = None

    def __post_init__(self) -> None:
        one_of("moves", self.moves, MOVES)
        if self.anneal not in (True, False):
            raise PictreeError(f"anneal must be True or False, not {self.anneal!r}.")
        check_positive("eta", self.eta)
        whole_number("The number of chains", self.n_chains, 1)
        for name in ("alpha", "gamma", "patch_count"):
            if getattr(self, name) is not None:
                check_positive(name, getattr(self, name))
        for name in ("alpha_prior", "gamma_prior", "noise_prior", "weight_prior"):
            object.__setattr__(self, name, check_gamma_prior(name, getattr(self, name)))
        for name, least in {"max_depth": 0, "start_depth": 0, "burn_in": 0, "thin": 1}.items():
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name), least)
        branching = self.start_branching if isinstance(self.start_branching, tuple | list) else [self.start_branching]
        children = tuple(whole_number("start_branching", count, 1) for count in branching or [None])
        object.__setattr__(self, "start_branching", children)
        self.dictionary(1)

    def __str__(self) -> str:
        """Those that differ from the defaults, as a model stores them."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return " ".join(f"{name}={value}" for name, value in values.items() if value != getattr(type(self), name))

    @property
    def deepest(self) -> int:
        return DEEPEST if self.max_depth is None else min(self.max_depth, DEEPEST)

    @property
    def first_concentrations(self) -> tuple[float, float]:
        """Alpha and gamma if they are fixed, or else the means of their priors."""
        (alpha_shape, alpha_rate), (gamma_shape, gamma_rate) = self.alpha_prior, self.gamma_prior
        return self.alpha or alpha_shape / alpha_rate, self.gamma or gamma_shape / gamma_rate

    @property
    def warm_up(self) -> int:
        """The number of sweeps of burn-in."""
        return kept_sweeps(self.sweeps, self.burn_in, self.thin)[0]

    @property
    def kept(self) -> range:
        return kept_sweeps(self.sweeps, self.burn_in, self.thin)[1]

    def dictionary(self, n_atoms: int) -> DictionarySettings:
        return DictionarySettings(
            n_atoms, self.noise_floor, self.a0, self.b0, *self.noise_prior, *self.weight_prior, atoms_per_patch=None
        )


# A fit takes the other three from the settings that both presets have.
PARAMETERS = [
    field.name for field in fields(PublishedSettings) if field.name not in ("sweeps", "max_depth", "patch_count")
]
_SHARED = ("n_components", "start", "patch_count", "n_neighbours")  # both presets have them, but they have no flag


def tree_options(preset: str, priors: Priors, chains: int) -> dict[str, Any]:
    """The arguments of `TreeSettings.of` that stand for `--prior` and `--chains`."""
    given = read_priors(priors, [*PARAMETERS, *_SHARED])
    if given and preset == "default":
        raise PictreeError(f"Only the published preset takes {', '.join(given)}.")
    shared = {name: given.pop(name) for name in _SHARED if name in given}
    own = replace(PublishedSettings(n_chains=chains), **given)
    return {**shared, "published": None if own == PublishedSettings() else own}
