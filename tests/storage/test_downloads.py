import hashlib
import http.server
import socket
import threading

import pytest

from qanet_tf.config.errors import UserError
from qanet_tf.storage import downloads

CONTENT = b'{"data": []}'


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(404 if self.path == "/absent.json" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"/wrong.json": CONTENT.upper(), "/cut.json": CONTENT[:5]}.get(self.path, CONTENT))

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def point_at(tmp_path, monkeypatch):
    """Replaces every source with one loopback address."""
    monkeypatch.setenv("QANET_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def point(port, name):
        url = f"http://127.0.0.1:{port}/{name}"
        monkeypatch.setattr(downloads, "SOURCES", {"dev_file": (url, hashlib.sha256(CONTENT).hexdigest())})
        return url

    return point


def assert_fails_cleanly(url, cause, cache):
    with pytest.raises(UserError, match=f"^.*{cause}.*{url}.*--dev_file.*$"):
        downloads.fetch("dev_file")
    assert not [path for path in cache.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_with_progress_on_standard_error(server, point_at, tmp_path, capsys):
    point_at(server.server_port, "dev.json")
    path = downloads.fetch("dev_file")
    assert path.is_relative_to(tmp_path) and path.read_bytes() == CONTENT
    out, err = capsys.readouterr()
    assert not out and "100%" in err
    assert (downloads.fetch("dev_file"), server.requests) == (path, 1)


def test_a_damaged_copy_is_replaced(server, point_at):
    point_at(server.server_port, "dev.json")
    downloads.fetch("dev_file").write_bytes(CONTENT.upper())
    assert downloads.fetch("dev_file").read_bytes() == CONTENT


@pytest.mark.parametrize(("name", "cause"), [("wrong.json", "checksum"), ("cut.json", "broke"), ("absent.json", "404")])
def test_a_bad_transfer_says_what_to_fetch_and_leaves_nothing(server, point_at, tmp_path, name, cause):
    assert_fails_cleanly(point_at(server.server_port, name), cause, tmp_path)


def test_offline_it_says_what_to_fetch(point_at, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
    assert_fails_cleanly(point_at(port, "dev.json"), "connection failed", tmp_path)
