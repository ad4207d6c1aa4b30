import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from earwitness.base.errors import Cancelled
from earwitness.base.files import atomic
from earwitness.base.jobs import Job, checkpoint, current_job, running
from earwitness.base.progress import track
from earwitness.base.workers import Workers, single_threaded, threaded

CANCELLED_MIDWAY = """
import multiprocessing, os, time, earwitness.cli
from earwitness.base.errors import Cancelled
from earwitness.base.jobs import Job, running
from earwitness.base.progress import track
from earwitness.base import workers

def task(number):
    for _ in track(range(6000 * number), "inner"):
        time.sleep(0.01)
    return os.getpid()

workers.may_fork = lambda: {fork}
job, pids = Job(lambda stage, done, total: done and job.cancel()), []
try:
    with running(job):
        for pid in workers.Workers({count}).map(task, range(40), "outer"):
            pids.append(pid)
            since = time.monotonic()
except Cancelled:
    print(len(pids), pids[0] != os.getpid(), len(multiprocessing.active_children()), time.monotonic() - since < 20)
"""


def test_a_job_hears_of_its_outermost_stages_only():
    heard = []
    with running(Job(lambda *step: heard.append(step))), running(None):
        assert list(Workers(2).map(lambda n: sum(track(range(n), "inner")), [3, 4], "outer")) == [3, 6]
        list(track(iter("a"), "next"))
    assert heard == [("outer", 0, 2), ("outer", 1, 2), ("outer", 2, 2), ("next", 0, None), ("next", 1, None)]
    assert current_job() is None


@pytest.mark.parametrize(("fork", "count", "elsewhere"), [(False, 2, False), (True, 2, True), (False, 5, True)])
def test_a_cancel_stops_threads_forks_and_processes_in_the_middle_of_their_tasks(fork, count, elsewhere):
    if fork and sys.platform != "linux":
        pytest.skip("workers are forked on Linux only")
    script = CANCELLED_MIDWAY.format(fork=fork, count=count)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=False)
    assert (done.stdout, done.stderr) == (f"1 {elsewhere} 0 True\n", "")


def test_two_jobs_at_once_share_neither_progress_nor_a_cancel():
    heard, both_started, first_ended = {"a": [], "b": []}, threading.Barrier(2, timeout=30), threading.Event()
    jobs = {name: Job(lambda *step, name=name: heard[name].append(step)) for name in heard}

    def step(name):
        both_started.wait()
        jobs["a"].cancel()
        assert name == "a" or first_ended.wait(30)
        checkpoint()
        return current_job()

    def work(name):
        with running(jobs[name]):
            return list(Workers(1).map(step, [name], name))

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.submit(work, "a"), pool.submit(work, "b")
        assert isinstance(first.exception(), Cancelled)
        first_ended.set()
        assert second.result() == [jobs["b"]]
    assert heard == {"a": [("a", 0, 1)], "b": [("b", 0, 1), ("b", 1, 1)]}


def test_the_first_holder_to_leave_does_not_lift_the_blas_limit_of_the_second():
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    if not threads():
        pytest.skip("this BLAS has no limit to set")
    with threadpool_limits(2, "blas"):
        first, second = single_threaded(), single_threaded()
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def test_a_cancelled_job_leaves_the_old_output_and_starts_no_more_work(tmp_path):
    job, out = Job(), tmp_path / "out.txt"
    out.write_text("old")
    with pytest.raises(Cancelled), running(job), atomic(out) as temporary:
        temporary.write_text("half")
        job.cancel()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.txt", "old")]
    with pytest.raises(Cancelled), running(job):
        list(threaded(time.sleep, [60]))
