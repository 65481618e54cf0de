"""Looking at the pixels of the pictures that a model has not looked at yet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
from PIL import ImageOps

from pictree._analysis.audit.bursts import burst_numbers
from pictree._analysis.audit.frames import opened, shown_by
from pictree._analysis.audit.groups import Links, copy_groups
from pictree._analysis.audit.measures import measure, sharpness
from pictree._analysis.audit.proposals import (
    close_pairs,
    closest_in_detail,
    fine_sketch,
    look_alikes,
    same_sketches,
    sketch,
)
from pictree._analysis.audit.quality import BLANK
from pictree._analysis.audit.tiles import landmarks_of, shifted_pairs
from pictree._core.libraries import library
from pictree._core.neighbours import nearest
from pictree._core.run import Run
from pictree._core.space import Space
from pictree._core.threads import blocks, in_order, serial_blas
from pictree._io.pictures.files import file_exists
from pictree._io.pictures.loader import load_original
from pictree._records.audit import (
    LANDMARK,
    MEASURES,
    METHOD,
    PALETTE,
    SKETCH,
    Inspection,
    Link,
    Relation,
    keys_of,
    places_in,
)
from pictree._records.contents import Contents
from pictree._records.features import NETWORKS
from pictree._records.pictures import Pictures

_NEIGHBOURS = 8
_PATIENCE = 48, 0.02  # proposals that may fail in a row before the rest are left: at least, and for each new picture
_FAILURES = {Relation.DIFFERENT: 1, Relation.SIMILAR: 0.3, Relation.ALTERED: 0.1}  # or among look-alikes it never ends
_MISLEADING = (Relation.DIFFERENT, Relation.ALTERED)
_FINE_SOURCE = 450  # the shorter side, at least, from which a fine sketch is made
_RIVALS = 4  # of a group's best copies, which are all compared with each other
_FOCUS_SIDE = 1400  # the shorter side, at most, at which the shots of a burst are judged
_OF_LINKS = ("pairs", "relations", "likeness", "flaws", "turns")

Indices = tuple[int, int]
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def inspection_of(contents: Contents) -> Inspection:
    found = contents.inspection
    return found if found and found.method == METHOD else _inspection({})


def uninspected(contents: Contents) -> int:
    """How many pictures have pixels that the model has not looked at."""
    return int(np.count_nonzero(places_in(inspection_of(contents).keys, _with_pixels(contents.pictures)[1]) < 0))


def inspected(contents: Contents, run: Run) -> Contents:
    """`contents` with an inspection of all its pictures; the very same object if none is left to look at.

    A picture whose file was away is looked at again once that is back.
    """
    pictures, earlier = contents.pictures, inspection_of(contents)
    shown, keys = _with_pixels(pictures)
    keys, first = np.unique(keys, return_index=True)
    rows, places = shown[first], places_in(earlier.keys, keys)
    unsure = np.flatnonzero((places < 0) | np.isin(keys, earlier.unread))
    here = np.array([bool(path and file_exists(path)) for path in map(pictures.location, rows[unsure])], bool)
    places[unsure[here]] = -1
    new = np.flatnonzero(places < 0)
    if not len(new):
        return contents
    found = replace(_measured(pictures, earlier, rows, keys, places, run), unread=keys[unsure[~here]])

    def with_links() -> Contents:
        more = _inspection({(keys[one], keys[other]): link for (one, other), link in search.links.items() if link})
        kept = np.isin(earlier.pairs, keys[places >= 0]).all(axis=1)
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(earlier, name)[kept], getattr(more, name)]) for name in _OF_LINKS
        }
        return replace(contents, inspection=replace(found, **joined))

    same, room = same_sketches(found.sketches, new, run.jobs)
    search = _Search(pictures, rows, dict(zip(new.tolist(), room.tolist(), strict=True)), run)
    patience = max(_PATIENCE[0], _PATIENCE[1] * len(new))
    search.go_through(same.tolist(), patience)
    search.go_through(_close_pairs(contents, rows, found.sketches[:, SKETCH:], new, run.jobs).tolist(), patience)
    search.go_through(search.among_look_alikes(found.sketches, new), patience)
    search.add_tiles(found, new)
    search.go_through(_rivals(with_links(), keys, new, run), np.inf)
    return _with_focus(with_links(), run)


@dataclass
class _Search:
    """Pictures appear as indices into `rows`."""

    pictures: Pictures
    rows: np.ndarray
    room: dict[int, float]  # of the new ones
    run: Run
    links: dict[Indices, Link | None] = field(default_factory=dict)

    def go_through(self, proposed: Sequence[Sequence[int]], patience: float) -> None:
        """Add `pairs` to `links`, until `patience` of them in a row have failed."""
        pairs = [pair for pair in dict.fromkeys((one, other) for one, other in proposed) if pair not in self.links]
        failures = 0.0
        if not pairs:
            return
        with self.run.progress.task("Comparing pictures", len(pairs)) as advance, serial_blas():
            for done, link in enumerate(in_order(self._link, pairs, self.run.jobs)):
                self.links[pairs[done]] = link
                failure = _FAILURES.get(link.relation, 0) if link else 1
                failures = failures + failure if failure else 0
                advance(1 if failures < patience else len(pairs) - done)
                if failures >= patience:
                    break

    def among_look_alikes(self, sketches: np.ndarray, new: np.ndarray) -> list[list[int]]:
        """Where thumbnails have proved to agree for different pictures, pairs are proposed from the files."""
        misleading = [pair for pair, link in self.links.items() if link and link.relation in _MISLEADING]
        crowd = look_alikes(sketches, np.unique(misleading), self.run.jobs) if misleading else new[:0]

        def read(row: int) -> np.ndarray | None:
            original = load_original(self.pictures, row, _FINE_SOURCE)
            return fine_sketch(original) if original else None

        fine = _each("Reading look-alikes", read, self.rows[crowd].tolist(), self.run)
        crowd = crowd[np.array([one is not None for one in fine], bool)]
        if len(crowd) < 3 or not np.isin(crowd, new).any():
            return []
        sizes, known = self.pictures.sizes[self.rows[crowd]], np.array([one for one in fine if one is not None])
        return list(crowd[closest_in_detail(known, sizes, np.isin(crowd, new), self.run.jobs)].tolist())

    def add_tiles(self, found: Inspection, new: np.ndarray) -> None:
        owners, sides = (
            places_in(found.keys, found.landmark_keys).astype(np.int32),
            self.pictures.sizes[self.rows].max(axis=1),
        )
        shifts = shifted_pairs(found.landmarks, owners, sides, np.isin(np.arange(len(sides)), new), self.run.jobs)
        pairs = [pair for pair in shifts if not (link := self.links.get(pair)) or link.relation == Relation.SIMILAR]
        links = _each("Comparing tiles", lambda pair: self._pair(pair).tile_link(shifts[pair]), pairs, self.run)
        for pair, link in zip(pairs, links, strict=True):
            if link:
                self.links[pair] = link._replace(relation=Relation.OVERLAP) if self.links.get(pair) else link

    def _pair(self, pair: Indices) -> Any:
        relate = library("pictree._analysis.audit.relate")  # which loads Numba
        return relate.Pair(self.pictures, self.rows[pair[0]], self.rows[pair[1]])

    def _link(self, pair: Indices) -> Link | None:
        return self._pair(pair).link(max((self.room[one] for one in pair if one in self.room), default=1.0))


def _each(title: str, work: Callable[[_Item], _Result], items: list[_Item], run: Run) -> list[_Result]:
    results: list[_Result] = []
    if items:
        with run.progress.task(title, len(items)) as advance, serial_blas():
            parts = (items[part] for part in blocks(len(items), 16))
            for done in in_order(lambda part: list(map(work, part)), parts, run.jobs):
                results += done
                advance(len(done))
    return results


def _with_pixels(pictures: Pictures) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a thumbnail, and their keys."""
    rows = np.flatnonzero(np.diff(pictures.thumbnails.offsets))
    return rows, keys_of([pictures.digests[row] for row in rows.tolist()])


