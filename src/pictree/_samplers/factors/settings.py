"""The priors and tuning of the factor sampler, for data scaled to a mean variance of 1."""

from dataclasses import dataclass

from pictree._samplers.settings import ChainSettings


@dataclass(frozen=True, kw_only=True)
class FactorSettings(ChainSettings):
    noise: str = "isotropic"  # one variance in all, one per feature, or one per row
    noise_floor: float = 1e-3  # truncates the prior of the noise variance
    fit_offset: bool = True  # infer a row that is added to every row of the data
    birth_probability: float = 0.1  # p: how often exactly one new attribute is proposed
    birth_boost: float = 1.0  # omega: the rate of the other proposals, over the prior's
    init: str = "grow"
    alpha: float | None = None  # None infers it
    alpha_prior: tuple[float, float] = (1.0, 1.0)
    strength_prior: tuple[float, float] = (1.0, 0.1)  # of each lambda
    noise_prior: tuple[float, float] = (1e-3, 1e-3)  # of each noise precision
