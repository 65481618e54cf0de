"""The priors of the published model, and the settings of its sampler."""

from dataclasses import dataclass, fields, replace
from typing import Self

from pictree._samplers.dictionary.settings import DictionarySettings

DEEPEST = 255  # a patch's level is stored in a byte
_FEWEST_SWEEPS, _MOST_SWEEPS, _PATCH_SWEEPS = 20, 60, 2_500_000


@dataclass(frozen=True, kw_only=True)
class PublishedSettings(DictionarySettings):
    n_sweeps: int = _MOST_SWEEPS
    atoms_per_patch: float | None = None  # the floor on the noise is never raised
    max_depth: int | None = None
    alpha: float | None = None  # None infers it
    gamma: float | None = None
    alpha_prior: tuple[float, float] = (1.0, 1.0)
    gamma_prior: tuple[float, float] = (1.0, 1.0)
    eta: float = 0.1
    moves: str = "mixing"

    # Only the command line and `pictree.fit` offer the rest.
    anneal: bool = True
    start: str = "kmeans"  # with "graph", the caller gives the first tree
    start_branching: tuple[int, ...] | None = None  # either of these two asks for the start by nested k-means
    start_depth: int | None = None
    patch_count: float | None = None  # a picture's patches count as this many; None: as all that there are
    n_neighbours: int = 0  # each picture emits this many of its neighbours, as the words of a second vocabulary

    def __str__(self) -> str:
        """Those that differ from the defaults, as a model stores them."""
        changed = (field.name for field in fields(self) if getattr(self, field.name) != field.default)
        return " ".join(f"{name}={getattr(self, name)}" for name in changed)

    @property
    def deepest(self) -> int:
        return DEEPEST if self.max_depth is None else min(self.max_depth, DEEPEST)

    @property
    def first_concentrations(self) -> tuple[float, float]:
        """Alpha and gamma if they are fixed, or else the means of their priors."""
        (alpha_shape, alpha_rate), (gamma_shape, gamma_rate) = self.alpha_prior, self.gamma_prior
        return self.alpha or alpha_shape / alpha_rate, self.gamma or gamma_shape / gamma_rate

    def with_sweeps(self, sweeps: int | None, patches: int) -> Self:
        """For None, the usual number. It is less for many patches, whose tree settles sooner."""
        usual = max(min(_PATCH_SWEEPS // patches, _MOST_SWEEPS), _FEWEST_SWEEPS, 2 * (self.burn_in or 0))
        return replace(self, n_sweeps=usual if sweeps is None else sweeps)
