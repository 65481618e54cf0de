"""Traces in the form that ArviZ reads."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import numpy as np

from pictree._core.libraries import library


def split_burn_in(traces: Mapping[str, np.ndarray], burn_in: int) -> dict[str, dict[str, np.ndarray]]:
    """ArviZ's groups of (chain, draw) arrays: the sweeps that the result rests on, and those before them."""
    parts = {"posterior": slice(burn_in, None), "warmup_posterior": slice(burn_in)}
    split = {
        group: {name: np.atleast_2d(values)[:, part] for name, values in traces.items() if values[..., part].size}
        for group, part in parts.items()
    }
    return {group: variables for group, variables in split.items() if variables}


def for_arviz(traces: Mapping[str, np.ndarray], burn_in: int) -> Any:
    """An `xarray.DataTree`, or where ArviZ 0.x is installed, the `InferenceData` that it insists on."""
    xarray = library("xarray", "notebook", "Exporting traces")

    def dataset(variables: dict[str, np.ndarray]) -> Any:
        chains, draws = next(iter(variables.values())).shape
        data = {name: (("chain", "draw"), values) for name, values in variables.items()}
        coordinates = {"chain": np.arange(chains), "draw": np.arange(draws)}
        return xarray.Dataset(data, coordinates, {"inference_library": "pictree"})

    groups = {group: dataset(variables) for group, variables in split_burn_in(traces, burn_in).items()}
    if find_spec("arviz") and library("arviz").__version__.startswith("0."):
        return library("arviz").InferenceData(**groups)
    return xarray.DataTree.from_dict(groups)
