"""The model of the tree, written the slow and obvious way. It shares no arithmetic with the kernels.

A path is a tuple of places, empty for the root. Sticks, usage probabilities and word distributions are integrated out.
"""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass
from math import lgamma, log

import numpy as np
from scipy import sparse

from pictree._core.patches import offsets_of
from pictree._samplers.nested.block import TreeBlock
from pictree._samplers.nested.settings import PublishedSettings


def log_beta(a, b):
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def children_counts(paths):
    counts = defaultdict(Counter)
    for path in paths:
        for depth, place in enumerate(path):
            counts[path[:depth]][place] += 1
    return counts


def log_sticks(counts, concentration, cap=None):
    """The chance of a sequence of choices, `counts` of each place, from one set of Beta(1, concentration) sticks."""
    total = 0.0
    for place in range(max(counts) + 1):
        if place != cap:
            later = sum(count for other, count in counts.items() if other > place)
            total += log_beta(1 + counts[place], concentration + later) - log_beta(1, concentration)
    return total


def log_places(paths, gamma):
    return sum(log_sticks(counts, gamma) for counts in children_counts(paths).values())


def log_shape(paths, gamma):
    """The same for a tree whose children have no order: a Chinese restaurant at each node."""
    return sum(
        len(counts) * log(gamma) + sum(map(lgamma, counts.values())) + lgamma(gamma) - lgamma(gamma + counts.total())
        for counts in children_counts(paths).values()
    )


def shape_of(paths):
    """The paths with each node's children numbered as they first appear."""
    numbers = defaultdict(dict)
    return tuple(
        tuple(numbers[path[:depth]].setdefault(place, len(numbers[path[:depth]])) for depth, place in enumerate(path))
        for path in paths
    )


@dataclass
class Toy:
    codes: list  # for each picture, (patches, atoms) of 0 and 1
    vocabularies: list  # pairs of (pictures, words) counts and a Dirichlet weight
    usage_prior: tuple = (0.6, 0.9)
    alpha: float = 1.3
    gamma: float = 0.7
    patch_count: float | None = None
    max_depth: int | None = None

    def log_likelihood(self, paths, levels):
        a, b = self.usage_prior
        on, off = defaultdict(float), defaultdict(float)
        for path, codes, own_levels in zip(paths, self.codes, levels, strict=True):
            power = min(1, (self.patch_count or np.inf) / len(codes))
            for code, level in zip(codes, own_levels, strict=True):
                for atom, used in enumerate(code):
                    on[path[:level], atom] += power * used
                    off[path[:level], atom] += power * (1 - used)
        total = sum(log_beta(a + on[cell], b + off[cell]) - log_beta(a, b) for cell in on)
        for counts, eta in self.vocabularies:
            for end in set(paths):
                words = [
                    sum(row) for row in zip(*(c for c, p in zip(counts, paths, strict=True) if p == end), strict=True)
                ]
                total += sum(lgamma(eta + count) - lgamma(eta) for count in words)
                total += lgamma(eta * len(words)) - lgamma(eta * len(words) + sum(words))
        return total

    def log_levels(self, levels):
        return sum(log_sticks(Counter(own), self.alpha, self.max_depth) for own in levels)

    def log_joint(self, paths, levels):
        return log_shape(paths, self.gamma) + self.log_levels(levels) + self.log_likelihood(paths, levels)

    def enumerate(self, choices_of_levels, places=None):
        """The log joint of every (paths, levels) with places below `places`, or of every shape if that is None."""
        table = {}
        for levels in choices_of_levels:
            options = [itertools.product(range(places or len(levels)), repeat=max(own)) for own in levels]
            for paths in itertools.product(*options):
                if places or paths == shape_of(paths):
                    prior = (log_places if places else log_shape)(paths, self.gamma) + self.log_levels(levels)
                    table[paths, levels] = prior + self.log_likelihood(paths, levels)
        return table

    def all_levels(self, deepest):
        return itertools.product(*(itertools.product(range(deepest + 1), repeat=len(codes)) for codes in self.codes))


def draw_choices(count, concentration, rng, cap=None):
    """`count` choices from one fresh set of sticks."""
    choices, place = np.full(count, -1), 0
    while (choices < 0).any():
        stick = 1.0 if place == cap else rng.beta(1, concentration)
        choices[(choices < 0) & (rng.random(count) < stick)] = place
        place += 1
    return choices


def draw_paths(depths, gamma, rng):
    paths = [() for _ in depths]
    for depth in range(max(depths)):
        groups = defaultdict(list)
        for picture, path in enumerate(paths):
            if depths[picture] > depth:
                groups[path].append(picture)
        for pictures in groups.values():
            for picture, place in zip(pictures, draw_choices(len(pictures), gamma, rng).tolist(), strict=True):
                paths[picture] += (place,)
    return paths


def padded(paths):
    """Paths as the sampler holds them."""
    places = np.full((len(paths), 1 + max(map(len, paths))), -1, np.int64)
    for row, path in zip(places, paths, strict=True):
        row[: len(path) + 1] = (0, *path)
    return places


def unpadded(places):
    return tuple(tuple(place for place in row[1:] if place >= 0) for row in places.tolist())


def block_of(toy, levels, moves="mixing", paths=None):
    """The sampler's view of `toy`. By default all pictures take the first child of each node."""
    atoms, (a, b) = len(toy.codes[0][0]), toy.usage_prior
    same = {name: getattr(toy, name) for name in ("alpha", "gamma", "max_depth", "patch_count")}
    settings = PublishedSettings(n_components=atoms, a0=a * atoms, b0=b * atoms / (atoms - 1), moves=moves, **same)
    offsets = offsets_of([len(codes) for codes in toy.codes])
    tree = TreeBlock(offsets, settings, jobs=1)
    tree.observe_codes(sparse.csr_array(np.concatenate(toy.codes)))
    tree.observe_words([(sparse.csr_array(np.array(counts)), eta) for counts, eta in toy.vocabularies])
    tree.places = padded(paths or [(0,) * max(own) for own in levels])
    tree.levels = np.concatenate(levels).astype(np.uint8)
    return tree


def state_of(places, levels, offsets):
    flat = levels.tolist()
    return unpadded(places), tuple(tuple(flat[a:b]) for a, b in itertools.pairwise(offsets))
