"""Inference of the tree: nested dictionary learning."""
