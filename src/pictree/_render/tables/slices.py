"""What `evaluate` and `compare` find, as tables."""

from pictree._analysis.slices.failures import Evaluation
from pictree._analysis.slices.search import Slice
from pictree._records.contents import Contents, tree_of
from pictree._render.summary import attribute_label, node_label
from pictree._render.tables.table import Table

EXAMPLES = 5


def slice_cells(contents: Contents, where: Slice) -> tuple[str, int, str]:
    """Its kind, id and name."""
    if where.kind == "node":
        return "node", int(tree_of(contents).ids[where.row]), node_label(contents, where.row)
    return "attribute", where.row, "opposite of " * (where.sign < 0) + attribute_label(contents, where.row)


def failures_table(contents: Contents, evaluation: Evaluation) -> Table:
    """`label` and `prediction` are the commonest mistake."""
    rows, files = [], contents.pictures.files
    for failure in evaluation.failures(contents):
        wrong, rates = failure.wrong, (len(failure.wrong) / failure.pictures, failure.rate_elsewhere)
        figures = failure.pictures, len(wrong), *(round(rate, 4) for rate in rates)
        examples = [files[row] for row in failure.examples(EXAMPLES)]
        rows.append((*slice_cells(contents, failure.where), *figures, *evaluation.mistakes(wrong[:1])[0], examples))
    columns = "kind id name pictures errors error_rate error_rate_elsewhere label prediction examples"
    return Table(columns.split(), rows)
