"""Before version 4, an edit did not say that its labels were the names of folders."""

from dataclasses import replace

from pictree._core.text import fold
from pictree._records.contents import Contents
from pictree._records.edits import Edit


def with_folder_labels_marked(contents: Contents) -> Contents:
    """Such an edit gave most of the pictures a label, and each the name of the folder that it is in."""
    pictures = contents.pictures

    def is_from_folders(edit: Edit) -> bool:
        if edit.kind != "label" or 2 * len(edit.pictures) <= len(pictures):
            return False
        given = zip(pictures.rows_of(edit.pictures).tolist(), edit.texts, strict=True)
        fitting = [fold(text) in fold(pictures.files[row]).split("/")[:-1] for row, text in given if row >= 0]
        return bool(fitting) and all(fitting)

    marked = [replace(edit, from_folders=True) if is_from_folders(edit) else edit for edit in contents.history]
    return contents if marked == contents.history else replace(contents, history=marked)
