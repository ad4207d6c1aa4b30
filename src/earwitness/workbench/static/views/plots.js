// Plots of results. As in the reports, blue is the same speaker and orange a different one.
import { h } from "../lib/dom.js";
import { clamp } from "../lib/ranges.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [420, 220, 40, 14, 26, 36];
const LEGEND_LETTERS = 56;
const SCALE_REACH = 4; // in powers of ten, each way

const power = (log10) => `${log10 < 0 ? "1/" : ""}${(10 ** Math.abs(log10)).toLocaleString("en")}`;
const whole = (low, high, step = 1) =>
  Array.from({ length: Math.floor((high - low) / step) + 1 }, (_, index) => low + index * step);

/** Place a ratio on the verbal scale, whose steps are `[least ratio, words]`. */
export function scale(steps, { log10_lr, ratio }) {
  const reach = Math.max(SCALE_REACH, Math.ceil(Math.abs(log10_lr)));
  const left = (log10) => `${50 + (50 * clamp(log10, -reach, reach)) / reach}%`;
  const bands = steps.flatMap(([least, words], place) => {
    const [low, high] = [Math.log10(least), Math.min(Math.log10(steps[place + 1]?.[0] ?? Infinity), reach)];
    const band = (side, start) =>
      h(`span.band.${place ? side : "neither"}`, {
        title: words,
        style: { left: left(start), width: `${(50 * (high - low)) / reach}%`, "--step": place },
      });
    return low < reach ? [band("same", low), band("different", -high)] : [];
  });
  return h(
    ".scale",
    { role: "img", "aria-label": `The ratio ${ratio} on the scale of support` },
    h(".bands", bands, h("span.mark", { style: { left: left(log10_lr) } }, h("b", ratio))),
    h(
      ".ticks",
      whole(1 - reach, reach - 1).map((log10) => h("span", { style: { left: left(log10) } }, power(log10))),
    ),
    h(".ends", h("span", "← supports someone else"), h("span", "supports the same speaker →")),
  );
}

/** Draw curves of `[x, y]` points. Each axis has its `ends`, its `ticks` as `[value, text]`, and a `title`. */
function chart(label, across, up, curves) {
  const x = (value) => LEFT + ((value - across.ends[0]) / (across.ends[1] - across.ends[0])) * (WIDTH - LEFT - RIGHT);
  const y = (value) => HEIGHT - BOTTOM - ((value - up.ends[0]) / (up.ends[1] - up.ends[0])) * (HEIGHT - BOTTOM - TOP);
  const names = curves.map(({ name }) =>
    name.length > LEGEND_LETTERS / curves.length ? `${name.slice(0, LEGEND_LETTERS / curves.length - 1)}…` : name,
  );
  const keyAt = (place) => names.slice(0, place).reduce((left, name) => left + 30 + 5.2 * name.length, LEFT - 30);
  return h(
    "svg.chart",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    across.ticks.map(([value, text]) => [
      h("path.grid", { d: `M${x(value)} ${TOP}V${HEIGHT - BOTTOM}` }),
      h("text.middle", { x: x(value), y: HEIGHT - BOTTOM + 14 }, text),
    ]),
    up.ticks.map(([value, text]) => [
      h("path.grid", { d: `M${LEFT} ${y(value)}H${WIDTH - RIGHT}` }),
      h("text.end", { x: LEFT - 5, y: y(value) + 4 }, text),
    ]),
    h("text.middle", { x: (LEFT + WIDTH - RIGHT) / 2, y: HEIGHT - 4 }, across.title),
    curves.map(({ kind, points }, place) => [
      h(`polyline.curve.${kind}`, {
        points: points.map((point) => `${x(point[0]).toFixed(1)},${y(point[1]).toFixed(1)}`).join(" "),
      }),
      h(`path.curve.${kind}`, { d: `M${keyAt(place)} 10h16` }),
      h("text", { x: keyAt(place) + 20, y: 14 }, names[place]),
    ]),
  );
}

export function tippett(same, different, log10_lr) {
  const ends = [
    Math.floor(Math.min(same[0], different[0], log10_lr) - 0.01),
    Math.ceil(Math.max(same.at(-1), different.at(-1), log10_lr) + 0.01),
  ];
  const rising = (values) => [
    [ends[0], 0],
    ...values.flatMap((value, place) => [
      [value, place / values.length],
      [value, (place + 1) / values.length],
    ]),
    [ends[1], 1],
  ];
  const step = ends[1] - ends[0] > 7 ? 2 : 1;
  return chart(
    "Tippett plot",
    {
      ends,
      ticks: whole(Math.ceil(ends[0] / step) * step, ends[1], step).map((log10) => [log10, power(log10)]),
      title: "Likelihood ratio",
    },
    { ends: [0, 1], ticks: whole(0, 100, 25).map((percent) => [percent / 100, `${percent}%`]) },
    [
      { kind: "same", name: "same speaker", points: rising(same) },
      {
        kind: "different",
        name: "different speakers",
        points: rising(different).map(([value, share]) => [value, 1 - share]),
      },
      {
        kind: "own",
        name: "this case",
        points: [
          [log10_lr, 0],
          [log10_lr, 1],
        ],
      },
    ],
  );
}

/** Draw a recording's frequency response beside those of the likeliest devices. */
export function responses({ frequency_hz, recording_db, devices_db }) {
  const named = [...Object.entries(devices_db), ["recording", recording_db]];
  const reach = 2 * Math.ceil(Math.max(1, ...named.flatMap(([, levels]) => levels.map(Math.abs))) / 2);
  const kind = (place) => (place === named.length - 1 ? "own" : ["same", "different", "third"][place]);
  return chart(
    "Frequency responses of the recording and the likeliest devices",
    {
      ends: [0, frequency_hz.at(-1)],
      ticks: whole(0, frequency_hz.at(-1), 1000).map((hertz) => [hertz, hertz / 1000]),
      title: "Frequency (kHz)",
    },
    { ends: [-reach, reach], ticks: whole(-reach, reach, reach / 2).map((level) => [level, `${level} dB`]) },
    named.map(([name, levels], place) => ({
      kind: kind(place),
      name,
      points: levels.map((level, band) => [frequency_hz[band], level]),
    })),
  );
}
