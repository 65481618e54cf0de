"""Benchmarks: pictree beside its peers, in the same run."""
