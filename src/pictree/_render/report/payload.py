"""A model as the JSON that the page's `data.js` reads, gathered from one function for each topic.

A topic returns a dictionary whose entries become those of `model` in the page. An array is packed, and arrives flat,
as a typed array. Each list under "perNode" has one value for each node, which arrives as a property of that node.
"""

from typing import Any

import numpy as np

from pictree._core.run import Run
from pictree._records.contents import Contents
from pictree._render.report.attributes import attribute_payload
from pictree._render.report.failures import failure_payload
from pictree._render.report.labels import label_payload
from pictree._render.report.nodes import atom_payload, tree_payload
from pictree._render.report.packing import packed
from pictree._render.report.pictures import file_payload, word_payload
from pictree._render.report.review import review_payload
from pictree._render.report.search import search_payload
from pictree._render.report.time_and_place import coordinate_payload, time_payload
from pictree._render.report.trust import trust_payload

_LONG_LIST = 20_000  # which is packed too, as a browser is slow to read through a long page


def payload(contents: Contents, run: Run, coordinates: bool = False) -> dict[str, Any]:
    topics = (
        file_payload,
        word_payload,
        search_payload,
        tree_payload,
        atom_payload,
        label_payload,
        time_payload,
        *([coordinate_payload] if coordinates else []),
        attribute_payload,
        failure_payload,
        review_payload,
        trust_payload,
    )
    model: dict[str, Any] = {"columns": {}, "perNode": {}}
    for topic in topics:
        for name, value in topic(contents, run).items():
            if name == "perNode":
                model[name].update(value)
            elif isinstance(value, np.ndarray) or (isinstance(value, list) and len(value) > _LONG_LIST):
                model["columns"][name] = packed(value)
            else:
                model[name] = value
    return model
