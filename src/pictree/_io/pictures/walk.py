"""Searching folders and archives for pictures, by the names of files wherever those tell."""

import os
import re
import stat
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from pictree._core.errors import PictreeError
from pictree._core.printable import printable
from pictree._io.encoding import readable_name
from pictree._io.limits import MAX_NESTING
from pictree._io.pictures.archives import open_archive
from pictree._io.pictures.files import Unreadable, is_placeholder, open_file
from pictree._io.pictures.formats import (
    HEAD_BYTES,
    OTHER_SUFFIXES,
    PICTURE_SUFFIXES,
    UNREAD_KINDS,
    format_of,
    is_archive,
    suffix_of,
)

MODEL_MARK = "pictree.json"
_IN_CLOUD = "file stored only in the cloud"
_PACKAGE = "photo library package"

# The bins, snapshots and thumbnails of systems, of a NAS and of sync programs, where those are not hidden.
_SYSTEM_FOLDER = re.compile(
    r"(?i)__macosx|system volume information|\$recycle\.bin|recycler|lost\+found|network trash folder|_gsdata_"
    r"|[#@]recycle(?:\.bin)?|[#@~]snapshots?|@recently-snapshot|@sharesnap|@gmt-[\d.-]+|@eadir|@__thumb|@transcode"
    r"|@tmp|@syno\w+|files_trashbin|files_versions"
)
# Apple's resource forks, Android's bin, editors' backups, and downloads that have not ended.
_NO_FILE_OF_THE_USERS = re.compile(
    r"(?i)^\.(?:_|trashed-|pending-)|\.\w+_(?:original|exiftool_tmp)$|~$"
    r"|\.(?:bak\d*|backup|orig|original|old|tmp|temp|part|partial|crdownload|!sync)$"
)
_PACKAGES = (".photoslibrary", ".photolibrary", ".aplibrary", ".lrdata", ".lrlibrary", ".cocatalog")
_IN_PACKAGE = f"(?i).*?(?:{'|'.join(map(re.escape, _PACKAGES))})/"
_ORIGINALS = ("originals", "masters")  # the folders of a package that hold no previews
_USUAL_SUFFIXES = (".jpg", ".JPG", ".png", ".jpeg", ".JPEG", ".PNG", ".HEIC", ".heic", ".webp", ".tif")
_NAME = attrgetter("name")
_MOST_LINK_STEPS = 40
_HAS_PLACEHOLDERS = any(hasattr(os.stat_result, field) for field in ("st_file_attributes", "st_flags"))


@dataclass(slots=True, unsafe_hash=True)  # never changed, but a frozen one takes three times as long to make
class Found:
    file: str  # the unique name used in every table; always valid Unicode
    folder: Path  # absolute; an archive if the user named one
    relative: str  # inside `folder`, as the system spells it: bytes that are not UTF-8 are lone surrogates
    size: int = 0  # in bytes
    modified: int = 0  # in nanoseconds; a member has its archive's time
    raws: tuple[Path, ...] = ()  # the locations of the camera's raw files of the same shot

    @property
    def path(self) -> Path:
        """A location, for the functions of `files` and `loader`."""
        return self.folder / self.relative


