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
from pictree._samplers.nested.fit import Problem, fit_nested
from pictree._samplers.nested.gathering import gathered
from pictree._samplers.nested.settings import PublishedSettings
from pictree._subjects.cut import choose_subjects
from pictree._subjects.fit import fit_subjects
from pictree._subjects.infer import infer
from pictree._subjects.node_atoms import node_atoms_of
from pictree._subjects.observed import observe
from pictree._subjects.settings import DETAILS, USUAL_DEPTH, USUAL_SWEEPS, SubjectSettings
from pictree._subjects.stability import stability_of
from pictree._subjects.survey import Survey


@dataclass(frozen=True)
class TreeSettings:
    """What is None is as suits the preset."""

    preset: str
    max_depth: int | None
    detail: str
    n_sweeps: int | None
    published: PublishedSettings | None  # the priors and the sampler of the published preset

    @classmethod
    def of(
        cls,
        preset: str = "default",
        max_depth: int | None = None,
        detail: str | None = None,
        n_sweeps: int | None = None,
        published: PublishedSettings | None = None,
    ) -> "TreeSettings":
        settings = cls(
            one_of("The preset", preset, ("default", "published")), max_depth, detail or "normal", n_sweeps, published
        )
        if published and preset != "published":
            raise PictreeError(f"Only the published preset takes {published}.")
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
    own = replace(settings.published or PublishedSettings(), max_depth=settings.max_depth, sweeps=settings.n_sweeps)
    copies = Copies.of(descriptors, np.diff(patches.offsets))
    patches = SomePatches.of(patches, copies.distinct)
    survey = Survey.of(descriptors, words, copies, run, own.n_neighbours)
    observed = observe(survey.descriptors, survey.vectors, survey.neighbours, None, run.jobs)
    default = infer(observed, replace(settings, n_sweeps=None).of_subjects(), seed, Run(run.jobs))

    first = default.shape if own.start == "graph" else None
    found = fit_nested(Problem(patches, survey.descriptors, survey.neighbours[0], survey.words, first), own, seed, run)
    is_subject = choose_subjects(found.shape, survey.vectors, observed.graph, DETAILS[settings.detail].resolution)
    found, is_subject = gathered(found, is_subject, default.shape.lowest(default.is_subject)[default.shape.leaf])

    stored = {
        "preset": "published",
        "max_depth": own.max_depth,
        "detail": settings.detail,
        "n_sweeps": len(found.trace["nodes"]),
        "seed": seed,
        "noise": float(found.noise),
        "published": str(settings.published or ""),
        **found.for_tagging,
    }
    draws = Draws.of([chain.groups for chain in found.chains], copies.group)
    sampling = Sampling(stored, found.trace, found.burn_in, found.chain_traces, draws)
    stability = stability_of(found.shape, survey.vectors, observed.graph, seed, run.jobs)
    tree = survey.tree(found.shape, is_subject, stability, sampling, run.jobs)
    dictionary = node_atoms_of(found.atoms, found.codes, patches.offsets, found.shape, np.arange(len(copies.distinct)))
    dictionary = replace(
        dictionary,
        usage=found.usage,
        examples=copies.renumber_examples(dictionary.examples),
        levels=Blobs(found.levels.astype(np.uint8), patches.offsets).take(copies.group),
    )
    pictures = replace(tree.pictures, probability=found.probability[copies.group])  # the share of the draws that agree
    return replace(tree, pictures=pictures, dictionary=dictionary)
