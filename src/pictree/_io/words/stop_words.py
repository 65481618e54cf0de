"""Function words, which say nothing about a picture."""

from pathlib import Path

_LINES = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
STOP_WORDS = frozenset(word for line in _LINES if not line.startswith("#") for word in line.split())

# Chinese has no spaces, so these cut a run of characters into pieces.
CHINESE_STOPS = "[一这那两几][个只条辆座张位群片些棵朵头匹架艘]|正在|[的了在是和与着]"
