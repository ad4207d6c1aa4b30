"""The manual's examples run as they are written, and say what is true of the example recordings."""

import re
import shlex
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NUMBER = r"\d+(?:\.\d+)?"
SAME = r"^Likelihood ratio [\d,]{2,} \(log10 \+[1-3]\.\d\d.*support for the same-speaker"
WRITTEN = ("--report", "--out", "--index", "--audacity", "--rttm")

# Words of an example, and what its output must match. The first entry whose words it holds applies.
EXPECTED = {
    "--population examples": [SAME, "95% interval", "^Population: .*12 speakers"],
    "--known-label voice2": [SAME, r"^Known: .*times 0:0[78]\.\d-0:16\.\d, 0:25\.\d-0:3[34]"],
    "earwitness compare": [SAME, "^Engine: +compact"],
    "earwitness inspect": [r"opus in ogg, 48000 Hz", r"Voice 1: .* 0:00\.0-0:0[78]", r"Voice 2: .* 0:0[78]\.\d-0:16"],
    "earwitness case": [r"^Call 1 +[\d,]{2,} +1/\d{2,}$", r"^Call 2 +1/\d{2,} +[\d,]{2,}$"],
    "earwitness excerpt": [r"^second\.wav: 1[678]\.\d s, from 0:0[78]"],
    "earwitness enhance": [r"clear\.wav"],
    "--engine ivector": [r"^system +compact +ivector$", r"^cllr +0\.[012]\d* +0\.\d+$", "44 passed through gsm"],
    "earwitness validate": [r"^speakers +12$", r"^cllr +0\.[01]", r"^same_pairs +\d\d$"],
    "earwitness search": [r"^1 +examples/population/\S+ +-?0\.\d+ ", "Searched 24 recordings"],  # all are strangers
    "device_demo.py": ["^Wrote simulated recordings"],
    "device train": [rf"^phone-{name} +6 .* 6 of 6" for name in "abc"],
    "device identify": [
        *(rf"from-phone-{name}\.wav +phone-{name} +phone-{name} " for name in "abc"),
        r"from-another-phone\.wav .*(inconclusive|none of these)",
    ],
    "device scan": [r"change at 1(7\.[5-9]|8\.[0-5]) s"],
    "device compare": ["^Likelihood ratio .* support for one device"],
    "trace_demo.py": ["^Wrote a simulated forgery"],
    "earwitness trace": [
        "begins at 2024-05-17 14:20:0",
        "coded earlier as AAC",
        r"cut +1:(39|40)\.\d ",
        "7 s are missing",
    ],
    "result.verbal": [r"^[1-3]\.\d+ .*support for the same-speaker proposition 0\.[0-4]"],
    "voice=2": [r"^[\d,]{2,}$"],
    "earwitness.Setting": [r"^Performance\(cllr=0\.[012].*same_pairs=44"],
    "earwitness.CaseFile": [r"^[1-3]\.\d+$"],
    "earwitness.Job": ["^Analysing 0 2$", "^Analysing 2 2$"],
    "earwitness.AudioError": ["^holds 2 voices"],
    "native_blocks": ["Synthetic speech made with Piper", r"^10\.0 \(160000, 1\)$"],
}


def examples_in(page):
    """Yield the words of each example, and the output that the page shows straight after it, if any."""
    for language, code, shown in re.findall(r"(?s)```(sh|python)\n(.*?)```(?:\s*```text\n(.*?)```)?", page.read_text()):
        lines = [
            shlex.split(line, comments=True) for line in code.replace("\\\n", " ").splitlines() * (language == "sh")
        ]
        for words in lines or [["python", "-c", code]]:
            if "examples/" in code and words and words[0] in ("earwitness", "python"):
                yield words, shown


def assert_shown(shown, printed):
    """The words are those printed. A number may differ in its last place on another processor."""
    for line, true in zip(shown.removesuffix("...\n").splitlines(), printed.splitlines(), strict=False):
        assert re.sub(NUMBER, "#", line) == re.sub(NUMBER, "#", true)
        numbers = [[*map(float, re.findall(NUMBER, each))] for each in (line, true)]
        assert numbers[0] == pytest.approx(numbers[1], rel=0.02)


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples_in(page))], ids=lambda page: page.name)
def test_the_examples_give_the_right_answers(examples, tmp_path, page):
    (tmp_path / "examples").symlink_to(examples)
    for words, shown in examples_in(page):
        line = [sys.executable, *["-m", "earwitness"] * (words[0] == "earwitness"), *words[1:]]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        patterns = next(each for key, each in EXPECTED.items() if key in " ".join(words))
        printed = done.stdout + done.stderr
        assert [each for each in patterns if not re.search(each, printed, re.MULTILINE)] == [], printed
        assert_shown(shown, printed)
        for option, name in pairwise(words):
            assert option not in WRITTEN or (tmp_path / name).stat().st_size > 50
