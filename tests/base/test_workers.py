import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")

START = "import os, sys, time, earwitness.cli; from earwitness.base.workers import Workers\n"
STUCK = "list(Workers(2).map(lambda _: (os.write(1, b'%d\\n' % os.getpid()), time.sleep(60)), range(9), ''))"


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def test_a_lone_thread_forks_and_results_keep_their_order():
    script = "r = [*Workers(2).map(lambda n: (n, os.getpid()), range(50), '')]; print([n for n, _ in r], r[0][1])"
    with subprocess.Popen([sys.executable, "-c", START + script], stdout=subprocess.PIPE, text=True) as parent:
        order, _, pid = parent.stdout.read().rpartition(" ")
    assert order == str(list(range(50)))
    assert int(pid) != parent.pid


@pytest.mark.parametrize("victim", ["parent", "worker", "all"])
def test_no_fork_outlives_a_run_that_is_stopped(victim):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    interruptible = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    with subprocess.Popen([sys.executable, "-c", START + interruptible + STUCK], **options) as parent:
        forks = [int(parent.stdout.readline()) for _ in range(2)]
        if victim == "all":
            os.killpg(parent.pid, signal.SIGINT)
        else:
            os.kill(parent.pid if victim == "parent" else forks[0], signal.SIGKILL)
        errors = parent.communicate(timeout=30)[1]
    deadline = time.monotonic() + 30
    while any(map(running, forks)) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not any(map(running, forks))
    assert ("a worker was stopped" in errors) == (victim == "worker")
