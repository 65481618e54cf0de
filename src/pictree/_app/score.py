"""`score`: the attributes of new pictures."""

from pictree._analysis.attributes.score import score as score_rows
from pictree._app.sources import Source, seen_through
from pictree._core.checks import PathLike
from pictree._core.run import Run
from pictree._records.contents import Contents, attributes_of
from pictree._render.tables.attributes import scores_table
from pictree._render.tables.table import Table


def score(contents: Contents, source: Source, weights: PathLike | None, run: Run, probabilities: bool = False) -> Table:
    """The strengths of the attributes in new pictures, or their `probabilities`, in the columns of the model's own."""
    attributes = attributes_of(contents)
    extracted = seen_through(contents.attribute_view or contents.view, source, weights, run)
    files = [picture.file for picture in extracted.found]
    scores = score_rows(attributes, extracted.descriptors, extracted.patches, run.jobs)
    return scores_table(contents, files, scores, probabilities)
