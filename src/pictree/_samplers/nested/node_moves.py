"""Metropolis-Hastings moves of whole nodes in the collapsed tree. Each returns whether it changed the tree.

These undo each other, so each must be tried as often as its partner: `split` and `merge`, `insert` and `contract`,
`lower` and `lift`, and `split_and_swap` and `swap_and_merge`. `swap` undoes itself.
"""

import math

import numpy as np

from pictree._samplers.nested.collapsed import Change, CollapsedTree
from pictree._samplers.nested.division import Division, count_uses

_FOCUS = 12.0  # how strongly a partner is chosen for using the same atoms


class NodeMoves:
    """A move on pictures with more than `budget` patches in all is tried less often, in both directions alike."""

    def __init__(self, tree: CollapsedTree, rng: np.random.Generator, budget: float = math.inf) -> None:
        self.tree, self.rng, self.budget = tree, rng, budget
        self.atoms = tree.target.prior.bounds[0] - 1
        self._sizes = np.diff(tree.target.observed.offsets)

    def any(self) -> bool:
        sideways = self.split, self.merge, self.split_and_swap, self.swap_and_merge
        moves = *sideways, self.insert, self.contract, self.lower, self.lift, self.swap
        return moves[self.rng.integers(len(moves))]()

    def split(self) -> bool:
        """Give a node a new sibling, which takes some of its children and of the pictures that end at it."""
        node, choices = self._pick()
        if node is None or (split := self._propose_split(node)) is None:
            return False
        sibling, change, division, sides = split
        gain = self.tree.apply(change)
        there = np.logaddexp(division.log_chance(sides), division.log_chance(~sides)) - math.log(choices)
        back = np.logaddexp(self._log_pair_chance(node, sibling), self._log_pair_chance(sibling, node))
        return self._settle([change], gain, back - there)

    def merge(self) -> bool:
        """Make one node of two siblings."""
        node, choices = self._pick()
        if node is None or (sibling := self._partner(node)) is None:
            return False
        there = np.logaddexp(self._log_pair_chance(node, sibling), self._log_pair_chance(sibling, node))
        change, gain, division, sides = self._join(sibling, node)
        back = np.logaddexp(division.log_chance(sides), division.log_chance(~sides)) - math.log(choices - 1)
        return self._settle([change], gain, back - there)

    def split_and_swap(self) -> bool:
        """`split` a node, and then `swap` its new sibling."""
        node, choices = self._pick()
        if node is None or (split := self._propose_split(node)) is None:
            return False
        sibling, change, division, sides = split
        gain = self.tree.apply(change)
        there, back = division.log_chance(sides) - math.log(choices), self._log_pair_chance(sibling, node)
        if (swap := self._propose_swap(sibling)) is None:
            return self._undo([change])
        return self._settle([change, swap], gain + self.tree.apply(swap), back - there)

    def swap_and_merge(self) -> bool:
        """`swap` a node, and then `merge` it into a sibling.

        This joins two branches of which one has its own patches above those that they share. The swap alone would
        seldom be accepted.
        """
        node, choices = self._pick()
        if node is None or (swap := self._propose_swap(node)) is None:
            return False
        swap_gain = self.tree.apply(swap)
        if (sibling := self._partner(node)) is None:
            return self._undo([swap])
        there = self._log_pair_chance(node, sibling)
        change, gain, division, sides = self._join(node, sibling)
        back = division.log_chance(sides) - math.log(choices - 1)
        return self._settle([swap, change], swap_gain + gain, back - there)

    def insert(self) -> bool:
        """Put a new node between a node and some of its children, and hand some of its patches down to it."""
        tree, rng = self.tree, self.rng
        node = rng.choice(tree.living())
        children = tree.children(node)
        count = (min(1, len(children)), len(children), int(rng.integers(len(children) + 1)))[rng.integers(3)]
        pictures = self._ending_or_through(node, rng.permutation(children)[:count])
        if not len(pictures) or not self._affordable(pictures):
            return False
        return self._hand_down(node, tree.free_node(), pictures, -_log_subset_chance(count, len(children)))

    def contract(self) -> bool:
        """Fold a node into its parent, which takes over its patches and its children."""
        tree, (node, _) = self.tree, self._pick()
        if node is None:
            return False
        parent = tree.counts.nodes["parent"][node]
        if not self._affordable(pictures := self._ending_or_through(parent, np.array([node]))):
            return False
        count = len(tree.children(node))
        return self._hand_up(node, pictures, _log_subset_chance(count, len(tree.children(parent)) - 1 + count))

    def lower(self) -> bool:
        """Hang a node under one of its siblings, to which its pictures hand some patches down from the parent."""
        tree, (node, _) = self.tree, self._pick()
        if node is None or not len(siblings := self._siblings(node)[0]):
            return False
        if not self._affordable(pictures := tree.members(node)):
            return False
        parent = tree.counts.nodes["parent"][node]
        return self._hand_down(parent, self.rng.choice(siblings), pictures, math.log(len(siblings)))

    def lift(self) -> bool:
        """Make a node a sibling of its parent. The patches that its pictures had there go to the grandparent."""
        tree, (node, _) = self.tree, self._pick()
        if node is None or not (parent := tree.counts.nodes["parent"][node]):
            return False
        pictures = tree.members(node)
        if len(pictures) == tree.counts.nodes["through"][parent] or not self._affordable(pictures):
            return False
        return self._hand_up(parent, pictures, -math.log(len(tree.children(tree.counts.nodes["parent"][parent]))))

    def swap(self) -> bool:
        """Exchange the patches of a node with those of its only child."""
        node = self.rng.choice(self.tree.living())
        if not self._affordable(self.tree.members(node)) or (change := self._propose_swap(node)) is None:
            return False
        return self._settle([change], self.tree.apply(change), 0.0)

    def _propose_swap(self, node: int) -> Change | None:
        tree = self.tree
        children, depth = tree.children(node), tree.counts.nodes["depth"][node]
        if len(children) != 1:
            return None
        pictures = tree.members(node)
        change, owner = self._as_it_is(pictures), tree.patches_of(pictures)[1]
        upper, lower = change.levels == depth, change.levels == depth + 1
        change.levels[upper], change.levels[lower] = depth + 1, depth
        going_on = owner[change.levels > depth]
        change.paths[:, depth + 1] = -1
        change.paths[going_on, depth + 1] = children[0]
        return change if len(going_on) else None

    def _propose_split(self, node: int) -> tuple[int, Change, Division, np.ndarray] | None:
        """The new sibling, the change that makes it, and the division with the sides that it drew."""
        if not self._affordable(pictures := self.tree.members(node)):
            return None
        division, units = self._sideways(node, pictures)
        sides = division.draw(self.rng)
        if sides.all() or not sides.any():
            return None
        sibling, change = self.tree.free_node(), self._as_it_is(pictures[sides[units]])
        change.paths[change.paths == node] = sibling
        return sibling, change, division, sides

    def _partner(self, node: int) -> int | None:
        """A sibling to merge with."""
        siblings, log_chances = self._siblings(node)
        if not len(siblings):
            return None
        sibling = siblings[np.argmax(log_chances + self.rng.gumbel(size=len(siblings)))]
        return sibling if self._affordable(np.append(self.tree.members(node), self.tree.members(sibling))) else None

    def _join(self, node: int, into: int) -> tuple[Change, float, Division, np.ndarray]:
        """Apply a merge. Returns the change and its gain, and a division with the sides that would undo it."""
        change = self._as_it_is(moving := self.tree.members(node))
        change.paths[change.paths == node] = into
        gain = self.tree.apply(change)
        division, units = self._sideways(into, pictures := self.tree.members(into))
        sides = np.zeros(len(division.urns), bool)
        sides[units[np.searchsorted(pictures, moving)]] = True
        return change, gain, division, sides

    def _hand_down(self, node: int, child: int, pictures: np.ndarray, log_proposal_ratio: float) -> bool:
        """Propose that `pictures` go from `node` through `child`, which takes some of their patches from `node`."""
        tree, depth = self.tree, self.tree.counts.nodes["depth"][node]
        change, owner = self._as_it_is(pictures), tree.patches_of(pictures)[1]
        division, here = self._downwards(node, child, pictures)
        deeper = change.levels > depth
        deeper[here] = sides = division.draw(self.rng)
        if not deeper.any() or change.levels[deeper].max() >= tree.target.deepest:
            return False
        change.levels[deeper] += 1
        change.paths[:, depth + 2 :] = change.paths[:, depth + 1 : -1].copy()
        change.paths[owner[deeper], depth + 1] = child
        return self._settle([change], tree.apply(change), log_proposal_ratio - division.log_chance(sides))

    def _hand_up(self, child: int, pictures: np.ndarray, log_proposal_ratio: float) -> bool:
        """Propose that `pictures` leave out `child`, whose parent takes the patches that they had there."""
        tree, change = self.tree, self._as_it_is(pictures)
        node, depth = tree.counts.nodes["parent"][child], tree.counts.nodes["depth"][child]
        was_down = change.levels == depth
        change.levels[change.levels >= depth] -= 1
        change.paths[:, depth:-1] = change.paths[:, depth + 1 :].copy()
        gain = tree.apply(change)
        division, here = self._downwards(node, child, pictures)
        return self._settle([change], gain, log_proposal_ratio + division.log_chance(was_down[here]))

    def _settle(self, changes: list[Change], gain: float, log_proposal_ratio: float) -> bool:
        """Keep changes that have been applied, or undo them."""
        return gain + log_proposal_ratio > -self.rng.standard_exponential() or self._undo(changes)

    def _undo(self, changes: list[Change]) -> bool:
        for change in reversed(changes):
            self.tree.apply(change)
        return False

    def _pick(self) -> tuple[int | None, int]:
        """Any node but the root, and how many there were to pick from."""
        nodes = self.tree.living()[1:]
        return (nodes[self.rng.integers(len(nodes))] if len(nodes) else None), len(nodes)

    def _affordable(self, pictures: np.ndarray) -> bool:
        return self.rng.random() * self._sizes[pictures].sum() < self.budget

    def _as_it_is(self, pictures: np.ndarray) -> Change:
        self.tree.make_room_below()
        counts = self.tree.counts
        return Change(pictures, counts.paths[pictures], counts.levels[self.tree.patches_of(pictures)[0]])

    def _next_nodes(self, node: int, pictures: np.ndarray) -> np.ndarray:
        """The child of `node` that each picture goes on to, or -1."""
        self.tree.make_room_below()
        return self.tree.counts.paths[pictures, self.tree.counts.nodes["depth"][node] + 1]

    def _ending_or_through(self, node: int, children: np.ndarray) -> np.ndarray:
        pictures, wanted = self.tree.members(node), np.zeros(len(self.tree.counts.nodes) + 1, bool)
        wanted[children] = wanted[-1] = True
        return pictures[wanted[self._next_nodes(node, pictures)]]

    def _sideways(self, node: int, pictures: np.ndarray) -> tuple[Division, np.ndarray]:
        """A division of the node's children and of the pictures that end at it, and the unit of each picture."""
        tree, below = self.tree, self._next_nodes(node, pictures)
        kinds, units = np.unique(np.where(below >= 0, below, -1 - pictures), return_inverse=True)
        units = self.rng.permutation(len(kinds))[units]  # so that nothing depends on how nodes are numbered
        patches, owner = tree.patches_of(pictures)
        here = tree.counts.levels[patches] == tree.counts.nodes["depth"][node]
        urns, fixed = np.zeros(len(kinds), np.int64), np.zeros((2, self.atoms + 1))
        return Division.of(tree.target.observed, patches[here], units[owner[here]], urns, fixed, self.rng), units

    def _downwards(self, node: int, child: int, pictures: np.ndarray) -> tuple[Division, np.ndarray]:
        """A division between `node` and `child` of what `pictures` have at `node`, and which patches those are."""
        tree, (patches, owner) = self.tree, self.tree.patches_of(pictures)
        here = tree.counts.levels[patches] == tree.counts.nodes["depth"][node]
        patches, observed = patches[here], tree.target.observed
        weights = observed.power[pictures[owner[here]]]
        fixed = np.ascontiguousarray(tree.counts.seen[[node, child], : self.atoms + 1])
        fixed[0] -= count_uses(observed, patches, weights, self.atoms)
        fixed[fixed < 1e-9] = 0.0  # what rounding left
        return Division.of(observed, patches, np.arange(len(patches)), owner[here], fixed, self.rng), here

    def _siblings(self, node: int) -> tuple[np.ndarray, np.ndarray]:
        """The node's siblings, and the log chance that each is chosen to merge with it."""
        siblings, seen = self.tree.children(self.tree.counts.nodes["parent"][node]), self.tree.counts.seen
        siblings = siblings[siblings != node]
        return siblings, _by_likeness(seen[siblings, : self.atoms], seen[node, : self.atoms])

    def _log_pair_chance(self, node: int, sibling: int) -> float:
        """That `node` is picked, and then chooses `sibling`."""
        siblings, log_chances = self._siblings(node)
        return log_chances[siblings == sibling][0] - math.log(len(self.tree.living()) - 1)


def _by_likeness(rows: np.ndarray, row: np.ndarray) -> np.ndarray:
    """Log chances that rise with the cosine between each of `rows` and `row`."""
    weights = _FOCUS * (rows @ row) / np.sqrt(np.einsum("ij,ij->i", rows, rows) * (row @ row) + 1e-9)
    return weights - np.logaddexp.reduce(weights)


def _log_subset_chance(count: int, children: int) -> float:
    """That `insert` takes a given `count` of a node's `children`: one, all, or any number."""
    size = (int(count == min(1, children)) + int(count == children) + 1 / (children + 1)) / 3
    return math.log(size) - math.log(math.comb(children, count))
