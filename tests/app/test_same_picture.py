"""What the user says of a picture follows that picture, and no other, whatever happens to its file."""

import io
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance

import pictree
from pictree._analysis.audit.stated import marks_of
from pictree._analysis.identity.pixels import first_copies
from pictree._analysis.labels.given import given_labels
from pictree._io.store.migration.folder_labels import with_folder_labels_marked
from tests.io.inputs.made import packet

pytestmark = pytest.mark.filterwarnings("ignore:The folders have changed")
PHOTOS = 18


def photo(number):
    """Blotches on stripes, which run one of three ways."""
    rows, columns = np.mgrid[:72, :96]
    stripes = 45 * np.sin([rows, columns, rows + columns][number % 3] / 2)[..., None]
    blotches = Image.fromarray(np.random.default_rng(number).integers(50, 200, (9, 12, 3), np.uint8))
    pixels = np.asarray(blotches.resize((96, 72), Image.Resampling.BICUBIC)) + stripes
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def write(file, image):
    file.parent.mkdir(parents=True, exist_ok=True)
    image.save(file, quality=92)


def tag(file, *keywords):
    """Set the keywords of a JPEG as ExifTool does, without touching its pixels."""
    data, body = file.read_bytes()[2:], b"http://ns.adobe.com/xap/1.0/\0" + packet(keywords)
    data = data[2 + int.from_bytes(data[2:4]) :] if data.startswith(b"\xff\xe1") else data
    file.write_bytes(b"\xff\xd8\xff\xe1" + (len(body) + 2).to_bytes(2) + body + data)


def retouch(file, change=lambda image: ImageEnhance.Brightness(image).enhance(1.15)):
    write(file, change(Image.open(io.BytesIO(file.read_bytes()))))


def said(model):
    """For each file that is shown: its given label, its mark, its node and its words."""
    contents = model._visible
    pictures, nodes = contents.pictures, contents.tree.ids[contents.tree.pictures.node]
    marks = {row: mark.action for row, mark in marks_of(contents).items()}
    facts = zip(
        given_labels(contents).cells(), map(marks.get, range(len(pictures))), nodes, pictures.words, strict=True
    )
    return dict(zip(pictures.files, facts, strict=True))


def changes(model, **options):
    return set(model.sync(**options).itertuples(index=False, name=None))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    home = tmp_path_factory.mktemp("photos")
    for number in range(PHOTOS):
        write(file := home / "photos" / "abc"[number % 3] / f"{number:02}.jpg", photo(number))
        tag(file, *["secret"] * (number < 4), "old")
    pictree.fit(home / "photos", output=home / "out", features="hog", jobs=1, progress=False)
    return home


@pytest.fixture
def library(original, tmp_path):
    shutil.copytree(original / "photos", tmp_path / "photos")
    return pictree.load(original / "out", jobs=1, progress=False).relink(tmp_path / "photos"), tmp_path / "photos"


def test_a_folder_that_was_away_comes_back_with_all_that_was_said(library, tmp_path):
    model, folder = library
    model.label({"a/00.jpg": "cat"}).mark({"a/03.jpg": "remove"}).drop("a/06.jpg")
    model.move(said(model)["b/01.jpg"][2], "a/09.jpg").new_node(0, ["a/12.jpg", "a/15.jpg"], name="mine")
    before = said(model)
    (folder / "a").rename(tmp_path / "away")
    assert {change for _, change, _ in changes(model)} == {"deleted"}
    model = pictree.load(model.save(tmp_path / "out"), jobs=1, progress=False).refit()
    (tmp_path / "away").rename(folder / "a")
    (folder / "a/06.jpg").rename(folder / "renamed.jpg")
    retouch(folder / "a/00.jpg")
    assert ("a/03.jpg", "new", "a/03.jpg") in changes(model) and not changes(model)
    after = said(model)
    assert after.keys() == before.keys() and model._contents.missing is None
    assert (after["a/00.jpg"][0], after["a/03.jpg"][1]) == ("cat", "remove")
    assert all(after[f"a/{number:02}.jpg"] == before[f"a/{number:02}.jpg"] for number in (9, 12, 15))


