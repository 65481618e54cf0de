"""A model as lines of text."""

import textwrap
from collections.abc import Iterator

import numpy as np

from pictree._analysis.attributes.crossing import crossings
from pictree._analysis.attributes.describe import shares, strongest
from pictree._analysis.attributes.shortcuts import shortcuts
from pictree._core.checks import counted, whole_number
from pictree._core.printable import printable
from pictree._records.contents import Contents, attributes_of, tree_of
from pictree._records.names import Name
from pictree._records.tree import STABLE, Tree
from pictree._render.occasions import new_occasions
from pictree._render.summary import largest_branches, name_at

_NODES = 60  # unless a depth is asked for
_BRIEF_NODES = 30
_ATTRIBUTES = 15
_BRIEF_ATTRIBUTES = 8
_SUBJECTS = 60
_BRIEF_SUBJECTS = 20
_WIDTH = 100
_GUIDES = ("├── ", "└── ", "│   ")
_ASCII_GUIDES = ("|-- ", "`-- ", "|   ")


def headline(contents: Contents) -> str:
    parts = [counted(len(contents.pictures.files), "picture")]
    if tree := contents.tree:
        leaves = sum(not children for children in tree.shape.children())
        depth = int(tree.shape.depths().max())
        shape = f"{counted(leaves, 'leaf', 'leaves')}, {counted(depth, 'level')} deep" if depth else "no groups found"
        if depth:
            parts.append(counted(int(tree.is_subject.sum()), "subject"))
        parts.append(shape)
    if contents.attributes:
        parts.append(counted(contents.attributes.strengths.shape[1], "attribute"))
    if contents.pictures.skipped:
        parts.append(f"{counted(len(contents.pictures.skipped), 'file')} skipped")
    return ", ".join(parts)


def outline(
    contents: Contents, node: int = 0, depth: int | None = None, brief: bool = False, ascii_only: bool = False
) -> str:
    """The tree from `node` down `depth` levels, then the attributes.

    With no `depth` it keeps to about two screens, or to one if `brief`.
    """
    top = tree_of(contents).row_of(node) if node != 0 else 0
    depth = None if depth is None else whole_number("The depth", depth, 0)
    parts = [[headline(contents)]]
    if tree := contents.tree:
        members, most = tree.shape.members(), max((_BRIEF_NODES if brief else _NODES) - 1, (tree.parent == top).sum())
        limits = (len(members), most) if depth is None else (depth, len(members))
        unfolded = largest_branches(contents, members, top, *limits)
        parts.append(_subject_lines(contents, tree, top, _BRIEF_SUBJECTS if brief else _SUBJECTS))
        parts.append(list(_tree_lines(contents, members, top, unfolded, _ASCII_GUIDES if ascii_only else _GUIDES)))
        if not brief and len(parts[-1]) < tree.shape.below(top).sum():
            parts.append(["`--node ID` shows what is inside a node, and `--depth N` every node down to a level."])
    if contents.attributes and node == 0:
        listed = _BRIEF_ATTRIBUTES if brief else _ATTRIBUTES if depth is None else None
        parts.append(list(_attribute_lines(contents, listed)))
    if any(name and name.source == "machine" for name in (*contents.node_names, *contents.attribute_names)):
        parts.append(["~ marks a machine-made name, and ? a guess."])
    return "\n\n".join("\n".join(map(printable, lines)) for lines in parts if lines)


def _subject_lines(contents: Contents, tree: Tree, top: int, most: int) -> list[str]:
    """The subjects at `top` or below, largest first. Those that have no names are only marked in the tree."""
    sizes, subjects = tree.shape.sizes(), np.flatnonzero(tree.is_subject & tree.shape.below(top))
    subjects = subjects[np.argsort(-sizes[subjects], kind="stable")].tolist()
    labels = (_label(name_at(contents.node_names, node)) for node in subjects)
    named = [f"{label} ({sizes[node]:,})" for node, label in zip(subjects, labels, strict=True) if label][:most]
    if len(named) < 2:
        return []
    rest = f" and {len(subjects) - len(named):,} more" if len(subjects) > len(named) else ""
    text = "Subjects: " + "; ".join(name.replace(" ", "\xa0") for name in named) + rest
    return [
        line.replace("\xa0", " ")
        for line in textwrap.wrap(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    ]


def _node_label(contents: Contents, tree: Tree, node: int, members: np.ndarray) -> str:
    if name := name_at(contents.node_names, node):
        return _label(name)
    if node == 0 or not len(members):
        return "empty" if node else "all pictures"
    return f"like {contents.pictures.files[members[np.argmax(tree.pictures.typicality[members])]]}"


def _tree_lines(
    contents: Contents, members: list[np.ndarray], top: int, unfolded: dict[int, list[int]], guides: tuple[str, ...]
) -> Iterator[str]:
    tree, occasions, pending = tree_of(contents), new_occasions(contents), [(top, "", "")]
    children = np.bincount(tree.parent[1:], minlength=len(members)).tolist()
    while pending:
        node, lead, indent = pending.pop()
        line = f"{lead}[{tree.ids[node]}] {_node_label(contents, tree, node, members[node])} ({len(members[node]):,})"
        if children[node] and node not in unfolded:
            line += f" and {counted(children[node], 'group')} in it"
        notes = ["subject", "unstable" * bool(tree.stability[node] < STABLE)] if tree.is_subject[node] else []
        yield " - ".join(filter(None, [line, *notes, occasions[node]]))
        for place, child in enumerate(reversed(unfolded.get(node, []))):
            branch, below = (guides[0], guides[2]) if place else (guides[1], " " * len(guides[2]))
            pending.append((child, indent + branch, indent + below))


def _attribute_lines(contents: Contents, most: int | None) -> Iterator[str]:
    attributes = attributes_of(contents)
    portions = shares(attributes)
    if len(portions):
        yield "Attributes, with the share of pictures that have each:"
    for crossing in crossings(contents)[:most]:
        number, reach = crossing.attribute, ""
        if contents.tree and crossing.repeats:
            reach = f"much the same as node {contents.tree.ids[crossing.repeats]}"
        elif crossing.subjects:
            reach = f"in {counted(len(crossing.subjects), 'subject')}"
        examples = [
            f"{mark} {contents.pictures.files[picture]}"
            for mark, sign in (("+", 1), ("-", -1))
            for picture in strongest(attributes, number, sign, 1)
        ]
        start = f"{f'[{number}]':>{len(str(len(portions) - 1)) + 2}} {portions[number]:4.0%}"
        yield "  ".join(filter(None, [start, _label(name_at(contents.attribute_names, number)), reach, *examples]))
    if most is not None and len(portions) > most:
        yield f"and {len(portions) - most} more"
    if found := shortcuts(contents):
        first = found[0]
        yield (
            f'{first.share:.0%} of the pictures labelled "{first.label}" have attribute {first.attribute}, against '
            f"{first.share_elsewhere:.0%} of the others. `pictree export --what shortcuts` lists all such pairs."
        )


def _label(name: Name | None) -> str:
    return "" if name is None else "~" * (name.source == "machine") + name.text + "?" * name.guess
