"""Finding a network's published files: in a folder that the user names, the Hugging Face cache, or the hub."""

from __future__ import annotations

import errno
import hashlib
import json
import logging
import os
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._core.run import Progress
from pictree._io.cache import key_of
from pictree._io.digests import Stamp, digest_store

TENSORS = "model.safetensors"
_REFUSALS = {
    401: "the Hugging Face hub did not accept your token (401); check HF_TOKEN, as none is needed",
    403: "access was refused (403); a proxy or firewall may be blocking huggingface.co",
    404: "the Hugging Face hub, or the mirror in HF_ENDPOINT, does not have it (404)",
    429: "the Hugging Face hub has had too many requests from here (429); try again in a few minutes, or set HF_TOKEN",
}


class WeightsUnavailable(PictreeError):
    """A network's weights are not on this machine and could not be downloaded."""


@dataclass(frozen=True)
class Release:
    """A published network at one revision. Its methods take `folder`, the user's copy to use in its place."""

    repository: str
    revision: str
    model_type: str
    files: Mapping[str, str]  # the SHA-256 of each
    megabytes: int
    advice: str  # what to do without it

    def identity(self, folder: str | Path | None) -> str:
        """Changes whenever the weights do. Needs no download."""
        if folder is None:
            return self.revision
        return key_of(*(_digest(self._checked(folder) / name) for name in self.files))

    def needs_download(self, folder: str | Path | None) -> bool:
        return folder is None and self._downloaded() is None

    def locate(self, folder: str | Path | None, progress: Progress) -> Path:
        """The folder that holds the files, after downloading them if they are missing or are not the pinned ones."""
        if folder is not None:
            return self._checked(folder)
        home = self._downloaded() or self._download(list(self.files), progress)
        if wrong := self._wrong(home):
            progress.warn(f"The copy of {self.repository} in {home} is damaged.")
            if wrong := self._wrong(self._download(wrong, progress, again=True)):
                raise WeightsUnavailable(
                    f"The {wrong[0]} that came for {self.repository} does not have its published checksum, "
                    f"so it is not used. A proxy or mirror may have altered it. {self.advice}"
                )
        return home

    def _checked(self, folder: str | Path) -> Path:
        folder = Path(folder).expanduser()
        if not folder.is_dir():
            raise PictreeError(f"There is no folder of weights at {folder}. {self.advice}")
        if missing := [name for name in self.files if not (folder / name).is_file()]:
            raise PictreeError(f"{folder} lacks {' and '.join(missing)}, as published in {self.repository}.")
        return folder

    def _wrong(self, folder: Path) -> list[str]:
        return [name for name, digest in self.files.items() if _digest(folder / name) != digest]

    def _downloaded(self) -> Path | None:
        cached = _hub().try_to_load_from_cache
        paths = [cached(self.repository, name, revision=self.revision) for name in self.files]
        return Path(paths[0]).parent if all(isinstance(path, str) for path in paths) else None

    def _download(self, names: list[str], progress: Progress, again: bool = False) -> Path:
        hub, repository, revision = _hub(), self.repository, self.revision
        try:
            with _quiet("huggingface_hub"):
                # A download retries for a long time, so first see whether the hub answers at all.
                hub.get_hf_file_metadata(hub.hf_hub_url(repository, names[0], revision=revision), timeout=10)
                progress.say(f"Downloading {repository} ({self.megabytes} MB), once.")
                paths = [
                    hub.hf_hub_download(repository, name, revision=revision, force_download=again) for name in names
                ]
        except Exception as error:  # the hub's errors have no common base, and vary with its HTTP library
            raise WeightsUnavailable(f"Could not download {repository}: {_cause(error)}. {self.advice}") from error
        return Path(paths[0]).parent


def _hub() -> Any:
    """The hub's client with its telemetry off. It reads the variable on import, which may be long past."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_SYMLINKS_WARNING", "1")  # on Windows, where copies serve as well
    library("huggingface_hub.constants").HF_HUB_DISABLE_TELEMETRY = True
    return library("huggingface_hub")


def _cause(error: BaseException) -> str:
    chain = [error]
    while (earlier := chain[-1].__cause__ or chain[-1].__context__) and earlier not in chain:
        chain.append(earlier)
    for link in chain:
        if status := getattr(getattr(link, "response", None), "status_code", None):
            return _REFUSALS.get(status, f"the Hugging Face hub answered with error {status}; try again later")
    if any(type(link).__name__ == "OfflineModeIsEnabled" for link in chain):
        return "HF_HUB_OFFLINE forbids it"
    if any(isinstance(link, ssl.SSLCertVerificationError) for link in chain):
        return "the server's certificate is not trusted; behind a proxy, set SSL_CERT_FILE"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
        return f"it cannot be saved ({error.strerror}); HF_HOME chooses another folder"
    return "there is no connection to huggingface.co"


@contextmanager
def _quiet(name: str) -> Iterator[None]:
    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def _digest(file: Path) -> str:
    try:
        store, stamp = digest_store(), Stamp.of(file, file.stat())
        if known := stamp.recall(store):
            return known
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise PictreeError(f"Cannot read {file}: {error.strerror}.") from error
    stamp.remember(store, digest)
    return digest


class Weights:
    """The configuration and the tensors in a folder, read one tensor at a time."""

    def __init__(self, folder: Path, release: Release) -> None:
        self.folder = folder
        try:
            self.config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
            found = self.config.get("model_type")
        except (OSError, ValueError, AttributeError) as error:
            raise PictreeError(f"{folder / 'config.json'} is not a network's configuration.") from error
        if found != release.model_type:
            raise PictreeError(f"{folder} holds a network of type {found}, but {release.model_type} is needed.")

    def __getitem__(self, name: str) -> np.ndarray:
        with self._opened() as tensors:
            return np.asarray(tensors.get_tensor(name), np.float32)

    def rows(self, name: str, rows: list[int]) -> np.ndarray:
        with self._opened() as tensors:
            table = tensors.get_slice(name)
            return np.concatenate([table[row : row + 1] for row in rows], dtype=np.float32)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            # Opened anew each time, or every page read would stay mapped and count as memory in use.
            with safe_open(self.folder / TENSORS, "numpy") as tensors:
                yield tensors
        except (SafetensorError, OSError, TypeError) as error:
            raise PictreeError(f"Cannot read the weights in {self.folder / TENSORS}: {error}") from error
