import csv
import resource
import shutil
import signal
import socket
import sqlite3
import stat
import subprocess
import sys
import threading
import time
from contextlib import closing

import numpy as np
import pytest
import soundfile

import earwitness
from earwitness import EarwitnessError, ModelError
from earwitness.base.errors import AccessError, AudioError, Cancelled
from earwitness.base.jobs import Job

RATE = 16_000


@pytest.fixture
def archive(examples, tmp_path):
    folder = tmp_path / "archive"
    (folder / "sub").mkdir(parents=True)
    for name in ("call.opus", "stranger.opus", "conversation.opus"):
        shutil.copy(examples / name, folder)
    shutil.copy(examples / "population/cori2/1.opus", folder / ".hidden")
    shutil.copy(examples / "call.opus", folder / "sub/copy.opus")
    (folder / "notes.txt").write_text("not audio")
    (folder / "sub/loop").symlink_to(folder)
    (folder / "sub/self").symlink_to("self")
    return folder


@pytest.fixture(scope="module")
def many(speech, tmp_path_factory):
    folder, voices = tmp_path_factory.mktemp("many"), list(speech.values())
    for index in range(240):
        soundfile.write(folder / f"{index}.wav", voices[index % len(voices)][index * 100 :][: 4 * RATE], RATE)
    return folder


def stored(index):
    try:
        with closing(sqlite3.connect(f"file:{index}?mode=rw", uri=True)) as connection:
            return connection.execute("SELECT count(*) FROM recordings").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


def test_the_voice_ranks_first_with_its_times_and_every_file_is_accounted_for(examples, archive):
    before = sorted(archive.parent.rglob("*"))
    result = earwitness.search(examples / "interview.m4a", archive)
    hits = {hit.file.rpartition("/")[2]: hit for hit in result.hits}
    assert set(list(hits)[:2]) == {"call.opus", "conversation.opus"}
    assert hits["conversation.opus"].ranges == earwitness.inspect(archive / "conversation.opus").voices[1].ranges
    assert hits["call.opus"].expected_false < 0.1 < hits["stranger.opus"].expected_false
    reasons = {each.file.rpartition("/")[2]: each.reason for each in result.skipped}
    assert (len(hits), set(reasons)) == (4, {"notes.txt", "copy.opus", "loop", "self"})
    assert "duplicate" in reasons["copy.opus"]
    assert sorted(archive.parent.rglob("*")) == before


def test_an_index_is_private_and_saves_work_without_changing_the_result(examples, archive, tmp_path):
    def search(**options):
        return earwitness.search(examples / "interview.m4a", archive, index=tmp_path / "index", **options)

    first = search()
    assert stat.S_IMODE((tmp_path / "index").stat().st_mode) == 0o600
    assert first.hits == earwitness.search(examples / "interview.m4a", archive).hits
    (archive / "stranger.opus").rename(archive / "moved.opus")
    (archive / ".hidden").unlink()
    shutil.copy(examples / "population/john3/1.opus", archive)
    second = search()
    assert (first.analysed, second.analysed, search().analysed, search(engine="ivector").analysed) == (5, 1, 0, 5)
    assert {hit.file.rpartition("/")[2] for hit in second.hits} == {
        "call.opus",
        "conversation.opus",
        "moved.opus",
        "1.opus",
    }
    assert earwitness.search(examples / "interview.m4a", index=tmp_path / "index").recordings == 5


def test_the_command_writes_a_table_or_a_page_and_says_that_hits_are_leads(run, examples, archive, tmp_path):
    words = ("search", examples / "interview.m4a", "--in", archive, "--out")
    done = run(*words, tmp_path / "hits.csv", status=3)
    assert "leads, not evidence" in done.stderr
    assert "notes.txt" in done.stderr
    assert len(list(csv.DictReader((tmp_path / "hits.csv").read_text().splitlines()))) == 4
    run(*words, tmp_path / "hits.html", status=3)
    assert "Not searched: 4" in (tmp_path / "hits.html").read_text()
    assert "never overwritten" in run(*words, archive / "notes.txt", status=1).stderr


@pytest.mark.parametrize("mishap", ["SIGKILL", "full disk"])
def test_a_run_that_is_cut_short_resumes_with_nothing_lost(examples, many, tmp_path, mishap):
    index, voice = tmp_path / "index", examples / "interview.m4a"
    script = "import earwitness.speaker.search.archive as a; a.COMMIT_EVERY_S = 0; import earwitness.__main__"
    words = [sys.executable, "-c", script, "search", voice, "--in", many, "--index", index, "--workers", "2"]
    if mishap == "SIGKILL":
        with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as running:
            while stored(index) < 10 and running.poll() is None:
                time.sleep(0.005)
            running.kill()
        assert running.returncode == -signal.SIGKILL
    else:  # a limit on file size makes writes fail as a full disk does
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))  # noqa: E731
        done = subprocess.run(words, capture_output=True, text=True, preexec_fn=limit, check=False)
        assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
        assert "what it held is kept" in done.stderr
    kept = stored(index)
    resumed = earwitness.search(voice, many, index=index, top=300)
    assert 0 < kept < 240
    assert resumed.analysed == 240 - kept
    assert resumed.hits == earwitness.search(voice, many, top=300).hits


