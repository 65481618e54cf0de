"""The labels that the user has given, as opposed to those that were spread."""

from pictree._records.columns import Column
from pictree._records.contents import Contents
from pictree._records.edits import latest_texts


def given_labels(contents: Contents) -> Column:
    said = latest_texts(contents.history, "label")
    return Column.of_texts([said.get(picture) for picture in contents.pictures.ids.tolist()])


def named_classes(contents: Contents) -> dict[str, str]:
    """Each of the names last given to `label --names`, with what its class is called now."""
    called: dict[str, str] = {}
    for edit in contents.history:
        if edit.kind == "classes":
            called = dict(zip(edit.texts, edit.texts, strict=True))
        elif edit.renamed:
            called = {name: edit.renamed[1] if now == edit.renamed[0] else now for name, now in called.items()}
    return called
