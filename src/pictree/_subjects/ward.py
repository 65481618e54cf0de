"""Ward's linkage by chains of nearest neighbours.

SciPy's takes twice as long, in double precision, and holds the interpreter's lock, which would keep a fit on one core.
"""

import numpy as np

from pictree._samplers.jit import kernel_with


def ward(vectors: np.ndarray) -> np.ndarray:
    """The dendrogram in SciPy's form: for each merge, from the lowest up, its two clusters, its height and its size."""
    points = len(vectors)
    vectors = np.ascontiguousarray(vectors, np.float32)
    squares = vectors @ vectors.T  # exactly symmetric, without which a chain could come back to itself
    lengths = squares.diagonal().copy()
    merges = np.zeros((points - 1, 4))
    sizes, clusters, chain = np.ones(points, np.float32), np.arange(points), np.zeros(points, np.int64)
    _link(squares, squares.view(np.int32), lengths, sizes, clusters, chain, merges)
    order = np.argsort(merges[:, 2], kind="stable")
    renamed = np.concatenate([np.arange(points), points + np.argsort(order)])
    merges = merges[order]
    merges[:, :2], merges[:, 2] = np.sort(renamed[merges[:, :2].astype(np.int64)], axis=1), np.sqrt(merges[:, 2])
    return merges


@kernel_with(_nrt=False)
def _link(
    squares: np.ndarray,
    bits: np.ndarray,
    lengths: np.ndarray,
    sizes: np.ndarray,
    clusters: np.ndarray,
    chain: np.ndarray,
    merges: np.ndarray,
) -> None:
    """`squares` comes as the dot products, and `bits` is its memory. A slot that has been merged has size 0."""
    points, length, first, never = len(sizes), 0, 0, np.int64(2**62)
    for row in range(points):
        for column in range(points):
            square = lengths[row] + lengths[column] - np.float32(2) * squares[row, column]
            squares[row, column] = square if square > 0 else np.float32(0)
    for merge in range(points - 1):
        while sizes[first] == 0:
            first += 1
        if length == 0:
            chain[0], length = first, 1
        while True:
            one, best = chain[length - 1], never
            # Floats that are not negative sort as their bits do, and a minimum of integers vectorises.
            for slot in range(points):
                key = (np.int64(bits[one, slot]) << 24) | slot
                key = key if (sizes[slot] > 0) & (slot != one) else never
                best = key if key < best else best
            other = chain[length - 2] if length > 1 else -1
            if other >= 0 and bits[one, other] <= best >> 24:
                break
            chain[length] = best & (2**24 - 1)
            length += 1
        length -= 2
        height, own, others = squares[one, other], sizes[one], sizes[other]
        for slot in range(points):
            size, near, far = sizes[slot], squares[one, slot], squares[other, slot]
            square = ((own + size) * near + (others + size) * far - size * height) / (own + others + size)
            least = near if near < far else far  # which only rounding could go below
            squares[one, slot] = square if square > least else least
        sizes[one], sizes[other] = own + others, 0
        for slot in range(points):
            if sizes[slot] > 0:
                squares[slot, one] = squares[one, slot]
        merges[merge, 0], merges[merge, 1] = clusters[one], clusters[other]
        merges[merge, 2], merges[merge, 3] = height, own + others
        clusters[one] = points + merge
