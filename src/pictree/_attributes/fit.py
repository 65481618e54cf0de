"""Attributes from one descriptor per picture."""

import hashlib
from dataclasses import asdict, replace

import numpy as np

from pictree._attributes.gauges import calibrate
from pictree._attributes.record import Attributes
from pictree._attributes.score import require_finite, score
from pictree._errors import PictreeError
from pictree._factors.fit import FEWEST_ROWS, Factors, fit_factors
from pictree._factors.settings import FactorSettings
from pictree._geometry.space import Space
from pictree._run import Run
from pictree._sampling.streams import generator
from pictree._sampling.threads import serial_blas

PRESETS = {
    "default": FactorSettings(noise_floor=0.8, offset=False),
    "published": FactorSettings(noise_floor=0.0, offset=False),
}
MOST_SAMPLED = {"default": 10_000, "published": 5000}


def fit_attributes(descriptors: np.ndarray, preset: str, seed: int, run: Run) -> Attributes:
    """Learn attributes from the distinct pictures, or from a sample of many, and then score every picture."""
    if preset not in PRESETS:
        raise PictreeError(f"The preset must be 'default' or 'published', not {preset!r}.")
    require_finite(descriptors)
    if not len(descriptors):
        raise PictreeError("There are no pictures to find attributes in.")
    settings = PRESETS[preset]
    sample = descriptors[_distinct(descriptors, MOST_SAMPLED[preset], seed)].astype(np.float64)
    fit = _fit_published if preset == "published" else _fit_default
    with serial_blas():
        factors, components, scoring, broad = fit(sample, settings, seed, run)
    if len(sample) < FEWEST_ROWS:
        run.progress.warn(f"Attributes need at least {FEWEST_ROWS} different pictures, and there are {len(sample)}.")
    elif not len(components):
        run.progress.warn("No attributes were found: nothing that several pictures share stands out from the noise.")
    attributes = Attributes(
        strengths=np.zeros((0, len(components)), np.float32),
        components=components.astype(np.float32),
        trace=factors.trace,
        burn_in=settings.burn_in if factors.trace else 0,
        settings={
            "preset": preset,
            "seed": seed,
            "sweeps": settings.sweeps,
            "noise": settings.noise,
            "noise_floor": settings.noise_floor,
            "birth_probability": settings.birth_probability,
            "birth_boost": settings.birth_boost,
            "pictures_sampled": len(sample),
            "broad_attributes": broad,
        },
        scoring=scoring,
    )
    return replace(attributes, strengths=score(attributes, descriptors))


def _distinct(descriptors: np.ndarray, most: int, seed: int) -> np.ndarray:
    """One row for each different descriptor, in an order that neither copies nor file names can change."""
    first = {hashlib.blake2b(row.tobytes(), digest_size=16).digest(): place for place, row in enumerate(descriptors)}
    rows = np.array([first[digest] for digest in sorted(first)])
    return rows if len(rows) <= most else generator(seed, "attribute sample").choice(rows, most, replace=False)


_Fitted = tuple[Factors, np.ndarray, dict[str, np.ndarray], int]  # with components, scoring and the number of broad


def _fit_published(sample: np.ndarray, settings: FactorSettings, seed: int, run: Run) -> _Fitted:
    factors = fit_factors(sample, settings, seed, run)
    coder = factors.coder
    return factors, coder.loadings * np.sqrt(coder.variances)[:, None], asdict(coder), 0


def _fit_default(sample: np.ndarray, settings: FactorSettings, seed: int, run: Run) -> _Fitted:
    space = Space.learn(sample)
    vectors = space.embed(sample).astype(np.float64)
    factors = fit_factors(vectors, settings, seed, run)
    gauges, broad = calibrate(vectors, factors.coder.loadings, factors.coder.encode(vectors, run.jobs).strengths)
    components = (gauges.directions * gauges.units[:, None]) @ np.linalg.pinv(space.axes)
    return factors, components, asdict(space) | asdict(gauges), broad
