"""How long the workbench keeps a person waiting, timed in Chromium from the click or key to the drawn answer.

Long recordings are a minute of the example interview over and over. Nothing is switched off: while a recording is
new, the workbench is also decoding it and finding its voices.
"""

import shutil
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import av
import numpy as np
import soundfile
from harness import EARWITNESS, ROOT, heading, no_fetched_engines, row, scratch
from playwright.sync_api import expect, sync_playwright

from earwitness.audio.recording import RATE, resample
from earwitness.audio.stream import Audio

FLAGS = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
ENCODERS = {".opus": "libopus", ".m4a": "aac", ".mp3": "libmp3lame"}
RECORDINGS = ((1, ".wav", 48_000), (1, ".m4a", 48_000), (1, ".mp3", 48_000), (1, ".opus", 48_000))
RECORDINGS += ((10, ".wav", RATE), (10, ".opus", 48_000))
TIMED = """async ([what, count]) => {
  const [view, { player }] = await Promise.all([import("./views/recording.js"), import("./sound/player.js")]);
  const frame = () => new Promise(requestAnimationFrame);
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const timed = async (act, isDone) => {
    const start = performance.now();
    act();
    do await frame(); while (!isDone());
    return performance.now() - start;
  };
  const isDrawn = () => {
    const { picture, zoomed } = view.current ?? {};
    return picture?.image && JSON.parse(picture.key).end_s === (zoomed?.[1] ?? null);
  };
  if (what === "first") return [await timed(() => document.querySelector("dialog .primary").click(), isDrawn)];
  if (what === "compare") {
    const click = () => document.querySelector("footer .primary").click();
    return [await timed(click, () => document.querySelector(".statement"))];
  }
  const [scope, times] = [view.current, []];
  for (let step = 0; step < count; step++) {
    const time = ((step * 0.618 + 0.5) % 1) * (scope.duration - 60);
    if (what === "zoom") {
      const length = Math.max(scope.duration / 2 ** (1 + (step % 16)), 0.5);
      times.push(await timed(() => scope.show(time, length), isDrawn));
    } else {
      scope.select(time);
      times.push(await timed(() => press(" "), () => player.playing && !player.playing.waiting));
      press(" ");
    }
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  return times;
}"""


def long_recording(path, hours, rate):
    """Write a minute many times. A coded one repeats its packets, which is far quicker than coding it all."""
    minute = np.resize(resample(Audio(ROOT / "examples/interview.m4a").read()[:, 0], RATE, rate), 60 * rate)
    if path.suffix == ".wav":
        with soundfile.SoundFile(path, "w", rate, 1, "PCM_16") as file:
            for _ in range(60 * hours):
                file.write((32_000 * minute).astype(np.int16))
        return
    with av.open(path, "w") as container:
        stream = container.add_stream(ENCODERS[path.suffix], rate, layout="mono", bit_rate=32_000)
        frame = av.AudioFrame.from_ndarray(minute[None], "flt", "mono")
        frame.sample_rate = rate
        coded = [bytes(each) for each in stream.encode(frame)]
        for place in range(hours * 3600 * rate // (size := stream.codec_context.frame_size)):
            packet = av.Packet(coded[place % len(coded)])
            packet.stream, packet.time_base, packet.duration = stream, Fraction(1, rate), size
            packet.pts = packet.dts = place * size
            container.mux(packet)


@contextmanager
def opened(browser, folder):
    with Popen([*EARWITNESS, "workbench", folder, "--no-browser"], stdout=PIPE, stderr=DEVNULL, text=True) as server:
        try:
            with browser.new_page(viewport={"width": 1366, "height": 700}) as page:
                page.set_default_timeout(600_000)
                page.goto(server.stdout.readline().strip())
                yield page
        finally:
            server.kill()


def spread(times):
    return f"{np.median(times):.0f} ({np.percentile(times, 90):.0f})"


def looking(browser, folder, hours, suffix, rate):
    folder.mkdir()
    long_recording(folder / f"long{suffix}", hours, rate)
    with opened(browser, folder) as page:
        page.get_by_role("button", name="Pick from the folder").click()
        page.get_by_label(f"long{suffix}").check()
        (first,) = page.evaluate(TIMED, ["first", 1])
        cells = [spread(page.evaluate(TIMED, [what, 16])) for what in ("zoom", "seek")]
        if suffix == ".wav":  # once a recording is decoded, its format no longer matters
            page.locator(".reading").wait_for(state="detached")
            cells += [spread(page.evaluate(TIMED, [what, 16])) for what in ("zoom", "seek")]
        row(f"{hours} h, {suffix[1:]}, {rate // 1000} kHz", first, *[*cells, "", ""][:4])
    shutil.rmtree(folder)


def comparing(browser, folder):
    folder.mkdir()
    with opened(browser, folder) as page:
        page.get_by_role("button", name="Open the example case").click()
        page.get_by_role("button", name="Call 2").wait_for()
        page.get_by_role("tab", name="Origin and edits").click()
        page.get_by_role("button", name="Call 2").click()
        expect(page.get_by_role("heading", name="Call 2")).to_be_visible()
        page.locator(".verdict").wait_for()
        page.get_by_role("button", name="Compare").click()

        def choose_population():
            page.get_by_label("Population", exact=True).select_option("new")
            page.get_by_role("button", name="population").click()
            page.get_by_role("button", name="cori1").wait_for()
            page.get_by_role("button", name="Use this folder").click()

        for title, change in (
            ("Built-in population", lambda: None),
            ("The example's population, read now", choose_population),
            ("That population, read before", page.get_by_role("button", name="Leave out Call 2").click),
        ):
            change()
            page.wait_for_timeout(1_000)
            row(title, *page.evaluate(TIMED, ["compare", 1]))


def main():
    with scratch() as folder, no_fetched_engines(folder), sync_playwright() as playwright:
        flags = [f"--{flag}" for flag in FLAGS.split()]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        columns = ("First picture", "Zoom, new", "Seek, new", "Zoom, decoded", "Seek, decoded")
        heading("The workbench, in ms: median (90th percentile) of 16 places", "Recording", *columns)
        for each in RECORDINGS:
            looking(browser, Path(folder, "long"), *each)
        heading("The example's comparison, with its exhibits read", "Calibration", "ms")
        comparing(browser, Path(folder, "example"))


if __name__ == "__main__":
    main()
