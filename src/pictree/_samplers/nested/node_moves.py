"""Metropolis-Hastings moves of whole nodes in the collapsed tree. Each returns whether it changed the tree.

`split` and `merge` undo each other, as do `insert` and `contract`, and `lower` and `lift`, so each must be tried as
often as its partner. `regraft` and `swap` undo themselves.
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
        moves = self.split, self.merge, self.insert, self.contract, self.lower, self.lift, self.regraft, self.swap
        return moves[self.rng.integers(len(moves))]()

    def split(self) -> bool:
        """Give a node a new sibling, which takes some of its children and of the pictures that end at it."""
        tree, (node, choices) = self.tree, self._pick()
        if node is None or not self._affordable(pictures := tree.members(node)):
            return False
        division, units = self._sideways(node, pictures)
        sides = division.draw(self.rng)
        if sides.all() or not sides.any():
            return False
        sibling, change = tree.free_node(), self._as_it_is(pictures[sides[units]])
        change.paths[change.paths == node] = sibling
        gain = tree.apply(change)
        there = np.logaddexp(division.log_chance(sides), division.log_chance(~sides)) - math.log(choices)
        return self._settle(change, gain, self._log_merge_chance(node, sibling) - there)

    def merge(self) -> bool:
        """Make one node of two siblings."""
        tree, (node, choices) = self.tree, self._pick()
        if node is None or not len((siblings := self._siblings(node))[0]):
            return False
        sibling = self._choose(*siblings)
        moving = tree.members(sibling)
        if not self._affordable(pictures := np.union1d(tree.members(node), moving)):
            return False
        there, change = self._log_merge_chance(node, sibling), self._as_it_is(moving)
        change.paths[change.paths == sibling] = node
        gain = tree.apply(change)
        division, units = self._sideways(node, pictures)
        sides = np.zeros(len(division.urns), bool)
        sides[units[np.searchsorted(pictures, moving)]] = True
        back = np.logaddexp(division.log_chance(sides), division.log_chance(~sides)) - math.log(choices - 1)
        return self._settle(change, gain, back - there)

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

    def regraft(self) -> bool:
        """Hang a node, with all below it, under another parent of the same depth."""
        tree, (node, _) = self.tree, self._pick()
        if node is None:
            return False
        parent, depth = tree.counts.nodes["parent"][node], tree.counts.nodes["depth"][node]
        pictures = tree.members(node)
        if len(pictures) == tree.counts.nodes["through"][parent] or not self._affordable(pictures):
            return False
        change, (patches, _) = self._as_it_is(pictures), tree.patches_of(pictures)
        patches = patches[(change.levels > 0) & (change.levels < depth)]
        above = count_uses(tree.target.observed, patches, np.ones(len(patches)), self.atoms)[:-1]
        others, log_chances = self._other_parents(parent, above)
        if not len(others):
            return False
        new = self._choose(others, log_chances)
        there = log_chances[others == new][0]
        change.paths[:, :depth] = tree.counts.paths[tree.members(new)[0], :depth]
        gain = tree.apply(change)
        others, log_chances = self._other_parents(new, above)
        return self._settle(change, gain, log_chances[others == parent][0] - there)

    def swap(self) -> bool:
        """Exchange the patches of a node with those of its only child."""
        tree = self.tree
        node = self.rng.choice(tree.living())
        children, depth = tree.children(node), tree.counts.nodes["depth"][node]
        if len(children) != 1 or not self._affordable(pictures := tree.members(node)):
            return False
        change, owner = self._as_it_is(pictures), tree.patches_of(pictures)[1]
        upper, lower = change.levels == depth, change.levels == depth + 1
        change.levels[upper], change.levels[lower] = depth + 1, depth
        going_on = owner[change.levels > depth]
        if not len(going_on):
            return False
        change.paths[:, depth + 1] = -1
        change.paths[going_on, depth + 1] = children[0]
        return self._settle(change, tree.apply(change), 0.0)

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
        return self._settle(change, tree.apply(change), log_proposal_ratio - division.log_chance(sides))

    def _hand_up(self, child: int, pictures: np.ndarray, log_proposal_ratio: float) -> bool:
        """Propose that `pictures` leave out `child`, whose parent takes the patches that they had there."""
        tree, change = self.tree, self._as_it_is(pictures)
        node, depth = tree.counts.nodes["parent"][child], tree.counts.nodes["depth"][child]
        was_down = change.levels == depth
        change.levels[change.levels >= depth] -= 1
        change.paths[:, depth:-1] = change.paths[:, depth + 1 :].copy()
        gain = tree.apply(change)
        division, here = self._downwards(node, child, pictures)
        return self._settle(change, gain, log_proposal_ratio + division.log_chance(was_down[here]))

    def _settle(self, change: Change, gain: float, log_proposal_ratio: float) -> bool:
        """Keep a change that has been applied, or undo it."""
        if gain + log_proposal_ratio > -self.rng.standard_exponential():
            return True
        self.tree.apply(change)
        return False

    def _pick(self) -> tuple[int | None, int]:
        """Any node but the root, and how many there were to pick from."""
        nodes = self.tree.living()[1:]
        return (nodes[self.rng.integers(len(nodes))] if len(nodes) else None), len(nodes)

    def _choose(self, nodes: np.ndarray, log_chances: np.ndarray) -> int:
        return nodes[np.argmax(log_chances + self.rng.gumbel(size=len(nodes)))]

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

    def _log_merge_chance(self, one: int, other: int) -> float:
        (siblings, chances), (its_siblings, its_chances) = self._siblings(one), self._siblings(other)
        either = np.logaddexp(chances[siblings == other][0], its_chances[its_siblings == one][0])
        return either - math.log(len(self.tree.living()) - 1)

    def _other_parents(self, parent: int, uses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The other nodes at the depth of `parent`, and the log chance that each is chosen for patches with `uses`."""
        _, _, nodes, seen = self.tree.counts
        living = self.tree.living()
        others = line = living[(nodes["depth"][living] == nodes["depth"][parent]) & (living != parent)]
        lines = np.zeros((len(others), self.atoms))
        for _ in range(nodes["depth"][parent]):
            lines += seen[line, : self.atoms] / nodes["through"][line, None]
            line = nodes["parent"][line]
        return others, _by_likeness(lines, uses)


def _by_likeness(rows: np.ndarray, row: np.ndarray) -> np.ndarray:
    """Log chances that rise with the cosine between each of `rows` and `row`."""
    weights = _FOCUS * (rows @ row) / np.sqrt(np.einsum("ij,ij->i", rows, rows) * (row @ row) + 1e-9)
    return weights - np.logaddexp.reduce(weights)


def _log_subset_chance(count: int, children: int) -> float:
    """That `insert` takes a given `count` of a node's `children`: one, all, or any number."""
    size = (int(count == min(1, children)) + int(count == children) + 1 / (children + 1)) / 3
    return math.log(size) - math.log(math.comb(children, count))
