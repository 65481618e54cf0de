"""Downloading weights, from a hub of the test's own on loopback."""

import hashlib
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import ClassVar

REVISION, PUBLISHED = "a" * 40, b"published weights"
PROGRAM = f"""
import sys
import huggingface_hub.constants  # as a user's program might, before pictree
from pictree._core.run import Progress
from pictree._features.networks.weights import Release, WeightsUnavailable

class Said(Progress):
    def warn(self, message):
        print("Warning:", message, end=" ")

for name in sys.argv[1:]:
    files = {{"tensors": {hashlib.sha256(PUBLISHED).hexdigest()!r}}}
    release = Release("a/" + name, {REVISION!r}, "vit", files, 1, "Use --features hog.")
    try:
        file = release.locate(None, Said()) / "tensors"
        print(file.read_text())
        file.write_text("published weigh\\0\\0")
    except WeightsUnavailable as error:
        print(error)
"""


class Hub(BaseHTTPRequestHandler):
    """The repository's name decides the answer."""

    requests: ClassVar = []

    def do_HEAD(self):
        self.requests.append((self.path, self.headers["User-Agent"]))
        name = self.path.split("/")[2]
        body = PUBLISHED if name == "good" else b"something else"
        self.send_response(int(name) if name.isdigit() else 200 if "/resolve/" in self.path else 404)
        for header, value in {"X-Repo-Commit": REVISION, "ETag": f'"{name}"', "Content-Length": len(body)}.items():
            self.send_header(header, value)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


def outcomes(port, home, *names, offline="0"):
    """In a process of its own, as the hub's client reads its settings once."""
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(home), "HF_HUB_CACHE": str(home)}
    environment |= {"HF_HUB_OFFLINE": offline, "HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_DISABLE_XET": "1"}
    environment |= dict.fromkeys(["HF_HUB_DISABLE_TELEMETRY", "DISABLE_TELEMETRY", "DO_NOT_TRACK"], "0")
    command = [sys.executable, "-c", PROGRAM, *names]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.stderr == ""
    return done.stdout.splitlines()


def test_each_answer_of_the_hub_gets_its_own_line_and_only_the_pinned_bytes_are_fetched_and_used(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        lines = outcomes(hub.server_port, tmp_path, "403", "429", "503", "altered", "good", "good")
        hub.shutdown()
    refused, limited, broken, altered, first, second = lines
    assert "refused (403)" in refused and "too many requests" in limited and "error 503" in broken
    assert "does not have its published checksum" in altered
    assert all(line.endswith("Use --features hog.") for line in lines[:4])
    assert first == "published weights"
    assert "is damaged" in second and second.endswith("published weights")  # downloaded again
    # With its telemetry on, the client also fetches a list of programs, and reports those that it finds.
    assert all(path.endswith("/tensors") for path, _ in Hub.requests)
    assert not any("torch/" in agent or "agent/" in agent for _, agent in Hub.requests)


def test_without_a_network_one_line_says_so(tmp_path):
    with socket.socket() as closed:  # bound but not listening, so it refuses
        closed.bind(("127.0.0.1", 0))
        (unreachable,) = outcomes(closed.getsockname()[1], tmp_path, "good")
        (forbidden,) = outcomes(closed.getsockname()[1], tmp_path, "good", offline="1")
    assert "no connection" in unreachable and "HF_HUB_OFFLINE" in forbidden
