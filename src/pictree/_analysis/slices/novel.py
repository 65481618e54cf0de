"""The groups in a batch of pictures that are like nothing in a model."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pictree._core.neighbours import nearest
from pictree._core.space import Space, spread_rows
from pictree._records.copies import Copies

_SAMPLE = 4000  # of each side, from which the space is learned
_NEAREST = 4
_STRANGER = 1.08  # a new picture is this many times as far from the model's as they are from each other
_CLOSER = 1.15  # and as it is from the others of the batch
_STEPS = 3
_FALSE_FINDING = 0.01


def novel_groups(known: np.ndarray, batch: np.ndarray, jobs: int) -> list[np.ndarray]:
    """Rows of the descriptors `batch`: the largest group first, and in each the most typical picture first.

    The model's own measure of distance is blind to what only the batch shows, so one is learned from both.
    """
    copies = Copies.of(batch)
    known, batch, copy_of = known[Copies.of(known).distinct], batch[copies.distinct], copies.group
    if min(len(batch), len(known)) <= _NEAREST:
        return []
    space = Space.learn(np.concatenate([side[spread_rows(len(side), _SAMPLE)] for side in (known, batch)]))
    known, batch = space.embed(known), space.embed(batch)
    hosts, to_hosts = nearest(known, _NEAREST, jobs, batch)
    fellows, to_fellows = nearest(batch, _NEAREST, jobs)
    asked, which = np.unique(hosts, return_inverse=True)
    usual = _distance(nearest(known, _NEAREST + 1, jobs, known[asked])[1][:, 1:])[which.reshape(hosts.shape)]
    ratios = np.log(_distance(to_hosts)[:, None] / np.column_stack([usual.mean(axis=1), _distance(to_fellows)]))
    own = around = np.clip(ratios, -1, 1)
    for _ in range(_STEPS):  # one picture's distances say little
        around = (around + around[fellows].mean(axis=1)) / 2
    novel = ((own + around) / 2 > np.log([_STRANGER, _CLOSER])).all(axis=1)
    group = _linked(novel, fellows, to_fellows > to_hosts[:, :1])

    # Were the batch drawn like the model's pictures, a few of it could still lie together by chance.
    by_chance = np.log(_FALSE_FINDING / len(batch)) / np.log(len(batch) / (len(batch) + len(known)))
    groups = []
    for number in np.flatnonzero(np.bincount(group) >= max(by_chance, _NEAREST + 1)):
        members = np.flatnonzero(group[copy_of] == number)
        vectors = batch[copy_of[members]]
        groups.append(members[np.argsort(-(vectors * vectors.mean(axis=0)).sum(axis=1), kind="stable")])
    return sorted(groups, key=len, reverse=True)


def _linked(novel: np.ndarray, fellows: np.ndarray, close: np.ndarray) -> np.ndarray:
    """A group's number for each picture. `novel` ones join their `close` fellows, and others follow their nearest."""
    rows, ranks = np.nonzero(close & novel[:, None] & novel[fellows])
    links = sparse.csr_array((np.ones(len(rows)), (rows, fellows[rows, ranks])), (len(novel), len(novel)))
    group = connected_components(links, directed=False)[1]
    for _ in range(_STEPS):
        follows = ~novel & close[:, 1] & (novel[fellows[:, 0]] & novel[fellows[:, 1:]].any(axis=1))
        group[follows], novel = group[fellows[follows, 0]], novel | follows
    return np.asarray(group)


def _distance(cosines: np.ndarray) -> np.ndarray:
    return np.maximum(1 - cosines.mean(axis=1), 1e-6)
