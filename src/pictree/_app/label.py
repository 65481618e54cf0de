"""`label`: labels that the user gives, and their spread to all other pictures."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from pictree._analysis.audit.stated import classes_of
from pictree._analysis.labels.columns import LABEL_COLUMNS, known_classes, label_columns
from pictree._analysis.labels.given import given_labels, named_classes
from pictree._analysis.labels.graph import Graph
from pictree._core.checks import counted
from pictree._core.errors import PictreeError
from pictree._core.text import clean, fold
from pictree._records.contents import Contents, tree_of
from pictree._records.edits import Edit, latest_texts

_LONGEST_LABEL = 200
_SURE = 0.9


def label(
    contents: Contents, labels: Mapping[int, str], from_folders: bool = False, unsorted: str | None = None
) -> Contents:
    """Give a label to each picture, by its id, and spread all labels again. An empty one takes a label back."""
    tree_of(contents)
    if (contents.pictures.rows_of(list(labels)) < 0).any():
        raise PictreeError("Some of these pictures are no longer in the model.")
    said = latest_texts(contents.history, "label")
    others = {text for picture, text in said.items() if picture not in labels}
    spelled = spellings(labels.values(), [*named_classes(contents).values(), *others])
    new = {int(picture): spelled[text] for picture, text in labels.items() if spelled[text] != said.get(picture, "")}
    if not new:
        return contents
    texts, pictures = set(new.values()), counted(len(new), "picture")
    summary = f"Labelled {pictures}" if any(texts) else f"Took back the labels of {pictures}"
    summary += f' as "{min(texts)}"' if len(texts) == 1 and any(texts) else ""
    edit = Edit("label", summary, pictures=list(new), texts=list(new.values()))
    edit = replace(edit, from_folders=from_folders, unsorted=unsorted)
    return with_labels(replace(contents, history=[*contents.history, edit]))


def label_node(contents: Contents, node_id: int, text: str) -> Contents:
    """Give one label to every picture that is now at a node or below it."""
    tree = tree_of(contents)
    inside = tree.shape.below(tree.row_of(node_id))[tree.pictures.node] & contents.kept()
    return label(contents, dict.fromkeys(contents.pictures.ids[inside].tolist(), text))


def rename_class(contents: Contents, old: str, new: str) -> Contents:
    """In one edit, wherever the class came from. If there is a class `new` already, the two are joined."""
    known = {fold(text): text for text in known_classes(contents)}
    if fold(old) not in known:
        raise PictreeError(f"There is no class {old!r}.")
    old = known.pop(fold(old))
    if not (new := spellings([new], known.values())[new]):
        raise PictreeError("A class needs a name.")
    if new == old:
        return contents
    stated = zip(contents.pictures.ids.tolist(), classes_of(contents).cells(), strict=True)
    said = {**dict(stated), **latest_texts(contents.history, "label")}  # also of pictures that are away
    pictures = [picture for picture, text in said.items() if text == old]
    summary = f'Renamed the class "{old}" to "{new}"'
    edit = Edit("label", summary, pictures=pictures, texts=[new] * len(pictures), renamed=[old, new])
    return with_labels(replace(contents, history=[*contents.history, edit]))


def with_labels(contents: Contents) -> Contents:
    """`contents` with the columns `label` and `label_probability` as its history implies, or without them."""
    if contents.tree and (labels := label_columns(contents, Graph.of(contents.tree))):
        return contents.with_columns(**labels)
    columns = contents.pictures.columns
    if columns.keys().isdisjoint(LABEL_COLUMNS):
        return contents
    others = {name: column for name, column in columns.items() if name not in LABEL_COLUMNS}
    return replace(contents, pictures=replace(contents.pictures, columns=others))


def progress_of(contents: Contents) -> str:
    """A few sentences on how far the labelling has come."""
    columns, given = contents.pictures.columns, given_labels(contents)
    if "label" not in columns:
        return "No picture has a label."
    labels, classes = columns["label"], counted(len(columns["label"].texts), "class", "classes")
    if not given.texts:
        chances = columns["label_probability"].values
        return (
            f"Named {classes}. {int((chances >= 0.5).sum()):,} of {counted(len(chances), 'picture')} probably belong "
            f"to one, and {int((chances >= _SURE).sum()):,} have a probability of {_SURE} or more."
        )
    told = [f"{counted(int(given.known.sum()), 'label')} given, in {classes}."]
    if len(chances := columns["label_probability"].values[labels.known & ~given.known]):
        told.append(
            f"Spread to {counted(len(chances), 'picture')}: about {chances.mean():.0%} should be right, "
            f"and {int((chances >= _SURE).sum()):,} have a probability of {_SURE} or more."
        )
    if strangers := int((~labels.known).sum()):
        told.append(f"No label yet for {counted(strangers, 'picture')} unlike any that you have labelled.")
    return " ".join(told)


def spellings(texts: Iterable[str], classes: Iterable[str]) -> dict[str, str]:
    """Each of `texts`, tidied, and spelled as the class that it differs from only in letter case if there is one."""
    known = {fold(text): text for text in classes}
    return {text: known.setdefault(fold(text), _checked(text)) for text in dict.fromkeys(texts)}


def _checked(text: str) -> str:
    if len(text := clean(text)) > _LONGEST_LABEL:
        raise PictreeError(f"A label can have {_LONGEST_LABEL} characters at most; {text[:30]!r}... has {len(text)}.")
    return text
