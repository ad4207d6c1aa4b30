import hashlib
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

import earwitness

HOSTILE = "<img src=x onerror=alert(1)> & $a_b$ {{7*7}}"


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def case(run, examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("case")
    asked = shutil.copy(examples / "conversation.opus", folder / f"{HOSTILE}.opus")
    words = ("--report", folder / "case.html", "--case", "K-7", "--notes", HOSTILE, "--json")
    done = run("compare", "--known", examples / "interview.m4a", "--questioned", asked, *words)
    return folder / "case.html", json.loads(done.stdout)


def test_the_page_states_the_result_and_its_basis(case, examples):
    path, result = case
    text = Page(path.read_text()).text
    expected = [
        "K-7",
        "cloned",
        "Built-in validation nearest",
        "Tippett",
        "DET",
        "cross-entropy",
        "earwitness compare --known",
    ]
    expected += [hashlib.sha256((examples / "interview.m4a").read_bytes()).hexdigest(), result["engine"]["sha256"]]
    expected += [*result["propositions"].values(), *result["notes"]]
    expected += [f"{name} {number}" for name, number in result["versions"].items()]
    for finding in result["findings"]:
        expected += [f"{finding['log10_lr']:+.2f}", f"{finding['validation']['performance']['cllr']:.3f}"]
    assert [words for words in expected if words not in text] == []
    assert text.index("Conclusion") < text.index("Exhibits")


def test_the_page_loads_nothing_holds_no_audio_and_keeps_text_as_text(case):
    page = Page(case[0].read_text())
    assert len(page.links) == 10
    assert all(link.startswith("data:image/png") for link in page.links)
    assert not {"script", "audio", "link"} & set(page.tags)
    assert page.text.count(HOSTILE) >= 3


def test_players_come_only_when_asked_and_the_page_is_repeatable(examples, tmp_path):
    result = earwitness.compare(examples / "interview.m4a", examples / "call.opus")
    for name in "ab":
        earwitness.write_report(result, tmp_path / name, audio=True)
    assert Page((tmp_path / "a").read_text()).tags.count("audio") == 4
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_report_never_overwrites_an_exhibit(run, examples, tmp_path):
    asked = shutil.copy(examples / "call.opus", tmp_path)
    (tmp_path / "link.html").symlink_to(asked)
    for target in (asked, tmp_path / "link.html"):
        run("compare", "--known", examples / "interview.m4a", "--questioned", asked, "--report", target, status=1)
    with pytest.raises(earwitness.EarwitnessError, match="never overwritten"):
        earwitness.write_report(earwitness.compare(examples / "interview.m4a", asked), asked)
    assert (tmp_path / "call.opus").read_bytes() == (examples / "call.opus").read_bytes()


def test_chromium_shows_the_page_and_prints_it(case, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    flags = "headless no-first-run disable-gpu disable-quic disable-sync"
    flags += " disable-background-networking disable-component-update"
    words = [chromium, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path}"]
    words += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    options = {"capture_output": True, "text": True, "timeout": 90, "check": True}
    shown = Page(subprocess.run([*words, "--dump-dom", case[0].as_uri()], **options).stdout)
    subprocess.run([*words, f"--print-to-pdf={tmp_path / 'case.pdf'}", case[0].as_uri()], **options)
    embedded = (tmp_path / "case.pdf").read_bytes()
    assert shown.tags.count("img") == 10
    assert HOSTILE in shown.text
    assert 4 <= len(re.findall(rb"/Type /Page\b", embedded)) <= 9
    assert embedded.count(b"/Subtype /Image") >= 8


def test_outputs_that_would_mislead_or_clash_are_refused_before_any_work(run, examples, tmp_path):
    words = ("validate", examples / "population", "--report")
    assert "print it to PDF" in run(*words, tmp_path / "case.pdf", status=2).stderr
    assert "same file" in run(*words, tmp_path / "a", "--out", tmp_path / "a", status=2).stderr
    assert not list(tmp_path.iterdir())
