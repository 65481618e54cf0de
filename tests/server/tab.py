"""A stand-in for a page that is open in a browser."""

import http.client
import json
from dataclasses import dataclass
from urllib.parse import urlsplit


@dataclass
class Tab:
    """Makes the requests that a page would."""

    address: str
    seen: dict

    def request(self, path, body=None, **headers):
        """`path` is below the token, unless it starts with a slash. A header that is None is left out."""
        url = urlsplit(self.address)
        headers = {"Origin": f"http://{url.netloc}", **headers}
        connection = http.client.HTTPConnection(url.netloc, timeout=300)
        path = path if path.startswith("/") else url.path + path
        connection.request("GET" if body is None else "POST", path, body, {k: v for k, v in headers.items() if v})
        with connection.getresponse() as response:
            answer = response.status, response.read()
        connection.close()
        return answer

    def body(self, kind, **fields):
        seen = {key: self.seen[key] for key in ("revision", "fit", "history")}
        return json.dumps({"kind": kind, **seen, **fields})

    def edit(self, kind, **fields):
        status, text = self.request("edit", self.body(kind, **fields))
        assert status == 200, text
        self.seen = json.loads(text)
        return self.seen

    def refusal(self, kind, **fields):
        status, text = self.request("edit", self.body(kind, **fields))
        assert status == 400
        return text.decode()
