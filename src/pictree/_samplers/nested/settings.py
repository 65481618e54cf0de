"""The priors of the published model, and the settings of its sampler."""

from dataclasses import dataclass, fields, replace
from typing import Any

from pictree._core.checks import one_of, whole_number
from pictree._core.errors import PictreeError
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.dictionary.usage_prior import beta_parameters
from pictree._samplers.posterior_settings import Priors, check_gamma_prior, check_positive, kept_sweeps, read_priors

DEEPEST = 255  # a patch's level is stored in a byte
MOVES = ("mixing", "printed")
_FEWEST_SWEEPS, _MOST_SWEEPS, _PATCH_SWEEPS = 20, 60, 2_500_000


@dataclass(frozen=True)
class PublishedSettings:
    """A Gamma prior is a pair (shape, rate). `NestedDictionaryLearning` describes each setting."""

    n_components: int = DictionarySettings.n_atoms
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
    start: str = "kmeans"  # with "graph", the caller gives the first tree
    start_branching: tuple[int, ...] | None = None  # either of these two asks for the start by nested k-means
    start_depth: int | None = None
    burn_in: int | None = None
    thin: int | None = None
    n_chains: int = 1
    sweeps: int | None = None  # None: see `for_patches`
    max_depth: int | None = None
    patch_count: float | None = None  # a picture's patches count as this many; None: as all that there are
    n_neighbours: int = 0  # each picture emits this many of its neighbours, as the words of a second vocabulary

    def __post_init__(self) -> None:
        one_of("moves", self.moves, MOVES)
        one_of("start", self.start, ("kmeans", "graph"))
        if self.anneal not in (True, False):
            raise PictreeError(f"anneal must be True or False, not {self.anneal!r}.")
        check_positive("eta", self.eta)
        whole_number("The number of chains", self.n_chains, 1)
        whole_number("n_components", self.n_components, 1)
        whole_number("n_neighbours", self.n_neighbours, 0)
        for name in ("alpha", "gamma", "patch_count"):
            if getattr(self, name) is not None:
                check_positive(name, getattr(self, name))
        for name in ("alpha_prior", "gamma_prior", "noise_prior", "weight_prior"):
            object.__setattr__(self, name, check_gamma_prior(name, getattr(self, name)))
        for name, least in {"max_depth": 0, "start_depth": 0, "burn_in": 0, "thin": 1, "sweeps": 1}.items():
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name), least)
        if (branching := self.start_branching) is not None:
            listed = branching if isinstance(branching, tuple | list) else [branching]
            children = tuple(whole_number("start_branching", count, 1) for count in listed or [None])
            object.__setattr__(self, "start_branching", children)
        self.dictionary()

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

    def for_patches(self, count: int) -> "PublishedSettings":
        """With the usual number of sweeps, if none is set. It is less for many patches, whose tree settles sooner."""
        usual = min(max(_PATCH_SWEEPS // count, _FEWEST_SWEEPS), _MOST_SWEEPS)
        return replace(self, sweeps=self.sweeps or max(usual, 2 * (self.burn_in or 0)))

    @property
    def warm_up(self) -> int:
        """The number of sweeps of burn-in."""
        return kept_sweeps(self.sweeps or _MOST_SWEEPS, self.burn_in, self.thin)[0]

    @property
    def kept(self) -> range:
        return kept_sweeps(self.sweeps or _MOST_SWEEPS, self.burn_in, self.thin)[1]

    @property
    def usage_prior(self) -> tuple[float, float]:
        """The Beta prior of how often a node uses an atom."""
        return beta_parameters(self.dictionary())

    def dictionary(self) -> DictionarySettings:
        priors = self.a0, self.b0, *self.noise_prior, *self.weight_prior
        return DictionarySettings(self.n_components, self.noise_floor, *priors, atoms_per_patch=None)


def tree_options(preset: str, priors: Priors, chains: int) -> dict[str, Any]:
    """The arguments of `TreeSettings.of` that stand for `--prior` and `--chains`."""
    own_flags = "sweeps", "max_depth"
    given = read_priors(priors, [field.name for field in fields(PublishedSettings) if field.name not in own_flags])
    if given and preset == "default":
        raise PictreeError(f"Only the published preset takes {', '.join(given)}.")
    settings = replace(PublishedSettings(n_chains=chains), **given)
    return {"published": None if settings == PublishedSettings() else settings}
