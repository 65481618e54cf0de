"""A model's tree, by either preset."""

from dataclasses import dataclass, replace

import numpy as np

from pictree._core.checks import one_of
from pictree._core.errors import PictreeError
from pictree._core.patches import Patches, SomePatches
from pictree._core.run import Run
from pictree._records.blobs import Blobs
from pictree._records.constraints import Constraints
from pictree._records.copies import Copies
from pictree._records.draws import Draws
from pictree._records.sampling import Sampling
from pictree._records.tree import Tree
from pictree._samplers.nested.chain import Problem
from pictree._samplers.nested.fit import fit_nested
from pictree._samplers.nested.gathering import gathered
from pictree._samplers.nested.settings import PublishedSettings
from pictree._samplers.settings import Priors, read_priors
from pictree._subjects.cut import choose_subjects
from pictree._subjects.fit import fit_subjects
from pictree._subjects.infer import infer
from pictree._subjects.node_atoms import node_atoms_of
from pictree._subjects.observed import observe
from pictree._subjects.settings import DETAILS, USUAL_DEPTH, USUAL_SWEEPS, SubjectSettings
from pictree._subjects.stability import stability_of
from pictree._subjects.survey import Survey

_NOT_PRIORS = "n_sweeps", "max_depth", "atoms_per_patch", "warm_up_batches"


@dataclass(frozen=True)
class TreeSettings:
    """What is None is as suits the preset."""

    preset: str
    max_depth: int | None
    detail: str
    n_sweeps: int | None
    published: PublishedSettings  # the priors and the sampler of the published preset

    @classmethod
    def of(
        cls,
        preset: str = "default",
        max_depth: int | None = None,
        detail: str | None = None,
        n_sweeps: int | None = None,
        priors: Priors = None,
        chains: int = 1,
    ) -> "TreeSettings":
        published = PublishedSettings(n_chains=chains)
        if one_of("The preset", preset, ("default", "published")) == "default" and (priors or chains != 1):
            raise PictreeError(f"Only the published preset takes {', '.join(read_priors(priors)) or published}.")
        published = published.with_priors(priors, _NOT_PRIORS)
        settings = cls(preset, max_depth, detail or "normal", n_sweeps, published)
        settings.of_subjects()
        return settings

    def of_subjects(self) -> SubjectSettings:
        return SubjectSettings(self.max_depth or USUAL_DEPTH, self.detail, self.n_sweeps or USUAL_SWEEPS)


def fit_tree(
    patches: Patches,
    descriptors: np.ndarray,
    words: list[list[str]] | None,
    settings: TreeSettings,
    seed: int,
    run: Run,
    constraints: Constraints | None = None,
) -> Tree:
    """Only the default preset takes `constraints`."""
    if settings.preset == "default":
        return fit_subjects(patches, descriptors, words, settings.of_subjects(), seed, run, constraints)
    return _published_tree(patches, descriptors, words, settings, seed, run)


def _published_tree(
    patches: Patches,
    descriptors: np.ndarray,
    words: list[list[str]] | None,
    settings: TreeSettings,
    seed: int,
    run: Run,
) -> Tree:
    """The paper's model, with subjects, stability and a place for new pictures as the default tree has them."""
    copies = Copies.of(descriptors, np.diff(patches.offsets))
    patches = SomePatches.of(patches, copies.distinct)
    own = replace(settings.published, max_depth=settings.max_depth).with_sweeps(settings.n_sweeps, patches.offsets[-1])
    survey = Survey.of(descriptors, words, copies, run, own.n_neighbours)
    observed = observe(survey.descriptors, survey.vectors, survey.neighbours, None, run.jobs)
    default = infer(observed, replace(settings, n_sweeps=None).of_subjects(), seed, Run(run.jobs))

    first = default.shape if own.start == "graph" else None
    found = fit_nested(Problem(patches, survey.descriptors, survey.neighbours[0], survey.words, first), own, seed, run)
    is_subject = choose_subjects(found.shape, survey.vectors, observed.graph, DETAILS[settings.detail].resolution)
    found, is_subject = gathered(found, is_subject, default.shape.lowest(default.is_subject)[default.shape.leaf])

    sampler, distinct = found.best.sampler, np.arange(len(copies.distinct))
    stored = {
        "preset": "published",
        "max_depth": own.max_depth,
        "detail": settings.detail,
        "n_sweeps": own.n_sweeps,
        "seed": seed,
        "noise": sampler.noise,
        "published": str(settings.published),
        "eta": float(own.eta),  # these two are for tagging by psi
        "weight_variance": sampler.weight_variance,
    }
    draws = Draws.of([chain.groups for chain in found.chains], copies.group)
    sampling = Sampling(stored, found.trace, own.n_skipped, found.chain_traces if own.n_chains > 1 else {}, draws)
    stability = stability_of(found.shape, survey.vectors, observed.graph, seed, run.jobs)
    tree = survey.tree(found.shape, is_subject, stability, sampling, run.jobs)
    dictionary = node_atoms_of(sampler.atoms, sampler.codes, patches.offsets, found.shape, distinct)
    dictionary = replace(
        dictionary,
        usage=found.usage,
        examples=copies.renumber_examples(dictionary.examples),
        levels=Blobs(found.levels.astype(np.uint8), patches.offsets).take(copies.group),
    )
    pictures = replace(tree.pictures, probability=found.probability[copies.group])  # the share of the draws that agree
    return replace(tree, pictures=pictures, dictionary=dictionary)
