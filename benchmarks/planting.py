"""Sets whose answers are known because they were planted. Each builder writes `out/pictures` and returns the truth."""

import numpy as np
import pandas as pd
from PIL import Image, ImageFilter, ImageOps

COPIES = (
    lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    lambda image: image.transpose(Image.Transpose.ROTATE_90),
    lambda image: ImageOps.crop(image, (image.width // 7, image.height // 7, 0, 0)),
    lambda image: image.reduce(2),
    lambda image: image.convert("L"),
    lambda image: ImageOps.expand(image, image.width // 12, (255, 255, 255)),
)
DAMAGE = {
    "blurred": lambda image: image.filter(ImageFilter.GaussianBlur(max(image.size) / 80)),
    "dark": lambda image: image.point(lambda level: 0.12 * level),
}
_FAULTS = {"label": 36, "leak": 36, "blurred": 18, "dark": 18}
_COLLAGE = 336


def _sample(folder, classes, each, rng):
    """Up to `each` pictures of the set's largest classes, or of those named, shuffled, as (label, image)."""
    table = pd.read_csv(folder / "labels.csv").sample(frac=1, random_state=rng)
    wanted = table.label.value_counts().index[:classes] if isinstance(classes, int) else classes
    chosen = table[table.label.isin(wanted)].groupby("label").head(each)
    return [(row.label, Image.open(folder / "images" / row.file).convert("RGB")) for row in chosen.itertuples()]


def _save(image, out, name):
    (out / "pictures" / name).parent.mkdir(parents=True, exist_ok=True)
    image.save(out / "pictures" / name, quality=88)


def faults(source, out, seed, copies=COPIES, damage=DAMAGE):
    """Thirty classes of thirty in train and test folders, with wrong labels, edited leaks and spoilt pictures."""
    rng = np.random.default_rng(seed)
    pictures = _sample(source, 30, 30, rng)
    labels, numbers = sorted({label for label, _ in pictures}), iter(rng.permutation(10_000))
    issues, truth = dict(enumerate(issue for issue, count in _FAULTS.items() for _ in range(count))), []
    for at, (label, image) in enumerate(pictures):
        issue = issues.get(at)
        if issue == "label":
            label = labels[(labels.index(label) + rng.integers(1, len(labels))) % len(labels)]
        name = f"{'train' if at % 5 or issue == 'leak' else 'test'}/{label}/{next(numbers):04}.jpg"
        _save(damage[issue](image) if issue in damage else image, out, name)
        if issue == "leak":
            name = f"test/{label}/{next(numbers):04}.jpg"
            _save(copies[at % len(copies)](image), out, name)
        if issue:
            truth.append({"file": name, "issue": issue})
    return truth


def collages(source, backgrounds, out, seed):
    """Eight classes of fifty, each pasted over 15% to 60% of a view of forest or scrub from `backgrounds`."""
    rng, truth = np.random.default_rng(seed), []
    grounds = _sample(backgrounds, ["forest", "chaparral"], 100, rng)
    for at, (label, image) in enumerate(_sample(source, 8, 50, rng)):
        side = round(_COLLAGE * np.sqrt(rng.uniform(0.15, 0.6)))
        corner = rng.integers(_COLLAGE - side + 1, size=2)
        collage = grounds[rng.integers(len(grounds))][1].resize((_COLLAGE, _COLLAGE)).rotate(90 * rng.integers(4))
        collage.paste(image.resize((side, side)), tuple(corner.tolist()))
        _save(collage, out, f"{at:04}.jpg")
        box = dict(zip(("left", "top", "right", "bottom"), np.r_[corner, corner + side] / _COLLAGE, strict=True))
        truth.append({"file": f"{at:04}.jpg", "label": label, **box})
    return truth
