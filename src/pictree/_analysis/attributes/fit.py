"""Learning attributes: from a sample of patches by default, and from whole descriptors as published."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np

from pictree._analysis.attributes.detector import Detector
from pictree._analysis.attributes.patch_space import PatchSpace
from pictree._analysis.attributes.score import picture_response, require_finite, score
from pictree._core.patches import Patches
from pictree._core.run import Run
from pictree._core.space import spread_rows, unit_rows
from pictree._core.threads import serial_blas
from pictree._records.attributes import Attributes
from pictree._samplers.factors.fit import FEWEST_ROWS, Factors, fit_factors
from pictree._samplers.factors.settings import FactorSettings
from pictree._samplers.streams import generator

PUBLISHED = FactorSettings(noise_floor=0.0, fit_offset=False, n_sweeps=40)  # it finds hundreds, so sweeps are dear
MOST_SAMPLED = {"patches": 2000, "pictures": 10_000, "published": 3000}  # pictures
_NOISE = 0.0135  # its least variance in any one direction, where the rows' variance in all directions is 1
_USUAL_VARIATION = 0.15  # of a network's descriptors, as a share of their mean square; with less the floor rises
_SWEEPS = 24
_ROWS = 6000  # patches in the sample
_SPACE_PICTURES = 400  # from which the axes of the patches are learned
_MOST_EACH = 16  # of them from one picture
_FEWEST_PICTURES = 5  # that have an attribute, so that a few near copies are not one
_MOST_SHARE = 0.75  # of the pictures; what nearly all have tells nothing
_OPPOSITE = 0.5  # a factor's negative side is an attribute too if it has this many pictures for each on the positive
_LEAST_NEGENTROPY = 0.03  # nats by which the responses must differ from Gaussian noise
_SAME = 0.7  # the `overlaps` from which a new attribute only repeats one that is kept

Kept = tuple[PatchSpace, Detector]


def fit_attributes(
    descriptors: np.ndarray,
    patches: Patches | None,
    preset: str,
    seed: int,
    run: Run,
    published: FactorSettings = PUBLISHED,
    from_network: bool = False,
    kept: Kept | None = None,
) -> Attributes:
    """Learn attributes from the distinct pictures, or from a sample of many, and then score every picture.

    `patches` are the raw ones. Without them, or with only one for each picture, the attributes are of whole pictures.
    Earlier attributes of the same kind that are to be `kept` stay exactly as they are, among the new ones.
    """
    require_finite(descriptors)
    rows = kind_of_rows(patches, preset)
    chosen = _distinct(descriptors, MOST_SAMPLED[rows if preset == "default" else preset], seed)
    sample = descriptors[chosen].astype(np.float64)
    with serial_blas():
        if patches is not None and rows == "patches":
            floor = _network_floor(sample) if from_network else _NOISE
            attributes = _fit_patches(patches, chosen, sample, floor, kept, seed, run)
        elif preset == "published":
            attributes = _fit_published(sample, published, seed, run)
        else:
            attributes = _fit_pictures(sample, kept, seed, run)
    settings = {"preset": preset, "seed": seed, "rows": rows, "pictures_sampled": len(chosen), **attributes.settings}
    attributes = replace(attributes, settings=settings)
    with run.progress.task("Finding the attributes in each picture", 1) as advance:
        scores = score(attributes, descriptors, patches, run.jobs)
        advance(1)
    return replace(attributes, **vars(scores))


def kind_of_rows(patches: Patches | None, preset: str) -> str:
    """What the factor model is given: "patches" or whole "pictures"."""
    has_parts = patches is not None and patches.offsets[-1] >= len(patches.offsets)
    return "patches" if has_parts and preset == "default" else "pictures"


def overlaps(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The F1 of each column of `one` with each of `other`, which say who has an attribute; 1 if both are empty."""
    shared = one.T.astype(np.float32) @ other.astype(np.float32)
    return np.asarray((2 * shared + 1e-6) / (one.sum(axis=0)[:, None] + other.sum(axis=0) + 1e-6))


def _distinct(descriptors: np.ndarray, most: int, seed: int) -> np.ndarray:
    """One row for each different descriptor, in an order that neither copies nor file names can change."""
    first = {hashlib.blake2b(row.tobytes(), digest_size=16).digest(): place for place, row in enumerate(descriptors)}
    rows = np.array([first[digest] for digest in sorted(first)])
    return rows if len(rows) <= most else generator(seed, "attribute sample").choice(rows, most, replace=False)


def _fit_published(sample: np.ndarray, settings: FactorSettings, seed: int, run: Run) -> Attributes:
    factors = fit_factors(sample, settings, seed, run)
    components = factors.coder.loadings * np.sqrt(factors.coder.variances)[:, None]
    return _record(factors, settings, components, asdict(factors.coder))


def _fit_pictures(sample: np.ndarray, kept: Kept | None, seed: int, run: Run) -> Attributes:
    """An attribute of whole pictures keeps both its signs, so an offset has to say where its absence lies."""
    space = kept[0] if kept else PatchSpace.learn(sample)
    rows = unit_rows(space.project(sample))
    factors, settings = _factors(rows, _NOISE, seed, run, offset=True)
    detector = Detector.of(factors.coder)
    detector = detector.take(_worth_keeping(detector, detector.responses(rows), rows))
    detector, components = _finished(detector, kept, lambda some: some.responses(rows), sample)
    return _record(factors, settings, components, vars(space) | vars(detector))


