"""How quickly `pictree serve` answers an edit of a planted model of 100,000 pictures, and how much it sends."""

import json
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import print_table, timed
from pictree._core.run import Progress, Run
from pictree._io.store.writer import writing
from pictree._server.serving import serving
from pictree._server.state import State
from tests.render.report.synthetic import jpeg, planted, random_parents
from tests.server.tab import Tab

NODES, REPEATS = 3_000, 3


def main(data: Path, count: int = 100_000) -> None:
    contents = planted(count, random_parents(NODES), 0, [jpeg(0)])
    vectors = contents.view.descriptors.astype(np.float16)
    placing = replace(contents.tree.geometry, axes=np.eye(48), vectors=vectors, node_centres=np.zeros((NODES, 48)))
    tree = replace(contents.tree, geometry=placing, is_subject=contents.tree.shape.depths() == 2)
    edits = {
        "Move 100 pictures, and find their followers": lambda n: ("move", {"target": 20, "pictures": hundred(n)}),
        "Make a node of 100 pictures": lambda n: ("new", {"target": 0, "pictures": hundred(n + 10)}),
        "Merge two subjects": lambda n: ("merge", {"target": 10 + n, "node": 15 + n}),
        "Split a leaf": lambda n: ("split", {"node": NODES - 1 - n}),
        "Rename": lambda n: ("rename", {"node": 1, "text": f"name {n}"}),
        "Drop 100 pictures": lambda n: ("drop", {"pictures": hundred(n + 20)}),
        "Undo": lambda n: ("undo", {}),
        "Label 100 pictures, and spread the labels": lambda n: ("label", {"text": str(n), "pictures": hundred(n)}),
    }
    with tempfile.TemporaryDirectory() as scratch:
        with writing(Path(scratch), Progress()) as writer:
            stored = writer.commit(replace(contents, tree=tree), {}, "")
        with serving(writer.folder, 0, Run()) as address:
            tab = Tab(address, State(stored).head())
            rows = []
            for title, edit in edits.items():
                runs = [answered(tab, *edit(n)) for n in range(REPEATS)]
                rows.append((title, *map(statistics.median, zip(*runs, strict=True))))
            # With the report marked as current, the server does not write it again on stopping.
            with writing(writer.folder, Progress()) as writer:
                writer.commit(stored.contents, {}, "", stored.known)
    print_table([f"On {count:,} pictures", "Seconds", "Answer, kB"], rows)


def hundred(n: int) -> list[int]:
    return list(range(100 * n, 100 * n + 100))


def answered(tab: Tab, kind: str, fields: dict) -> tuple[float, float]:
    answer, seconds = timed(lambda: tab.edit(kind, **fields))
    return seconds, len(json.dumps(answer)) / 1e3
