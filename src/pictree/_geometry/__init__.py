"""Distances between pictures: the space that they are measured in, and the search for neighbours."""
