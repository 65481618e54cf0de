"""Reading: large photos against small ones, the memory that huge ones take, and 100,000 files with their words."""

import io
import itertools
import os
import shutil
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

from benchmarks.common import fresh_process, print_table, timed
from pictree._core.run import Run
from pictree._features.extract import extract
from pictree._io.metadata.record import Metadata
from pictree._io.pictures.discover import discover
from pictree._io.pictures.loader import load_picture
from pictree._io.words.gather import WordChoice, gather
from pictree._records.features import FeatureSettings
from pictree._render.exports.xmp_packet import Additions, merged_packet

SMALL = "384 x 256"
PHOTOS = 60
TURNS = 3
TAGGED = 100_000
TILE = 250


def main(data: Path) -> None:
    _photos(data)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PICTREE_CACHE"] = str(Path(scratch, "cache"))
        _huge(Path(scratch, "huge"))
        _words(Path(scratch, "tagged"))


def _mosaic(data: Path) -> Image.Image:
    """24 megapixels of real pictures at their own scale, so that the file is as dense as a camera's."""
    tiles = iter(discover(data / "aerial" / "images"))
    photo = Image.new("RGB", (6000, 4000))
    for x, y in np.ndindex(photo.width // TILE, photo.height // TILE):
        photo.paste(load_picture(next(tiles).path).image.resize((TILE, TILE)), (x * TILE, y * TILE))
    return photo


def _jpeg(image: Image.Image, kind: str = "JPEG", **options: object) -> bytes:
    stream = io.BytesIO()
    image.save(stream, kind, **{"quality": 90, **options})
    return stream.getvalue()


def _kinds(data: Path) -> dict[str, bytes]:
    photo = _mosaic(data)
    preview = photo.resize((1620, 1080))
    return {
        SMALL: _jpeg(photo.resize((384, 256))),
        "24 megapixels, with a camera's preview": _jpeg(photo, "MPO", save_all=True, append_images=[preview]),
        "24 megapixels, without": _jpeg(photo),
        "24 megapixels, progressive": _jpeg(photo, progressive=True),
    }


def against_small(data: Path) -> dict[str, float]:
    """How many times as long each kind of large JPEG takes as a small one: the median of three turns."""
    seconds = _turns(_kinds(data))
    return {kind: float(np.median(turns / seconds[SMALL])) for kind, turns in seconds.items() if kind != SMALL}


def _turns(kinds: dict[str, bytes]) -> dict[str, np.ndarray]:
    """The seconds from a file to its cached features and thumbnail, on all cores, in each turn."""
    seconds, endings = {kind: np.empty(TURNS) for kind in kinds}, itertools.count()
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, PICTREE_CACHE=cache):

        def read(jpeg: bytes, count: int) -> float:
            with tempfile.TemporaryDirectory() as folder:
                for number in itertools.islice(
                    endings, count
                ):  # a different ending for each, or the cache would answer
                    Path(folder, f"{number}.jpg").write_bytes(jpeg + number.to_bytes(4))
                return timed(lambda: extract(discover(Path(folder)), FeatureSettings(), Run()))[1] / count

        for jpeg in kinds.values():  # the network is built, and all is compiled, before anything is timed
            read(jpeg, 1)
        for turn, kind in itertools.product(range(TURNS), kinds):
            seconds[kind][turn] = read(kinds[kind], PHOTOS)
    return seconds


def _photos(data: Path) -> None:
    kinds = _kinds(data)
    seconds, rows = _turns(kinds), []
    for kind, jpeg in kinds.items():
        decoding = [_decoding_seconds(jpeg, at_least) * 1000 for at_least in (FeatureSettings().size, None)]
        ratio = np.median(seconds[kind] / seconds[SMALL])
        rows.append([kind, len(jpeg) / 1e6, *decoding, np.median(seconds[kind]) * 1000, ratio])
    print_table(
        ["JPEG", "MB", "Decoding, ms", "At full size, ms", "Features and thumbnail, ms a picture", "Ratio"], rows
    )


def _decoding_seconds(jpeg: bytes, at_least: int | None) -> float:
    start = time.process_time()
    for _ in range(3):
        load_picture(jpeg, at_least)
    return (time.process_time() - start) / 3


def _huge(folder: Path) -> None:
    folder.mkdir()
    Image.linear_gradient("L").resize((15_000, 10_000), Image.Resampling.NEAREST).convert("RGB").save(
        folder / "0.png", compress_level=1
    )
    for number in range(1, 4):
        shutil.copy(folder / "0.png", folder / f"{number}.png")
    peaks = [[jobs, fresh_process(["-m", "pictree", "scan", folder, "--jobs", str(jobs)])[2]] for jobs in (1, 4)]
    print_table(["Threads on four PNGs of 150 megapixels", "Peak MB"], peaks)


def _list_with_sizes(folder: Path) -> list[int]:
    return [entry.stat().st_size for inner in folder.iterdir() for entry in os.scandir(inner)]


def _words(folder: Path) -> None:
    blank = Image.new("RGB", (16, 16))
    keywords = [[f"tag {n + k}" for k in range(5)] for n in range(1000)]
    packets = [merged_packet(b"", Additions(), Metadata(tags)).encode() for tags in keywords]
    sets = {"None": [_jpeg(blank)] * 1000, "5 XMP keywords": [_jpeg(blank, xmp=packet) for packet in packets]}
    rows = []
    for kind, jpegs in sets.items():
        for group in range(TAGGED // len(jpegs)):
            (folder / str(group)).mkdir(parents=True, exist_ok=True)
            for number, jpeg in enumerate(jpegs):
                (folder / str(group) / f"{number}.jpg").write_bytes(jpeg)
        _, listing = timed(lambda: _list_with_sizes(folder))
        found, finding = timed(lambda: discover(folder))
        words, gathering = timed(lambda found=found: gather(found, WordChoice(), Run()).words)
        rows.append([kind, f"{sum(map(bool, words)):,} of {len(found):,}", listing, finding, gathering])
    print_table(["Words inside", "Pictures with words", "Listing with sizes, s", "Finding, s", "Gathering, s"], rows)
