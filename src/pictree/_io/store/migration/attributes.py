"""The attributes of format versions 1 to 3, with today's way of finding them in new pictures."""

from dataclasses import replace
from typing import Any

import numpy as np

from pictree._records.attributes import Attributes

_SHARP = 0.01  # the noise of a response, as a share of the squared cut: so little that presence is a step


def with_probabilities(parts: dict[str, Any]) -> None:
    """Version 1 had none, for which the record has a default."""
    if (attributes := parts.get("attributes")) and attributes.get("probabilities") is None:
        attributes.pop("probabilities", None)


def with_detector(attributes: Attributes) -> Attributes:
    old = attributes.scoring
    if attributes.settings["preset"] == "published":
        return attributes
    if "directions" in old:
        return replace(attributes, scoring=old | _from_cuts(old), settings=attributes.settings | {"rows": "pictures"})
    least = np.full(len(old["filters"]), 0 if attributes.settings["rows"] == "patches" else -np.inf, np.float32)
    return replace(attributes, scoring=old | {"least": least, "origins": old["filters"] @ old["offset"]})


def _from_cuts(old: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Version 1 cut a projection at `high`, and at minus that unless `low` was infinite.

    These variances leave a response as it is, and these shares put even odds at the cut.
    """
    filters, cuts = old["directions"] / old["units"][:, None], old["high"].astype(np.float64) ** 2
    noise = _SHARP * cuts
    variances = ((1 + np.sqrt(1 - 4 * noise)) / 2) ** 2
    evidence = 0.5 * (np.log(noise / (variances + noise)) + variances / (variances + noise) * cuts / noise)
    return {
        "mean": old["centre"],
        "positions": np.zeros((0, filters.shape[1]), np.float32),
        "filters": filters,
        "origins": filters @ old["origin"],
        "least": np.where(np.isfinite(old["low"]), -np.inf, 0.0),
        "noise": noise,
        "variances": variances,
        "shares": 1 / (1 + np.exp(evidence)),
    }
