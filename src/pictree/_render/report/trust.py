"""How far a fit can be relied on, in plain words, and what to do about it."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from pictree._analysis.words.seeing import seen_note
from pictree._core.checks import counted
from pictree._core.run import Run
from pictree._records.attributes import Attributes
from pictree._records.contents import Contents
from pictree._records.features import NETWORKS
from pictree._records.sampling import Sampling
from pictree._records.tree import STABLE, Tree
from pictree._render.traces import fits, groups

_MOST = 0.8  # the share of the pictures that must be in stable subjects
_SURE_LABEL = 0.8
_FEWEST_SWEEPS = 8
_LARGEST_R_HAT = 1.1
_LEAST_DRIFT = (
    0.05  # as a share of the count; in a long chain far less is significant, and changes nothing that is read
)

# Only these bear on the result. Likelihood and noise creep for as long as a chain runs, as the atoms keep adapting.
_COUNTS = {
    "nodes": "number of nodes",
    "attributes": "number of attributes",
    "attributes_per_row": "number of attributes a picture",
}
_LABELS = _COUNTS | {
    "log_likelihood": "log-likelihood",
    "leaves": "number of leaves",
    "atoms": "number of atoms in use",
    "noise": "noise level",
    "tree_log_target": "fit of the tree",
    "moved": "share of pictures moved",
    "node_moves": "number of moves on nodes",
    "births": "number of new attributes",
}


@dataclass(frozen=True)
class Verdict:
    doubtful: bool
    headline: str
    statements: list[str]


def trust_payload(contents: Contents, run: Run) -> dict[str, Any]:
    tree, attributes = contents.tree, contents.attributes
    verdicts = [judge_subjects(tree)] if tree else []
    verdicts += filter(None, [_judge_words(contents), _judge_attributes(contents), _judge_labels(contents)])
    # The default results are not read off a chain's draws, so only the published models' chains are judged.
    for name, fit in (("tree", tree and tree.sampling), ("attributes", attributes)):
        if fit and fit.settings.get("preset") == "published":
            verdict = judge_chain(fit.trace, fit.burn_in)
            verdicts.append(replace(verdict, headline=f"{verdict.headline}, for the {name}"))
    chains = [_chain(contents, name, fit) for name, fit in fits(contents).items()]
    return {"verdicts": list(map(asdict, verdicts)), "chains": chains}


def _chain(contents: Contents, name: str, fit: Sampling | Attributes) -> dict[str, Any]:
    view = contents.attribute_view or contents.view if name == "attributes" else contents.view
    features = {"features": view.settings.kind}
    if view.settings.kind in NETWORKS:
        features["input size"] = str(view.settings.size)
    return {
        "of": name,
        "series": {key: _LABELS.get(key, key.replace("_", " ")) for key in fit.trace},
        "draws": {
            group: {key: [[_finite(value) for value in values[0].tolist()]] for key, values in variables.items()}
            for group, variables in groups(fit).items()
        },
        "settings": {key: _finite(value) for key, value in {**features, **fit.settings}.items() if value != ""},
    }


def judge_subjects(tree: Tree) -> Verdict:
    """By how well the subjects came back when part of the pictures were left out and the rest grouped afresh."""
    sizes, stable = tree.shape.sizes(), tree.stability >= STABLE
    subjects = tree.is_subject & (sizes > 0)
    if np.count_nonzero(subjects) < 2:
        said = "The pictures are too few, or nothing clearly divides them. Fit with --detail fine to look harder."
        return Verdict(False, "No subjects stand apart", [said])
    share = sizes[subjects & stable].sum() / sizes[0]
    statements = [
        f"You can rely on {np.count_nonzero(subjects & stable):,} of the {np.count_nonzero(subjects):,} subjects, "
        f"which hold {share:.0%} of the pictures. They came back when the pictures were grouped again."
    ]
    if (subjects & ~stable).any():
        statements.append(
            "The others could as well be divided in another way. Look through them, merge or split those that seem "
            "wrong in pictree serve, and then run pictree refit."
        )
    if unsure := np.count_nonzero(tree.pictures.subject_probability < 0.5):
        statements.append(
            f"{unsure:,} of the {sizes[0]:,} pictures may well be of another kind than their subject. "
            "To find them, open a subject and choose Least sure first."
        )
    if share < _MOST:
        return Verdict(True, "Many subjects are uncertain", statements)
    which = "Most subjects" if (subjects & ~stable).any() else "The subjects"
    return Verdict(False, f"{which} can be relied on", statements)


def _judge_words(contents: Contents) -> Verdict | None:
    if contents.semantics is None:
        said = "Run pictree name to name the groups, give each picture keywords and search for any text."
        return Verdict(False, "Only your own words are known", [said]) if any(contents.pictures.sizes.flat) else None
    made = [name for name in contents.node_names if name and name.source == "machine"]
    statements = [
        f"A network named {counted(len(made), 'group')}, and {sum(name.guess for name in made):,} of those names are "
        "guesses, which end in a question mark. Rename any that is wrong in pictree serve.",
        "Search and keywords find what a picture plainly shows. They miss small things, and know nobody by name.",
    ]
    unseen = seen_note(contents)
    headline = "Names and search are mostly right" + (", but rest partly on estimates" if unseen else "")
    return Verdict(False, headline, [*statements, unseen] if unseen else statements)


def _judge_attributes(contents: Contents) -> Verdict | None:
    if contents.attributes is None or not (count := contents.attributes.strengths.shape[1]):
        return None
    named = sum(bool(name and not name.guess) for name in contents.attribute_names)
    said = f"{named:,} of the {count:,} have a clear name. Look at an attribute's pictures before you filter by it."
    return Verdict(False, "Judge an attribute by its pictures", [said])


def _judge_labels(contents: Contents) -> Verdict | None:
    columns = contents.pictures.columns
    if "label_probability" not in columns:
        return None
    chances = np.nan_to_num(columns["label_probability"].values)
    unsure = np.count_nonzero(chances < _SURE_LABEL)
    said = f"{len(chances) - unsure:,} pictures have a label that you gave or that is at least {_SURE_LABEL:.0%} sure."
    more = [f"To settle the other {unsure:,}, label those that pictree select or the Labels tab offers."]
    doubtful = bool(unsure > (1 - _MOST) * len(chances))
    headline = "Many labels are not sure yet" if doubtful else "The labels can be used"
    return Verdict(doubtful, headline, [said, *(more if unsure else [])])


def judge_chain(trace: Mapping[str, np.ndarray], burn_in: int) -> Verdict:
    """By the counts that the result is read from, in the sweeps after the warm-up."""
    kept = {key: np.asarray(values[burn_in:], dtype=float) for key, values in trace.items()}
    sweeps = max(map(len, kept.values()), default=0)
    if not any(map(len, trace.values())):
        return Verdict(False, "Nothing was sampled", ["The pictures were too few or too alike to run a chain."])
    if not all(np.isfinite(draws).all() for draws in kept.values()):
        said = "Its numbers stopped being finite. Do not rely on this fit, and check the features for extreme values."
        return Verdict(True, "The chain broke down", [said])
    if sweeps < _FEWEST_SWEEPS:
        said = f"It takes {_FEWEST_SWEEPS} sweeps after the warm-up, and there are {sweeps}. Fit with more --sweeps."
        return Verdict(True, "The chain is too short to judge", [said])
    span = f"the {sweeps:,} sweeps after the warm-up"
    if not any(map(np.ptp, kept.values())):  # which the usual diagnostics would find perfect
        said = f"Nothing changed in {span}, so the probabilities say nothing. Fit with another seed and compare."
        return Verdict(True, "The chain did not move", [said])
    counts = {label: kept[key] for key, label in _COUNTS.items() if key in kept}
    if drifts := [drift for label, draws in counts.items() if (drift := _drift(label, draws))]:
        return Verdict(True, "The chain did not settle", [*drifts, "Fit with more --sweeps, as the result may change."])
    steady = " and the ".join(counts) or "result"
    statements = [f"The {steady} held steady over {span}, so a longer run is unlikely to change much."]
    if "moved" in kept and not kept["moved"].any():
        statements.append("No picture changed its group in that time, so a probability of 100% only repeats that.")
    statements.append("This is one chain. To see what it may have missed, fit with another seed and compare.")
    return Verdict(False, "The chain settled", statements)


def _drift(label: str, draws: np.ndarray) -> str | None:
    half = len(draws) // 2
    early, late = draws[:half].mean(), draws[-half:].mean()
    if abs(late - early) <= _LEAST_DRIFT * max(early, late) or split_r_hat(draws) <= _LARGEST_R_HAT:
        return None
    return f"The {label} averaged {early:,.1f} in the first half of the sweeps after the warm-up, and then {late:,.1f}."


def split_r_hat(draws: np.ndarray) -> float:
    """Gelman and Rubin's ratio for the two halves of one chain: near 1 when they agree."""
    half = len(draws) // 2
    halves = np.stack([draws[:half], draws[-half:]])
    within, between = halves.var(axis=1, ddof=1).mean(), halves.mean(axis=1).var(ddof=1)
    if within == 0:
        return np.inf if between else 1.0
    return float(np.sqrt((half - 1) / half + between / within))


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    return None if isinstance(value, float) and not math.isfinite(value) else value