def _fit_patches(
    patches: Patches, chosen: np.ndarray, sample: np.ndarray, floor: float, kept: Kept | None, seed: int, run: Run
) -> Attributes:
    """An attribute of patches has one sign, since the opposite of a thing cannot be pointed at."""
    space = kept[0] if kept else _learn_space(patches, chosen[spread_rows(len(chosen), _SPACE_PICTURES)], seed)
    pictures = [space.embed(patches.read(row, row + 1)) for row in chosen]
    rows = _some_patches(pictures, seed)
    factors, settings = _factors(rows, floor, seed, run, offset=False)

    def respond(some: Detector) -> np.ndarray:
        return np.array([picture_response(some.responses(own)) for own in pictures])

    detector = Detector.of(factors.coder).sides()
    responses = respond(detector)
    having = (detector.presence(responses) > 0.5).sum(axis=0)
    common_enough = having >= _OPPOSITE * np.roll(having, len(having) // 2)
    detector = detector.take(_worth_keeping(detector, responses, rows) & common_enough)
    detector, components = _finished(detector, kept, respond, sample)
    return _record(factors, settings, components, vars(space) | vars(detector))


def _learn_space(patches: Patches, chosen: np.ndarray, seed: int) -> PatchSpace:
    pictures = [patches.read(row, row + 1) for row in chosen]
    space = PatchSpace.learn(_some_patches(pictures, seed))
    return space.with_positions([space.project(own) for own in pictures])


def _some_patches(pictures: list[np.ndarray], seed: int) -> np.ndarray:
    rng, each = generator(seed, "attribute patches"), min(_MOST_EACH, -(-_ROWS // len(pictures)))
    return np.concatenate([own[rng.permutation(len(own))[:each]] for own in pictures])


def _network_floor(descriptors: np.ndarray) -> float:
    """Where a network sees all pictures as nearly the same, as it does noise, what differs is mostly its own jitter."""
    variation = float(descriptors.var(axis=0).sum() / max(np.square(descriptors).mean(axis=0).sum(), 1e-300))
    return _NOISE * max(1.0, _USUAL_VARIATION / max(variation, 1e-6))


def _factors(rows: np.ndarray, floor: float, seed: int, run: Run, offset: bool) -> tuple[Factors, FactorSettings]:
    """Without a floor on the noise, the model would cut real pictures into hundreds of attributes."""
    settings = FactorSettings(noise_floor=floor * rows.shape[1], fit_offset=offset, n_sweeps=_SWEEPS)
    return fit_factors(rows.astype(np.float64), settings, seed, run), settings


def _worth_keeping(detector: Detector, of_pictures: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Whether some pictures have each attribute and others lack it, by their responses, and it is more than noise."""
    pictures, having = len(of_pictures), (detector.presence(of_pictures) > 0.5).sum(axis=0)
    shared = having >= np.clip(pictures // 10, FEWEST_ROWS, _FEWEST_PICTURES)
    of_rows = detector.signed_responses(rows)
    standard = (of_rows - of_rows.mean(axis=0)) / (of_rows.std(axis=0) + 1e-12)
    negentropy = (standard**3).mean(axis=0) ** 2 / 12 + ((standard**4).mean(axis=0) - 3) ** 2 / 48
    return np.asarray(shared & (having <= _MOST_SHARE * pictures) & (negentropy > _LEAST_NEGENTROPY))


def _finished(
    new: Detector, kept: Kept | None, respond: Callable[[Detector], np.ndarray], descriptors: np.ndarray
) -> tuple[Detector, np.ndarray]:
    """The kept attributes and the new ones that differ from them, the most common first, with their components."""
    detector, old = (kept[1].join(new), len(kept[1].filters)) if kept else (new, 0)
    responses = respond(detector)
    present = detector.presence(responses) > 0.5
    differs = overlaps(present[:, :old], present).max(axis=0, initial=0) < _SAME
    order = np.argsort(-present.sum(axis=0), kind="stable")
    order = order[(order < old) | differs[order]]
    strengths = (detector.strengths(responses).astype(np.float64) * present)[:, order]
    return detector.take(order), np.linalg.pinv(strengths - strengths.mean(axis=0)) @ descriptors


def _record(
    factors: Factors, settings: FactorSettings, components: np.ndarray, scoring: dict[str, np.ndarray]
) -> Attributes:
    shown = ("noise", "noise_floor", "birth_probability", "birth_boost")
    return Attributes(
        strengths=np.zeros((0, len(components)), np.float32),
        components=components.astype(np.float32),
        trace=factors.trace,
        burn_in=settings.n_skipped if factors.trace else 0,
        settings={"sweeps": settings.n_sweeps, **{name: getattr(settings, name) for name in shown}},
        scoring=scoring,
        chain_traces=factors.chain_traces if settings.n_chains > 1 else {},
    )
