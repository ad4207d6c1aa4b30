import hashlib
import html
import json
import math
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import earwitness
from earwitness import Cache, CaseFile, Exhibit
from earwitness.case.run import compare_case
from earwitness.evidence.verbal import ratio_text
from earwitness.speaker import extraction
from earwitness.speaker.comparison import allowed


@pytest.fixture(scope="module")
def done(typed_case):
    """The sealed case, its result, its cache, and how often each exhibit was analysed."""
    case, cache, counts, analyse = CaseFile(typed_case()), Cache(), Counter(), extraction.analyse
    case.seal()
    case.save()

    def counted(passages, *others, **options):
        counts[passages.reader.name] += 1
        return analyse(passages, *others, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(extraction, "analyse", counted)
        yield case, earwitness.run_case(case, cache=cache), cache, counts


def test_each_exhibit_is_analysed_once_and_a_cache_spares_a_second_run(done):
    case, result, cache, counts = done
    names = ("A/1", "B/1", "Call", "Room")
    assert [counts[name] for name in names] == [1] * 4
    assert earwitness.to_json(compare_case(case, cache=cache)) == earwitness.to_json(result.matrix)
    assert [counts[name] for name in names] == [1] * 4


def test_each_cell_is_what_compare_gives_and_the_true_pairs_lead(done):
    case, result, *_ = done
    cells, folder = {(c.known, c.questioned, c.voice): c for c in result.matrix.cells}, case.path.parent
    alone = earwitness.compare(Exhibit(folder / "a.wav", times="0-7"), Exhibit(folder / "room.wav", voices=2))
    assert [cells["Ann", "Room", n].finding.score for n in (1, 2)] == [each.score for each in alone.findings]
    assert [cells["Ann", "Room", n].log10_lr for n in (1, 2)] == [each.log10_lr for each in alone.findings]
    ranked = sorted((key for key in cells if cells[key].finding), key=lambda key: -cells[key].finding.score)
    assert set(ranked[:2]) == {("Ann", "Call", 1), ("Bob", "Room", 2)}
    assert result.matrix.comparisons == 6
    assert cells["Bob", "Pocket", None].problem.startswith("Pocket: ")
    assert [each.file for each in result.traces.results] == [each.name for each in result.exhibits]


@given(st.floats(-6, 6), st.integers(1, 500))
def test_the_allowance_only_weakens_support_for_the_same_speaker(log10_lr, count):
    left = allowed(log10_lr, count)
    if log10_lr <= 0:
        assert left == log10_lr
    else:
        assert 0 <= left <= max(log10_lr - math.log10(count), 0) + 1e-9
    assert ratio_text(allowed(math.log10(950), 12)) == "70"


def test_the_command_writes_one_report_that_answers_the_defence(done, run):
    case, result, *_ = done
    printed = run("case", case.path, "--json", status=3)
    assert json.loads(printed.stdout)["matrix"]["cells"] == json.loads(earwitness.to_json(result.matrix))["cells"]
    page = case.path.with_name("case-report.html").read_text()
    text = html.unescape(re.sub("<[^>]*>", "", page))
    expected = ["K-7", "Interview of <b>Ann</b>", "Room (voice 2)", "6 comparisons were made", "Condition 1"]
    expected += ["Date of this report", "Signature", "counter(pages)", "For a different speaker", "Pocket: origin"]
    expected += [hashlib.sha256(file.read_bytes()).hexdigest() for file in (case.path, *case.contents().inputs)]
    assert [words for words in expected if words not in text] == []
    shown = re.findall(r'<td class="\w+"><b>([^<]*)</b><br>', page)
    assert shown == [ratio_text(each.log10_lr) for each in result.matrix.cells if each.log10_lr is not None]
    stated = [each for each in result.matrix.cells if (each.allowed_log10_lr or 0) >= math.log10(2)]
    assert text.count("The voice evidence is") == len(stated)
    assert "never overwritten" in run("case", case.path, "--report", case.path.with_name("b.wav"), status=1).stderr


def test_compare_takes_several_questioned_files(done, run):
    folder = done[0].path.parent
    words = ("compare", "--known", "b.wav", "--questioned", "call.wav", "pocket.wav", "b.wav", "--report", "many.html")
    lines = run(*words, status=3, cwd=folder).stdout.splitlines()
    ratio = next(c.log10_lr for c in done[1].matrix.cells if (c.known, c.questioned) == ("Bob", "Call"))
    assert [line.split(None, 1) for line in lines[1:4]] == [
        ["call.wav", ratio_text(ratio)],
        ["pocket.wav", "no ratio"],
        ["b.wav", "no ratio"],
    ]
    assert "two recordings are needed" in (folder / "many.html").read_text()


def test_results_print_briefly(done):
    result = done[1]
    for each in (result, result.matrix, result.matrix.cells[0], result.matrix.cells[0].finding.validation):
        assert len(repr(each)) < 1_300
    assert f"log10_lr={result.matrix.cells[0].log10_lr}" in repr(result.matrix)


def test_a_case_without_voices_still_examines_its_exhibits_and_their_device(done, examples, tmp_path):
    model, call = examples.parent / "tests/stored/files/phones-default.model", done[0].path.with_name("call.wav")
    case = CaseFile(tmp_path / "case.toml", create=True)
    case.add_exhibit(call)
    case.document["device_model"] = model.as_posix()
    result = earwitness.run_case(case)
    earwitness.write_report(result, tmp_path / "case.html")
    (device,), page = result.devices.results, html.unescape((tmp_path / "case.html").read_text())
    assert result.matrix is None and device.closest == earwitness.identify_device(call, model).results[0].closest
    assert f"The answer is <b>{device.verdict}</b>" in page and "No voices were compared" in page
    assert hashlib.sha256(model.read_bytes()).hexdigest() in page
