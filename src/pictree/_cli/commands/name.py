"""`pictree name`."""

from __future__ import annotations

from typing import Annotated

from pictree._cli import options as o
from pictree._cli.terminal import print_result, working


def name(
    model: o.ModelFolder,
    vocabulary: o.Vocabulary = None,
    exact: o.Exact = False,
    replace: Annotated[bool, o.option("--replace", "Also replace names made from your tags.", panel="Naming")] = False,
    weights: Annotated[
        str | None, o.option("--weights", "SigLIP's files, in place of the download.", "DIR", "Naming")
    ] = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    quiet: o.Quiet = False,
) -> None:
    """Look at every picture, for names, keywords and search by any text.

    `fit` does this by default. It downloads the SigLIP network, about 800 MB, once.
    """
    from pictree._app import name as naming
    from pictree._app import storing
    from pictree._core.checks import as_path

    folder = as_path(model)
    with working(quiet, jobs, device) as run:
        stored = storing.change(folder, lambda old: naming.name(old, vocabulary, exact, weights, run, replace), run)
    print_result(stored.contents, folder)
