"""What Windows does differently, played by mocks."""

import errno
import io
import os
import stat
from pathlib import Path

import pytest
import typer

from pictree._cli.terminal import BROKEN_PIPE, print_table
from pictree._render.exports import destination
from pictree._render.tables.table import Table


@pytest.fixture
def read_only_files_stay(monkeypatch):
    def guarded(name, which):
        real = getattr(Path, name)

        def method(*paths, **options):
            if Path(paths[which]).is_file() and not Path(paths[which]).stat().st_mode & stat.S_IWUSR:
                raise PermissionError(errno.EACCES, "Access is denied")
            return real(*paths, **options)

        monkeypatch.setattr(Path, name, method)

    guarded("replace", 1)
    guarded("unlink", 0)


def test_a_read_only_file_is_replaced_and_a_read_only_draft_is_cleared_away(tmp_path, read_only_files_stay):
    def copy(draft, text, error=None):
        draft.write_text(text)
        draft.chmod(0o444)
        if error:
            raise error

    for text in ("old", "new"):
        destination.put(tmp_path / "a.xmp", lambda draft, text=text: copy(draft, text))
    with pytest.raises(KeyboardInterrupt):
        destination.put(tmp_path / "a.xmp", lambda draft: copy(draft, "half", KeyboardInterrupt))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new"]


@pytest.mark.parametrize("format", ["table", "csv", "json"])
def test_a_closed_pipe_ends_a_command_quietly(format, monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            raise OSError(errno.EINVAL, "Invalid argument")

        def fileno(self):
            return spare.fileno()

    with Path(os.devnull).open("w") as spare, pytest.raises(typer.Exit) as ended:
        monkeypatch.setattr("sys.stdout", Closed())
        print_table(Table(("file",), [("a.jpg",)]), format)
    assert ended.value.exit_code == BROKEN_PIPE
