"""Time and peak memory of whole fits of 2,000 to 100,000 pictures on HOG features, and of using the largest model.

The pictures are those of Debian's dataset-fashion-mnist package, and past its 70,000 their mirror images. Without the
package they are crops of the labelled sets. This takes many minutes and several gigabytes of temporary files.
"""

import gzip
import tempfile
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import fresh_process, print_table

SIZES = (2_000, 20_000, 100_000)
FASHION = Path("/usr/share/datasets/fashion-mnist")


def main(data: Path, sizes: Sequence[int] = SIZES) -> None:
    pictures = _fashion() if FASHION.is_dir() else _crops(data)
    print(
        f"Pictures: {'Fashion-MNIST, a tenth of them tagged' if FASHION.is_dir() else 'crops of the labelled sets'}.\n"
    )
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        images, words, model = scratch / "images", scratch / "words.csv", scratch / "model"
        tags = ["file,tags"]

        def pictree(cache: object, *arguments: str | Path) -> tuple[str, float, float]:
            return fresh_process(["-m", "pictree", *arguments], {"PICTREE_CACHE": str(scratch / f"cache-{cache}")})

        def write(folder: Path, numbers: range) -> None:
            for number, (picture, label) in zip(numbers, pictures, strict=False):
                file = f"{number // 1000:03}/{number:06}.png"
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                picture.save(folder / file)
                if number % 10 == 0 and folder == images:
                    tags.append(f"{file},{label}")
            words.write_text("\n".join(tags))

        def fits() -> Iterator[list[object]]:
            fit = ["fit", images, "-o", model, "--overwrite", "--features", "hog", "--words", words]
            first = None
            for written, size in zip((0, *sizes), sizes, strict=False):
                write(images, range(written, size))
                if first is None:
                    pictree("compiling", *fit)
                _, seconds, megabytes = pictree(size, *fit)
                first = first or seconds
                nodes = len(pictree(size, "export", model, "--what", "nodes", "--format", "csv")[0].splitlines()) - 1
                report = (model / "report.html").stat().st_size / 1e6
                stored = sum(file.stat().st_size for file in model.rglob("*")) / 1e6
                yield [f"{size:,}", seconds, seconds / first, megabytes, nodes, stored, report]

        columns = ["Pictures", "Seconds, cold cache", "Times the first", "Peak MB", "Nodes", "Model MB", "Report MB"]
        print_table(columns, fits())

        more = scratch / "more"
        write(more, range(sizes[-1], sizes[-1] + 100))
        new = sorted(more.rglob("*.png"))
        commands = {
            "`tag`, one picture": ["tag", model, new[0]],
            "`place`, one picture": ["place", model, new[1]],
            "`search --image`": ["search", model, "--image", new[2]],
            "`search --text`": ["search", model, "--text", tags[1].partition(",")[2]],
            "`add`, 100 pictures": ["add", model, more],
            "`attributes`": ["attributes", "-o", model],
        }
        rows = ([label, *pictree(sizes[-1], *arguments)[1:]] for label, arguments in commands.items())
        print_table([f"On the model of {sizes[-1]:,}", "Seconds", "Peak MB"], rows)


def _fashion() -> Iterator[tuple[Image.Image, str]]:
    def read(kind: str, header: int) -> np.ndarray:
        parts = [gzip.decompress((FASHION / f"{part}-{kind}-ubyte.gz").read_bytes()) for part in ("train", "t10k")]
        return np.concatenate([np.frombuffer(part, np.uint8, offset=header) for part in parts])

    pixels, labels = read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)
    for step in (1, -1):
        for picture, label in zip(pixels, labels, strict=True):
            yield Image.fromarray(np.ascontiguousarray(picture[:, ::step])), f"class {label}"


def _crops(data: Path) -> Iterator[tuple[Image.Image, str]]:
    rng = np.random.default_rng(0)
    files = sorted(data.glob("*/images/**/*.*"))
    if not files:
        raise SystemExit(f"This benchmark needs dataset-fashion-mnist, or labelled sets in {data}.")
    for _ in count():
        file = files[rng.integers(len(files))]
        with Image.open(file) as picture:
            side = min(picture.size) * rng.uniform(0.6, 0.95)
            x, y = rng.uniform(0, 1, 2) * (np.array(picture.size) - side)
            yield (
                picture.convert("RGB").resize((64, 64), box=(x, y, x + side, y + side)),
                file.relative_to(data).parts[0],
            )
