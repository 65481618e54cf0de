"""The server without a browser: its guards, its edits beside other writers, and its pictures."""

import base64
import hashlib
import io
import json
import signal
import socket
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

import pictree
from pictree._app import edit, storing
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._io.store.reader import read_model
from pictree._server.serving import serving
from pictree._server.state import State
from tests.server.tab import Tab


def history(folder):
    return [one.kind for one in read_model(folder).contents.history]


def unpacked(column):
    return np.frombuffer(zlib.decompress(base64.b64decode(column[1])), column[0]).tolist()


def test_only_its_own_page_is_answered(tab, folder):
    url, drop = urlsplit(tab.address), tab.body("drop", pictures=[1])
    assert url.hostname == "127.0.0.1" and len(url.path) > 30
    for path in (
        "/",
        "/edit",
        "/thumbnail/1",
        f"{url.path[:-2]}/",
        f"{url.path[:-1]}x/edit",
        "/%C3%A9/",
        f"/x{url.path}",
    ):
        assert tab.request(path)[0] == tab.request(path, drop)[0] == 403
    for headers in (
        {"Host": f"pictures.example:{url.port}", "Origin": f"http://pictures.example:{url.port}"},
        {"Host": f"pictures.example:{url.port}", "Origin": None},
        {"Origin": "http://pictures.example"},
        {"Origin": f"http://127.0.0.1:{url.port + 1}"},
        {"Origin": "null"},
    ):
        assert tab.request("thumbnail/1", **headers)[0] == tab.request("edit", drop, **headers)[0] == 403
    assert tab.request("edit", drop, Origin=None)[0] == 403
    assert history(folder) == []

    assert tab.request("thumbnail/1", Origin=None, Host=f"localhost:{url.port}")[0] == 200
    assert tab.request("edit", drop)[0] == 200
    assert history(folder) == ["drop"]


def test_pictures_are_served_by_id_and_converted(tab, folder, store, tmp_path):
    Image.new("RGB", (900, 600), "red").save(file := tmp_path / "scan.tif")
    contents = read_model(folder).contents.take(np.arange(5, 120))
    pictures = contents.pictures
    pictures.relative[2], pictures.digests[2] = file.name, hashlib.sha256(file.read_bytes()).hexdigest()
    store(replace(contents, pictures=replace(pictures, folders=[str(tmp_path)])))
    assert json.loads(tab.request(f"changes?since={tab.seen['revision']}")[1])["reload"]

    assert tab.request("thumbnail/7") == (200, pictures.thumbnails[2])
    image = Image.open(io.BytesIO(tab.request("picture/7")[1]))
    assert (image.format, image.size) == ("JPEG", (900, 600))
    for path in ("2", "120", "9" * 30, "9" * 5000, "-1", "scan.tif", "../../scan.tif", "..%2Fscan.tif"):
        assert tab.request(f"picture/{path}")[0] == 404
    assert b"has moved or changed" in tab.request("picture/8")[1]


def test_an_answer_holds_only_what_changed(tab):
    tab.edit("rename", node=5, text="boats")  # the planted names give way to automatic ones here
    answer = tab.edit("move", pictures=[3, 13], target=5)
    assert [unpacked(answer["pictures"][name]) for name in ("ids", "nodeId")] == [[3, 13], [5, 5]]
    assert answer["gone"] == [] and {node["id"] for node in answer["nodes"]} <= {1, 3, 5}
    assert tab.request(f"changes?since={answer['revision']}") == (200, b"{}")
    assert tab.edit("merge", node=7, target=6)["gone"] == [7]
    assert tab.edit("mark", pictures=[4], text="remove")["marks"] == {"4": "remove"}


