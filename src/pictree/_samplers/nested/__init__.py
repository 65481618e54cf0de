"""The tree of Li, Zhang, Zhou and Carin (2012). `chain` runs a sweep, and `block` holds the tree's state and moves.

The paper's moves are `levels` and `retrospective`, on the drawn tree of `table`. Ours are `node_moves` and
`picture_move`, on the integrated tree of `collapsed`. Both kinds are exact unless tempered.

Kernels here call kernels of other files, which Numba's cache does not notice: empty it after an edit.
"""