def _measured(
    pictures: Pictures, earlier: Inspection, rows: np.ndarray, keys: np.ndarray, places: np.ndarray, run: Run
) -> Inspection:
    """`earlier` for the pictures `rows`, of which those without `places` in it are measured now."""
    known, new = places >= 0, places < 0
    looks = _each("Looking at pictures", partial(_look, pictures), rows[new].tolist(), run)
    numbers = np.empty((len(keys), len(MEASURES) + SKETCH + PALETTE), np.float32)
    numbers[known], numbers[new] = np.hstack([earlier.measures, earlier.sketches])[places[known]], [n for n, _ in looks]
    kept, judged = np.isin(earlier.landmark_keys, keys[known]), np.isin(earlier.focus_keys, keys[known])
    return replace(
        earlier,
        keys=keys,
        measures=numbers[:, : len(MEASURES)].copy(),
        sketches=numbers[:, len(MEASURES) :].astype(np.float16),
        focus_keys=earlier.focus_keys[judged],
        focus=earlier.focus[judged],
        landmark_keys=np.append(earlier.landmark_keys[kept], keys[new].repeat([len(found) for _, found in looks])),
        landmarks=np.vstack([earlier.landmarks[kept], *(found for _, found in looks)]),
    )


def _look(pictures: Pictures, row: int) -> tuple[np.ndarray, np.ndarray]:
    """A picture's measures and sketch, and its landmarks. What comes from a camera is no tile, and needs none."""
    image = opened(pictures.thumbnails[row])
    shot, camera = shown_by(pictures, row, image), pictures.columns.get("camera")
    numbers, contrast = np.array([*measure(shot), *sketch(shot.image)], np.float32), MEASURES.index("contrast")
    if numbers[contrast] < BLANK and (original := load_original(pictures, row)):  # stars and fine print are lost
        numbers[contrast] = np.ptp(np.array(original.getextrema()), axis=1).max()
    if camera is not None and camera.values[row] >= 0:
        return numbers, np.zeros((0, LANDMARK), np.int16)
    return numbers, landmarks_of(image)


