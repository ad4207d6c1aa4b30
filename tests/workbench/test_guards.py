"""Each test asks only the workbench that it started, about files that it made."""

import json
import shutil
import socket
from urllib.parse import urlencode, urlsplit

import pytest

from earwitness.workbench import upload

PICTURE = {"track": 1, "format": None, "start_s": 0, "end_s": None, "columns": 10, "channel": None, "wide": False}


@pytest.fixture
def outside(tmp_path, examples, folder):
    """A recording and a case beside the folder, and links to them from inside it."""
    (beside := tmp_path / "folder-beside").mkdir()
    shutil.copy(examples / "call.opus", beside / "private.opus")
    (beside / "case.toml").write_text('format_version = 1\ncase = "private"\n')
    (folder / "link.opus").symlink_to(beside / "private.opus")
    (folder / "linked.toml").symlink_to(beside / "case.toml")
    (folder / "linked").symlink_to(beside)
    return beside


def put(client, name, content, into="exhibits", **headers):
    return client.request(
        "PUT", f"upload?{urlencode({'into': into, 'name': name, 'modified_s': 86_400})}", content, **headers
    )


def test_nothing_is_served_without_the_token_or_to_another_host_or_origin(serve):
    client = serve()
    token, port = client.address.path.strip("/"), client.address.port
    assert client.address.hostname == client.server._socket.getsockname()[0] == "127.0.0.1"
    for method, path in (("GET", ""), ("GET", "main.js"), ("POST", "api/cases"), ("GET", "report")):
        for start in ("/", "/wrong/", f"/{token[:-1]}/", f"/{token}x/", "/%C3%A9/"):
            assert client.request(method, start + path, "{}").status == 403
        for headers in (
            {"Host": f"other.invalid:{port}"},
            {"Host": "127.0.0.1"},
            {"Origin": "http://other.invalid"},
            {"Origin": f"http://127.0.0.1:{port + 1}"},
            {"Origin": "null"},
        ):
            assert client.request(method, path, "{}", **headers).status == 403
        assert (
            client.request(method, path, "{}", Host=f"localhost:{port}", Origin=f"http://localhost:{port}").status
            == 200
        )
    assert serve().address.path != client.address.path


def test_the_browsers_ticket_works_once(serve):
    client = serve()
    ticket = urlsplit(client.server.ticket_address).path
    assert client.request("GET", ticket).headers["Location"] == client.address.path != ticket
    assert client.request("GET", ticket).status == 403


def test_every_answer_has_the_policies(serve):
    client = serve()
    for response in (
        client.request("GET", ""),
        client.request("GET", "/"),
        client.post("api/state"),
        client.post("api/close"),
    ):
        policy = response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and "*" not in policy and "http" not in policy
        assert response.headers["Cache-Control"] == "no-store"


def test_no_path_or_link_leads_out_of_the_folder(serve, folder, outside):
    client = serve()
    for file in ("../folder-beside/private.opus", str(outside / "private.opus"), "link.opus", "linked/private.opus"):
        assert client.post("picture", file=file, **PICTURE).status == 403
        assert client.post("api/add", files=[file], slot="1").status == 403
    for place in ("..", str(outside), "linked"):
        assert client.post("api/listing", folder=place).status == 403
        assert client.post("api/edit", title="t", steps=[{"edit": "file", "key": "mains", "path": place}]).status == 403
        assert put(client, "new.wav", b"new", into=place).status == 403
    assert client.post("api/open", file="linked.toml").status == 403
    assert client.call("cases") == []
    assert {each["kind"] for each in client.call("listing", folder="")["entries"]} == {"outside"}
    assert [client.request("GET", path).status for path in ("../server.py", "%2e%2e/server.py", "link.opus")] == [
        404
    ] * 3
    assert sorted(each.name for each in outside.iterdir()) == ["case.toml", "private.opus"]


