"""The priors and limits of the dictionary."""

from dataclasses import dataclass

from pictree._core.errors import PictreeError
from pictree._samplers.settings import ChainSettings


@dataclass(frozen=True, kw_only=True)
class DictionarySettings(ChainSettings):
    """The noise floor and both Gamma rates are multiples of the data's mean square, so any scale gives one fit."""

    n_components: int = 256
    a0: float = 1.0
    b0: float = 1.0
    noise_prior: tuple[float, float] = (1e-6, 1e-6)
    weight_prior: tuple[float, float] = (1.0, 1.0)
    noise_floor: float = 1e-4  # truncates the prior of the noise precision
    atoms_per_patch: float | None = 5.0
    warm_up_batches: int = 120

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n_components >= 2**16:  # each sweep needs arrays of its square
            raise PictreeError(f"n_components must be below {2**16}, not {self.n_components}.")

    @property
    def usage_prior(self) -> tuple[float, float]:
        """The Beta prior of how often an atom is used. A lone atom gets Beta(a0, b0), as (K - 1) / K is improper."""
        return self.a0 / self.n_components, self.b0 * max(self.n_components - 1, 1) / self.n_components
