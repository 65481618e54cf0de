"""A model's tree, by either preset."""

from pictree._subjects.fit import fit_tree
from pictree._subjects.grow import grow as grow_tree
from pictree._subjects.settings import TreeSettings

__all__ = ["TreeSettings", "fit_tree", "grow_tree"]
