"""Each patch's level, by retrospective Metropolis-Hastings, so that a path can grow and shrink.

Given the infinite tree, pictures are independent. The rest of a picture's path and of its level sticks is drawn from
the prior when a proposal first reaches it.
"""

import math

import numpy as np

from pictree._samplers.distributions import log_beta
from pictree._samplers.jit import int64, kernel
from pictree._samplers.nested.beta import prior_stick
from pictree._samplers.nested.collapsed import Observed, Prior, Target
from pictree._samplers.nested.table import Table, address_of, draw_row, may_exceed, pick_child
from pictree._samplers.streams import open_stream, uniform

STEP = np.dtype(
    [
        ("node", np.int64),  # -1 if not in the table
        ("place", np.int64),
        ("address", np.int64),
        ("patches", np.int64),
        ("log_stick", np.float64),
        ("share", np.float64),  # of the picture's mix
        ("rest", np.float64),  # the share of all deeper levels
        ("words", np.float64),  # their log likelihood, were the path to end here
        ("fit", np.float64),  # the log likelihood of the patch being moved, and of the words, were it here
    ]
)


def draw_mixes(
    offsets: np.ndarray, levels: np.ndarray, alpha: float, deepest: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each picture's level sticks down to its last patch, as the logs of what they take and leave: (pictures, levels).

    Where there is no stick to draw, it takes everything.
    """
    width, sizes = int(levels.max()) + 1, np.diff(offsets)
    cells = np.repeat(np.arange(len(sizes)) * width, sizes) + levels
    here = np.bincount(cells, minlength=len(sizes) * width).reshape(-1, width)
    below = sizes[:, None] - here.cumsum(axis=1)
    drawn = (here + below > 0) & (np.arange(width) < deepest)
    taken, left = np.zeros(here.shape), np.full(here.shape, -np.inf)
    taken[drawn], left[drawn] = log_beta(1.0 + here[drawn], alpha + below[drawn], rng)
    return taken, left


@kernel
def _set_step(steps: np.ndarray, level: int, node: int, place: int, address: int, taken: float, left: float) -> None:
    step = steps[level]
    before = steps[level - 1]["rest"] if level else 1.0
    step["node"], step["place"], step["address"], step["patches"] = node, place, address, 0
    step["log_stick"], step["share"], step["rest"] = taken, before * math.exp(taken), before * math.exp(left)


@kernel
def _extend(steps: np.ndarray, level: int, nodes: np.ndarray, alpha: float, gamma: float, stream: np.ndarray) -> None:
    """Draw the path's node and level stick at `level` from the prior. The last of `steps` is the cap on depth."""
    above = steps[level - 1]
    first = nodes[above["node"]]["first"] if above["node"] >= 0 else -1
    node, place = pick_child(nodes, first, int64(0), above["address"], gamma, stream)
    taken, left = prior_stick(stream, alpha) if level < len(steps) - 1 else (0.0, -math.inf)
    address = nodes[node]["address"] if node >= 0 else address_of(above["address"], place)
    _set_step(steps, level, node, place, address, taken, left)


@kernel
def _load(
    steps: np.ndarray, level: int, observed: Observed, picture: int, table: Table, prior: Prior, usage: np.ndarray
) -> None:
    """Fetch the atoms' columns of the path's node at `level` into `usage`, and score the picture's words there."""
    step = steps[level]
    if step["node"] >= 0:
        row = table.rows[step["node"]]
    else:
        row = np.empty(len(prior.counts), np.float32)
        draw_row(step["address"], np.zeros(len(row)), prior, row)
    for column in range(usage.shape[1]):
        usage[level, column] = row[column]
    step["words"] = 0.0
    for word in range(observed.word_starts[picture], observed.word_starts[picture + 1]):
        step["words"] += observed.word_counts[word] * row[observed.word_columns[word]]


@kernel
def _score(
    steps: np.ndarray, start: int, stop: int, others: int, code: np.ndarray, power: float, usage: np.ndarray
) -> None:
    """Set the fit of levels `start` to `stop` for a patch whose fellows reach down to level `others`."""
    for level in range(start, stop):
        total = np.float64(usage[level, usage.shape[1] - 1])
        for atom in code:
            total += usage[level, atom]
        steps[level]["fit"] = power * total + steps[max(level, others)]["words"]


@kernel
def _proposal(steps: np.ndarray, last: int, cumulative: np.ndarray) -> tuple[float, float]:
    """For a path that ends at `last`: log M, the best fit, which stands in for all deeper ones, and C / M."""
    best = -math.inf
    for level in range(last + 1):
        best = max(best, steps[level]["fit"])
    total = 0.0
    for level in range(last + 1):
        gap = steps[level]["fit"] - best
        if gap > -700.0:
            total += steps[level]["share"] * math.exp(gap)
        cumulative[level] = total
    return best, total + steps[last]["rest"]


@kernel
def move_levels(
    target: Target,
    table: Table,
    paths: np.ndarray,
    sticks: tuple[np.ndarray, np.ndarray],
    key: int,
    first: int,
    levels: np.ndarray,
    places: np.ndarray,
) -> None:
    """Move the patches of the pictures from `first` on. Their new paths go to `places`, (pictures, cap + 1) of -1."""
    (observed, prior, alpha, _), nodes, width = target, table.nodes, places.shape[1]
    steps, cumulative = np.empty(width, STEP), np.empty(width)
    usage = np.empty((width, prior.bounds[0]), np.float32)
    code_starts, code_atoms, zero = observed.code_starts, observed.code_atoms, int64(0)
    for picture in range(first, first + len(places)):
        stream, power = open_stream(key, picture), observed.power[picture]
        last = zero
        for level in range(paths.shape[1]):
            node = paths[picture, level]
            if node >= 0:
                taken, left = sticks[0][picture, level], sticks[1][picture, level]
                _set_step(steps, level, node, nodes[node]["place"], nodes[node]["address"], taken, left)
                _load(steps, level, observed, picture, table, prior, usage)
                last = level
        drawn = loaded = last
        for patch in range(observed.offsets[picture], observed.offsets[picture + 1]):
            steps[levels[patch]]["patches"] += 1

        for patch in range(observed.offsets[picture], observed.offsets[picture + 1]):
            code, level = code_atoms[code_starts[patch] : code_starts[patch + 1]], int64(levels[patch])
            steps[level]["patches"] -= 1
            others = last
            while others > 0 and steps[others]["patches"] == 0:
                others -= 1
            _score(steps, zero, last + 1, others, code, power, usage)
            best, total = _proposal(steps, last, cumulative)
            point, within = uniform(stream) * total, cumulative[last]
            new = zero
            while new <= last and point > cumulative[new]:
                new += 1

            if new <= last:
                if max(new, others) < last:
                    _, back = _proposal(steps, max(new, others), cumulative)
                    if math.log(uniform(stream)) > best - steps[level]["fit"] + math.log(total / back):
                        new = level
            else:
                while True:
                    if new > drawn:
                        _extend(steps, new, nodes, alpha, prior.gamma, stream)
                        drawn = new
                    if math.log(uniform(stream)) < steps[new]["log_stick"]:
                        break
                    new += 1
                # The reverse proposal's C is at least `within * M`, so a fit below `floor` is sure to be refused.
                log_chance = math.log(uniform(stream))
                floor = log_chance + best + math.log(within / total)
                if (
                    new > loaded
                    and steps[new]["node"] < 0
                    and not may_exceed(steps[new]["address"], code, power, prior, floor)
                ):
                    new = level
                else:
                    while loaded < new:
                        loaded += 1
                        _load(steps, loaded, observed, picture, table, prior, usage)
                    _score(steps, last + 1, new + 1, others, code, power, usage)
                    best_back, back = _proposal(steps, new, cumulative)
                    if log_chance > steps[new]["fit"] - best_back + math.log(total / back):
                        new = level
            levels[patch] = new
            steps[new]["patches"] += 1
            last = max(new, others)
        for level in range(last + 1):
            places[picture - first, level] = steps[level]["place"]