def test_a_bad_edit_is_explained_and_changes_nothing(tab, folder):
    assert "no node 77" in tab.refusal("move", pictures=[1], target=77)
    assert "no longer in the model" in tab.refusal("drop", pictures=[500])
    assert "nothing to undo" in tab.refusal("undo")
    assert "nothing to redo" in tab.refusal("redo")
    assert tab.request("edit", tab.body("split", node=7).replace('"node": 7', f'"node": {"9" * 5000}'))[0] == 400
    assert "200 characters" in tab.refusal("rename", node=1, text="x" * 201)
    for fields in ({"pictures": [-1]}, {"pictures": [2**70]}, {"pictures": "img/00001.jpg"}, {"path": "x"}):
        tab.refusal("drop", **fields)
    assert (
        tab.request("edit", "{")[0] == tab.request("search?text=")[0] == tab.request("search", b"no picture")[0] == 400
    )
    assert history(folder) == []


def test_other_tabs_and_commands_lose_nothing(tab, folder, store):
    late, tabs = copy(tab), [copy(tab) for _ in range(4)]
    with ThreadPoolExecutor(5) as pool:
        command = pool.submit(storing.change, folder, lambda old: edit.rename(old, 2, "boats"), Run(jobs=1), False)
        list(pool.map(lambda i: tabs[i].edit("move", pictures=[i], target=9), range(4)))
        command.result()
    assert sorted(history(folder)) == ["move"] * 4 + ["rename"]

    assert "the last edit is now" in late.refusal("undo")
    answer = late.edit("drop", pictures=[50])
    assert unpacked(answer["pictures"]["ids"]) == [0, 1, 2, 3, 50]
    assert "boats" in [node["name"] for node in answer["nodes"]]

    store(replace(read_model(folder).contents, history=[]), fit="second")  # in which the ids mean other nodes
    assert "fitted again" in late.refusal("move", pictures=[1], target=2)


def test_a_stale_page_cannot_undo_an_edit_that_only_reads_like_its_own(tab, folder):
    tab.edit("drop", pictures=[1])
    other = copy(tab)
    other.edit("undo")
    assert other.edit("drop", pictures=[2])["lastEdit"] == tab.seen["lastEdit"]
    assert "changed the model meanwhile" in tab.refusal("undo")
    assert read_model(folder).contents.history[0].pictures == [2]


def test_redo_brings_back_what_was_undone_until_another_edit_is_made(tab, folder):
    made = tab.edit("new", pictures=[3, 13], text="gulls")["made"]
    tab.edit("move", pictures=[23], target=made)
    tab.edit("undo")
    assert tab.edit("undo")["undone"].startswith("Made")
    tab.edit("redo")
    assert tab.edit("redo")["undone"] == ""
    tree = read_model(folder).contents.tree
    assert np.flatnonzero(tree.ids[tree.pictures.node] == made).tolist() == [3, 13, 23]
    tab.edit("undo")
    tab.edit("drop", pictures=[1])
    assert "nothing to redo" in tab.refusal("redo")


def test_a_port_in_use_is_named(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(PictreeError, match=f"Port {port} is in use"), serving(folder, port, Run(jobs=1)):
            pass


def test_a_model_in_python_has_the_edits_once_serving_is_interrupted(folder, monkeypatch, capsys):
    def edit_and_interrupt(_):
        Tab(capsys.readouterr().out.strip(), State(read_model(folder)).head()).edit("rename", node=1, text="boats")
        raise KeyboardInterrupt

    monkeypatch.setattr("pictree._server.serving.sleep", edit_and_interrupt)
    assert "boats" in set(pictree.load(folder, jobs=1, progress=False).serve(open=False).export("nodes").name)


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a signal")
def test_the_command_prints_its_address_and_renews_the_report_when_it_ends(folder):
    command = [sys.executable, "-m", "pictree", "serve", folder, "--no-open", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            Tab(server.stdout.readline().strip(), State(read_model(folder)).head()).edit("rename", node=1, text="boats")
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.communicate(timeout=120)[0], server.returncode) == ("", 0)
    assert "boats" in (folder / "report.html").read_text()
