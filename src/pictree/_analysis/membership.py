"""Which pictures each node holds."""

import numpy as np
from scipy.sparse import csr_array

from pictree._records.shape import Shape


def membership(shape: Shape) -> csr_array:
    """(nodes, pictures): 1 where the picture is at the node or below it."""
    paths = shape.paths()[shape.leaf]
    pictures, levels = np.nonzero(paths >= 0)
    ones = np.ones(len(pictures), np.float32)
    return csr_array((ones, (paths[pictures, levels], pictures)), (len(shape.parent), len(paths)))