def test_a_missing_picture_follows_a_merge_and_an_undo(library, tmp_path):
    model, folder = library
    first, second, third = (
        int(model.new_node(0, [f"b/{n:02}.jpg"]).export("history").node.iloc[-1]) for n in (1, 4, 7)
    )
    model.move(first, "a/00.jpg").move(third, "a/00.jpg")
    (folder / "a/00.jpg").rename(tmp_path / "away.jpg")
    model.sync()
    model.undo().merge(second, first)
    (tmp_path / "away.jpg").rename(folder / "c/back.jpg")
    model.sync()
    assert said(model)["c/back.jpg"][2] == second


@pytest.mark.parametrize("backup", ["a/03.jpg_original", "a/03 copy.jpg"])
@pytest.mark.parametrize("edit", [lambda file: tag(file, "new"), retouch], ids=["tags", "pixels"])
def test_a_file_that_is_edited_in_place_keeps_its_label_from_its_backup(library, backup, edit):
    model, folder = library
    model.label({"a/03.jpg": "cat"})
    shutil.copy2(folder / "a/03.jpg", folder / backup)
    edit(folder / "a/03.jpg")
    assert ("a/03.jpg", "changed", "") in changes(model) and said(model)["a/03.jpg"][0] == "cat"


def test_add_tells_pictures_apart_as_sync_does(library):
    model, folder = library
    model.label({"a/00.jpg": "tagged", "b/01.jpg": "moved", "c/02.jpg": "replaced", "a/03.jpg": "retouched"})
    model.drop("b/04.jpg")
    tag(folder / "a/00.jpg", "new")
    (folder / "b/01.jpg").rename(folder / "b/moved.jpg")
    write(folder / "c/02.jpg", photo(50))
    retouch(folder / "a/03.jpg")
    tag(shutil.copy(folder / "b/04.jpg", folder / "b/copy.jpg"), "copy")
    now = said(model.add(folder))
    assert len(now) == PHOTOS - 1 and now["a/00.jpg"][3] == ["new"] and not changes(model)
    assert [now[file][0] for file in ("a/00.jpg", "b/moved.jpg", "c/02.jpg", "a/03.jpg")] == [
        *("tagged", "moved", None, "retouched")
    ]


def test_each_kind_of_retouching_keeps_a_label_and_another_photograph_gets_none(library):
    model, folder = library
    edits = [
        lambda image: image.convert("L"),
        lambda image: image.crop((12, 6, 90, 66)),
        lambda image: image.rotate(90, expand=True),
        lambda image: image.resize((192, 144)),
        lambda image: photo(51),
        lambda image: image.transform(image.size, Image.Transform.AFFINE, (1, 0, 3, 0, 1, 2)),  # the next shot
    ]
    files = [f"a/{number:02}.jpg" for number in range(0, PHOTOS, 3)]
    model.label(dict.fromkeys([*files, "b/01.jpg"], "cat"))
    for file, edit in zip(files, edits, strict=True):
        retouch(folder / file, edit)
    write(folder / "b/01.png", Image.open(folder / "b/01.jpg").resize((48, 36)))
    (folder / "b/01.jpg").unlink()
    assert {(files[4], "deleted", ""), (files[4], "new", "")} <= changes(model)
    assert [said(model)[file][0] for file in [*files, "b/01.png"]] == ["cat"] * 4 + [None, None, "cat"]


def test_another_bill_of_the_same_layout_is_no_retouching(library):
    def bill(total, note=""):
        page = Image.new("RGB", (420, 600), "white")
        for line, text in enumerate(["Corner shop", "Receipt", "Thank you", total, note]):
            ImageDraw.Draw(page).text((30, 40 + 100 * line), text, "black", font_size=28)
        return page

    model, folder = library
    write(folder / "scan.png", bill("Total 17.40"))
    model.sync()
    model.label({"scan.png": "March"})
    for page, label in ((bill("Total 17.40", "Paid"), "March"), (bill("Total 82.15", "Paid"), None)):
        write(folder / "scan.png", page)
        model.sync()
        assert said(model)["scan.png"][0] == label


