"""What an edit changed in the tree, and putting that back. Pictures may have come and gone since, and nodes too."""

from dataclasses import replace

import numpy as np

from pictree._analysis.editing.rearrange import Arrangement, cut_through, rearranged, rows_by_id
from pictree._records import axes
from pictree._records.contents import Contents, tree_of
from pictree._records.edits import Before, NodeState
from pictree._records.names import Name

_NOT_COPIED = ("parent", "ids", "node", "geometry.node_centres")  # these are kept by id, or worked out again


def changes(old: Contents, new: Contents) -> Before:
    """The state in `old` of each node and picture that differs in `new`, which has the same pictures."""
    was, now = Arrangement.of(tree_of(old)), Arrangement.of(tree_of(new))
    before, after = (_arrays(tree_of(contents).pictures, axes.PICTURES) for contents in (old, new))
    changed = np.any([was.ends != now.ends, *(_differing(before[name], after[name]) for name in before)], axis=0)
    values = {name: _listed(array[changed]) for name, array in before.items()}
    nodes = _changed_nodes(old, new, was, now) + [
        NodeState(node, None) for node in now.parents if node not in was.parents
    ]
    return Before(nodes, old.pictures.ids[changed].tolist(), was.ends[changed].tolist(), values)


def restored(contents: Contents, before: Before) -> Contents:
    plan = Arrangement.of(tree_of(contents))
    existed = {state.node: state.parent for state in before.nodes if state.parent is not None}
    plan.parents.update({node: 0 for node in existed if node not in plan.parents})
    for node, parent in existed.items():  # parents come first, so only a later refit can put one below its child
        if parent in plan.parents and not plan.is_below(parent, node):
            plan.parents[node] = parent
    rows, ends = contents.pictures.rows_of(before.pictures), np.array(before.picture_nodes, np.int64)
    back = (rows >= 0) & np.isin(ends, list(plan.parents))
    for state in reversed(before.nodes):
        if state.parent is None and state.node in plan.parents:
            came_from = ends[back][plan.ends[rows[back]] == state.node]  # pictures added since follow the others
            plan.ends[plan.ends == state.node] = np.bincount(came_from).argmax() if len(came_from) else state.node
            plan.dissolve(state.node, plan.parents[state.node])
    plan.ends[rows[back]] = ends[back]

    contents = rearranged(contents, plan)
    tree, names = tree_of(contents), _names(contents)
    for name, array in _arrays(tree.pictures, axes.PICTURES).items():
        if name in before.picture_values:
            array[rows[back]] = np.array(before.picture_values[name])[back]
    arrays, row_of = axes.arrays(tree, axes.NODES), rows_by_id(tree.ids, tree.next_id)
    for state in before.nodes:
        if state.parent is not None:
            row = row_of[state.node]
            names[row] = state.name
            for name, values in state.values.items():
                array, to = arrays[name]
                array[row] = np.reshape(values, array.shape[1:])
                if to:
                    to.within(array)[row] = contents.pictures.rows_of(to.within(array)[row])
    tree.is_subject[:] = cut_through(tree, tree.is_subject)
    return replace(contents, node_names=names)


def _changed_nodes(old: Contents, new: Contents, was: Arrangement, now: Arrangement) -> list[NodeState]:
    tree, names, later = tree_of(old), _names(old), _names(new)
    rows = rows_by_id(tree_of(new).ids, tree_of(new).next_id)[tree.ids]
    before, after = axes.arrays(tree, axes.NODES), _arrays(tree_of(new), axes.NODES)
    differs = {name: _differing(before[name][0], array[rows]) | (rows < 0) for name, array in after.items()}
    differs_otherwise = [
        now.parents.get(node) != was.parents[node] or name != later[row]
        for node, name, row in zip(was.parents, names, rows.tolist(), strict=True)
    ]
    changed = np.any([*differs.values(), differs_otherwise], axis=0)

    def values(name: str, row: int) -> list[float]:
        array, to = before[name]
        own = array[row : row + 1].astype(np.float64)
        if to:  # rows of pictures, which may not last
            to.within(own)[...] = np.append(old.pictures.ids, -1)[to.within(array[row : row + 1])]
        return _listed(own)

    return [
        NodeState(
            node, was.parents[node], names[row], {name: values(name, row) for name in differs if differs[name][row]}
        )
        for row, node in zip(np.flatnonzero(changed).tolist(), tree.ids[changed].tolist(), strict=True)
    ]


def _arrays(record: object, axis: str) -> dict[str, np.ndarray]:
    return {name: array for name, (array, _) in axes.arrays(record, axis).items() if name not in _NOT_COPIED}


def _names(contents: Contents) -> list[Name | None]:
    return list(contents.node_names) or [None] * len(tree_of(contents).ids)


def _differing(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.asarray((one != other).reshape(len(one), -1).any(axis=1))


def _listed(array: np.ndarray) -> list[float]:
    return list(array.astype(np.float64).ravel().tolist())
