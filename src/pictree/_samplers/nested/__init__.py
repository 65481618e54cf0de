"""The tree of Li, Zhang, Zhou and Carin (2012), with their moves and ours. Both are exact unless tempered.

Kernels here call kernels of other files, which Numba's cache does not notice: empty it after an edit.
"""
