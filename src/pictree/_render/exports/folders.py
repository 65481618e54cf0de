"""Folders of links or copies: the tree's, or one for each class, which is the layout that training code reads."""

import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path

from pictree._core.checks import PathLike
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._io.matching import a_few, fold_name
from pictree._io.pictures.files import archive_of, file_exists, read_file
from pictree._records.contents import Contents, tree_of
from pictree._records.pictures import Pictures
from pictree._render.exports import destination as out
from pictree._render.names import mark, padded

_NAME_BYTES = 60  # of a node's name, so that five levels stay a short path
_LABEL_BYTES = 200
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|", re.IGNORECASE)  # no folder's name on Windows


def export_folders(contents: Contents, folder: PathLike, copy: bool, overwrite: bool, run: Run, subjects: bool) -> None:
    """With `subjects`, the folders go no deeper than those."""
    contents, root = contents.visible(), out.destination(folder)
    tree, folders = tree_of(contents), _node_folders(contents, root)
    nodes = tree.subjects()[tree.pictures.node] if subjects else tree.pictures.node
    homes = {picture: folders[node] for picture, node in enumerate(nodes.tolist())}
    _fill(contents, root, homes, copy, overwrite, run)


def export_classes(contents: Contents, folder: PathLike, least: float, copy: bool, run: Run) -> None:
    """With the pictures whose label has a probability of `least` or more."""
    contents = contents.visible()
    columns = contents.pictures.columns
    if "label" not in columns:
        raise PictreeError("This model has no labels. Give it some with: pictree label MODEL TABLE")
    if not 0 <= least <= 1:
        raise PictreeError(f"The least probability must be from 0 to 1, not {least}.")
    root, labels = empty_destination(folder), columns["label"]
    names, sure = folder_names(labels.texts), (columns["label_probability"].values >= least) & labels.known
    homes = {row: root / names[labels.texts[label]] for row, label in enumerate(labels.values.tolist()) if sure[row]}
    _fill(contents, root, homes, copy, False, run)


def empty_destination(folder: PathLike) -> Path:
    """Over an earlier export, a picture whose label has changed would be left in both classes."""
    root = out.destination(folder)
    with out.writing(root):
        if root.is_dir() and any(root.iterdir()):
            raise out.refusal(f"{root} is not empty")
    return root


def folder_names(labels: Iterable[str]) -> dict[str, str]:
    """A different folder's name for each label, as near to it as every file system allows."""
    taken: set[str] = set()
    names = {label: out.portable(label, _LABEL_BYTES) for label in sorted(labels)}
    return {label: out.free_name("_" * bool(_DEVICE.fullmatch(name)) + name, taken) for label, name in names.items()}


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


def _fill(contents: Contents, root: Path, homes: dict[int, Path], copy: bool, overwrite: bool, run: Run) -> None:
    """Put some pictures each in its folder below `root`."""
    taken: dict[Path, set[str]] = defaultdict(set)
    for folder in {above for home in set(homes.values()) for above in (home, *home.parents)}:
        taken[folder.parent].add(fold_name(folder.name))
    with out.writing(root):
        present, plan = present_files(contents.pictures, homes, run), {}
        uses = Counter((homes[row], fold_name(source.name)) for row, source in present.items())
        for row, source in present.items():
            is_shared = uses[homes[row], fold_name(source.name)] > 1
            name = re.sub(r"[/\\]", "_", contents.pictures.files[row]) if is_shared else source.name
            plan[homes[row] / out.free_name(name, taken[homes[row]])] = source
        put_files(contents, root, plan, copy, overwrite, run)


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
