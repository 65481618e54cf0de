"""Pictures and metadata made for the tests, and a run that remembers what it was told."""

import io
import struct
import zlib
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from PIL import Image

from pictree._core.run import Progress, Run
from pictree._io.pictures.discover import discover
from pictree._io.words.gather import WordChoice, gather

quick = settings(
    derandomize=True, deadline=None, max_examples=90, database=None, suppress_health_check=list(HealthCheck)
)

# The loader filters these for the whole process, and pytest resets the filters for each test.
PILLOW_WARNINGS = pytest.mark.filterwarnings("ignore:::PIL.TiffImagePlugin", "ignore:::PIL.Image")

CORNERS = [(220, 30, 30), (30, 200, 30), (30, 30, 220), (230, 230, 40)]  # in reading order
# How a camera stores an upright scene under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


class Heard(Progress):
    def __init__(self):
        self.said, self.warned = [], []
        self.run = Run(jobs=1, progress=self)

    def say(self, message):
        self.said.append(message)

    def warn(self, message):
        self.warned.append(message)


def scene(width=48, height=32):
    """Four coloured quarters, so that each turn or flip gives another picture."""
    quarters = Image.fromarray(np.array(CORNERS, np.uint8).reshape(2, 2, 3))
    return quarters.resize((width, height), Image.Resampling.NEAREST)


def corners(image):
    return np.array([image.getpixel((image.width * x // 4, image.height * y // 4)) for y in (1, 3) for x in (1, 3)])


def encoded(image, format="PNG", **options):
    stream = io.BytesIO()
    image.save(stream, format, **options)
    return stream.getvalue()


def assert_scene(loaded, size=(48, 32), tolerance=12):
    assert (loaded.size, loaded.image.mode) == (size, "RGB")
    np.testing.assert_allclose(corners(loaded.image), CORNERS, atol=tolerance)


def turned(orientation, format, size=(48, 32), **options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encoded(
        Image.fromarray(STORED[orientation](np.asarray(scene(*size)))), format, exif=exif.tobytes(), **options
    )


def lay_out(folder: Path, files):
    """`files` maps paths to text, to bytes, or to None for a small picture."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = encoded(scene()) if content is None else content
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def gathered(folder, words=None, folder_words=False, heard=None):
    found = discover(folder)
    lists = gather(found, WordChoice(words, folder_words), (heard or Heard()).run).words
    return {picture.file: own for picture, own in zip(found, lists, strict=True)}


def packet(subject=(), hierarchy=(), description=""):
    """XMP with unusual prefixes, and one description block for each property."""

    def block(namespace, name, container, items):
        listed = "".join(f"<r:li>{escape(item)}</r:li>" for item in items)
        inner = f"<p:{name}><r:{container}>{listed}</r:{container}></p:{name}>"
        return f'<r:Description r:about="" xmlns:p="{namespace}">{inner}</r:Description>'

    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        + block("http://purl.org/dc/elements/1.1/", "subject", "Bag", subject)
        + block("http://ns.adobe.com/lightroom/1.0/", "hierarchicalSubject", "Bag", hierarchy)
        + block("http://purl.org/dc/elements/1.1/", "description", "Alt", [description])
        + '</r:RDF></x:xmpmeta><?xpacket end="w"?>'
    ).encode()


def iptc(keywords, caption=b""):
    datasets = [(25, keyword) for keyword in keywords] + [(120, caption), (80, b"The Author")]
    return b"".join(struct.pack(">BBBH", 0x1C, 2, number, len(value)) + value for number, value in datasets)


def photoshop(block):
    other = b"8BIM\x03\xed\x03abc" + struct.pack(">I", 3) + b"xyz\0"
    return other + b"8BIM\x04\x04\0\0" + struct.pack(">I", len(block)) + block


def with_segments(jpeg, *segments):
    return (
        jpeg[:2] + b"".join(struct.pack(">BBH", 0xFF, mark, len(data) + 2) + data for mark, data in segments) + jpeg[2:]
    )


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
