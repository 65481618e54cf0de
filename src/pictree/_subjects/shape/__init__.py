"""The block "tree given the codes" of the default preset: its target, its moves and its start."""
