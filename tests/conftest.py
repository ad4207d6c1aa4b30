import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import settings

from earwitness.audio.stream import Audio

ROOT = Path(__file__).resolve().parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def kit():
    folder = Path(os.environ.get("EARWITNESS_KIT", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the data kit is not at ../shared/data or $EARWITNESS_KIT")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def run():
    """Run the command, and check its exit status and that it shows no traceback."""

    def command(*words, status=0, **options):
        line = [sys.executable, "-m", "earwitness", *map(str, words)]
        done = subprocess.run(line, capture_output=True, text=True, timeout=300, check=False, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return command


@pytest.fixture(scope="session", autouse=True)
def _no_fetched_engines(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EARWITNESS_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def speech(examples):
    """The synthetic clips at 16 kHz: `interview` and `call` are one voice, and `stranger` is another."""
    files = {"interview": "interview.m4a", "call": "call.opus", "stranger": "stranger.opus"}
    files |= {name: f"population/{name}/1.opus" for name in ("john2", "cori3", "lj3")}
    return {name: Audio(examples / file).read()[:, 0] for name, file in files.items()}


@pytest.fixture
def wav(tmp_path):
    """Write samples under the test's folder."""

    def write(name, samples, rate=16_000, subtype="FLOAT"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples, rate, subtype)
        return path

    return write
