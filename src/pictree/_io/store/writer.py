"""Changing a model folder: one writer at a time, and in one step (see `manifest`)."""

import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from pictree._core.errors import PictreeError
from pictree._core.run import Progress
from pictree._io.store.checkpoints import CHECKPOINTS
from pictree._io.store.files import (
    ARRAY_NAME,
    ARRAYS,
    DOCUMENT_NAME,
    MANIFEST,
    PARTIAL,
    PARTS,
    move_onto,
    replacing,
    settle,
)
from pictree._io.store.manifest import NEXT_MANIFEST, NEXT_REPORT, REPORT, current_text, is_model, manifest_text
from pictree._io.store.parts import Known, write_parts
from pictree._io.store.reader import Stored
from pictree._records.contents import Contents

LOCK = ".pictree-lock"

_IGNORED = {LOCK, PARTIAL, ".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}
_LARGEST_PLACEHOLDER = 1024


class Writer:
    """The right to change a model folder. Get one from `writing`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def commit(
        self, contents: Contents, recipes: Mapping[str, str], report: str | None, known: Known | None = None
    ) -> Stored:
        """Make `contents` the model, with `report` unless that is left for later. What is `known` is there already."""
        contents.check()
        earlier, staged = self._stored_files(), None
        try:
            for name in (ARRAYS, PARTS):
                (self.folder / name).mkdir(exist_ok=True)
            parts, known = write_parts(self.folder, contents, known or {})
            nearby = [self._way_to(folder) for folder in contents.pictures.folders]
            fields = {"recipes": dict(recipes), "nearby": nearby, "report_is_current": report is not None}
            text, checksum = manifest_text({**fields, "parts": parts})
            for name in (ARRAYS, PARTS):
                settle(self.folder / name)
            if report is None:
                staged = text
                self._put(MANIFEST, text)
            else:
                self._put(NEXT_REPORT, report.encode())
                self._put(NEXT_MANIFEST, text)
                staged = text
                move_onto(self.folder / NEXT_REPORT, self.folder / REPORT)
        except OSError as error:
            cause = error.strerror or error
            raise PictreeError(
                f"Cannot write the model in {self.folder}: {cause}. What was there is unchanged."
            ) from error
        finally:
            happened = staged and not (self.folder / NEXT_REPORT).exists() and current_text(self.folder) == staged
            settle(self.folder)
            if happened and known:
                with suppress(OSError):  # the new model counts already, and the next writer tidies up
                    self.recover()
                    self._keep_only({file for written in known.values() for file in written.files})
            else:
                self.recover()
                self._keep_only(earlier)
        return Stored(contents, dict(recipes), checksum, report is not None, known)

    def recover(self) -> None:
        """Finish a change that has happened, and take back one that has not."""
        if (self.folder / NEXT_REPORT).exists():
            (self.folder / NEXT_MANIFEST).unlink(missing_ok=True)
            settle(self.folder)
            (self.folder / NEXT_REPORT).unlink()
        elif (self.folder / NEXT_MANIFEST).exists():
            move_onto(self.folder / NEXT_MANIFEST, self.folder / MANIFEST)
        for folder in (self.folder, self.folder / ARRAYS, self.folder / PARTS):
            (folder / PARTIAL).unlink(missing_ok=True)
        settle(self.folder)

    def claim(self) -> None:
        """Mark a new folder as pictree's, so that it is known for an unfinished fit and not searched for pictures."""
        if not is_model(self.folder):
            self._put(MANIFEST, _placeholder())

    def withdraw(self) -> bool:
        """Undo `claim` if the folder has gained nothing worth keeping. Returns whether it has not."""
        manifest = self.folder / MANIFEST
        if (self.folder / NEXT_MANIFEST).exists() or any((self.folder / CHECKPOINTS).glob("*.npz")):
            return False
        if manifest.exists():
            if manifest.stat().st_size > _LARGEST_PLACEHOLDER or manifest.read_bytes() != _placeholder():
                return False
        elif is_model(self.folder):
            return False
        if any(entry.name not in {*_IGNORED, MANIFEST, ARRAYS, PARTS, CHECKPOINTS} for entry in self.folder.iterdir()):
            return False
        self._keep_only(set())
        shutil.rmtree(self.folder / CHECKPOINTS, ignore_errors=True)
        for name in (ARRAYS, PARTS):
            with suppress(FileNotFoundError):
                (self.folder / name).rmdir()
        manifest.unlink(missing_ok=True)
        return True

    def _put(self, name: str, data: bytes) -> None:
        with replacing(self.folder / name) as stream:
            stream.write(data)
        settle(self.folder)

    def _way_to(self, folder: str) -> str | None:
        try:
            return Path(os.path.relpath(folder, self.folder.resolve())).as_posix()
        except ValueError:  # on another drive
            return None

    def _stored_files(self) -> set[str]:
        kinds = (ARRAYS, ARRAY_NAME), (PARTS, DOCUMENT_NAME)
        return {
            f"{at}/{file.name}"
            for at, own in kinds
            for file in (self.folder / at).glob("*")
            if own.fullmatch(file.name)
        }

    def _keep_only(self, files: set[str]) -> None:
        for file in self._stored_files() - files:
            with suppress(OSError):  # Windows keeps a file that a reader has mapped
                (self.folder / file).unlink()


@contextmanager
def writing(folder: Path, progress: Progress) -> Iterator[Writer]:
    """Hold `folder`, which is a model, empty or absent, against other writers. A failed first fit leaves no trace."""
    check_destination(folder)
    made = [parent for parent in (folder, *folder.parents) if not parent.exists()]
    writer = Writer(folder)
    lock = _acquire(folder, progress)
    empty = False
    try:
        writer.recover()
        writer.claim()
        yield writer
    except BaseException:
        with suppress(OSError):
            empty = writer.withdraw()
            if empty:
                (folder / LOCK).unlink()
        raise
    finally:
        lock.release()
        with suppress(OSError):
            for parent in made if empty else []:
                parent.rmdir()


def check_destination(folder: Path) -> None:
    if folder.is_dir():
        if any(entry.name not in _IGNORED for entry in folder.iterdir()) and not is_model(folder):
            raise PictreeError(
                f"{folder} has files in it and is not a pictree model, so it is left alone. Choose another folder."
            )
    elif os.path.lexists(folder):
        raise PictreeError(f"{folder} is not a folder. Choose a new or empty folder for the model.")


def _acquire(folder: Path, progress: Progress) -> FileLock:
    """The system drops the lock when its process ends, however that happens."""
    lock = FileLock(folder / LOCK)
    told = False
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if not told:
                progress.say(f"Waiting for another pictree command to finish with {folder}.")
            told = True
            time.sleep(0.1)
            continue
        if (folder / LOCK).exists() or os.name == "nt":
            return lock
        lock.release()  # its last holder withdrew from the folder


def _placeholder() -> bytes:
    return manifest_text({"parts": {}})[0]
