import re
import subprocess
import sys
from pathlib import Path

import earwitness

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_links_lead_somewhere():
    broken = []
    for page in [*PAGES, *ROOT.glob("src/earwitness/models/shipped/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((page.name, path, anchor))
    assert broken == []


def test_every_public_name_exists_and_is_documented():
    manual = (ROOT / "docs/api.md").read_text()
    assert [name for name in earwitness.__all__ if not (getattr(earwitness, name).__doc__ and name in manual)] == []


def test_a_comparison_loads_no_heavy_library(examples):
    script = "import sys, earwitness; earwitness.compare(*sys.argv[1:]); print(*sys.modules)"
    words = [sys.executable, "-c", script, examples / "interview.m4a", examples / "call.opus"]
    loaded = set(subprocess.run(words, capture_output=True, text=True, check=True).stdout.split())
    assert "onnxruntime" in loaded
    assert not loaded & {"torch", "sklearn", "matplotlib", "huggingface_hub", "distributed"}


def test_without_torch_the_api_imports_and_training_says_what_to_install(examples, tmp_path):
    script = "import sys; sys.modules['torch'] = None; from earwitness import *; import earwitness.__main__"
    for words in (
        ("device", "train-denoiser", "dncnn", examples / "population"),
        ("speaker", "train", examples / "population", "--engine", "compact"),
    ):
        line = [sys.executable, "-c", script, *words, "--out", tmp_path / "model"]
        done = subprocess.run(line, capture_output=True, text=True, check=False)
        assert done.stderr == "error: training a network needs the train extra: pip install '.[train]'\n"