def test_a_damaged_foreign_or_later_index_is_refused_and_left_alone(examples, archive, tmp_path):
    good, voice = tmp_path / "good", examples / "interview.m4a"
    earwitness.search(voice, archive, index=good)

    def changed(name, statement):
        with closing(sqlite3.connect(shutil.copy(good, tmp_path / name))) as connection, connection:
            connection.execute(statement)
        return tmp_path / name

    (tmp_path / "cut").write_bytes(good.read_bytes()[:9_000])
    cases = {
        tmp_path / "cut": "damaged",
        archive / "call.opus": "not an earwitness index",
        changed("foreign", "PRAGMA application_id = 0"): "not an earwitness index",
        changed("later", "PRAGMA user_version = 3"): "upgrade earwitness",
        changed("flipped", "UPDATE sheets SET rows = zeroblob(length(rows))"): "checksum",
        changed("retimed", "UPDATE recordings SET segments = replace(segments, '1', '2')"): "checksum",
        changed("thinned", "DELETE FROM sheets"): "do not agree",
        changed("renamed", "ALTER TABLE sheets RENAME TO shoots"): "damaged",
    }
    for path, cause in cases.items():
        content = path.read_bytes()
        with pytest.raises(ModelError, match=cause):
            earwitness.search(voice, archive, index=path)
        assert path.read_bytes() == content


def test_worker_processes_and_forks_give_the_same_values_as_one_thread(run, many, tmp_path):
    pairs = [(many / f"{index}.wav", many / f"{index + 1}.wav") for index in range(90)]
    alone = earwitness.score(pairs, workers=1).trials
    assert earwitness.score(pairs[:14], workers=5).trials == alone[:14]
    (tmp_path / "t.csv").write_text("".join(f"{a},{b}\n" for a, b in [("known", "questioned"), *pairs]))
    run("score", tmp_path / "t.csv", "--workers", 2, "--out", tmp_path / "out.csv")
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [float(row["log10_lr"]) for row in rows] == [trial.log10_lr for trial in alone]


def test_a_cluster_that_loses_a_worker_gives_the_local_result(examples, many, tmp_path):
    from distributed import Client

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, quiet = (
        f"tcp://127.0.0.1:{port}",
        {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": tmp_path},
    )
    dask, local = (
        [sys.executable, "-m", "dask"],
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    started = [subprocess.Popen([*dask, "scheduler", "--port", str(port), *local], **quiet)]
    started += [
        subprocess.Popen([*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local], **quiet) for _ in range(2)
    ]
    try:
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)

            def kill_one_while_both_are_busy():
                deadline = time.monotonic() + 60
                while (
                    not (any(client.has_what().values()) and all(client.processing().values()))
                    and time.monotonic() < deadline
                ):
                    time.sleep(0.005)
                started[1].kill()

            killer = threading.Thread(target=kill_one_while_both_are_busy)
            killer.start()
            remote = earwitness.search(examples / "interview.m4a", many, top=300, scheduler=address)
            assert started[1].poll() == -signal.SIGKILL
            killer.join()
        assert remote.hits == earwitness.search(examples / "interview.m4a", many, top=300).hits
        pairs = [(many / f"{index}.wav", many / f"{index + 1}.wav") for index in range(8)]
        assert earwitness.score(pairs, scheduler=address).trials == earwitness.score(pairs).trials
    finally:
        for process in started:
            process.kill()
            process.wait()
    assert np.isfinite([hit.score for hit in remote.hits]).all()


def test_an_absent_scheduler_is_a_clear_error(many, monkeypatch):
    monkeypatch.setattr("earwitness.base.cluster.CONNECT_TIMEOUT_S", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(EarwitnessError, match="no Dask scheduler"):
            earwitness.score([(many / "0.wav", many / "1.wav")], scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_a_cancelled_search_leaves_an_index_that_can_be_used(examples, many, tmp_path, monkeypatch):
    monkeypatch.setattr("earwitness.speaker.search.archive.COMMIT_EVERY_S", 0)
    stages = []

    def progress(stage, done, total):
        stages.append(stage)
        if stored(tmp_path / "index"):
            job.cancel()

    job = Job(progress)
    with pytest.raises(Cancelled):
        earwitness.search(examples / "interview.m4a", many, index=tmp_path / "index", job=job)
    assert "Hashing" in stages
    assert 0 < earwitness.search(examples / "interview.m4a", index=tmp_path / "index").recordings < 240


@pytest.mark.parametrize("mishap", ["busy", "gone"])
def test_a_failure_that_says_nothing_of_the_content_is_not_stored(examples, tmp_path, monkeypatch, mishap):
    file = shutil.copy(examples / "call.opus", tmp_path / "call.opus")

    def extract(*_):
        if mishap == "gone":
            file.unlink()
        yield (AccessError if mishap == "busy" else AudioError)(str(file), "in any words")

    monkeypatch.setattr("earwitness.speaker.search.archive.extract", extract)
    result = earwitness.search(examples / "interview.m4a", file, index=tmp_path / "index")
    assert (len(result.skipped), stored(tmp_path / "index")) == (1, 0)
