// The timeline: overview, ruler, waveform, spectrogram, and a lane for each voice, label and kind of finding.
import { h } from "../lib/dom.js";
import { clock, percent } from "../lib/format.js";
import { clamp } from "../lib/ranges.js";
import { change, result } from "../lib/store.js";
import { ceilingOf, paintRanges, paintRuler, paintSpectrogram, paintWaveform, peakOf } from "../sound/paint.js";
import { position } from "../sound/player.js";
import { overviewPointer, timeAt, timelinePointer } from "../sound/pointer.js";
import { isHeard, playLane } from "../sound/transport.js";
import { findingsPointer, timedFindings } from "./findings.js";
import { playButton } from "./parts.js";

const LABEL = "Timeline. Space plays, arrows move and select, and the question mark lists all keys";

const row = (kind, gutter, paint, props = {}) =>
  h(
    `.strip.${kind}`,
    { class: props.class },
    h(".gutter", gutter),
    h(".plot", props.pointer ?? {}, h("canvas", { "aria-hidden": true, after: paint }), props.over),
  );
const between = (start, end) => ({
  left: `${100 * clamp(start, -1, 2)}%`,
  width: `${100 * (clamp(end, -1, 2) - clamp(start, -1, 2))}%`,
});

export function timeline({ scope, lanes, lane: chosen }) {
  const after = (element) => {
    scope.columns = Math.round(element.querySelector(".marks").clientWidth * Math.min(devicePixelRatio, 1.5));
    scope.refresh();
    followPlayer(element, scope);
  };
  const props = { role: "application", tabindex: 0, "aria-label": LABEL, after };
  if (!scope.about) return h(".timeline", props, h(".opening", h("span.spinner"), "Opening…"), h(".marks"));
  const [pointer, { duration, view }] = [timelinePointer(scope), scope];
  const window = scope.zoomed && h(".window", { style: between(view[0] / duration, view[1] / duration) });
  const findings = timedFindings(scope.exhibit);
  const signs = (edit) => findings.filter(({ finding }) => finding.edit === edit).map(({ range }) => range);
  const damage = result(`voices:${scope.exhibit.name}`)?.damage.map(({ start_s, end_s }) => [start_s, end_s]) ?? [];
  return h(
    ".timeline",
    props,
    row("overview", "Whole", (canvas) => paintWaveform(canvas, scope, { whole: true }), {
      pointer: overviewPointer(scope),
      over: window,
    }),
    h(
      ".rows",
      row("ruler", "", (canvas) => paintRuler(canvas, scope), { pointer }),
      row(
        "waveform",
        ["Waveform", h("span.axis.top", `${(20 * Math.log10(peakOf(scope))).toFixed(0).replace("-", "−")} dB`)],
        (canvas) => paintWaveform(canvas, scope),
        { pointer },
      ),
      row("spectrogram", frequencies(ceilingOf(scope)), (canvas) => paintSpectrogram(canvas, scope), {
        pointer: withReadout(scope, pointer),
        over: [h("span.readout", { "aria-hidden": true }), reading(scope)],
      }),
      h(
        "div",
        lanes.map((lane) => laneRow(scope, lane, lane === chosen)),
      ),
      findings.length > 0 &&
        row(
          "lane.findings",
          h("span.name", "Findings"),
          (canvas) => paintRanges(canvas, scope, signs(true), signs(false)),
          { pointer: findingsPointer(scope, findings) },
        ),
      damage.length > 0 &&
        row("lane.damage", h("span.name", "Damage"), (canvas) => paintRanges(canvas, scope, damage), { pointer }),
      h(
        ".marks",
        !scope.about.finished && h(".unread", { style: between(Math.max(scope.share(scope.about.read_s), -0.01), 2) }),
        scope.selection && h(".selected", { style: between(...scope.selection.map((time) => scope.share(time))) }),
        h(".cursor", { style: between(scope.share(scope.cursor), scope.share(scope.cursor)) }),
        h(".playhead"),
      ),
    ),
  );
}

function frequencies(ceiling) {
  const step = [500, 1000, 2000, 4000].find((each) => ceiling / each <= 8);
  const ticks = Array.from({ length: Math.floor(ceiling / step - 0.4) }, (_, index) => (index + 1) * step);
  return [
    "Spectrogram",
    h("span.axis.top", "kHz"),
    ticks.map((hertz) => h("span.axis.tick", { style: { bottom: `${(100 * hertz) / ceiling}%` } }, hertz / 1000)),
  ];
}

/** Also show the time, frequency and level under the pointer. */
const withReadout = (scope, pointer) => ({
  ...pointer,
  onpointermove(event) {
    pointer.onpointermove(event);
    const [time, plot, { picture }] = [timeAt(scope, event), event.currentTarget, scope];
    const hertz = ceilingOf(scope) * clamp(1 - event.offsetY / plot.clientHeight, 0, 1);
    const level = picture && levelAt(picture, time, hertz);
    plot.querySelector(".readout").dataset.text = [
      clock(scope.within(time), 2),
      `${Math.round(hertz)} Hz`,
      level && `${level.toFixed(0)} dBFS`,
    ]
      .filter(Boolean)
      .join(" · ");
  },
});

function levelAt({ levels, columns, start_s, end_s, rate, codes_per_db, floor_db }, time, hertz) {
  const [column, bins] = [Math.floor(((time - start_s) / (end_s - start_s)) * columns), levels.length / columns];
  return levels[column * bins + Math.round((hertz / (rate / 2)) * (bins - 1))] / codes_per_db + floor_db;
}

function reading({ about, view }) {
  const preview = view[1] > about.read_s && ". The hatched part is a preview";
  return (
    !about.finished &&
    h(
      "span.reading",
      h("span.spinner"),
      "Reading the file",
      about.read_s < about.duration_s && [`: ${percent(about.read_s / about.duration_s)}`, preview],
    )
  );
}

function laneRow(scope, lane, isChosen) {
  const gutter = [
    playButton(`${lane.exhibit.name}/${lane.id}`, `${lane.name} alone`, () => playLane(scope, lane), {
      disabled: !lane.ranges.length,
      tabindex: -1,
    }),
    h("span.name", { title: lane.name, onclick: () => change(scope, { lane: lane.id }) }, lane.name),
    lane.key < 10 && h("kbd", lane.key),
  ];
  return row("lane", gutter, (canvas) => paintRanges(canvas, scope, lane.ranges), {
    class: `${lane.colour} ${isChosen ? "chosen" : ""}`,
    pointer: timelinePointer(scope, lane),
  });
}

/** Move the playhead and the clock at each frame, without drawing the page again. The view follows it off its edge. */
function followPlayer(element, scope) {
  cancelAnimationFrame(element.nextFrame);
  const [playhead, time] = [element.querySelector(".playhead"), isHeard(scope) ? position()?.time : null];
  if (!playhead || !element.isConnected) return;
  playhead.hidden = time == null;
  document.querySelector(".toolbar .clock").firstChild.data = clock(time ?? scope.cursor, 2);
  if (time != null) {
    if (element.wasInView ?? true) scope.reveal(time);
    element.wasInView = scope.shows(time);
    playhead.style.left = `${100 * scope.share(time)}%`;
  } else element.wasInView = true;
  if (isHeard(scope)) element.nextFrame = requestAnimationFrame(() => followPlayer(element, scope));
}
