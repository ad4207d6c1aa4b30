import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import earwitness
from earwitness.models.file import load_model, save_model

FILES = Path(__file__).parent / "files"


@pytest.fixture
def stored(tmp_path):
    """A copy of the files that the first release wrote; `make_files.py` says how."""
    return shutil.copytree(FILES, tmp_path / "stored")


@pytest.fixture(scope="session")
def expected():
    """What the first release answered with those files."""
    return json.loads((FILES / "expected.json").read_text())


@pytest.fixture
def later(tmp_path, run):
    """A copy of the package, to be made into a later release."""
    return LaterRelease(tmp_path / "later", run)


class LaterRelease:
    def __init__(self, folder, run):
        self.package = shutil.copytree(Path(earwitness.__file__).parent, folder / "earwitness")
        self._run, self._env = run, os.environ | {"PYTHONPATH": str(folder)}

    def supersede(self, name, kind, *, keep=True, **changes):
        """Replace a shipped model with one whose arrays have gone through `changes`."""
        path = self.package / f"models/shipped/{name}.model"
        model = load_model(path, kind)
        if keep:
            (path.parent / "superseded").mkdir(exist_ok=True)
            path.rename(path.parent / f"superseded/{name}-99.model")
        arrays = {key: change(model.arrays[key]) for key, change in changes.items()}
        save_model(replace(model, metadata={**model.metadata, "later": True}, arrays=model.arrays | arrays), path)

    def run(self, *words, **options):
        return self._run(*words, env=self._env, **options)
