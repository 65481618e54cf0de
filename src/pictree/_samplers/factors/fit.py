"""From a matrix to fitted attributes in the matrix's own units."""

from dataclasses import dataclass, field, replace

import numpy as np

from pictree._core.run import Run
from pictree._core.threads import serial_blas
from pictree._samplers.chains import Chains
from pictree._samplers.driver import Trace
from pictree._samplers.factors.chain import FactorChain, FactorDraw
from pictree._samplers.factors.coding import Coder
from pictree._samplers.factors.settings import FactorSettings
from pictree._samplers.factors.state import State
from pictree._samplers.fill import filled
from pictree._samplers.streams import generator

FEWEST_ROWS = 3


@dataclass(frozen=True)
class Factors:
    coder: Coder  # unit rows of G, the most common attribute first, each signed so that it is mostly positive
    noise: np.ndarray  # the noise variance: (1,), (features,) or (rows,)
    trace: Trace  # of the chain with the highest log joint, which the rest comes from
    chain_traces: Trace = field(default_factory=dict)  # (chains, sweeps)
    draws: list[list[FactorDraw]] = field(default_factory=list)


def fit_factors(
    matrix: np.ndarray,
    settings: FactorSettings,
    seed: int,
    run: Run,
    *,
    missing: np.ndarray | None = None,
    keep_draws: bool = False,
    earlier: Coder | None = None,
) -> Factors:
    """`matrix` is finite. Constant columns are set aside, and with nothing else to model there are no attributes.

    The chains start from the attributes of an `earlier` fit if there is one.
    """
    if missing is not None:
        with serial_blas():
            matrix = _with_guesses(matrix, missing, generator(seed, "factor guesses"))
    varying = matrix.max(axis=0) > matrix.min(axis=0)
    centre = np.where(varying, matrix.mean(axis=0, dtype=np.float64), matrix[0])
    data, scale = _standardised(matrix, centre, varying, settings.noise == "feature")
    # A constant column has no noise to measure; it gets the least that any column may have.
    noise = np.full(len(centre), max(settings.noise_floor, 1e-9) * (np.mean(scale**2) if len(scale) else 1.0))
    if len(matrix) < FEWEST_ROWS or not varying.any():
        noise[varying] = scale**2
        coder = Coder(np.zeros((0, len(centre))), np.zeros(0), np.zeros(0), centre, noise, np.ones(1))
        shapes = {"isotropic": noise.max(keepdims=True), "feature": noise, "sample": np.full(len(matrix), noise.max())}
        return Factors(coder, shapes[settings.noise], {})

    first = _state_of(earlier, matrix, centre, varying, scale, settings) if earlier else None
    gaps = None if missing is None else missing[:, varying]
    chains = Chains(
        lambda _, seed, run: FactorChain(data, settings, seed, run.jobs, gaps, first, keep_draws), settings, seed, run
    )
    best, traces = chains.run("attributes", "Inferring attributes")
    traces["noise"] *= np.mean(scale**2)
    for name in ("log_likelihood", "log_joint"):
        traces[name] -= np.sum((len(data) - (0 if gaps is None else gaps.sum(axis=0))) * np.log(scale))
    chain, trace = chains.each[best], {name: values[best] for name, values in traces.items()}
    draws = [[_in_units(draw, centre, varying, scale) for draw in one.draws] for one in chains.each]
    with serial_blas():
        coder = _tidied(chain.summary(), chain.data, run.jobs)

    loadings = np.zeros((len(coder.loadings), len(centre)))
    loadings[:, varying] = coder.loadings * scale
    lengths = np.linalg.norm(loadings, axis=1)
    centre[varying] += coder.offset * scale
    noise[varying] = coder.noise * scale**2
    coder = replace(
        coder, loadings=loadings / lengths[:, None], variances=coder.variances * lengths**2, offset=centre, noise=noise
    )
    noise = noise if settings.noise == "feature" else chain.mean_noise() * scale[0] ** 2
    return Factors(coder, noise, trace, traces, draws)


def _with_guesses(matrix: np.ndarray, missing: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    known = np.ma.masked_array(matrix.astype(np.float64), missing)
    least, span = known.min(axis=0).filled(0.0), np.ma.ptp(known, axis=0).filled(0.0)
    guesses = filled((matrix - least) / np.where(span > 0, span, 1.0), missing, rng, noisy=True)
    return np.where(missing, least + span * guesses, matrix)


def _state_of(
    coder: Coder,
    matrix: np.ndarray,
    centre: np.ndarray,
    varying: np.ndarray,
    scale: np.ndarray,
    settings: FactorSettings,
) -> State:
    """Fitted attributes in the chain's units, with the strengths that they give these rows."""
    state, loadings = State.empty(len(matrix), len(scale), settings.noise), coder.loadings[:, varying] / scale
    size = np.sqrt((loadings**2).mean(axis=1)) + 1e-300
    with serial_blas():
        state.add(coder.encode(matrix).strengths * size, loadings / size[:, None], 1 / (coder.variances * size**2))
    state.offset = settings.fit_offset * (coder.offset - centre)[varying] / scale
    state.keep(state.counts() > 0)
    return state


def _in_units(draw: FactorDraw, centre: np.ndarray, varying: np.ndarray, scale: np.ndarray) -> FactorDraw:
    def widened(values: np.ndarray) -> np.ndarray:
        whole = np.zeros((len(values), len(varying)))
        whole[:, varying] = values
        return whole

    noise = draw.noise_variance
    noise = widened(noise * scale**2) if noise.shape[1] > 1 else noise * scale[0] ** 2
    offset = centre + widened(draw.offset[None] * scale)[0]
    return replace(draw, loadings=widened(draw.loadings * scale), offset=offset, noise_variance=noise)


def _standardised(
    matrix: np.ndarray, centre: np.ndarray, varying: np.ndarray, each_column: bool
) -> tuple[np.ndarray, np.ndarray]:
    """A copy of the varying columns with a mean variance of 1, and what each was divided by."""
    data = np.ascontiguousarray(matrix.compress(varying, axis=1))
    data -= centre[varying]
    variance = np.einsum("nd,nd->d", data, data, dtype=np.float64) / len(data)
    scale = np.sqrt(variance if each_column or not len(variance) else np.full_like(variance, variance.mean()))
    data /= scale
    return data, scale


def _tidied(coder: Coder, data: np.ndarray, jobs: int) -> Coder:
    """Drop the attributes that fewer than two rows are found to have, and sort and sign the rest."""
    while True:
        strengths = coder.encode(data, jobs).strengths
        counts = (strengths != 0).sum(axis=0)
        if (counts >= 2).all():
            break
        coder = coder.take(counts >= 2)
    signs = np.where((strengths * np.abs(strengths)).sum(axis=0) < 0, -1.0, 1.0)
    return replace(coder, loadings=coder.loadings * signs[:, None]).take(np.argsort(-counts, kind="stable"))
