import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def kit():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the data kit is not at ../shared/data")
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
