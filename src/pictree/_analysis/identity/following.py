"""What the user has said of a picture follows it: while its file is away, when it is back, and to its exact copies."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pictree._analysis.editing.rearrange import Arrangement, made_certain, rearranged
from pictree._core.text import fold
from pictree._io.datasets.folders import class_folders
from pictree._records.contents import Contents, tree_of
from pictree._records.edits import Edit, edited_nodes, placed_ids
from pictree._records.pictures import Pictures

_INHERITED = ("label", "move", "new")  # a drop or a mark is often meant for just one of several copies


def homes_of(contents: Contents) -> np.ndarray:
    """For each picture, the id of the lowest node above it that the user has spoken of. That is the root's if none."""
    if contents.tree is None:
        return np.zeros(len(contents.pictures), np.int64)
    tree = contents.tree
    spoken = np.isin(tree.ids, [0, *edited_nodes(contents.history)])
    return np.where(contents.kept(), tree.ids[tree.shape.lowest(spoken)[tree.pictures.node]], 0)


def worth_remembering(history: list[Edit], pictures: Pictures, homes: np.ndarray) -> np.ndarray:
    """(pictures,) bool: whether the user has said anything of each, or given it words that its file does not hold."""
    said = np.isin(pictures.ids, [picture for edit in history for picture in edit.pictures])
    readable = zip(pictures.file_words or [None] * len(pictures), pictures.files, strict=True)
    own = [{*map(fold, [*(words or ()), *file.split("/")])} for words, file in readable]
    given = [not own[row].issuperset(map(fold, words)) for row, words in enumerate(pictures.words)]
    return np.asarray(said | (homes > 0) | np.array(given, bool))


def put_back(contents: Contents, homes: Mapping[int, int]) -> Contents:
    """`homes` has the earlier home of some pictures that have been placed afresh, by their ids. Each returns to it."""
    if contents.tree is None or not homes:
        return contents
    tree, plan = contents.tree, Arrangement.of(contents.tree)
    moves = (edit for edit in contents.history if edit.kind in ("move", "new"))
    moved_to = {picture: edit.node or 0 for edit in moves for picture in edit.pictures}
    rows, successors = contents.pictures.rows_of(list(homes)), _Successors(contents.history, plan)
    for row, (picture, home) in zip(rows.tolist(), homes.items(), strict=True):
        nodes = successors.of(moved_to.get(picture, home))
        nodes = [home] if home in nodes else nodes
        above = [node for node in nodes if plan.is_below(int(plan.ends[row]), node)]
        if nodes and (picture in moved_to or not above):
            plan.ends[row] = above[0] if above else _likeliest(contents, row, nodes)
    placed = rows[np.isin(list(homes), placed_ids(contents.history))]
    is_same = np.array_equal(plan.ends, tree.ids[tree.pictures.node])
    return contents if is_same and not len(placed) else made_certain(rearranged(contents, plan), placed)


def with_heirs(history: list[Edit], heirs: Mapping[int, int]) -> list[Edit]:
    """`heirs` has the id of an exact copy for some pictures. It gets their labels and moves, if it has none itself."""
    result = list(history)
    for kinds in (_INHERITED[:1], _INHERITED[1:]):
        edits = {at: edit for at, edit in enumerate(history) if edit.kind in kinds} if heirs else {}
        spoken = {picture for edit in edits.values() for picture in edit.pictures}
        giver = {heir: picture for picture, heir in heirs.items() if picture in spoken and heir not in spoken}
        heir_of = {picture: heir for heir, picture in giver.items()}
        for at, edit in edits.items():
            if given := [index for index, picture in enumerate(edit.pictures) if picture in heir_of]:
                texts = [edit.texts[index] for index in given] if edit.kind == "label" else []
                pictures = [heir_of[edit.pictures[index]] for index in given]
                result[at] = replace(edit, pictures=edit.pictures + pictures, texts=edit.texts + texts)
    return result


def with_folder_labels(history: list[Edit], pictures: Pictures, moved: set[int]) -> list[Edit]:
    """A label that was taken from a folder is the name of the folder that its picture, if `moved`, is in now."""
    if not (moved and any(edit.from_folders for edit in history)):
        return history
    folders = zip(pictures.ids.tolist(), class_folders(pictures.files), strict=True)
    now = {picture: folder for picture, folder in folders if folder and picture in moved}

    def followed(edit: Edit) -> Edit:
        texts = [now.get(picture, text) for picture, text in zip(edit.pictures, edit.texts, strict=True)]
        return replace(edit, texts=["" if fold(text) == fold(edit.unsorted or "") else text for text in texts])

    return [followed(edit) if edit.from_folders else edit for edit in history]


class _Successors:
    """What has become of nodes that were merged or split."""

    def __init__(self, history: list[Edit], plan: Arrangement) -> None:
        self._present = plan.parents
        self._next = {other: [edit.node or 0] for edit in history if edit.kind == "merge" for other in edit.others}
        self._next |= {edit.node or 0: edit.others for edit in history if edit.kind == "split"}

    def of(self, node: int) -> list[int]:
        if node in self._present:
            return [node]
        return [present for later in self._next.get(node, ()) for present in self.of(later)]


def _likeliest(contents: Contents, row: int, nodes: list[int]) -> int:
    """The one of `nodes` that holds the picture most like this one."""
    tree, descriptors = tree_of(contents), contents.view.descriptors

    def distance(node: int) -> float:
        inside = descriptors[tree.shape.below(tree.row_of(node))[tree.pictures.node]].astype(np.float32)
        return float(np.square(inside - descriptors[row]).sum(axis=1).min(initial=np.inf))

    return min(nodes, key=distance) if nodes[1:] else nodes[0]
