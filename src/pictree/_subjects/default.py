"""The default preset's inference, from vectors and neighbours to the tree that is shown."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pictree._core.patches import Patches, SomePatches
from pictree._core.run import Run
from pictree._core.space import unit_rows
from pictree._core.threads import helper
from pictree._records.constraints import Constraints
from pictree._records.regions import Regions
from pictree._records.shape import Shape
from pictree._samplers.dictionary.sampler import DictionarySettings, PatchSampler
from pictree._samplers.driver import Trace, drive
from pictree._samplers.jit import announcing_compilation
from pictree._samplers.streams import generator
from pictree._subjects.chain import MOST_CHILDREN, Summary, TreeChain
from pictree._subjects.channels import sampling_floor
from pictree._subjects.code_block import CodeBlock, Counts
from pictree._subjects.focus import focused
from pictree._subjects.metric import neighbours_of, smooth
from pictree._subjects.observed import Observed, graph_of, observe
from pictree._subjects.sample import sample_of, with_the_rest
from pictree._subjects.settings import DETAILS, USUAL_DEPTH, TreeSettings
from pictree._subjects.shape.start import ward_start
from pictree._subjects.shape.target import Rules


@dataclass(frozen=True)
class Distinct:
    """Pictures of which none is a copy of another."""

    patches: Patches
    descriptors: np.ndarray
    are_means: bool  # whether the descriptors are the means of the patches
    vectors: np.ndarray
    neighbours: tuple[np.ndarray, np.ndarray]  # their rows, and the squared distances
    word_counts: sparse.csr_array | None
    looks: Regions
    constraints: Constraints | None

    def take(self, rows: np.ndarray, jobs: int) -> "Distinct":
        vectors, histograms = self.vectors[rows], self.looks.histograms
        return Distinct(
            SomePatches.of(self.patches, rows),
            self.descriptors[rows],
            self.are_means,
            vectors,
            neighbours_of(vectors, self.neighbours[0].shape[1], jobs),
            None if self.word_counts is None else self.word_counts[rows],
            replace(self.looks, histograms=None if histograms is None else histograms[rows]),
            self.constraints and self.constraints.take(rows),
        )


@dataclass(frozen=True)
class Inferred:
    summary: Summary
    coded: np.ndarray  # the pictures whose patches have codes
    codes: sparse.csr_array
    atoms: np.ndarray
    noise: float
    trace: Trace
    burn_in: int


def infer_default(pictures: Distinct, settings: TreeSettings, seed: int, run: Run) -> Inferred:
    size = DETAILS[settings.detail].sample
    if len(pictures.vectors) <= size:
        return _sampled(pictures, settings, seed, run)
    with run.progress.task("Choosing a sample", 1) as advance:
        rows = sample_of(pictures.vectors, pictures.neighbours[1], size, seed, run.jobs)
        if pictures.constraints:
            rows = np.union1d(rows, np.flatnonzero(pictures.constraints.pinned >= 0))
        sample = pictures.take(rows, run.jobs)
        advance(1)
    found = _sampled(sample, settings, seed, run)
    with run.progress.task("Placing the other pictures", 1) as advance:
        parent, node = found.summary.shape
        shape = Shape(parent, with_the_rest(pictures.vectors, rows, node, run.jobs))
        advance(1)
    return replace(found, summary=replace(found.summary, shape=shape), coded=rows)


def _observed(pictures: Distinct, settings: TreeSettings, seed: int, jobs: int) -> Observed:
    patches, vectors, neighbours = pictures.patches, pictures.vectors, pictures.neighbours
    floor = sampling_floor(patches, vectors, neighbours[0]) if pictures.are_means else np.zeros(1)
    if pictures.looks.prototypes is not None and settings.patch_count != 0:
        rough = graph_start(unit_rows(smooth(vectors, graph_of(*neighbours), 8)), settings, seed)
        both = focused(vectors, patches, pictures.looks, rough, jobs)
        neighbours = neighbours_of(both, neighbours[0].shape[1], jobs)
    return observe(pictures.descriptors, vectors, neighbours, floor, pictures.word_counts, settings)


def _sampled(pictures: Distinct, settings: TreeSettings, seed: int, run: Run) -> Inferred:
    dictionary, count = DictionarySettings(n_atoms=settings.n_components, warm_up_batches=70), len(pictures.vectors)
    with PatchSampler(pictures.patches, dictionary, seed, run) as sampler, helper(run.jobs) as start:
        with announcing_compilation(run.progress.say):
            observed = start(lambda: _observed(pictures, settings, seed, run.jobs))
            first = sampler.start()
        # The code of a picture's only patch says nothing that its descriptor does not, so those atoms stay apart.
        is_apart = pictures.patches.offsets[-1] == count
        codes = None if is_apart else CodeBlock(sampler, first, start)
        chain = TreeChain(observed(), codes, settings, seed, pictures.constraints)
        trace = drive(chain, chain.sweeps, run, "tree", "Inferring the tree")
        if is_apart and trace:
            trace |= {name: np.full(chain.sweeps, value) for name, value in Counts.of(first).trace.items()}
        summary = chain.summary(run.jobs)
        if codes:
            codes.take_up()
        return Inferred(summary, np.arange(count), sampler.codes(), sampler.atoms, sampler.noise, trace, chain.burn_in)


def graph_start(vectors: np.ndarray, settings: TreeSettings, seed: int) -> Shape:
    rules = Rules(np.zeros(1), settings.max_depth or USUAL_DEPTH, MOST_CHILDREN, 4)
    return ward_start(vectors, rules, generator(seed, "tree start"))
