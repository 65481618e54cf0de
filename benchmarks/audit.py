"""The audit on planted faults beside cleanlab and CleanVision, and how much it flags in untouched sets.

The peers are no dependencies. Install `cleanlab[datalab]` and `cleanvision` in an environment of their own, and set
AUDIT_PEERS to its Python. Seconds leave out the descriptors, which pictree and cleanlab share.
"""

import json
import os
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from scipy import ndimage

import pictree
from benchmarks import planting, scores
from benchmarks.common import print_table, timed

ISSUES = ("leak", "label", "blurred", "dark")
SEEDS = (0, 1, 2)


def part(picture, *box):
    return picture.crop([round(edge * side) for edge, side in zip(box, 2 * picture.size, strict=True)])


def hue_turned(picture):
    hue, *rest = picture.convert("HSV").split()
    return Image.merge("HSV", [hue.point(lambda level: (level + 60) % 256), *rest]).convert("RGB")


def watermarked(picture):
    picture = picture.resize((picture.width * 3 // 4, picture.height * 3 // 4))
    ImageDraw.Draw(picture).text((picture.width / 2, picture.height - 16), "sample", fill="white")
    return picture


def shaken(picture):
    """By a sixteenth of its side, in a direction of its own."""
    pixels, side = np.asarray(picture), max(picture.size) // 16 | 1
    line = ndimage.rotate(np.outer(np.arange(side) == side // 2, np.ones(side)), pixels.sum() % 180, order=1)
    return Image.fromarray(ndimage.convolve(pixels, line[..., None] / line.sum()))


def soft_ground(picture):
    ImageDraw.Draw(subject := Image.new("L", picture.size)).circle(
        np.divide(picture.size, 2), min(picture.size) / 4, 255
    )
    return Image.composite(picture, picture.filter(ImageFilter.GaussianBlur(max(picture.size) / 30)), subject)


def plant_other_faults(source, out):
    """As many faults as `planting.faults` makes, by other edits; and 20 sound pictures get a soft ground."""
    copies = [
        lambda picture: part(picture, 0.3, 0.1, 0.9, 0.7),
        lambda picture: ImageOps.mirror(part(picture, 0.1, 0.1, 0.9, 0.9)).resize(picture.size),
        lambda picture: part(picture.rotate(5, Image.Resampling.BICUBIC), 0.06, 0.06, 0.94, 0.94),
        lambda picture: picture.resize((2 * picture.width, picture.height * 3 // 2)),
        hue_turned,
        watermarked,
    ]
    damage = {"blurred": shaken, "dark": lambda picture: picture.point(lambda level: 60 * (level / 255) ** 1.5)}
    truth = planting.faults(source, out, 0, copies, damage)
    planted = {out / "pictures" / row["file"] for row in truth}
    for file in sorted(set(out.glob("pictures/test/*/*")) - planted)[::6][:20]:
        soft_ground(Image.open(file)).save(file, quality=88)
    return truth


def compare(name, folder, truth):
    pictures = folder / "pictures"
    model = pictree.fit(pictures, folder_words=True, name=False, attributes=False)
    contents = model._become(replace(model._contents, inspection=None))._contents
    findings, seconds = timed(model.audit)
    results = {"pictree": (seconds, {issue: findings["file"][findings["issue"] == issue] for issue in ISSUES})}
    np.savez(folder / "stored.npz", files=contents.pictures.files, descriptors=contents.view.descriptors.astype("f4"))
    for peer in ("cleanlab", "CleanVision") if "AUDIT_PEERS" in os.environ else ():
        command = [os.environ["AUDIT_PEERS"], "-I", Path(__file__).with_name("audit_peers.py")]
        done = subprocess.run([*command, peer, pictures, folder / "stored.npz"], capture_output=True, check=True)
        results[peer] = json.loads(done.stdout.splitlines()[-1])
    for tool, (seconds, found) in results.items():
        f1 = scores.audit([{"file": file, "issue": one} for one in found for file in found[one]], truth)
        yield name, tool, *(f1[issue] if issue in found else "-" for issue in ISSUES), seconds


def planted(data):
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            truth = planting.faults(data / "things", Path(folder), seed)
            yield from compare(f"things, seed {seed}", Path(folder), truth)
    with tempfile.TemporaryDirectory() as folder:
        truth = plant_other_faults(data / "aerial", Path(folder))
        yield from compare("aerial, other faults", Path(folder), truth)


def untouched(data):
    for name, words in (("aerial", data / "aerial" / "labels.csv"), ("web", None)):
        model = pictree.fit(data / name / "images", words=words, name=False, attributes=False)
        findings = model.audit()
        issues = ", ".join(f"{count} {issue}" for issue, count in Counter(findings["issue"]).most_common())
        yield name, f"{findings['file'].nunique() / len(model):.1%}", issues


def main(data: Path) -> None:
    print_table(["Set", "Tool", *(f"F1, {issue}" for issue in ISSUES), "Seconds"], planted(data))
    print_table(["Untouched set", "Pictures flagged", "Findings"], untouched(data))
