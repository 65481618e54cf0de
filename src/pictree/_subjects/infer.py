"""The default tree, from the pictures' vectors and neighbours to its shape and its subjects."""

from typing import NamedTuple

import numpy as np

from pictree._core.run import Run
from pictree._core.threads import serial_blas
from pictree._records.constraints import Constraints
from pictree._records.shape import Shape
from pictree._samplers.driver import Trace, drive
from pictree._subjects.clumps import ClumpSweeps, moved, settled
from pictree._subjects.constraints import Zones, with_own_rows
from pictree._subjects.cut import as_cut, choose_subjects
from pictree._subjects.gaps import gapless_groups, without_clouds
from pictree._subjects.hierarchy import link, shown_levels
from pictree._subjects.observed import Observed
from pictree._subjects.settings import DETAILS, SubjectSettings


class Inferred(NamedTuple):
    shape: Shape
    is_subject: np.ndarray
    kept: np.ndarray  # the row of each kept node of the constraints, or -1
    trace: Trace


def infer(
    observed: Observed, settings: SubjectSettings, seed: int, run: Run, constraints: Constraints | None = None
) -> Inferred:
    detail = DETAILS[settings.detail]
    zones = Zones.of(constraints, observed.graph) if constraints else Zones.none(len(observed.points))
    sweeps = ClumpSweeps(observed, zones, detail, run.jobs)
    trace = drive(sweeps, settings.sweeps, run, "tree", "Inferring the tree")

    with serial_blas():
        clump = settled(sweeps.clump, observed, zones, detail.min_leaf, run.jobs)
        if detail.gap:
            clump = without_clouds(clump, zones.of_groups(clump), observed, seed, run.jobs)
        binary = link(observed.by_looks(observed.smoothed), clump, zones)
        shape, kept, points = binary.shape, binary.kept, observed.by_looks(observed.points)

        wanted = constraints.is_subject if constraints and constraints.is_subject is not None else False
        required = kept[wanted & (kept >= 0)]
        is_subject = choose_subjects(shape, points, observed.graph, detail.resolution, required)

        # The clumps of a subject are merged into its leaves, and pictures whose clump went the wrong way move again.
        leaf = shape.leaf
        if detail.gap:
            within = shape.lowest(is_subject | np.isin(np.arange(len(is_subject)), kept))
            leaf = without_clouds(gapless_groups(leaf, within, observed, detail.gap), within, observed, seed, run.jobs)
        leaf = moved(leaf, observed, zones, detail.min_leaf, run.jobs)
        leaf = settled(leaf, observed, zones, detail.min_leaf, run.jobs)

        binary = binary._replace(shape=Shape(shape.parent, leaf))
        shape, rows = shown_levels(binary, is_subject, observed.descriptors, settings.max_depth)

    shown = np.full(len(is_subject) + 1, -1)
    shown[rows] = np.arange(len(rows))
    shape, kept, earlier = with_own_rows(shape, shown[kept])
    return Inferred(shape, as_cut(shape, is_subject[rows[earlier]], kept[wanted & (kept >= 0)]), kept, trace)