def test_neither_a_case_file_nor_a_link_deep_in_a_folder_leads_out(serve, folder, outside):
    (folder / "archive/deep").mkdir(parents=True)
    (folder / "shelf").mkdir()
    (folder / "archive/deep/shelf").symlink_to(folder / "shelf")
    (folder / "shelf/one.opus").symlink_to(outside / "private.opus")
    (outside / "labels.txt").write_text("1\t2\tprivate\n")
    (folder / "case.toml").write_text(
        'format_version = 1\nquestioned = [{exhibit = "B", labels = "linked/labels.txt"}]\n'
        'known = [{name = "K", recordings = ["A"]}]\n[exhibits]\nA = "link.opus"\nB = "../folder-beside/private.opus"\n'
    )
    client = serve()
    client.call("compare")
    client.call("report", audio=True)
    client.call("enrol", folder="archive")
    client.call("search", voice=[], title="K", folder="archive")
    for slot in ("voices:A", "voices:B", "trace:A", "ahead", "compare", "report", "enrol", "search"):
        assert "lies outside the workbench's folder" in client.ended(slot)["problem"], slot
    assert client.call("state")["case"]["questioned"][0]["choice"]["time"] is None
    assert "sha256" not in (folder / "case.toml").read_text()


def test_an_upload_stays_in_its_folder_and_replaces_nothing(serve, folder):
    client = serve()
    sent = [
        ("a.wav", b"one"),
        ("a.wav", b"one"),
        ("a.wav", b"two"),
        ("../../b.wav", b"3"),
        (".", b"4"),
        ("é" * 300 + ".wav", b"5"),
    ]
    names = [json.loads(put(client, *each).content)["answer"] for each in sent]
    assert names[:5] == [f"exhibits/{name}" for name in ("a.wav", "a.wav", "a-2.wav", "_.._b.wav", "unnamed")]
    assert [(folder / name).read_bytes() for name in names] == [content for _, content in sent]
    assert (folder / names[0]).stat().st_mtime == 86_400
    assert len(list(folder.rglob("*"))) == 6


def test_an_upload_past_the_limit_or_broken_off_leaves_nothing(serve, folder, monkeypatch):
    client = serve()
    assert put(client, "huge.wav", b"", **{"Content-Length": str(upload.MOST_BYTES + 1)}).status == 413
    monkeypatch.setattr(upload, "MOST_BYTES", 1_000)
    assert put(client, "unstated.wav", iter([bytes(600), bytes(600)])).status == 413
    with socket.create_connection((client.address.hostname, client.address.port)) as connection:
        head = f"PUT {client.address.path}upload?into=exhibits&name=cut.wav HTTP/1.1\r\nHost: {client.address.netloc}"
        connection.sendall(f"{head}\r\nContent-Length: 900\r\n\r\nhalf".encode())
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1)
    assert put(client, "fits.wav", bytes(1_000)).status == 200
    assert [each.name for each in (folder / "exhibits").iterdir()] == ["fits.wav"]


def test_a_malformed_request_is_refused_and_changes_nothing(serve, folder):
    client = serve()
    steps = [[{"edit": "_file", "key": "x", "path": None}], [{"edit": "detail", "key": "hashes", "text": "x"}], [{}], 3]
    for body in ("", "[]", '{"unknown": 1}', *(json.dumps({"title": "t", "steps": each}) for each in steps)):
        assert "refusal" in json.loads(client.request("POST", "api/edit", body).content)
    assert [client.post(f"api/{name}").status for name in ("close", "_open", "report_file")] == [404] * 3
    assert not list(folder.iterdir())


def test_the_command_refuses_a_missing_folder_and_a_busy_port(run, serve, folder):
    assert "is no folder" in run("workbench", folder / "absent", "--no-browser", status=1).stderr
    assert "cannot be used" in run("workbench", folder, "--no-browser", "--port", serve().address.port, status=1).stderr
