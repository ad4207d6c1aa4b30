import csv
import json
import subprocess
import sys

import numpy as np
import pytest

from earwitness import to_json, trace_recording, write_report
from earwitness.audio.recording import RATE
from earwitness.trace.signs import DESCRIBES, SIGNS, Kind, on_untouched


def test_the_demo_forgery_is_exposed(run, examples, tmp_path):
    subprocess.run([sys.executable, examples / "trace_demo.py", tmp_path], check=True, capture_output=True)
    (tmp_path / "empty.wav").touch()
    run("trace", "leak.wav", "empty.wav", "--mains", "mains.csv", "--out", "out.csv", cwd=tmp_path, status=3)
    *rows, refused = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [*refused][:7] == ["file", "kind", "start_s", "end_s", "detail", "reference_s", "problem"]
    assert (refused["file"], refused["problem"]) == ("empty.wav", "is empty")

    def column(sign, name):
        return [float(row[name]) for row in rows if row["sign"] == sign]

    assert column("date", "reference_s") == pytest.approx([8_400, 8_407], abs=1)
    assert column("grid_jump", "start_s") == pytest.approx([100, 170], abs=0.3)
    assert column("copy", "start_s") + column("copy", "other_s") == pytest.approx([170, 20], abs=0.2)
    assert any("2024-05-17 14:20:00" in row["detail"] for row in rows)


def test_the_terminal_says_what_was_not_looked_for_and_never_authentic(run, examples):
    text = run("trace", examples / "call.opus").stdout
    assert "does not show that a recording is unedited" in text and "Looked for: tags" in text
    assert "Not looked for: synthetic speech" in text and "authentic" not in text.lower()


def test_tags_stay_text_in_the_report(talk, stored, tmp_path):
    content = stored(talk[: 2 * RATE], RATE, "libmp3lame", 32, tags={"encoded_by": "Audacity <script>x</script>"})
    (tmp_path / "note.mp3").write_bytes(content)
    write_report(trace_recording([tmp_path / "note.mp3", tmp_path / "absent.wav"]), tmp_path / "trace.html")
    page = (tmp_path / "trace.html").read_text()
    assert "Audacity &lt;script&gt;" in page and "<script>x" not in page and "does not exist" in page


def test_the_result_is_the_same_alone_and_in_a_batch(talk):
    forged = (np.r_[talk[: 5 * RATE], talk[RATE : 3 * RATE]], RATE)
    alone = trace_recording(forged, workers=2).results[0]
    assert [each.kind for each in alone.edits].count("copy") == 1
    assert to_json(alone) == to_json(trace_recording([(talk[:RATE], RATE), forged], workers=1).results[1])


@pytest.mark.parametrize(("count", "rate"), [(1, 48_000), (700, 44_100), (9_000, 400), (20_000, 192_000)])
def test_odd_sizes_and_rates_are_examined(rng, count, rate):
    sources = [(samples, rate) for samples in (rng.normal(0, 0.1, (count, 3)), np.zeros(count), np.full(count, 0.5))]
    for one in json.loads(to_json(trace_recording(sources, workers=1)))["results"]:
        assert (one["problem"], [each["sign"] for each in one["findings"]]) == ("", ["format"])
        assert not all(check["done"] for check in one["checks"][1:-1])


def test_every_sign_of_editing_states_its_rate_on_untouched_audio():
    edits = [sign for sign, about in SIGNS.items() if about.kind not in (Kind.ORIGIN, Kind.HUM)]
    assert [sign for sign in edits if on_untouched(sign) == DESCRIBES or " of 0 " in on_untouched(sign)] == []
