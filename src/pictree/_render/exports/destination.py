"""Writing into a user's folders: all checks come first, each file appears whole, and no work of theirs is replaced."""

import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pictree._core.checks import PathLike, as_path
from pictree._core.errors import PictreeError
from pictree._core.printable import printable
from pictree._io.cache import ArrayStore, as_array
from pictree._io.matching import fold_name
from pictree._io.pictures.discover import MODEL_MARK
from pictree._io.pictures.formats import HEAD_BYTES, format_of, suffix_of
from pictree._io.store.files import draft_name, exporting, move_onto

_NAME_BYTES = 255
_LONGEST_SUFFIX = 12
_WRITTEN = "written"  # the part of the cache with the digests of exported files


def destination(folder: PathLike) -> Path:
    path = as_path(folder)
    with writing(path):
        for above in (real := Path(os.path.realpath(path)), *real.parents):
            if (above / MODEL_MARK).is_file():
                raise PictreeError(
                    printable(f"{above} is a pictree model, which holds nothing else. Export elsewhere.")
                )
    return path


@contextmanager
def replacing_own(file: Path, expendable: Callable[[Path], bool] = lambda file: False) -> Iterator[BinaryIO]:
    """Write a file that the user has named. One that is there is replaced only if nothing is lost with it.

    That holds if it is still as pictree wrote it, which the cache remembers, or if it is `expendable`.
    """
    with exporting(file) as stream:
        yield stream
        stream.flush()
        digest = _digest(Path(stream.name))
        if not (file.is_file() and (expendable(file) or _digest(file) == digest)):
            require_own(file)
        ArrayStore.named(_WRITTEN).put(digest, {"written": as_array(b"1")})


def require_own(file: Path) -> None:
    if file.is_file() and file.stat().st_size and ArrayStore.named(_WRITTEN).get(_digest(file)) is None:
        message = f"{file} has been edited, or was not written by pictree, so it is left as it is."
        raise PictreeError(f"{printable(message)}\nName another file, or delete that one first.")


def check_targets(root: Path, targets: Sequence[Path], overwrite: bool, through_links: bool) -> list[Path]:
    """The `targets` that exist. Raises if anything is in the way; `through_links` lets folders in `root` be links."""
    for folder in sorted({root, *(above for parent in {t.parent for t in targets} for above in _below(root, parent))}):
        linked = folder != root and not through_links and folder.is_symlink()
        if linked or (os.path.lexists(folder) and not folder.is_dir()):
            raise refusal(f"{folder} is {'a link, ' * linked}not a folder")
    existing = [target for target in targets if os.path.lexists(target)]
    for target in existing:
        if not target.is_symlink() and not target.is_file():
            raise refusal(f"{target} is in the way and is not a file")
    if existing and not overwrite:
        others = f" and {len(existing) - 1} more files" if len(existing) > 1 else ""
        message = f"{existing[0]}{others} would be overwritten, so nothing was written."
        raise PictreeError(f"{printable(message)}\nChoose another folder, or pass --overwrite.")
    return existing


def refusal(cause: str) -> PictreeError:
    return PictreeError(printable(f"{cause}, so nothing was written. Choose another folder."))


def holds_picture(path: Path) -> bool:
    """Whether `path` itself, and not what it may link to, is a picture."""
    if path.is_symlink():
        return False
    with path.open("rb") as file:
        return format_of(file.read(HEAD_BYTES)) is not None


def put(target: Path, make: Callable[[Path], object]) -> None:
    """Have `make` create a file, then move it to `target`. A link that was there is replaced, not written through."""
    draft = target.with_name(draft_name(target))
    try:
        discard(draft)
        make(draft)
        move_onto(draft, target)
    except BaseException:
        discard(draft)
        raise


def make_folders(folders: Iterable[Path]) -> None:
    for folder in sorted(set(folders)):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def writing(root: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError:
        raise PictreeError("Some names cannot be written in this system's encoding. Use a UTF-8 locale.") from None
    except OSError as error:
        raise PictreeError(printable(f"Cannot export to {root}: {error.strerror or error}.")) from None


def portable(text: str, most_bytes: int) -> str:
    """`text` as part of one folder's name that every common file system accepts."""
    return _cut(re.sub(r'[/\\:*?"<>|]', "_", printable(" ".join(text.split()))), most_bytes).strip(" .")


def free_name(name: str, taken: set[str], ending: str = "", key: Callable[[str], str] = fold_name) -> str:
    """`name` and `ending` as a file name, numbered or cut short if need be. Its `key` is taken from then on."""
    suffix = len(suffix_of(name))
    cut = len(name) - (suffix if suffix <= _LONGEST_SUFFIX else 0)
    stem, ending, number = name[:cut], name[cut:] + ending, 1
    while True:
        tail = ending if number == 1 else f" ({number}){ending}"
        free = _cut(stem, _NAME_BYTES - len(os.fsencode(tail))) + tail
        if key(free) not in taken:
            taken.add(key(free))
            return free
        number += 1


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def discard(file: Path) -> None:
    try:
        file.unlink(missing_ok=True)
    except PermissionError:  # Windows deletes no read-only file, such as the copy of a read-only picture
        file.chmod(stat.S_IWUSR)
        file.unlink()


def _cut(text: str, most_bytes: int) -> str:
    text = text[:most_bytes]
    while len(os.fsencode(text)) > most_bytes:
        text = text[:-1]
    return text


def _below(root: Path, folder: Path) -> list[Path]:
    return [folder, *folder.parents][: len(folder.parts) - len(root.parts)]
