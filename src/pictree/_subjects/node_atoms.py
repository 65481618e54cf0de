"""What each node is made of: the atoms that mark it, and the patches that show them best."""

import numpy as np
from scipy import sparse

from pictree._core.neighbours import groups_of
from pictree._core.patches import Patches, SomePatches, map_pictures
from pictree._core.space import spread_rows
from pictree._records.node_atoms import SHOWN, NodeAtoms
from pictree._records.shape import Shape
from pictree._samplers.dictionary.encode import encode
from pictree._samplers.dictionary.pursuit import price_of
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.dictionary.warm_up import warm_up
from pictree._samplers.streams import generator
from pictree._subjects.metric import membership

_DICTIONARY = DictionarySettings(warm_up_batches=14)
_POOL = 2**15  # patches that the atoms are learned from
_CODED = 8  # pictures of a leaf that stand for it


def learn_atoms(patches: Patches, seed: int, jobs: int) -> tuple[np.ndarray, float]:
    """Atoms of length 1, as the beta-process dictionary starts from, and the noise that they leave unexplained."""
    rng, pictures = generator(seed, "atoms"), spread_rows(len(patches.offsets) - 1, _POOL // 8)
    each = -(-_POOL // len(pictures))
    drawn = map_pictures(
        lambda values, offsets, part: values[_some_of_each(offsets, each, generator(seed, "pool", part.start))],
        SomePatches.of(patches, pictures),
        jobs,
    )
    pool = np.concatenate(drawn)
    scale = float(np.sqrt(np.square(pool, dtype=np.float64).mean())) or 1.0
    found = warm_up(pool / np.float32(scale), _DICTIONARY, _DICTIONARY.noise_floor, rng, jobs, lambda _: None)
    return found.atoms, float(found.price / price_of(1.0, patches.dim) * scale**2)


def _some_of_each(offsets: np.ndarray, each: int, rng: np.random.Generator) -> np.ndarray:
    """The rows of about `each` patches of each picture."""
    counts = np.diff(offsets)
    return np.flatnonzero(rng.random(offsets[-1]) * np.repeat(counts, counts) < each)


def coded_node_atoms(atoms: np.ndarray, noise: float, patches: Patches, shape: Shape, jobs: int) -> NodeAtoms:
    """`node_atoms_of` a few pictures of each leaf, whose patches are coded for the purpose."""
    coded = np.sort(np.concatenate([own[spread_rows(len(own), _CODED)] for _, own in groups_of(shape.leaf)]))
    some = SomePatches.of(patches, coded)
    codes = sparse.vstack(map_pictures(lambda values, *_: encode(atoms, values, noise), some, jobs), format="csr")
    return node_atoms_of(atoms, codes, some.offsets, shape, coded)


def node_atoms_of(
    atoms: np.ndarray, codes: sparse.csr_array, offsets: np.ndarray, shape: Shape, coded: np.ndarray
) -> NodeAtoms:
    """A node's atoms are those that it uses more than its siblings do. `codes` are those of the pictures `coded`."""
    nodes, some = len(shape.parent), Shape(shape.parent, shape.leaf[coded])
    owner = np.repeat(np.arange(len(coded)), np.diff(offsets))
    stands_for = np.bincount(shape.leaf, minlength=nodes) / np.maximum(np.bincount(some.leaf, minlength=nodes), 1)
    ends = membership(some.leaf[owner], nodes)
    on = shape.totals((ends @ (codes > 0)).toarray() * stands_for[:, None])
    total = shape.totals(ends.sum(axis=1) * stands_for)[:, None]
    above = np.maximum(shape.parent, 0)
    usage, others = on / np.maximum(total, 1), (on[above] - on + 1) / (total[above] - total + len(atoms))
    merit = usage * np.log((usage + 1e-9) / others)
    merit[0] = usage[0]
    best = np.argsort(-merit, axis=1, kind="stable")[:, :SHOWN]
    marking = np.full((nodes, SHOWN), -1, np.int32)
    marking[:, : best.shape[1]] = np.where(np.take_along_axis(merit, best, axis=1) > 0, best, -1)

    weights, patches = _strongest(codes, owner, len(coded))
    examples = np.full((nodes, SHOWN, SHOWN, 2), -1, np.int32)
    for node, members in enumerate(some.members()):
        own = marking[node, marking[node] >= 0, None]
        pictures = members[np.argsort(-weights[members, own], axis=1, kind="stable")[:, :SHOWN]]
        found = np.stack([coded[pictures], patches[pictures, own] - offsets[pictures]], axis=2)
        examples[node, : len(own), : pictures.shape[1]] = np.where(weights[pictures, own, None] > 0, found, -1)
    return NodeAtoms(atoms, usage.astype(np.float32), marking, examples)


def _strongest(codes: sparse.csr_array, owner: np.ndarray, pictures: int) -> tuple[np.ndarray, np.ndarray]:
    """For each picture and atom, the highest weight and the patch that has it."""
    entries = codes.tocoo()
    place = owner[entries.row], entries.col
    weights, patches = (np.zeros((pictures, codes.shape[1]), kind) for kind in (np.float32, np.int64))
    np.maximum.at(weights, place, entries.data)
    np.maximum.at(patches, place, np.where(entries.data == weights[place], entries.row, 0).astype(np.int64))
    return weights, patches
