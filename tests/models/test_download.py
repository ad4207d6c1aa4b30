import hashlib
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from earwitness import ModelError
from earwitness.models.download import download

CONTENT = random.Random(0).randbytes(3_000_000)


class Mirror(BaseHTTPRequestHandler):
    """Behaves as the path says."""

    def do_GET(self):
        habits, asked = self.path.split("/"), int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.requests.append((habits[1], asked))
        start = 0 if "whole" in habits else asked
        if "busy" in habits or ("once" in habits and asked):
            return self.send_error(503)
        body = (CONTENT[::-1] if "wrong" in habits else CONTENT)[start:]
        self.send_response(206 if start else 200)
        if "unsized" not in habits:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body[:700_000] if "drops" in habits else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def fetch(monkeypatch, tmp_path):
    """Download from loopback mirrors, check the content, and return each request's mirror and first byte."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("earwitness.models.download.PAUSES_S", (0, 0.1))

    def fetch(*mirrors):
        addresses = [f"http://127.0.0.1:{server.server_port}/{mirror}" for mirror in mirrors]
        download(addresses, tmp_path / "file", megabytes=3, md5=hashlib.md5(CONTENT).hexdigest())
        assert (tmp_path / "file").read_bytes() == CONTENT
        return server.requests

    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield fetch
        server.shutdown()


def test_a_line_that_keeps_dropping_is_resumed_for_as_long_as_it_gains(fetch):
    assert fetch("drops") == [("drops", start) for start in range(0, len(CONTENT), 700_000)]


@pytest.mark.parametrize("first", ["drops/once", "drops/once/unsized"])
@pytest.mark.parametrize("last", ["good", "whole"])
def test_another_mirror_goes_on_where_the_first_stopped(fetch, first, last):
    assert fetch(first, "busy", last) == [("drops", 0), ("drops", 700_000), ("busy", 700_000), (last, 700_000)]


def test_a_mirror_with_the_wrong_file_is_asked_once(fetch):
    assert fetch("wrong", "good") == [("wrong", 0), ("good", 0)]


@pytest.mark.parametrize(
    ("mirror", "cause"), [("drops/whole", "dropped after 1 of 3 MB"), ("busy", "503"), ("wrong", "checksum")]
)
def test_a_failure_names_its_own_cause(fetch, mirror, cause):
    with pytest.raises(ModelError, match=cause) as refusal:
        fetch(mirror)
    assert ("checksum" in str(refusal.value)) == (mirror == "wrong")
