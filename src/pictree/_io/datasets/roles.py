"""The words in a name that tell a picture from its annotations: `images/a.jpg`, `masks/a.png` and `labels/a.txt`."""

import functools
from pathlib import Path

from pictree._io.datasets.folders import PICTURE_WORDS, name_words
from pictree._io.pictures.files import list_folders


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DEPTH_WORDS = _words("depth depths depthmap depthmaps disparity")
ROLE_WORDS = DEPTH_WORDS | _words(
    "mask masks seg segs segmentation segmentations gt truth groundtruth label labels annotation annotations ann anns "
    "trimap trimaps matte mattes alpha semantic instance xml xmls"
)
# As in `SegmentationClass`, `ground_truth`, `leftImg8bit` and `img_dir`.
_BESIDE_ROLES = PICTURE_WORDS | _words("class object ground fine coarse map maps dir input original sat color colour")
_LEVELS = 3  # how far above a picture the folder of its annotations may branch off


def parts_of(name: str, is_file: bool = False) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What a name has in common with those of its companions, and the words that make it an annotation."""
    words = name_words(name.replace("leftImg8bit", ""))
    roles = tuple(word for word in words if word in ROLE_WORDS)
    if is_file and roles and words[0] not in ROLE_WORDS:  # what follows only tells several apart, as in `a_mask_2`
        words = words[: words.index(roles[0])]
    return tuple(word for word in words if word not in ROLE_WORDS and word not in _BESIDE_ROLES), roles


class AnnotationFolders:
    """Finds the folders that hold the annotations of a folder of pictures. Each folder is listed once."""

    def __init__(self) -> None:
        self._inside = functools.cache(_annotation_folders)

    def __call__(self, folder: Path) -> list[Path]:
        found = [*self._inside(folder).get((), [])]
        for above in [folder, *folder.parents][:_LEVELS]:
            common, roles = parts_of(above.name)
            for sibling in [] if roles else self._inside(above.parent).get(common, []):
                inner = self._inside(sibling).get((), [])  # `annotations` may hold `trimaps` and `xmls`
                found += [one / folder.relative_to(above) for one in (sibling, *inner)]
        return list(dict.fromkeys(found))


def _annotation_folders(parent: Path) -> dict[tuple[str, ...], list[Path]]:
    found: dict[tuple[str, ...], list[Path]] = {}
    for name in list_folders(parent):
        common, roles = parts_of(name)
        if roles:
            found.setdefault(common, []).append(parent / name)
    return found
