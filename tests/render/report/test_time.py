from datetime import datetime, timedelta

import numpy as np
import pytest

from pictree._core.run import Run
from pictree._records.columns import Column
from pictree._render.occasions import new_occasions, occasions
from pictree._render.report.payload import payload
from tests.render.exports.made import model
from tests.render.report.synthetic import planted

JULY = [datetime(2019, 7, day, 12) for day in (1, 2, 30)]


def six(tmp_path, **columns):
    """Three pictures in node 2, and three in node 3, which is below node 1."""
    return model(tmp_path, [*"abcdef"], [2, 2, 2, 3, 3, 3], on_disk=False).with_columns(**columns)


@pytest.mark.parametrize(
    ("times", "said"),
    [
        ([JULY[0]] * 3, ["all 1 July 2019"]),
        (JULY, ["all July 2019"]),
        ([*JULY[:2], None], ["mostly July 2019"]),
        ([datetime(1969, month, 1) for month in (1, 5, 12)], ["all 1969"]),
        ([JULY[0], None, None], []),
        ([datetime(year, 7, 1) for year in (2017, 2018, 2019)], []),
    ],
)
def test_a_node_is_given_the_shortest_period_that_holds_most_of_it(tmp_path, times, said):
    assert occasions(six(tmp_path, taken=Column.of_times([*times, None, None, None])))[2:] == [said, []]


def test_an_outline_says_of_a_node_only_what_is_new(tmp_path):
    contents = six(
        tmp_path,
        taken=Column.of_times(JULY * 2),
        latitude=Column.of_numbers([48.85, 48.86, 48.85, 10, 20, None]),
        longitude=Column.of_numbers([2.29, 2.3, 2.29, 10, 20, None]),
        camera=Column.of_texts([None, None, None, "Pixel 8", "Pixel 8", "X100"]),
    )
    assert new_occasions(contents) == ["all July 2019", "mostly Pixel 8", "all in one place", ""]


def photographs():
    """A picture every ten days from New Year 2019, but the last has no date."""
    contents = planted(60)
    rows = np.arange(60)
    return contents.with_columns(
        taken=Column.of_times([*(datetime(2019, 1, 1, 23, 30) + timedelta(10 * row) for row in range(59)), None]),
        latitude=Column.of_numbers(np.where(rows < 7, 48.8584, -33.9)),
        longitude=Column.of_numbers(np.where(rows < 7, 2.2945, 18.4)),
        camera=Column.of_texts(["<b>Pixel</b>" if row % 3 else "X100" for row in rows]),
        rating=Column.of_numbers(rows % 6),
    )


def test_a_report_holds_coordinates_only_when_asked_to():
    plain, asked = (payload(photographs(), Run(jobs=1), coordinates)["columns"] for coordinates in (False, True))
    assert asked.keys() - plain.keys() == {"latitude", "longitude"}


def test_the_timeline_and_the_filters_narrow_the_pictures(visit):
    page = visit(photographs(), timezone_id="Asia/Tokyo")

    def shows(count):
        page.get_by_text(f"{count} of 60 pictures").first.wait_for(state="attached")

    page.get_by_label("January 2019: 4 pictures").drag_to(page.get_by_label("March 2019: 3 pictures"))
    shows(9)
    page.get_by_label("1 January 2019: 1 picture", exact=True).click()
    shows(1)
    for query, count in {"rating=4": 20, "camera=X100&taken=2020": 7, "taken=none": 1}.items():
        page.evaluate("query => { location.hash = `#/node/0?${query}`; }", query)
        shows(count)
    page.evaluate("location.hash = '#/node/0?picture=1'")
    for text in ("11 January 2019, 23:30", "<b>Pixel</b>"):
        page.get_by_role("link", name=text, exact=True).wait_for()


def test_one_wrong_date_leaves_the_bars_to_the_others_and_a_finger_can_drag_them(visit):
    times = [datetime(1970, 1, 1), *(datetime(2019, 1, 1) + timedelta(10 * row) for row in range(59))]
    page = visit(planted(60).with_columns(taken=Column.of_times(times)), width=400, has_touch=True)
    assert page.locator(".time-bars > *").count() == 20
    assert page.get_by_role("link", name="1 picture much earlier").get_attribute("href").endswith("1970-01-01")
    page.locator(".time-bars").scroll_into_view_if_needed()
    box, finger = page.locator(".time-bars").bounding_box(), page.context.new_cdp_session(page)
    for kind, bar in (("touchStart", 0.5), ("touchMove", 1.5), ("touchMove", 2.5), ("touchEnd", None)):
        points = [{"x": box["x"] + bar * box["width"] / 20, "y": box["y"] + 30}] if bar else []
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.get_by_text("9 of 60 pictures").first.wait_for(state="attached")