def test_a_frame_with_a_defect_too_small_for_a_thumbnail_is_no_copy(library):
    model, folder = library
    frame = photo(60).resize((1600, 1200))
    write(folder / "frame.png", frame)
    model.sync()
    model.drop("frame.png")
    write(folder / "same.bmp", frame)
    frame.putpixel((800, 600), tuple(level ^ 1 for level in frame.getpixel((800, 600))))
    write(folder / "defect.png", frame)
    assert changes(model) == {("defect.png", "new", "")}
    pictures = model._contents.pictures
    assert pictures.thumbnails[-1] == pictures.thumbnails[-2] and len(set(first_copies(pictures, 1))) == len(pictures)


def test_words_and_ratings_follow_files_and_sidecars_and_a_table_keeps_its_own(library):
    model, folder = library
    model.add(folder, words={"a/00.jpg": "listed"})
    rated = b'<r:Description xmlns:a="http://ns.adobe.com/xap/1.0/" a:Rating="%d"'
    for stars in (5, 2):
        (folder / "b/01.jpg.xmp").write_bytes(
            packet([f"word{stars}"]).replace(b"<r:Description", rated % stars, 1) + b" " * stars
        )
        assert changes(model) == {("b/01.jpg", "changed", "")}
        assert model.export().set_index("file").rating["b/01.jpg"] == stars
    tag(folder / "a/00.jpg")
    (folder / "b/01.jpg").rename(folder / "b/alone.jpg")
    model.sync()
    assert said(model)["a/00.jpg"][3] == ["listed"] and set(said(model)["b/alone.jpg"][3]) == {"word2", "secret", "old"}
    model.export_xmp(folder)
    assert changes(model) <= {("b/alone.jpg", "changed", "")}


@pytest.mark.parametrize("listed", [False, True])
def test_a_model_of_an_older_format_withdraws_words_only_if_all_came_from_files(library, listed):
    model, folder = library
    if listed:
        model.add(folder, words={"a/00.jpg": "listed", "b/01.jpg": "listed"})
    model.label({"a/00.jpg": "cat"})
    older = replace(model._contents.pictures, file_words=None, sidecars=None, stamps=None, origins=[])
    model._become(replace(model._contents, pictures=older))
    tag(folder / "a/00.jpg")
    assert changes(model) == {("a/00.jpg", "changed", "")} and said(model)["a/00.jpg"][0] == "cat"
    assert set(said(model)["a/00.jpg"][3]) == ({"secret", "old", "listed"} if listed else set())


def test_a_label_from_a_folder_follows_the_folder_and_one_by_hand_does_not(library):
    model, folder = library
    model.label(folder_words=True, unsorted="c").label({"a/03.jpg": "by hand"})
    (folder / "a").rename(folder / "cats")
    (folder / "b/01.jpg").rename(folder / "cats/01.jpg")
    (folder / "b/04.jpg").rename(folder / "c/04.jpg")
    model.sync()
    files = "cats/00.jpg", "cats/01.jpg", "cats/03.jpg", "c/04.jpg", "b/07.jpg"
    assert [said(model)[file][0] for file in files] == ["cats", "cats", "by hand", None, "b"]


def test_an_older_models_labels_are_known_to_be_from_folders_only_if_most_pictures_have_them(library):
    model, _ = library
    model.label({"a/00.jpg": "a", "b/01.jpg": "b"}).label({file: file[0] for file in said(model)})
    model.label(dict.fromkeys(said(model), "a"))
    assert [edit.from_folders for edit in with_folder_labels_marked(model._contents).history] == [False, True, False]