def _with_focus(contents: Contents, run: Run) -> Contents:
    """The shots of a burst differ in focus by too little to show in a thumbnail."""
    pictures, found = contents.pictures, inspection_of(contents)
    links = Links.of(contents, found, run.jobs)
    numbers = burst_numbers(contents, links, copy_groups(contents, links))
    rows = np.flatnonzero((numbers >= 0) & (places_in(found.focus_keys, links.keys) < 0))

    def focus_of(row: int) -> float:
        if not (original := load_original(pictures, row, _FOCUS_SIDE)):
            return np.nan
        grey = original.convert("L")
        return sharpness(ImageOps.cover(grey, (_FOCUS_SIDE,) * 2) if min(grey.size) > _FOCUS_SIDE else grey)

    focus = np.append(found.focus, _each("Judging bursts", focus_of, rows.tolist(), run)).astype(np.float32)
    keys, first = np.unique(np.append(found.focus_keys, links.keys[rows]), return_index=True)
    return replace(contents, inspection=replace(found, focus_keys=keys, focus=focus[first]))


def _close_pairs(contents: Contents, rows: np.ndarray, palettes: np.ndarray, new: np.ndarray, jobs: int) -> np.ndarray:
    learned = contents.view.settings.kind in (*NETWORKS, "embeddings")  # the others change too much with a crop
    descriptors = contents.view.descriptors[rows] if learned else palettes
    if learned and contents.tree:
        index = np.full(len(contents.pictures) + 1, -1)
        index[rows] = np.arange(len(rows))
        neighbours = index[contents.tree.neighbours[rows[new]]]
    else:
        vectors = Space.learn(descriptors).embed(descriptors)
        neighbours = nearest(vectors, _NEIGHBOURS + 1, jobs, vectors[new])[0][:, 1:]
    return close_pairs(descriptors, palettes, neighbours, new)


def _rivals(contents: Contents, keys: np.ndarray, new: np.ndarray, run: Run) -> list[Indices]:
    """In each group of copies with a new picture: the best few with each other, and the very best with all."""
    links = Links.of(contents, inspection_of(contents), run.jobs)
    index, is_new, pairs = places_in(keys, links.keys[links.first]), np.isin(links.keys, keys[new]), []
    for group in copy_groups(contents, links):
        if is_new[group.rows].any():
            best, *others = members = list(dict.fromkeys(index[group.rows].tolist()))
            pairs += [*combinations(members[:_RIVALS], 2), *((best, other) for other in others)]
    return [(min(pair), max(pair)) for pair in pairs]


def _inspection(links: dict[Indices, Link]) -> Inspection:
    """One of no pictures, with these links between keys."""
    found = list(links.values())
    return Inspection(
        np.zeros(0, np.uint64),
        np.zeros((0, len(MEASURES)), np.float32),
        np.zeros((0, SKETCH + PALETTE), np.float16),
        np.array(list(links), np.uint64).reshape(-1, 2),
        np.array([link.relation for link in found], np.uint8),
        np.array([link.likeness for link in found], np.float32),
        np.array([link.flaws for link in found], np.uint16).reshape(-1, 2),
        np.array([link.turn for link in found], np.uint8),
        METHOD,
    )
