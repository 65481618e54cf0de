"""A cleaned set as links or copies, in which each picture has the files that go with it.

A data set with boxes, masks or a table of its own keeps its layout. Any other goes by split and then by label, and a
picture without a label stays in folders that are named as its own are.
"""

from collections import Counter
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath

from pictree._analysis.audit.cleaning import Cleaned
from pictree._core.checks import PathLike, counted
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._core.text import fold
from pictree._io.datasets.companions import companions
from pictree._io.datasets.folders import read_folders, split_of
from pictree._io.matching import fold_name
from pictree._io.pictures.formats import stem_of
from pictree._records.contents import Contents
from pictree._records.pictures import Pictures
from pictree._render.exports import destination as out
from pictree._render.exports.cleaned_annotations import DataSet
from pictree._render.exports.cleaned_paths import Move, Spellings, inside
from pictree._render.exports.folders import empty_destination, folder_names, present_files, put_files

_NAME_BYTES = 60  # of a split


def export_cleaned(contents: Contents, result: Cleaned, folder: PathLike, copy: bool, run: Run) -> int:
    """Returns the number of pictures."""
    root, pictures = empty_destination(folder), contents.pictures
    if not any(result.kept):
        raise PictreeError("Every picture would be removed, so nothing was written.")
    with out.writing(root):
        sources = present_files(pictures, [row for row, kept in enumerate(result.kept) if kept], run)
        beside = companions(pictures)
        data_set = DataSet.around(pictures, beside)
        paths = {
            row: {file: _own_path(pictures, row, file, data_set) for file in (source, *beside[row])}
            for row, source in sources.items()
        }
        moves = _with_free_names(_moves(pictures, result, paths, data_set), paths)
        targets = {row: {moves[row].of_file(path): file for file, path in own.items()} for row, own in paths.items()}
        written = data_set.rewritten(moves, targets, run) if data_set else {}
        plan = {root / target: file for own in targets.values() for target, file in own.items()}
        put_files(contents, root, plan, copy, False, run)
        out.make_folders((root / path).parent for path in written)
        for path, data in written.items():
            (root / path).write_bytes(data)
    if data_set and (lost := data_set.unwritten_labels(moves)):
        run.progress.warn(f"This layout has no place for {counted(lost, 'new label')}, and boxes stay as they are.")
    return len(sources)


def _own_path(pictures: Pictures, row: int, file: Path, data_set: DataSet | None) -> PurePosixPath:
    """Where a picture, or a file that goes with it, lies within its collection."""
    if data_set:
        return inside(file.relative_to(data_set.root).parts)
    folder, named = Path(pictures.folders[pictures.folder[row]]), pictures.files[row].split("/")
    if not file.is_relative_to(folder):
        return inside([*named[:-1], file.name])
    return inside([*named[: -len(pictures.relative[row].split("/"))], *file.relative_to(folder).parts])


def _moves(
    pictures: Pictures, result: Cleaned, paths: dict[int, dict[Path, PurePosixPath]], data_set: DataSet | None
) -> dict[int, Move]:
    own_paths = {row: next(iter(own.values())) for row, own in paths.items()}
    spellings = Spellings(
        [*(path for own in paths.values() for path in own.values()), *(data_set.list_paths if data_set else ())]
    )
    names, moves = folder_names({label for label in result.labels if label}), {}
    for (row, path), folders in zip(own_paths.items(), read_folders([*map(str, own_paths.values())]), strict=True):
        label, split = result.labels[row], result.splits[row]
        if label and not data_set:
            home = out.portable(split or "", _NAME_BYTES), names[label]
            moves[row] = Move(path, spellings, home=PurePosixPath(*home))
            continue
        is_new = bool(label) and fold(label or "") not in map(fold, (*pictures.words[row], folders.label))
        by_folder = next(filter(None, map(split_of, path.parts[:-1])), None) if split else None
        moves[row] = Move(
            path,
            spellings,
            split=split and (split_of(split) or out.portable(split, _NAME_BYTES)),
            in_front=bool(split) and not by_folder and not (data_set and data_set.lists_splits),
            label=label if is_new else None,
            folders={folders.label: names[label]} if label and is_new and folders.label else {},
        )
    return moves


def _with_free_names(moves: dict[int, Move], paths: dict[int, dict[Path, PurePosixPath]]) -> dict[int, Move]:
    """Files are paired by their stems, so pictures that come together from two folders must differ in those."""

    def places(row: int, move: Move) -> dict[tuple[str, str], tuple[Path, str]]:
        targets = ((move.of_file(path), file) for file, path in paths[row].items())
        return {
            (str(to.parent), fold_name(stem_of(to.name))): (file.parent, stem_of(file.name)) for to, file in targets
        }

    uses = Counter(place for place, _ in {item for row in moves for item in places(row, moves[row]).items()})
    taken: dict[tuple[str, str], tuple[Path, str]] = {}
    free = {}
    for row, move in sorted(moves.items(), key=lambda item: item[1].of_file(item[1].picture) != item[1].picture):
        is_shared = move.home and uses[next(iter(places(row, move)))] > 1
        stem = stem_of(str(move.picture)).replace("/", "_") if is_shared else stem_of(move.picture.name)
        for number in count(1):
            move = replace(move, stem=stem if number == 1 else f"{stem}_{number}")
            if all(taken.get(place, origin) == origin for place, origin in places(row, move).items()):
                break
        taken |= places(row, move)
        free[row] = move
    return free
