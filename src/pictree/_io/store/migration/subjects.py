"""What a tree of format version 1 lacks, worked out from what it has."""

from dataclasses import replace

import numpy as np

from pictree._records.shape import Shape
from pictree._records.tree import Tree
from pictree._subjects.cut import choose_subjects
from pictree._subjects.metric import NEIGHBOURS, graph_of, neighbours_of
from pictree._subjects.probability import subject_chances
from pictree._subjects.settings import DETAILS
from pictree._subjects.stability import stability_of


def with_subjects(tree: Tree) -> Tree:
    """`tree` with subjects, their probabilities and the nodes' stability. All that it had stays as it is."""
    known = tree.geometry
    shape, vectors = Shape(tree.parent, tree.pictures.node[known.distinct]), known.vectors.astype(np.float32)
    graph = graph_of(*neighbours_of(vectors[known.distinct], NEIGHBOURS, 1))
    tree = replace(
        tree,
        is_subject=choose_subjects(
            shape, vectors[known.distinct], graph, DETAILS[str(tree.sampling.settings["detail"])].resolution
        ),
        stability=stability_of(shape, vectors[known.distinct], graph, 0, 1),
    )
    chances = subject_chances(tree, vectors, tree.neighbours, tree.pictures.node, fitted=True)
    return replace(tree, pictures=replace(tree.pictures, subject_probability=chances))
