import http.client
import json
import shutil
import sys
import threading
import time
from urllib.parse import urlsplit

import pytest

from earwitness.workbench.server import Server

FLAGS = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
PATIENCE_S = 90


class Client:
    """Calls the server that the test started."""

    def __init__(self, server):
        self.server, self.address = server, urlsplit(server.address)

    def request(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.address.netloc, timeout=PATIENCE_S)
        connection.request(method, path if path.startswith("/") else self.address.path + path, body, headers)
        response = connection.getresponse()
        response.content = response.read()
        connection.close()
        return response

    def post(self, path, /, **values):
        return self.request("POST", path, json.dumps(values))

    def call(self, name, /, **values):
        reply = json.loads(self.post(f"api/{name}", **values).content)
        assert "refusal" not in reply, reply
        return reply.get("state") or reply["answer"]

    def ended(self, slot):
        """Wait for a task's end, and return it."""
        deadline = time.monotonic() + PATIENCE_S
        while (task := self.call("state")["tasks"][slot])["status"] in ("waiting", "running"):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return task


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "folder").mkdir()
    return tmp_path / "folder"


@pytest.fixture
def serve(folder):
    """Start a workbench on the folder, in this process, so that the models are loaded only once."""
    started, interval = [], sys.getswitchinterval()

    def start():
        server = Server(folder)
        started.append((server, threading.Thread(target=server.serve_until_stopped)))
        started[-1][1].start()
        return Client(server)

    yield start
    for server, thread in started:
        server.should_exit = True
        thread.join()
    sys.setswitchinterval(interval)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE_S)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[f"--{flag}" for flag in FLAGS.split()])


@pytest.fixture
def visit(browser, serve):
    """Open a workbench in a window. Any console error, or any request to another address, fails the test."""
    faults, contexts = [], []

    def open_page(address=None):
        address = address or serve().server.address
        origin = f"http://{urlsplit(address).netloc}/"
        contexts.append(
            context := browser.new_context(viewport={"width": 1366, "height": 700}, reduced_motion="reduce")
        )
        context.set_default_timeout(1000 * PATIENCE_S)
        context.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        context.on("weberror", lambda failure: faults.append(failure.error))
        context.on("request", lambda request: request.url.startswith((origin, "data:")) or faults.append(request.url))
        page = context.new_page()
        page.button = lambda name, **options: page.get_by_role("button", name=name, **options)
        page.view = lambda name: page.get_by_label("Views").get_by_role("button", name=name).click()
        page.start = lambda name: page.locator("footer").get_by_role("button", name=name).click()
        page.goto(address)
        return page

    open_page.faults = faults
    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
