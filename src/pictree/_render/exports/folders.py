"""The tree as nested folders of links or copies."""

from __future__ import annotations

import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import partial
from pathlib import Path

from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._io.matching import a_few, fold_name
from pictree._io.pictures.files import archive_of, file_exists, read_file
from pictree._records.contents import Contents, tree_of
from pictree._records.pictures import Pictures
from pictree._render.exports import destination as out
from pictree._render.names import mark, padded

_NAME_BYTES = 60  # of a node's name, so that five levels stay a short path


def export_folders(
    contents: Contents, folder: str | os.PathLike[str], copy: bool, overwrite: bool, run: Run, subjects: bool = False
) -> int:
    """Returns the number of pictures. With `subjects`, the folders go no deeper than those."""
    root = out.destination(folder)
    tree, folders = tree_of(contents), _node_folders(contents, root)
    nodes = tree.subjects()[tree.pictures.node] if subjects else tree.pictures.node
    homes = {picture: folders[node] for picture, node in enumerate(nodes.tolist())}
    return fill_folders(contents, root, homes, copy, overwrite, run)


def fill_folders(contents: Contents, root: Path, homes: dict[int, Path], copy: bool, overwrite: bool, run: Run) -> int:
    """Put some pictures each in its folder below `root`."""
    with out.writing(root):
        plan = _plan(contents, homes, present_files(contents.pictures, homes, run))
        put_files(contents, root, plan, copy, overwrite, run)
    return len(plan)


def put_files(contents: Contents, root: Path, plan: dict[Path, Path], copy: bool, overwrite: bool, run: Run) -> None:
    """Make each target of `plan` from its source. `overwrite` replaces links and files, but never a picture."""
    existing = out.check_targets(root, list(plan), overwrite, through_links=False)
    own = _own_paths(contents) if existing else set()
    done = {target for target in existing if _already_there(target, plan[target], own)}
    out.make_folders(target.parent for target in plan)
    real = {parent: parent.resolve() for parent in {source.parent for source in plan.values()}}
    with run.progress.task("Copying pictures" if copy else "Linking pictures", len(plan)) as advance:
        for target, source in plan.items():
            if target not in done:
                original = source.resolve() if source.is_symlink() else real[source.parent] / source.name
                out.put(target, partial(_copy if copy or archive_of(source) else _link, original))
            advance(1)


def present_files(pictures: Pictures, rows: Collection[int], run: Run) -> dict[int, Path]:
    """The files of those `rows` that are there. The others are named in a warning."""
    sources = {row: source for row in rows if (source := pictures.location(row))}
    if not sources:
        raise PictreeError("This model was fitted on embeddings alone, so it has no pictures to put in folders.")
    present = {row: source for row, source in sources.items() if file_exists(source)}
    if not present:
        where = a_few(pictures.folders)
        raise PictreeError(f"The model's pictures are no longer in {where}, so nothing was written.")
    if missing := [pictures.files[row] for row in rows if row not in present]:
        run.progress.warn(f"Left out {len(missing)} of the pictures, as their files are not there: {a_few(missing)}.")
    return present


def _plan(contents: Contents, homes: dict[int, Path], present: dict[int, Path]) -> dict[Path, Path]:
    """The picture that each new file stands for."""
    pictures = contents.pictures
    uses = Counter((homes[index], fold_name(source.name)) for index, source in present.items())
    taken: dict[Path, set[str]] = defaultdict(set)
    for folder in {above for home in set(homes.values()) for above in (home, *home.parents)}:
        taken[folder.parent].add(fold_name(folder.name))
    plan = {}
    for index, source in present.items():
        shared = uses[homes[index], fold_name(source.name)] > 1
        name = pictures.files[index].replace("/", "_").replace("\\", "_") if shared else source.name
        folder = homes[index]
        plan[folder / out.free_name(name, taken[folder])] = source
    return plan


def _node_folders(contents: Contents, root: Path) -> list[Path]:
    """The id in front keeps siblings apart, and keeps a name such as `..` or `NUL` from meaning anything."""
    parents, ids = tree_of(contents).parent.tolist(), tree_of(contents).ids.tolist()
    folders = [root]
    for node, name in enumerate(padded(contents.node_names, len(parents))[1:], 1):
        label = f"{ids[node]} {out.portable(name.text, _NAME_BYTES)}".rstrip() + mark(name) if name else str(ids[node])
        folders.append(folders[parents[node]] / label)
    return folders


def _own_paths(contents: Contents) -> set[Path]:
    paths = [path for index in range(len(contents.pictures.files)) if (path := contents.pictures.location(index))]
    real = {parent: parent.resolve() for parent in {path.parent for path in paths}}
    return {real[path.parent] / path.name for path in paths}


def _already_there(target: Path, source: Path, own: set[Path]) -> bool:
    """Whether `target` is this very picture, and so stays. Raises if it is another one."""
    if not out.holds_picture(target) and target.parent.resolve() / target.name not in own:
        return False
    if target.is_file() and target.read_bytes() == read_file(source):
        return True
    raise out.refusal(f"{target} is another picture, which pictree never overwrites")


def _copy(source: Path, target: Path) -> None:
    """With its dates, which people sort photos by, but not its permissions: a copy of a locked file can be deleted."""
    if archive := archive_of(source):
        target.write_bytes(read_file(source))
    else:
        shutil.copyfile(source, target)
    status = (archive or source).stat()
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def _link(source: Path, target: Path) -> None:
    try:
        target.symlink_to(source)
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror}. If links cannot be made there, pass --copy") from None
