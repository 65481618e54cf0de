"""From the bytes of picture files to their cache entries: features and thumbnail, from a single decoding."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from PIL import Image

from pictree._core.run import Progress
from pictree._core.threads import blocks
from pictree._features import classic
from pictree._features.classic import Described
from pictree._features.networks.dinov2 import RELEASES, Dinov2
from pictree._features.networks.runtime import choose_backend
from pictree._features.tokens import PATCHES_ACROSS, TOKENS_ACROSS, stored_tokens
from pictree._io.cache import Arrays, as_array
from pictree._io.pictures.files import Unreadable
from pictree._io.pictures.loader import load_picture
from pictree._records.features import FeatureSettings
from pictree._records.patch_layout import grid_regions

THUMBNAIL_SIDE = 160
_VERSION = 2  # part of every cache key; raise it with any change to decoding or thumbnails
_WITHOUT_NETWORK: dict[str, Callable[[Image.Image], Described]] = {
    "hog": classic.describe_hog,
    "plain-hog": classic.describe_plain_hog,
    "pixels": classic.describe_pixels,
    "superpixels": classic.describe_superpixels,
    "embeddings": lambda image: Described(np.empty(0), np.empty((0, 0)), b""),  # only the thumbnail is wanted
}


class Describer:
    """Cheap to make, since a network is loaded only when it is first needed. May be called from several threads."""

    def __init__(self, settings: FeatureSettings, device: str, progress: Progress | None = None) -> None:
        progress = progress or Progress()
        self.settings, self.device = settings, "cpu"
        self.batch = 1  # how many files to give it at once
        self.tokens = 0  # how many of a network's it keeps for each picture
        self.identity: list[object] = [_VERSION]  # all that an entry depends on, beside the picture
        self._network: Dinov2 | None = None
        if settings.kind in RELEASES:
            backend = choose_backend(device, settings.precision, progress)
            self._network = Dinov2(settings.weights, settings.size, backend, progress, RELEASES[settings.kind])
            self.device, self.batch = "cuda" if backend.on_gpu else "cpu", backend.batch
            self.tokens = min(self._network.grid, TOKENS_ACROSS) ** 2
            self.identity += self._network.identity
        else:
            self.identity.append(classic.VERSION)

    def __call__(self, files: Iterable[bytes]) -> list[Arrays | str]:
        """The entry of each file, or the reason why it cannot be read. One picture at a time is held whole."""
        results = [self._decoded(data) for data in files]
        if self._network:
            entries = [entry for entry in results if not isinstance(entry, str)]
            across = min(self._network.grid, PATCHES_ACROSS)
            for span in blocks(len(entries), self.batch):
                features = self._network([entry.pop("square") for entry in entries[span]])
                for entry, (descriptor, tokens) in zip(entries[span], features, strict=True):
                    _complete(entry, descriptor, (across**2, tokens.shape[1]), grid_regions(across, across))
                    entry.update(stored_tokens(tokens))
        return results

    def _decoded(self, data: bytes) -> Arrays | str:
        """For a network the entry is yet to be completed, and holds the `square` to run."""
        side = self._network.side if self._network else 0
        try:
            loaded = load_picture(data, max(side, THUMBNAIL_SIDE))
        except Unreadable as error:
            return error.reason
        entry = {"shape": np.array(loaded.size), "thumbnail": as_array(thumbnail(loaded.image))}
        if loaded.more_bands:
            entry["more_bands"] = np.array(True)
        if self._network:
            entry["square"] = np.asarray(loaded.image.resize((side, side), Image.Resampling.BICUBIC))
        else:
            described = _WITHOUT_NETWORK[self.settings.kind](loaded.image)
            _complete(entry, described.descriptor, described.patches.shape, described.regions)
            entry["patches"] = described.patches.astype(np.float16)
        return entry

    @property
    def maker(self) -> tuple[Any, ...]:
        return Describer, self.settings, self.device


def _complete(entry: Arrays, descriptor: np.ndarray, patches: tuple[int, ...], layout: bytes) -> None:
    entry["shape"] = np.array([*entry["shape"], *patches], np.int32)
    entry["descriptor"] = descriptor.astype(np.float16)
    entry["regions"] = as_array(layout)


def thumbnail(image: Image.Image) -> bytes:
    """A JPEG of the whole picture, never enlarged. Tiny ones are shown enlarged, so they get a higher quality."""
    longer = max(image.size)
    if longer > THUMBNAIL_SIDE:
        width, height = (max(1, round(side * THUMBNAIL_SIDE / longer)) for side in image.size)
        image = image.resize((width, height), Image.Resampling.BICUBIC)
    stream = io.BytesIO()
    tiny = longer <= THUMBNAIL_SIDE // 2
    image.save(stream, "JPEG", quality=88 if tiny else 60, subsampling=0 if tiny else 2, optimize=True)
    return stream.getvalue()
