"""What a person does, in Chromium."""

import re
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

import earwitness
from earwitness.base.files import sha256
from earwitness.base.progress import track
from earwitness.evidence.verbal import ratio_text

MARKUP = "<img src=x onerror=alert(1)>&amp;'"
DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files) dataTransfer.items.add(new File([Uint8Array.fromHex(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
COLOURS = """(canvas) =>
  new Set(new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size"""
LISTEN = """() => {
  window.played = [];
  const { start } = AudioBufferSourceNode.prototype;
  AudioBufferSourceNode.prototype.start = function (at) {
    const samples = [...this.buffer.getChannelData(0).slice(400, 800)];
    played.push({ seconds: this.buffer.duration, rate: this.buffer.sampleRate, samples });
    start.call(this, at);
  };
}"""


def write_case(folder, text="", **exhibits):
    listed = "".join(f'{name} = "{file}"\n' for name, file in exhibits.items())
    (folder / "case.toml").write_text(f"format_version = 1\n{text}\n[exhibits]\n{listed}")


def played(page, act, count=1):
    """Do something, and return the first pieces of sound that it sends to the loudspeaker."""
    page.evaluate("() => { played.length = 0; }")
    act()
    page.wait_for_function("(count) => played.length >= count", arg=count)
    return page.evaluate("() => played")[:count]


def drag(page, row, start, end):
    """Drag along a row of the timeline, between two shares of its width."""
    box = row.locator(".plot").bounding_box()
    page.mouse.move(box["x"] + start * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], box["y"] + box["height"] / 2, steps=2)
    page.mouse.up()


def test_a_case_from_dropped_files_to_a_report_that_the_case_file_repeats(visit, folder, examples):
    page = visit()
    expect(page.button("Open the example case")).to_be_visible()
    page.evaluate(DROP, [[name, (examples / name).read_bytes().hex()] for name in ("interview.m4a", "call.opus")])
    expect(page.locator(".summary")).to_contain_text(sha256(examples / "interview.m4a")[:12])
    page.get_by_label("Role of Voice 1").select_option("new")
    page.get_by_label("Name, as the report").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_have_count(0)
    page.view("Compare")
    expect(page.get_by_role("heading", name="Add some questioned speech")).to_be_visible()
    page.get_by_label("Add questioned speech").select_option(label="call.opus")
    page.start("Compare")
    log10_lr = earwitness.compare(examples / "interview.m4a", examples / "call.opus").log10_lr
    expect(page.locator(".statement")).to_contain_text(
        f"{ratio_text(log10_lr)} times more probable if {MARKUP} is the one"
    )
    page.locator("summary", has_text="Validation").click()
    expect(page.get_by_role("img", name="Tippett plot")).to_be_visible()
    expect(page.get_by_text(f"log10 {log10_lr:+.2f}")).to_be_visible()

    page.get_by_label("Engine", exact=True).select_option("ivector")
    expect(page.get_by_role("heading", name="The case has changed")).to_be_visible()
    expect(page.locator(".statement")).to_have_count(0)
    page.button("Undo the engine").click()
    expect(page.locator(".statement")).to_be_visible()

    page.view("Report")
    page.get_by_label("Notes").fill(MARKUP)
    (folder / "case-report.html").write_text("signed")
    page.start("Save the report")
    with page.context.expect_page() as report:
        page.get_by_role("link", name="Open the report").click()
    expect(report.value.locator("td.typed").first).to_have_text(MARKUP)
    with page.expect_download() as copy:
        page.get_by_role("link", name="Download a copy").click()
    assert sha256(copy.value.path()) == sha256(folder / "case-report-2.html")
    assert (folder / "case-report.html").read_text() == "signed"
    assert sha256(folder / "case.toml") in (folder / "case-report-2.html").read_text()
    assert earwitness.run_case(folder / "case.toml").matrix.cells[0].log10_lr == log10_lr
    assert (folder / "exhibits/call.opus").read_bytes() == (examples / "call.opus").read_bytes()


def test_voices_are_heard_corrected_and_labelled_by_mouse_and_keyboard(visit, folder, speech):
    samples = np.r_[speech["interview"][:160_000], speech["john2"][:160_000]]
    soundfile.write(folder / "talk.wav", samples, 16_000, "FLOAT")
    write_case(
        folder, 'questioned = [{exhibit = "Talk", voices = 2}]\nextra.workbench.voices.Talk = 2', Talk="talk.wav"
    )
    page = visit()
    page.evaluate(LISTEN)
    lanes, keys = page.locator(".lane"), lambda *names: [page.keyboard.press(name) for name in names]

    def questioned(undo):
        expect(page.button(f"Undo {undo}")).to_be_visible()
        expect(page.locator(".saved")).to_contain_text("Saved")
        return [
            each.selections[0].exhibit() for each in earwitness.CaseFile(folder / "case.toml").contents().questioned
        ]

    expect(page.get_by_label("Role of Voice 2")).to_have_value("questioned")
    expect(page.locator(".summary")).to_contain_text("0:20.0")
    assert page.locator(".spectrogram canvas").evaluate(COLOURS) > 100
    page.get_by_label("From", exact=True).fill("0:02")
    page.get_by_label("to", exact=True).fill("4,5")
    page.locator(".timeline").focus()
    first, second = played(page, lambda: keys("Space"), 2)
    np.testing.assert_allclose(first["samples"], samples[32_400:32_800], atol=1e-4)
    assert first["seconds"] + second["seconds"] == pytest.approx(2.5)
    assert played(page, lambda: keys("e"))[0]["samples"] != first["samples"]
    expect(page.button("Enhanced")).to_have_attribute("aria-pressed", "true")
    keys("e", "Space")
    second = earwitness.inspect(earwitness.Exhibit(folder / "talk.wav", voices=2)).voices[1]
    start_s = dict(second.overlapped).get(second.ranges[0][0], second.ranges[0][0])
    (voice,) = played(page, page.button("Play Voice 2", exact=True).click)
    np.testing.assert_allclose(voice["samples"], samples[round(16_000 * start_s) + 400 :][:400], atol=1e-4)
    page.button("Stop", exact=True).click()

    drag(page, page.locator(".spectrogram"), 0.25, 0.3)
    keys("2")
    one, two = questioned("giving speech to Voice 2")
    assert two.ranges[0] == pytest.approx((5, 6), abs=0.05) and two.voices == 1
    assert not any(start < 5.9 and end > 5.1 for start, end in one.ranges)
    drag(page, lanes.nth(1), 0.25, 0.2)
    assert questioned("moving an edge of Voice 2")[1].ranges[0] == pytest.approx((4, 6), abs=0.05)
    keys("Escape", "Home", "n", "Delete")
    assert questioned("taking speech from Voice 2")[1].ranges[0][0] > 6
    keys("Control+z", "Control+z", "Control+z")
    expect(page.button("Undo")).to_be_disabled()
    assert [each.voice for each in questioned("")] == [None]

    keys("Home", *["Shift+ArrowRight"] * 5, "l")
    page.get_by_label("Name of the label").fill(MARKUP)
    keys("Enter")
    page.get_by_label(f"Role of {MARKUP}").select_option("questioned")
    assert questioned(f"the role of {MARKUP}")[-1].ranges == ((0, 2),)
    page.locator(".timeline").focus()
    with page.expect_request(lambda request: request.url.endswith("picture")) as zoomed:
        keys("z")
    assert zoomed.value.post_data_json["end_s"] == 2.5


def test_findings_tags_and_refusals_are_shown_where_they_belong(visit, folder, speech, rng):
    samples = speech["interview"][:240_000] + 0.002 * rng.standard_normal(240_000)
    samples[192_000:224_000] = samples[64_000:96_000]
    with soundfile.SoundFile(folder / "copied.wav", "w", 16_000, 1, "FLOAT") as file:
        file.title = MARKUP
        file.write(samples)
    soundfile.write(folder / "bare", speech["call"][:48_000], 16_000, "PCM_16", format="RAW")
    page = visit()
    page.evaluate(LISTEN)
    page.button("Pick from the folder").click()
    page.get_by_label("All in this folder").check()
    page.button("Add 2 recordings").click()
    expect(page.get_by_role("main").get_by_role("alert")).to_contain_text("if it has no header, state its format")
    page.get_by_label("Format, if the file has no header").fill("s16le,rate=16000")
    page.keyboard.press("Enter")
    expect(page.locator(".summary")).to_contain_text("0:03.0")

    page.button("copied.wav").click()
    page.get_by_role("tab", name="Origin and edits").click()
    (piece,) = played(page, page.button("Play copy at").click)
    start_s = float(page.get_by_label("From", exact=True).input_value().split(":")[1])
    assert start_s == pytest.approx(12, abs=0.3)
    np.testing.assert_allclose(piece["samples"], samples[round(16_000 * start_s) + 400 :][:400], atol=1e-4)
    expect(page.locator(".lane.findings")).to_be_visible()
    page.get_by_role("tab", name="File").click()
    page.get_by_text("Tags (").click()
    expect(page.get_by_text(MARKUP, exact=True)).to_be_visible()

    soundfile.write(folder / "copied.wav", samples[:16_000], 16_000)
    expect(page.get_by_role("main").get_by_role("alert")).to_contain_text("is not the file that was added")
    page.view("Report")
    page.start("Save the report")
    expect(page.get_by_role("alert")).to_contain_text("has changed")
    (folder / "case.toml").write_text("format_version = 1\n# Müller\nexhibts = 1\n", "cp1252")
    expect(page.get_by_text("case.toml: was read as Windows-1252")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("did you mean 'exhibits'")


def test_a_search_is_cancelled_run_again_and_its_hits_are_heard(visit, folder, examples, monkeypatch):
    (folder / "archive").mkdir()
    shutil.copy(examples / "interview.m4a", folder)
    shutil.copy(examples / "call.opus", folder / f"archive/{MARKUP}.opus")
    shutil.copy(examples / "stranger.opus", folder / "archive")
    (folder / "archive/notes.txt").write_text("no sound")
    write_case(folder, 'known = [{name = "Ann", recordings = [{exhibit = "I", time = "0-12"}]}]', I="interview.m4a")
    page = visit()
    page.evaluate(LISTEN)
    page.view("Search")
    page.button("Choose a folder to search").click()
    page.button("archive").click()
    expect(page.get_by_text("notes.txt")).to_be_visible()
    page.button("Use this folder").click()
    with monkeypatch.context() as patch:
        slow = (threading.Event().wait(0.1) for _ in track(range(900), "Analysing"))
        patch.setattr(earwitness, "search", lambda *_, **__: list(slow), raising=False)
        page.start("Search")
        expect(page.get_by_text(re.compile(r"Analysing: [1-9]\d* of 900"))).to_be_visible()
        page.button("Cancel: Searching for Ann").click()
    page.button("Start again").click()
    expect(page.get_by_role("rowheader")).to_have_text([f"archive/{MARKUP}.opus", "archive/stranger.opus"])
    expect(page.get_by_text("Not searched: 1")).to_be_visible()
    assert played(page, page.button("Play archive/stranger.opus").click)[0]["rate"] == 48_000
    page.button("Add to the case: archive/stranger.opus").click()
    expect(page.get_by_text("In the case", exact=True)).to_be_visible()


def test_devices_are_copied_in_enrolled_and_one_is_identified(visit, folder, tmp_path, speech, wav):
    microphones = {"dull": [1, 0.7, 0, 0, 0.4], "bright": [1, -0.7, 0, 0, 0, 0, 0, -0.4]}
    for device, response in microphones.items():
        for name in ("interview", "john2", "cori3"):
            wav(f"phones/{device}/{name}.wav", 0.3 * np.convolve(speech[name][:128_000], response))
    wav("folder/memo.wav", 0.3 * np.convolve(speech["lj3"][:128_000], microphones["bright"]))
    write_case(folder, Memo="memo.wav")
    page = visit()
    page.view("Devices")
    page.start("Enrol devices")
    page.button("Enrol this folder").click()
    expect(page.get_by_role("alert")).to_contain_text("subfolder for each device")
    page.button("Try again").click()
    with page.expect_file_chooser() as chooser:
        page.button("Copy a folder in").click()
    chooser.value.set_files(tmp_path / "phones")
    expect(page.button("bright")).to_be_visible()
    page.button("Enrol this folder").click()
    expect(page.get_by_text("The closest device is bright")).to_be_visible()
    (expected,) = earwitness.identify_device(folder / "memo.wav", folder / "devices.model").results
    expect(page.locator(".outcome")).to_have_text(re.compile(re.escape(expected.verdict), re.IGNORECASE))
    page.get_by_text("Probabilities and frequency response").click()
    expect(page.get_by_role("img", name="Frequency responses")).to_be_visible()


def test_the_example_opens_and_is_as_it_was_after_the_server_is_killed(visit, folder):
    words = [sys.executable, "-m", "earwitness", "workbench", folder, "--no-browser"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = visit(server.stdout.readline().strip())
            page.button("Open the example case").click()
            expect(page.get_by_role("heading", name="Interview")).to_be_visible()
            page.view("Compare")
            page.get_by_label("Population", exact=True).select_option("new")
            page.button("population").click()
            expect(page.button("cori1")).to_be_visible()
            page.button("cori1").click()
            expect(page.get_by_text("1.opus")).to_be_visible()
            page.button("Use this folder").click()
            page.start("Compare")
            expect(page.get_by_role("alert")).to_contain_text("needs one subfolder for each speaker")
            page.get_by_label("Population", exact=True).select_option("")
            page.button("Leave out Call 2").click()
            page.start("Compare")
            expect(page.locator(".statement")).to_be_visible()
            before = page.get_by_role("main").inner_text()
        finally:
            server.kill()
    expect(page.get_by_role("alert")).to_contain_text("The workbench has stopped")
    page.close()
    assert all("net::ERR_" in each for each in visit.faults)
    visit.faults.clear()
    page = visit()
    page.view("Compare")
    expect(page.locator(".statement")).to_be_visible()
    assert page.get_by_role("main").inner_text() == before
    assert not list(folder.rglob(".*"))
