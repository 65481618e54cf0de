"""Bursts, which are different shots of one scene, and the families that a new split keeps together."""

from collections import defaultdict

import numpy as np

from pictree._analysis.audit.groups import CopyGroup, Links, best_copies, connected, values_of
from pictree._records.audit import Inspection, Relation, places_in
from pictree._records.contents import Contents

_AT_ONCE = 5  # seconds, within which near neighbours are a burst however much has moved
_ONE_OCCASION = 3600  # seconds
_ONE_PLACE = 0.01  # degrees of a great circle, or about a kilometre
_NEIGHBOURS = 3
_MOST_AT_ONCE = 40  # pictures with one time; more than that were scanned or imported, and not shot


def burst_numbers(contents: Contents, links: Links, copies: list[CopyGroup]) -> np.ndarray:
    """Each picture's burst, or -1. Of copies, only the best is in one."""
    best = best_copies(len(links.first), copies)
    alike = links.of_kinds(Relation.SIMILAR, Relation.OVERLAP, Relation.ALTERED)
    pairs = np.concatenate([_of_one_occasion(contents, alike), _shot_together(contents)])
    numbers = connected(len(best), best[pairs])
    return np.where(np.bincount(numbers)[numbers] > 1, numbers, -1)


def by_focus(numbers: np.ndarray, keys: np.ndarray, found: Inspection, in_thumbnails: np.ndarray) -> list[list[int]]:
    """The rows of each burst, sharpest first: in their files, unless one of those could not be read."""
    in_files, bursts = np.append(found.focus, np.nan)[places_in(found.focus_keys, keys)], defaultdict(list)
    for row in np.flatnonzero(numbers >= 0).tolist():
        bursts[numbers[row]].append(row)
    for rows in bursts.values():
        focus = np.nan_to_num(in_thumbnails[rows]) if np.isnan(in_files[rows]).any() else in_files[rows]
        rows[:] = [rows[index] for index in np.argsort(-focus, kind="stable")]
    return list(bursts.values())


def families(contents: Contents, links: Links) -> np.ndarray:
    """Copies, tiles that overlap, and shots of one scene."""
    count = len(links.first)
    exact = np.stack([np.arange(count), links.first], axis=1)
    related = links.pairs[links.relations != Relation.DIFFERENT]
    return connected(count, np.concatenate([related, exact, _shot_together(contents)]))


def _shot_together(contents: Contents) -> np.ndarray:
    """(pairs, 2): near neighbours that one camera took within seconds."""
    times = values_of(contents, "taken")
    if contents.tree is None or np.isnan(times).all():
        return np.zeros((0, 2), np.int64)
    _, inverse, counts = np.unique(times, return_inverse=True, return_counts=True)
    # A date without a time of day reads as midnight.
    times = np.append(np.where((counts[inverse] > _MOST_AT_ONCE) | (times % 86400 == 0), np.nan, times), np.nan)
    neighbours = contents.tree.neighbours[:, :_NEIGHBOURS]
    rows, ranks = np.nonzero(np.abs(times[neighbours] - times[:-1, None]) <= _AT_ONCE)
    return _of_one_occasion(contents, np.stack([rows, neighbours[rows, ranks]], axis=1))


def _of_one_occasion(contents: Contents, pairs: np.ndarray) -> np.ndarray:
    """Without those that are known to be from two times, two cameras or two places."""
    columns = (values_of(contents, name)[pairs.T] for name in ("taken", "camera", "latitude", "longitude"))
    times, cameras, latitudes, longitudes = columns
    east = ((longitudes[0] - longitudes[1] + 180) % 360 - 180) * np.cos(np.radians(latitudes[0]))
    apart = (np.abs(times[0] - times[1]) > _ONE_OCCASION) | (np.abs(cameras[0] - cameras[1]) > 0)
    return pairs[~(apart | (np.hypot(east, latitudes[0] - latitudes[1]) > _ONE_PLACE))]
