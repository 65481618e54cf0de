"""Proposals that divide a node's patches in two.

A few steps of EM find two groups, starting from two random units. A unit is some patches that have to stay together.
Each unit then takes a side at random, by how it leans and by how many before it took that side. All of this reads only
the undivided node, so a merge can work out how likely its own undoing would be.
"""

import math
from dataclasses import dataclass

import numpy as np

from pictree._samplers.jit import kernel
from pictree._samplers.nested.collapsed import Observed

_EM_STEPS = 6
_SHARPNESS = (0.0, 0.3, 1.0, 1.0)  # blunt proposals let nodes merge that no sharp one would have divided as they are


@dataclass(frozen=True)
class Division:
    leanings: np.ndarray  # (units,) the log odds of the second side
    urns: np.ndarray  # (units,) a run of equal numbers is one Polya urn
    head_start: float  # of the second side in each urn; the first has 1

    @classmethod
    def of(
        cls,
        observed: Observed,
        patches: np.ndarray,
        units: np.ndarray,
        urns: np.ndarray,
        fixed: np.ndarray,
        rng: np.random.Generator,
    ) -> "Division":
        """`units` has the unit of each of `patches`. `fixed` has `count_uses` of what each side holds already."""
        sharpness, leanings = _SHARPNESS[rng.integers(len(_SHARPNESS))], np.zeros(len(urns))
        if sharpness and len(patches):
            _lean(observed, patches, units, fixed, rng.integers(len(urns), size=2), leanings)
        return cls(sharpness * leanings, urns, 1.0 if sharpness else math.exp(-2.0 * rng.standard_exponential()))

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """(units,) bool: which take the second side."""
        sides = np.zeros(len(self.urns), bool)
        _take_sides(self.leanings, self.urns, self.head_start, rng.random(len(sides)), sides)
        return sides

    def log_chance(self, sides: np.ndarray) -> float:
        return _take_sides(self.leanings, self.urns, self.head_start, np.zeros(0), sides)


@kernel
def count_uses(observed: Observed, patches: np.ndarray, weights: np.ndarray, atoms: int) -> np.ndarray:
    """The weight of the `patches` that use each atom, and last that of them all."""
    totals = np.zeros(atoms + 1)
    for entry, patch in enumerate(patches):
        totals[atoms] += weights[entry]
        for use in range(observed.code_starts[patch], observed.code_starts[patch + 1]):
            totals[observed.code_atoms[use]] += weights[entry]
    return totals


@kernel
def _lean(
    observed: Observed, patches: np.ndarray, units: np.ndarray, fixed: np.ndarray, seeds: np.ndarray, out: np.ndarray
) -> None:
    starts, code_atoms, atoms = observed.code_starts, observed.code_atoms, fixed.shape[1] - 1
    everyone, shares = count_uses(observed, patches, np.ones(len(patches)), atoms), np.zeros((len(out), 2))
    shares[seeds[0], 0] = shares[seeds[1], 1] = 1.0
    for step in range(_EM_STEPS):
        seen, odds = np.zeros((atoms + 1, 2)), np.zeros(atoms + 1)
        for entry, patch in enumerate(patches):
            first, second = shares[units[entry], 0], shares[units[entry], 1]
            if first + second > 0.0:
                seen[atoms, 0] += first
                seen[atoms, 1] += second
                for use in range(starts[patch], starts[patch + 1]):
                    seen[code_atoms[use], 0] += first
                    seen[code_atoms[use], 1] += second
        for atom in range(atoms):
            if everyone[atom] + fixed[0, atom] + fixed[1, atom] > 0.0:
                usual = (everyone[atom] + 0.01) / (everyone[atoms] + 0.02)
                pull = 1.0 if step else 1.0 + max(seen[atoms, 0], seen[atoms, 1])
                first = (seen[atom, 0] + fixed[0, atom] + pull * usual) / (seen[atoms, 0] + fixed[0, atoms] + pull)
                second = (seen[atom, 1] + fixed[1, atom] + pull * usual) / (seen[atoms, 1] + fixed[1, atoms] + pull)
                absent = math.log((1.0 - second) / (1.0 - first))
                odds[atom] = math.log(second / first) - absent
                odds[atoms] += absent
        for unit in range(len(out)):
            out[unit] = 0.0
        for entry, patch in enumerate(patches):
            total = odds[atoms]
            for use in range(starts[patch], starts[patch + 1]):
                total += odds[code_atoms[use]]
            out[units[entry]] += total
        for unit in range(len(out)):
            shares[unit, 1] = 1.0 / (1.0 + math.exp(-out[unit]))
            shares[unit, 0] = 1.0 - shares[unit, 1]


@kernel
def _take_sides(
    leanings: np.ndarray, urns: np.ndarray, head_start: float, draws: np.ndarray, sides: np.ndarray
) -> float:
    """The log chance of `sides`, which are first chosen by the uniform `draws` if there are any."""
    total, first, second = 0.0, 1.0, head_start
    for unit in range(len(sides)):
        if urns[unit] != urns[max(unit - 1, 0)]:
            first, second = 1.0, head_start
        odds = second / first * math.exp(min(max(leanings[unit], -20.0), 20.0))
        if len(draws):
            sides[unit] = draws[unit] * (1.0 + odds) < odds
        total += math.log((odds if sides[unit] else 1.0) / (1.0 + odds))
        first, second = first + (not sides[unit]), second + sides[unit]
    return total