class Walk:
    """Collects the pictures of several sources. Each is held under its real path, and so is held once."""

    def __init__(self) -> None:
        self.passed_over: Counter[str] = Counter()  # by kind
        self.in_cloud: list[Path] = []
        self._found: dict[str, Found] = {}
        self._through_links: dict[str, Found] = {}  # below a link to a folder
        self._links: list[str] = []

    def add_file(self, folder: Path, name: str) -> None:
        """A file that the user names is taken for a picture, so that the loader can say why it is none."""
        path = folder / name
        status = path.stat()
        if is_archive(name):
            self._add_archive(self._found, str(path.resolve()), folder, name, status, named=True)
            return
        self._keep(self._found, str(path), folder, name, status.st_size, status.st_mtime_ns)
        if path.is_symlink():
            self._links.append(str(path))

    def add_folder(self, root: Path) -> None:
        """Each folder is entered once, under its own name rather than a link's, and no link leads above the root."""
        seen = {_identity(parent) for parent in root.parents}
        folders, links = deque([""]), deque[str]()
        if root.name.lower().endswith(_PACKAGES):
            folders = deque(f"{inner.name}/" for inner in root.iterdir() if inner.name.lower() in _ORIGINALS)
        while folders or links:
            prefix = (folders or links).popleft()
            if prefix.count("/") > MAX_NESTING:
                raise PictreeError(printable(f"{root} has folders nested more than {MAX_NESTING} deep."))
            folder = root / prefix
            try:
                identity = _identity(folder)
                if identity in seen:
                    continue
                seen.add(identity)
                with os.scandir(folder) as listing:
                    entries = list(listing)
            except OSError:
                if not prefix:
                    raise
                self._keep(self._found, str(folder), root, prefix[:-1], 0, 0)  # the loader will give the reason
                continue
            if MODEL_MARK not in map(_NAME, entries):
                for entry in sorted(self._add_entries(root, prefix, entries), key=_NAME):
                    (links if entry.is_symlink() else folders).append(f"{prefix}{entry.name}/")

    def pictures(self) -> dict[str, Found]:
        """By their real paths, less the links to listed files."""
        found = self._through_links | self._found if self._through_links else self._found
        for link in [link for link in self._links if any(target in found for target in _targets(link))]:
            found.pop(link, None)
        return found

    def _add_entries(self, root: Path, prefix: str, entries: list[os.DirEntry[str]]) -> Iterator[os.DirEntry[str]]:
        """Take the files of one folder, and yield the folders to enter."""
        real = os.path.join(os.path.realpath(root / prefix), "")  # noqa: PTH118 - with the separator at its end
        found = self._found if Path(real) == root / prefix else self._through_links
        while entries:
            entry = entries.pop()  # and so dropped with its status, once it is dealt with
            name = entry.name
            relative = prefix + name
            try:
                # Nearly every file of a large library takes this short way, which sets the speed of `sync`.
                if name.endswith(_USUAL_SUFFIXES) and name[0] != "." and entry.is_file(follow_symlinks=False):
                    status = entry.stat()
                    if not (_HAS_PLACEHOLDERS and is_placeholder(status)):
                        file = relative if relative.isascii() else readable_name(relative)
                        found.setdefault(real + name, Found(file, root, relative, status.st_size, status.st_mtime_ns))
                        continue
                if not entry.is_dir():
                    self._add_other(found, real + name, root, relative, entry)
                elif name.lower().endswith(_PACKAGES):
                    self.passed_over[_PACKAGE] += 1
                elif not _is_hidden(name):
                    yield entry
            except OSError:  # a broken link, for which the loader has the words
                if suffix_of(name) in PICTURE_SUFFIXES:
                    self._keep(found, real + name, root, relative, 0, 0)

    def _add_other(
        self, found: dict[str, Found], real: str, root: Path, relative: str, entry: os.DirEntry[str]
    ) -> None:
        if not self._may_be_wanted(entry.path, entry.name):
            return
        status = entry.stat()
        if is_placeholder(status):
            self._note_in_cloud(root / relative)
        elif is_archive(entry.name):
            if stat.S_ISREG(status.st_mode):
                into = self._through_links if entry.is_symlink() else found
                self._add_archive(into, os.path.realpath(entry), root, relative, status)
        elif suffix_of(entry.name) in PICTURE_SUFFIXES or _holds_picture(root / relative):
            self._keep(found, real, root, relative, status.st_size, status.st_mtime_ns)
            if entry.is_symlink():
                self._links.append(real)

    def _add_archive(
        self, found: dict[str, Found], real: str, root: Path, relative: str, status: os.stat_result, named: bool = False
    ) -> None:
        """The pictures of an archive that the user has `named` go by their own paths, as those of a folder do."""
        path = root / relative
        try:
            if is_placeholder(status):
                raise Unreadable
            archive = open_archive(path, status)
        except Unreadable:  # the loader will give the reason
            self._keep(found, real, root, relative, status.st_size, status.st_mtime_ns)
            return
        root, prefix = (path, "") if named else (root, f"{relative}/")
        models = tuple(f"{folder}/".lstrip("/") for folder, sizes in archive.folders.items() if MODEL_MARK in sizes)
        packages = set()
        for folder, sizes in archive.folders.items():
            inner = f"{folder}/".lstrip("/")
            if inner.startswith(models) or any(map(_is_hidden, folder.split("/"))):
                continue
            if package := re.match(_IN_PACKAGE, inner):
                packages.add(package[0])
                continue
            for name, size in sizes.items():
                if is_archive(name):
                    self.passed_over["archive inside an archive"] += 1
                elif self._may_be_wanted(f"{path}/{inner}{name}", name) and (
                    suffix_of(name) in PICTURE_SUFFIXES or _holds_picture(path / folder / name)
                ):
                    self._keep(found, f"{real}/{inner}{name}", root, prefix + inner + name, size, status.st_mtime_ns)
        self.passed_over.update([_PACKAGE] * len(packages))

    def _may_be_wanted(self, path: str, name: str) -> bool:
        """Whether a file may be a picture or an archive, by its name. Counts the media that are neither."""
        suffix = suffix_of(name)
        if _NO_FILE_OF_THE_USERS.search(name):
            return False
        if suffix in UNREAD_KINDS:
            self.passed_over[UNREAD_KINDS[suffix]] += 1
            return False
        if suffix == ".icloud":  # `.a.jpg.icloud` stands for `a.jpg`
            if suffix_of(name[:-7]) not in OTHER_SUFFIXES:
                self._note_in_cloud(Path(path).parent / name[:-7].removeprefix("."))
            return False
        return suffix not in OTHER_SUFFIXES or is_archive(name)

    def _note_in_cloud(self, path: Path) -> None:
        self.passed_over[_IN_CLOUD] += 1
        self.in_cloud.append(path)

    def _keep(self, found: dict[str, Found], real: str, root: Path, relative: str, size: int, modified: int) -> None:
        if real not in found:
            found[real] = Found(readable_name(relative), root, relative, size, modified)


def _identity(folder: Path) -> tuple[int, int] | Path:
    status = folder.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else folder.resolve()


def _is_hidden(folder: str) -> bool:
    return folder.startswith(".") or bool(_SYSTEM_FOLDER.fullmatch(folder))


def _holds_picture(location: Path) -> bool:
    with suppress(Unreadable), open_file(location) as file:
        return format_of(file.read(HEAD_BYTES)) is not None
    return False


def _targets(link: str) -> Iterator[str]:
    """What a link leads to, step by step, each in its real folder."""
    path = Path(link)
    with suppress(OSError):  # at the first step that is no link
        for _ in range(_MOST_LINK_STEPS):
            path = path.parent / path.readlink()
            path = path.parent.resolve() / path.name
            yield str(path).removeprefix("\\\\?\\")  # which Windows puts before a link's target
