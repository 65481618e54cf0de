"""The parts that a model may lack, with what to do about it."""

from pictree._attributes.record import Attributes
from pictree._errors import PictreeError
from pictree._model.checks import whole_number
from pictree._model.contents import Contents
from pictree._tree.record import Tree


def tree_of(contents: Contents) -> Tree:
    if contents.tree is None:
        raise PictreeError("This model has attributes but no tree. Give it one with: pictree fit IMAGES -o MODEL")
    return contents.tree


def attributes_of(contents: Contents) -> Attributes:
    if contents.attributes is None:
        raise PictreeError("This model has no attributes. Infer them with: pictree attributes IMAGES -o MODEL")
    return contents.attributes


def check_node(contents: Contents, node: int) -> None:
    if whole_number("The node's id", node, 0) >= len(tree_of(contents).parent):
        raise PictreeError(f"There is no node {node}. `pictree show` lists the ids.")
