"""Attributes from one descriptor per picture."""

from dataclasses import asdict, replace

import numpy as np

from pictree._attributes.record import Attributes
from pictree._attributes.score import require_finite, score
from pictree._factors.fit import fit_factors
from pictree._factors.settings import FactorSettings
from pictree._geometry.space import principal_axes
from pictree._run import Run


def fit_attributes(descriptors: np.ndarray, preset: str, seed: int, run: Run) -> Attributes:
    require_finite(descriptors)
    sample = np.unique(descriptors, axis=0).astype(np.float64)
    centre = sample.mean(axis=0)
    axes, _ = principal_axes(sample - centre, 128)
    settings = FactorSettings(noise_floor=0.7)
    factors = fit_factors((sample - centre) @ axes, settings, seed, run)
    attributes = Attributes(
        strengths=np.zeros((0, 0), np.float32),
        components=(factors.coder.loadings @ axes.T).astype(np.float32),
        trace=factors.trace,
        burn_in=settings.burn_in if factors.trace else 0,
        settings={"preset": preset, "seed": seed},
        scoring={"centre": centre, "axes": axes, **asdict(factors.coder)},
    )
    return replace(attributes, strengths=score(attributes, descriptors))