class Life:
    """Random edits, file operations and syncs, beside a plain record of what was said of each photograph."""

    def __init__(self, model, folder, seed):
        self.model, self.folder, self.random = model, folder, random.Random(seed)
        self.files = {file: int(file[-6:-4]) for file in said(model)}  # the photograph in each
        self.synced, self.away, self.made = dict(self.files), [], 100
        self.labels, self.marks, self.nodes, self.dropped = {}, {}, {}, set()
        self.retouched = set()  # since the last sync; these stay where they are, as nothing else would tell them

    def pick(self, among=None):
        return self.random.choice(sorted(set(self.files if among is None else among) - self.retouched))

    def name(self):
        self.made += 1
        return f"{self.random.choice('abcd')}/{self.made}.jpg"

    def is_single(self, file):
        return [*self.files.values(), *(number for _, number in self.away)].count(self.files[file]) == 1

    def put(self, file, data, number):
        (self.folder / file).parent.mkdir(exist_ok=True)
        (self.folder / file).write_bytes(data)
        self.files[file] = number

    def take(self, file):
        data = (self.folder / file).read_bytes()
        (self.folder / file).unlink()
        return data, self.files.pop(file)

    def say(self):
        shown = said(self.model)
        file = self.pick(file for file in shown if self.files.get(file) == self.synced[file] and self.is_single(file))
        number, kind = self.files[file], self.random.randrange(4)
        if kind == 0:
            self.labels[number] = f"label {number}"
            self.model.label({file: self.labels[number]})
        elif kind == 1:
            self.marks[number] = "keep"
            self.model.mark({file: "keep"})
        elif kind == 2:
            self.nodes[number] = shown[self.pick(shown)][2]
            self.model.move(self.nodes[number], file)
        else:
            self.dropped.add(number)
            self.model.drop(file)

    def rename(self):
        self.put(self.name(), *self.take(self.pick()))

    def swap(self):
        one = self.pick()
        first, other = self.take(one), self.pick()
        self.put(one, *self.take(other))
        self.put(other, *first)

    def copy(self):
        file = self.pick()
        if self.files[file] not in self.marks:  # which is about one file of several
            self.put(self.name(), (self.folder / file).read_bytes(), self.files[file])

    def tag(self):
        if self.is_single(file := self.pick()):
            tag(self.folder / file, self.name())

    def retouch(self):
        if self.is_single(file := self.pick()) and self.synced.get(file) == self.files[file]:
            retouch(self.folder / file, lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT))
            self.retouched.add(file)

    def overwrite(self):
        self.away.append(self.take(file := self.pick()))
        self.made += 1
        write(self.folder / file, photo(self.made))
        self.files[file] = self.made

    def leave(self):
        self.away.append(self.take(self.pick()))

    def come_back(self):
        if self.away:
            self.put(self.name(), *self.away.pop(self.random.randrange(len(self.away))))

    def sync(self):
        self.model.sync()
        self.synced, self.retouched, shown = dict(self.files), set(), said(self.model)
        assert shown.keys() == {file for file, number in self.files.items() if number not in self.dropped}
        for number in {self.files[file] for file in shown}:
            labels, marks, nodes, _ = zip(*(shown[file] for file in shown if self.files[file] == number), strict=True)
            assert set(labels) - {None} == {self.labels.get(number)} - {None}
            assert set(marks) - {None} == {self.marks.get(number)} - {None}
            assert number not in self.nodes or self.nodes[number] in nodes


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_edits_file_operations_and_syncs_loses_or_misgives_anything(library, seed, tmp_path):
    life = Life(*library, seed)
    steps = [life.rename, life.swap, life.copy, life.tag, life.retouch, life.overwrite, life.leave, life.come_back]
    for _ in range(6):
        for step in [life.say] * 3 + life.random.choices(steps, k=7):
            step()
        life.sync()
    life.model = pictree.load(life.model.save(tmp_path / "out"), jobs=1, progress=False)
    while life.away:
        life.come_back()
    life.sync()
