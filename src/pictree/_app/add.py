"""`add`: more pictures in a model."""

from dataclasses import replace

import numpy as np

from pictree._analysis.identity.folders import Arrival, Differences, is_as_it_was, place_of, places_of
from pictree._analysis.identity.matching import rows_like
from pictree._analysis.identity.pixels import has_pixels
from pictree._app.changes import find_changes
from pictree._app.extend import read_for
from pictree._app.following import followed
from pictree._app.plan import seed_of, with_words_learned
from pictree._app.sources import Source, merged_words
from pictree._core.checks import PathLike, counted
from pictree._core.run import Run
from pictree._features.extracted import Extracted
from pictree._io.pictures.files import file_exists
from pictree._records.contents import Contents
from pictree._records.pictures import Pictures


def add(contents: Contents, source: Source, weights: PathLike | None, run: Run) -> Contents:
    """Returns `contents` itself if it has all these pictures and their words already.

    Files are told apart as in `sync`, but only those given are looked at, so no picture leaves for want of its file.
    """
    source = replace(source, beside=tuple(contents.pictures.files))
    given, extracted = read_for(contents, source.find(run.progress), source, weights, run)
    differences, same = _differences(contents.pictures, given, extracted)
    wider = replace(contents, pictures=contents.pictures.with_folders_of(given))
    changes = find_changes(wider, differences, lambda _: extracted, run)
    changes.deleted = sorted({*changes.deleted} & {arrival.row for arrival in differences.arrivals})

    index_of = {file: index for index, file in enumerate(extracted.found)}
    same |= {index_of[arrival.file]: row for row, arrival in changes.found.items()}
    kept = np.append(contents.kept(), np.ones(len(changes.before) - changes.own, bool))
    known = {index: row for index, row in same.items() if kept[row]}
    words = merged_words(changes.after.words, list(known.values()), [given.words[index] for index in known])
    if had := sum(row < changes.own for row in known.values()):
        run.progress.say(f"The model has {had:,} of these pictures already.")
    if left_out := len(same) - len(known) + changes.copies_of_dropped:
        run.progress.say(f"Left out {counted(left_out, 'picture')} that you have dropped.")
    if reworded := sum(old != now for old, now in zip(contents.pictures.words, words, strict=False)):
        run.progress.say(f"New words for {counted(reworded, 'picture')} that it had.")
    if not (changes or reworded):
        return contents
    if len(changes.new) > 2 * changes.own:
        run.progress.say("The model more than triples, so `pictree refit` may give a better tree.")
    changes = replace(changes, after=replace(changes.after, words=words))
    later = followed(wider, changes, [(source, given, extracted)], weights, run)
    return with_words_learned(later, seed_of(later), run) if reworded and not changes.changed else later


def what_was_added(earlier: Contents, grown: Contents) -> str:
    """What `add` did, in one line."""
    added = ~np.isin(grown.pictures.ids, earlier.pictures.ids) & grown.kept()
    if not added.any():
        return "No new pictures; the model is unchanged." if grown is earlier else "No new pictures, only changes."
    line = f"Added {counted(int(added.sum()), 'picture')}"
    if earlier.tree and grown.tree and (opened := ~np.isin(grown.tree.ids, earlier.tree.ids)).any():
        apart = int(opened[grown.tree.pictures.node[added]].sum())
        line += f", {apart:,} of them in {counted(int(opened.sum()), 'new node')}"
    return f"{line}. The model now has {int(grown.kept().sum()):,}."


def _differences(own: Pictures, given: Pictures, extracted: Extracted) -> tuple[Differences, dict[int, int]]:
    """The given files that are not plainly in the model, and the row for the index of each that is."""
    places, wanted = places_of(own), set(given.digests)
    alike = {row for row, digest in enumerate(own.digests) if digest in wanted}
    alike.update(rows_like(own, list(given.thumbnails)))
    stems = {place_of(file).rpartition(".")[0] for file in extracted.found}
    nearby = alike | {row for row, place in enumerate(places) if place and place.rpartition(".")[0] in stems}
    gone = {row for row in nearby if (location := own.location(row)) and not file_exists(location)}
    row_at = {place: row for row, place in enumerate(places)}
    named = {name: row for row in alike - gone for name in (own.relative[row], own.files[row])}

    sidecars = [0] * len(given) if given.sidecars is None else given.sidecars.tolist()
    differences, same = Differences([], sorted(gone)), {}
    for index, (file, digest) in enumerate(zip(extracted.found, given.digests, strict=True)):
        row = row_at.get(place_of(file), -1)
        namesake = named.get(file.file, named.get(file.relative, -1))
        if row < 0 and namesake >= 0 and has_pixels(own, namesake, file.path, digest):  # as in a copy of the folder
            same[index] = namesake
        elif row >= 0 and own.digests[row] == digest and is_as_it_was(own, row, file, sidecars[index]):
            same[index] = row
        else:
            differences.arrivals.append(Arrival(file, row, sidecars[index], digest))
    return differences, same
