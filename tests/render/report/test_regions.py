"""The regions and the attributes of a picture, in a browser."""

from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from pictree._records.blobs import Blobs
from pictree._records.columns import Column
from tests.render.report.synthetic import planted

TOP, BOTTOM, CORNER = (0.5, 0.1), (0.5, 0.9), (0.1, 0.1)


def lit(page, kind, *points):
    """Whether the picture shows unveiled at each point."""
    return page.locator(f".spotlight.{kind} canvas").evaluate(
        """(canvas, points) => {
            const context = new OffscreenCanvas(100, 100).getContext("2d", { willReadFrequently: true });
            context.drawImage(canvas, 0, 0, 100, 100);
            return points.map(([x, y]) => !context.getImageData(100 * x, 100 * y, 1, 1).data[3]);
        }""",
        list(map(list, points)),
    )


def test_regions_light_what_is_below_the_root_and_say_when_nothing_is(visit):
    contents = planted()
    levels = Blobs.of([bytes(16) if picture == 25 else own for picture, own in enumerate(contents.tree.regions.levels)])
    tree = replace(contents.tree, regions=replace(contents.tree.regions, levels=levels), is_subject=np.arange(10) == 1)
    tree = replace(tree, stability=np.ones(10), pictures=replace(tree.pictures, subject_probability=np.ones(120)))
    page = visit(replace(contents, tree=tree), "#/node/5?picture=15")
    expect(page.locator(".regions .caption")).to_have_text("What put it in “kind1”")
    expect(page.locator(".levels .name")).to_have_text(["kind5", "kind1", "The rest of the picture"])
    expect(page.locator(".levels .hint").last).to_have_text("covers 50% of the picture")
    assert lit(page, "regions", TOP, BOTTOM) == [False, True]
    page.locator(".levels .part").last.hover()
    expect(page.locator(".regions .caption")).to_have_text("The rest of the picture")
    assert lit(page, "regions", TOP, BOTTOM) == [True, False]
    page.keyboard.press("ArrowRight")
    expect(page.locator(".regions .caption")).to_have_text("No clear region")


def test_a_crop_of_the_gallery_opens_its_attributes_heat_map(visit):
    """Attribute 0 lies in the top left corner of its pictures, and attribute 1 along the bottom."""
    contents, index = planted(attributes=2), np.arange(120)
    present = np.stack([index % 3 == 0, index % 4 == 0], axis=1)
    maps = np.zeros((2, 4, 4), np.uint8)
    maps[0, :2, :2], maps[1, 3] = 255, 255
    attributes = replace(
        contents.attributes,
        strengths=np.float32(present * [2, 1]),
        probabilities=np.float16(present * [0.97, 0.8]),
        heat=Blobs.of([maps[own].tobytes() for own in present]),
    )
    labels = Column.of_texts(["<b>boat" if picture % 8 == 0 else "car" for picture in index])
    page = visit(replace(contents, attributes=attributes).with_columns(label=labels), "#/attributes")
    expect(page.locator(".shortcut h3")).to_have_text("“<b>boat” goes with Attribute 1")
    page.locator("[data-attribute='1'] a.shot:has(.crop)").first.click()
    expect(page.locator(".heat .caption")).to_have_text("Where it has “Attribute 1”")
    expect(page.locator(".heat")).to_be_visible()
    expect(page.locator(".traits .hint")).to_have_text(["probability 97%", "probability 80%"])
    expect(page.locator(".hint + .traits .name")).to_have_text(["Attribute 1"])  # set apart as a likeness
    assert lit(page, "heat", CORNER, BOTTOM) == [False, True]
    page.locator(".traits .part").first.hover()
    expect(page.locator(".heat .caption")).to_have_text("Where it has “Attribute 0”")
    assert lit(page, "heat", CORNER, BOTTOM) == [True, False]
