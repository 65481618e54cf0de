"""Telling what a file is: from its name while searching, and from its first bytes when it is read."""

import re

from pictree._core.errors import PictreeError

HEAD_BYTES = 64


class Unreadable(PictreeError):
    """A file that has to be skipped. The message is the reason alone, without the file's name."""

    @property
    def reason(self) -> str:
        return str(self)


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


RAW_SUFFIXES = _suffixes("3fr arw cr2 cr3 crw dng erf iiq kdc mrw nef nrw orf pef raf rw2 rwl sr2 srw")
DEVELOPED_SUFFIXES = _suffixes("jpg jpeg heic heif hif")  # what a camera saves beside a raw file
# A file named like this is meant as a picture, so it is reported if it cannot be read.
PICTURE_SUFFIXES = (
    RAW_SUFFIXES
    | DEVELOPED_SUFFIXES
    | _suffixes("jpe jfif mpo png apng gif bmp tif tiff webp avif jp2 jxl pbm pgm ppm pnm")
)
_ARCHIVE_ENDINGS = (".zip", ".cbz", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
# Media that are not read, and so are counted under these nouns.
UNREAD_KINDS = {
    suffix: kind
    for kind, names in {
        "video": "3gp avi flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf webm wmv",
        "PDF file": "pdf",
        "SVG drawing": "svg svgz",
        "vector drawing": "ai cdr emf eps wmf",
        "editor document": "afphoto kra ora psb psd xcf",
        "scientific image": "czi dcm fit fits lif mrc nd2 ndpi nii svs",
        "picture in an unread format": "dds exr hdr icns ico jxr pcx qoi tga x3f",
        "sound file": "aac flac m4a mp3 ogg wav",
        "7z or RAR archive": "7z cbr rar",
    }.items()
    for suffix in _suffixes(names)
}
# Files that often lie among pictures. Only a file with none of the suffixes above or these is opened to see what it is.
OTHER_SUFFIXES = _suffixes(
    "aae caption cls cof cop cos cot css csv db doc docx dop gpx gz htm html ini js json jsonl log lrcat lrv md "
    "npy npz parquet pp3 pptx prj pt py safetensors tfw thm toml tsv txt xls xlsx xml xmp yaml yml"
)

# Groups are named as Pillow names the formats. AVIF is a kind of HEIF, and CR2 a kind of TIFF, so they come first.
_SIGNATURES = re.compile(
    rb"(?P<JPEG>\xff\xd8\xff)"
    rb"|(?P<PNG>\x89PNG\r\n\x1a\n)"
    rb"|(?P<GIF>GIF8[79]a)"
    rb"|(?P<RAW>II\*\0....CR\x02|....ftypcrx |FUJIFILMCCD-RAW|IIR[OS]\x08\0|MMOR\0\0|IIU\0.\0\0\0|\0MRM|II....HEAPCCDR)"
    rb"|(?P<JXL>\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n)"
    rb"|(?P<TIFF>II[*+]\0|MM\0[*+])"
    rb"|(?P<WEBP>RIFF....WEBP)"
    rb"|(?P<BMP>BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0)"
    rb"|(?P<AVIF>....ftyp(?:....){0,8}avi[fs])"
    rb"|(?P<HEIF>....ftyp(?:hei[cxms]|hev[cxms]|mif1|msf1))"
    rb"|(?P<JPEG2000>\0\0\0\x0cjP  \r\n\x87\n|\xff\x4f\xff\x51)"
    rb"|(?P<PPM>P[1-6]\s+(?:#|\d+\s+\d+\s))",
    re.DOTALL,
)


def format_of(head: bytes) -> str | None:
    """The format of a file that begins with `head`, or None if it is not a picture that pictree reads."""
    match = _SIGNATURES.match(head)
    return match.lastgroup if match else None


def suffix_of(name: str) -> str:
    dot = name.rfind(".")
    return name[dot:].lower() if dot > name.rfind("/") else ""


def stem_of(name: str) -> str:
    return name[: len(name) - len(suffix_of(name))]


def is_archive(name: str) -> bool:
    return name.lower().endswith(_ARCHIVE_ENDINGS)
