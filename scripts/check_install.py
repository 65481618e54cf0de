"""Build the wheel, install it with no extra into an empty environment outside the checkout, and run the manual's
tutorial and every other command."""

import argparse
import csv
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# After the tutorial, each line is run as `pictree LINE`, and must print the text beside it.
STEPS = {
    "scan photos --words words.parquet --format csv": "bands.tif,64,64,unusual,ok",
    "add out photos --words words.parquet": "",
    "export out --format csv": "tile.jxl",
    "export out --xmp sidecars": "",
    "place out new.jpg --format csv": "label_probability",
    "tag out new.jpg --top 1": "cat",
    "attributes -o out": "",
    "score out new.jpg": "new.jpg",
    "name out": "",
    "search out --text 'a rocket on its launch pad' --top 1": "rocket",
    "evaluate out predictions.csv --format csv": "error_rate",
    "compare out new.jpg --format csv": "share_in_model",
    "relink out photos": "",
    "report out": "",
    "demo -o demo --features hog": "",
}

COMMANDS = """
import typer.main
from pictree._cli.main import app
print(*typer.main.get_command(app).commands)
"""

# A few of the demo's pictures, and one for each library that reads a format.
FILES = """
import pathlib, shutil, imagecodecs, numpy, pyarrow, pyarrow.parquet, tifffile
from PIL import Image
from pictree._app.demo import write_pictures

folder = pathlib.Path("photos")
write_pictures(folder, crops=3, side=96)
shutil.copy(folder / "cat-01.jpg", "new.jpg")
pixels = numpy.asarray(Image.open("new.jpg").crop((0, 0, 64, 64)))
(folder / "tile.jxl").write_bytes(imagecodecs.jpegxl_encode(pixels))
(folder / "deep.png").write_bytes(imagecodecs.png_encode(pixels * numpy.uint16(16)))
tifffile.imwrite(folder / "bands.tif", pixels.astype("f4"), photometric="rgb", compression="lzw")
sensor = [(50706, "B", 4, (1, 4, 0, 0)), (33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
tifffile.imwrite(folder / "raw.dng", pixels[..., 1] * numpy.uint16(256), photometric="cfa", extratags=sensor)
pyarrow.parquet.write_table(pyarrow.table({"file": ["bands.tif"], "tags": ["unusual"]}), "words.parquet")
pathlib.Path("predictions.csv").write_text("file,prediction,label\\ncat-02.jpg,cat,cat\\ncup-02.jpg,cat,cup\\n")
"""


class Installation:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self.environment |= {"VIRTUAL_ENV": str(folder / "venv"), "PICTREE_CACHE": str(folder / "cache")}
        self.failures: list[str] = []

    def run(self, *command: object) -> str:
        """What the command prints. The check ends if it fails."""
        done = self._attempt(command)
        if done.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
        return done.stdout

    def install(self, lowest: bool, from_git: bool) -> None:
        uv = [shutil.which("uv")] if shutil.which("uv") else [sys.executable, "-m", "uv"]
        self.run(*uv, "venv", "--python", sys.executable, "venv")
        self.environment["UV_PYTHON"] = str(self.folder / "venv")  # or `python -m uv` installs into its own environment
        if lowest:  # a wheel's own requirements would not count as direct ones
            choice = ["--resolution", "lowest-direct", "--only-binary", ":all:"]
            self.run(*uv, "pip", "install", *choice, "--requirements", ROOT / "pyproject.toml")
        if from_git:
            self.run(*uv, "pip", "install", f"git+{ROOT.as_uri()}")
        else:
            self.run(*uv, "build", "--wheel", "--out-dir", "wheel", ROOT)
            self.run(*uv, "pip", "install", *self.folder.glob("wheel/*.whl"))
        print(" ".join(self.run(*uv, "pip", "freeze").split()), flush=True)

    def check(self, line: str, expected: str) -> None:
        start = time.monotonic()
        done = self._attempt([self.programs / "pictree", *shlex.split(line, comments=True)])
        print(f"{time.monotonic() - start:5.1f} s  pictree {line}", flush=True)
        if (
            done.returncode
            or expected not in done.stdout
            or "Traceback" in done.stderr
            or "skipped" in done.stderr.lower()
        ):
            self.failures.append(line)
            print(f"Failed, or did not print {expected!r}:\n{done.stdout[-1000:]}{done.stderr[-3000:]}", flush=True)

    def check_server(self) -> None:
        command = [self.programs / "pictree", "serve", "out", "--no-open"]
        with subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE) as server:
            try:
                address = re.search(rb"http://\S+", server.stdout.readline())
                browser = urllib.request.build_opener(
                    urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
                )
                if not address or b"</html>" not in browser.open(address[0].decode(), timeout=120).read():
                    self.failures.append("serve")
            finally:
                server.terminate()

    def _attempt(self, command: Sequence[object]) -> subprocess.CompletedProcess[str]:
        parts = [str(part) for part in command]
        return subprocess.run(parts, cwd=self.folder, env=self.environment, capture_output=True, encoding="utf-8")


def tutorial_lines() -> list[str]:
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.DOTALL)
    return [line.removeprefix("pictree ") for block in blocks for line in block.splitlines()]


def fill_in(sheet: Path) -> None:
    """Label each picture of a sheet by its name, as the manual's reader would by eye."""
    with sheet.open(encoding="utf-8-sig", newline="") as stream:
        files = [row["file"] for row in csv.DictReader(stream)]
    sheet.write_text("file,label\n" + "".join(f"{file},{file.split('-')[0]}\n" for file in files))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lowest", action="store_true", help="take the lowest allowed version of each requirement")
    parser.add_argument("--git", action="store_true", help="install the last commit from its git URL, not a wheel")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        user = Installation(Path(scratch))
        user.install(options.lowest, options.git)
        commands = set(user.run(user.programs / "python", "-c", COMMANDS).split())
        tutorial = tutorial_lines()
        if unchecked := commands - {line.split()[0] for line in (*tutorial, *STEPS)} - {"serve"}:
            sys.exit(f"Add a line to STEPS in {__file__} for: {', '.join(sorted(unchecked))}")
        user.run(user.programs / "python", "-c", FILES)
        for line in tutorial:
            user.check(line, "")
            if line.startswith("select"):
                fill_in(user.folder / line.split()[-1])
        user.run(user.programs / "python", "-c", "import pictree; pictree.load('out').export()")
        for line, expected in STEPS.items():
            user.check(line, expected)
        user.check_server()
    if user.failures:
        sys.exit(f"These failed: {'; '.join(user.failures)}")
    print("Every command ran.")


if __name__ == "__main__":
    main()
