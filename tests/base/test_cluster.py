import signal
import socket
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from earwitness.base.errors import Cancelled, EarwitnessError
from earwitness.base.jobs import Job, checkpoint, running
from earwitness.base.workers import Workers


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A scheduler on loopback, and a way to give it a worker."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    started = []

    def start(*words):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": tmp_path}
        started.append(subprocess.Popen([sys.executable, "-m", "dask", *words, *local], **quiet))
        return started[-1]

    address = f"tcp://127.0.0.1:{port}"
    yield SimpleNamespace(
        workers=Workers(scheduler=address),
        scheduler=start("scheduler", "--port", str(port)),
        add_worker=lambda: start("worker", address, "--nthreads", "1", "--no-nanny"),
    )
    for process in started:
        process.kill()
        process.wait()


def test_a_cluster_without_workers_says_so_and_then_fails(cluster, monkeypatch, caplog):
    monkeypatch.setattr("earwitness.base.cluster.NO_WORKERS_S", 0.5)
    with caplog.at_level("INFO", "earwitness"), pytest.raises(EarwitnessError, match="has had no workers"):
        list(cluster.workers.map(abs, [1], ""))
    assert "waiting up to" in caplog.text


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [("worker dies", "has had no workers"), ("scheduler dies", "was lost"), ("scheduler hangs", "was lost")],
)
def test_a_cluster_that_breaks_midway_is_a_clear_error(cluster, monkeypatch, mishap, cause):
    worker = cluster.add_worker()
    results = cluster.workers.map(time.sleep, [0, *[600] * 20], "")
    next(results)
    for limit in ("NO_WORKERS_S", "SILENT_SCHEDULER_S"):
        monkeypatch.setattr(f"earwitness.base.cluster.{limit}", 1.5)
    victim = worker if "worker" in mishap else cluster.scheduler
    victim.send_signal(signal.SIGSTOP if "hangs" in mishap else signal.SIGKILL)
    with pytest.raises(EarwitnessError, match=cause):
        next(results)


def test_a_cancel_stops_the_task_that_a_worker_is_in(cluster, tmp_path):
    def task(marker):
        marker.touch()
        for _ in range(60_000):
            checkpoint()
            time.sleep(0.01)

    def cancel_once_started():
        deadline = time.monotonic() + 60
        while not (tmp_path / "started").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        job.cancel()

    cluster.add_worker()
    job = Job()
    threading.Thread(target=cancel_once_started).start()
    with pytest.raises(Cancelled), running(job):
        list(cluster.workers.map(task, [tmp_path / "started"], ""))
    since = time.monotonic()
    assert list(cluster.workers.map(abs, [-1], "")) == [1]  # on the worker's only thread
    assert time.monotonic() - since < 30
