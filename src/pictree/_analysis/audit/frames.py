"""What a picture shows, at the size of a thumbnail and without any plain frame or ground around it."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from pictree._io.pictures.loader import load_original
from pictree._records.pictures import Pictures

_PLAIN = 7  # levels by which compression may ruffle a frame, on average
_RINGING = 14, 60  # the same for single pixels beside the frame's inner edge: a faint one's, and a strong one's
_BLOCK = 16  # pixels, within which compression spreads an edge's traces
_LEAST_SIDE = 24
_SMALL = 0.3  # the share of a thumbnail below which what it shows is taken from the file
_ONE_BAR = 0.15  # the share of a side from which a bar without an opposite one is padding


@dataclass(frozen=True)
class Unframed:
    image: Image.Image  # RGB
    place: np.ndarray  # 3 x 3: from the unit square of `image` to that of the whole picture


def opened(thumbnail: bytes) -> Image.Image:
    with Image.open(io.BytesIO(thumbnail)) as image:
        return image.convert("RGB")


def unframed(image: Image.Image) -> Unframed:
    box = _shown_box(image, _LEAST_SIDE)
    return Unframed(image.crop(tuple(box.tolist())), _place(box, image))


def shown_by(pictures: Pictures, row: int, image: Image.Image) -> Unframed:
    """Where most of a picture is ground, its thumbnail `image` says little of the rest, which is read from the file."""
    box, size = _shown_box(image, 1), np.array(2 * image.size)
    if box.tolist() == [0, 0, *image.size]:
        return Unframed(image, np.eye(3))
    sides = box[2:] - box[:2]
    if sides.prod() < _SMALL * image.width * image.height and max(pictures.sizes[row]) > max(image.size):
        around = np.clip(box + np.array([-4, -4, 4, 4]), 0, size)
        zoom = min(max(image.size) / max(around[2:] - around[:2]), max(pictures.sizes[row]) / max(image.size))
        if zoom > 1.3 and (original := load_original(pictures, row, round(zoom * min(image.size)))):
            width, height = np.rint(zoom * (around[2:] - around[:2])).astype(int).tolist()
            part = tuple(around / size * np.tile(original.size, 2))
            shot = unframed(original.resize((width, height), Image.Resampling.BICUBIC, part))
            return Unframed(shot.image, _place(around, image) @ shot.place)
    return unframed(image)


def _place(box: np.ndarray, image: Image.Image) -> np.ndarray:
    left, top, right, bottom = box / np.tile(image.size, 2)
    return np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])


def _shown_box(image: Image.Image, least: int) -> np.ndarray:
    """Left, top, right and bottom, at `least` so far apart. A frame may lie in a second one."""
    grey, x, y = np.asarray(image.convert("L"), np.int16), 0, 0
    for _ in range(2):
        (top, bottom), (left, right) = _inside(grey, least), _inside(grey.T, least)
        inner = grey[top:bottom, left:right]
        if inner.shape == grey.shape or np.ptp(inner) <= 2 * _RINGING[0]:  # a plain shape has only its outline
            break
        grey, x, y = inner, x + left, y + top
    return np.array([x, y, x + grey.shape[1], y + grey.shape[0]])


def _inside(grey: np.ndarray, least: int) -> tuple[int, int]:
    """The rows between plain bars at the top and the bottom, less the row that blends with each bar."""
    top, bottom = _bar(grey), _bar(grey[::-1])
    if not (top and bottom and abs(grey[0].mean() - grey[-1].mean()) <= _PLAIN):
        top, bottom = top * _is_padding(grey, top), bottom * _is_padding(grey[::-1], bottom)
    start, end = top + bool(top), len(grey) - bottom - bool(bottom)
    return (start, end) if end - start >= least else (0, len(grey))


def _bar(grey: np.ndarray) -> int:
    """How many of the first rows are of one level; 0 if all are."""
    level = np.sort(grey[0])[grey.shape[1] // 2]
    if np.abs(grey[0] - level).sum() > _PLAIN * grey.shape[1]:
        return 0
    gaps = np.abs(grey - level)
    ringing = np.clip(gaps.max() / 3, *_RINGING)
    return int(((gaps.mean(axis=1) > _PLAIN) | (gaps.max(axis=1) > ringing)).argmax())


def _is_padding(grey: np.ndarray, rows: int) -> bool:
    """Unlike a clear sky, padding is quite flat and ends in a straight edge."""
    if rows < max(_LEAST_SIDE, _ONE_BAR * len(grey)) or np.ptp(grey[: rows - _BLOCK]) > 3:
        return False
    covered = (np.abs(grey[rows:] - grey[0, 0]) > _RINGING[0]).mean(axis=1)
    return bool(covered[:3].max() >= 0.7 * covered.max())
