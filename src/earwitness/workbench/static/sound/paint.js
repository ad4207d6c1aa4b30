// Draws a scope's pictures on canvases.
import { clock } from "../lib/format.js";
import { display } from "./scope.js";

const STOPS = [
  [13, 17, 23],
  [32, 28, 74],
  [98, 32, 122],
  [176, 54, 112],
  [236, 104, 84],
  [252, 182, 116],
  [253, 246, 200],
];
const STEPS_S = [
  0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200,
  14400,
];
const TICK_PX = 84;
const HEADROOM_DB = 3; // a single frame is louder than the loudest half second
const [WAVE, RULE, LABEL] = ["#8fb8e8", "#3a4554", "#aeb9c8"];

/** Tell whether a canvas was last drawn from these same values, at this size. */
function isCurrent(canvas, ...values) {
  const [before, now] = [canvas.drawnFrom, [canvas.clientWidth, canvas.clientHeight, devicePixelRatio, ...values]];
  canvas.drawnFrom = now;
  return before?.length === now.length && now.every((value, place) => value === before[place]);
}

/** Clear a canvas, at the screen's resolution, and return what is needed to draw a stretch of time on it. */
function surface(canvas, [start, end]) {
  const { width, height } = canvas.getBoundingClientRect();
  Object.assign(canvas, { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return { context, width, height, x: (time) => ((time - start) / (end - start)) * width };
}

/** The picture of the view, over that of the whole where it does not reach. */
function layers({ overview, picture, view, duration }) {
  const covers = picture && picture.start_s <= view[0] + 0.001 && picture.end_s >= Math.min(view[1], duration) - 0.001;
  return [!covers && overview, picture].filter(Boolean);
}

export function paintRuler(canvas, scope) {
  if (isCurrent(canvas, ...scope.view)) return;
  const { context, width, height, x } = surface(canvas, scope.view);
  const step = STEPS_S.find((each) => (each / scope.length) * width >= TICK_PX) ?? STEPS_S.at(-1);
  context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  for (let index = Math.floor(scope.view[0] / step); index * step < scope.view[1]; index++) {
    const [left, text] = [Math.round(x(index * step)), clock(index * step, Math.max(0, Math.ceil(-Math.log10(step))))];
    context.fillStyle = RULE;
    context.fillRect(left, 5, 1, height);
    for (let fifth = 1; fifth < 5; fifth++)
      context.fillRect(Math.round(x((index + fifth / 5) * step)), height - 3, 1, 3);
    context.fillStyle = LABEL;
    if (left >= 0 && left + 4 + context.measureText(text).width < width) context.fillText(text, left + 4, 14);
  }
}

/** The waveform's largest sample, which fills the height. */
export function peakOf({ overview }) {
  if (overview) overview.peak ??= overview.peaks.reduce((most, value) => Math.max(most, Math.abs(value)), 1e-6);
  return overview?.peak ?? 1;
}

export function paintWaveform(canvas, scope, { whole = false } = {}) {
  const [view, pictures] = whole
    ? [[0, scope.duration], [scope.overview].filter(Boolean)]
    : [scope.view, layers(scope)];
  if (isCurrent(canvas, ...view, ...pictures, peakOf(scope))) return;
  const { context, width, height, x } = surface(canvas, view);
  const y = (sample) => height / 2 - (sample * (height / 2 - 3)) / peakOf(scope);
  context.fillStyle = whole ? "#5f7898" : WAVE;
  for (const { peaks, columns, start_s, end_s } of pictures) {
    const [left, step] = [x(start_s), (x(end_s) - x(start_s)) / columns];
    context.clearRect(left, 0, step * columns, height);
    for (
      let column = Math.max(Math.floor(-left / step), 0);
      column < columns && left + column * step < width;
      column++
    ) {
      const [own, before] = [2 * column, 2 * Math.max(column - 1, 0)]; // each bar reaches the one before, so a wave has no gaps
      const [top, bottom] = [y(Math.max(peaks[own + 1], peaks[before])), y(Math.min(peaks[own], peaks[before + 1]))];
      const [from, to] = [column, column + 1].map((edge) => Math.round(left + edge * step));
      context.fillRect(from, top - 0.5, Math.max(to - from, 1), bottom - top + 1);
    }
  }
}

export const ceilingOf = (scope) => Math.min(display.ceiling, scope.about.rate / 2);

export function paintSpectrogram(canvas, scope) {
  if (isCurrent(canvas, ...scope.view, ...layers(scope), scope.about.loudest, display.rangeDb, display.ceiling)) return;
  const { context, height, x } = surface(canvas, scope.view);
  for (const picture of layers(scope)) {
    const rows = (picture.levels.length / picture.columns - 1) * (ceilingOf(scope) / (picture.rate / 2));
    const image = coloured(picture, Math.ceil(rows) + 1, scope.about.loudest);
    const left = x(picture.start_s);
    context.drawImage(image, 0, image.height - 0.5 - rows, image.width, rows, left, 0, x(picture.end_s) - left, height);
  }
}

function coloured(picture, rows, loudest) {
  const { levels, columns, codes_per_db } = picture;
  const key = `${rows} ${loudest} ${display.rangeDb}`;
  if (picture.image?.key === key) return picture.image.canvas;
  const [bins, range] = [levels.length / columns, display.rangeDb * codes_per_db];
  const bottom = Math.max(loudest + HEADROOM_DB * codes_per_db - range, 0);
  const colours = Uint32Array.from({ length: 256 }, (_, code) => colour((code - bottom) / range));
  const image = new ImageData(columns, rows);
  const pixels = new Uint32Array(image.data.buffer);
  for (let bin = 0; bin < rows; bin++) {
    for (let column = 0, row = (rows - 1 - bin) * columns; column < columns; column++)
      pixels[row + column] = colours[levels[column * bins + bin]];
  }
  const canvas = Object.assign(document.createElement("canvas"), { width: columns, height: rows });
  canvas.getContext("2d").putImageData(image, 0, 0);
  picture.image = { key, canvas };
  return canvas;
}

function colour(share) {
  const place = Math.max(0, Math.min(share, 0.9999)) * (STOPS.length - 1);
  const [low, high] = STOPS.slice(Math.floor(place));
  const [red, green, blue] = low.map((value, index) => Math.round(value + (place % 1) * (high[index] - value)));
  return (255 << 24) | (blue << 16) | (green << 8) | red;
}

/** Draw time ranges as bars in the canvas's own text colour, over `lesser` ones as lines. */
export function paintRanges(canvas, scope, ranges, lesser = []) {
  const { context, width, height, x } = surface(canvas, scope.view);
  for (const [own, colour, margin] of [
    [lesser, LABEL, height / 2 - 1],
    [ranges, getComputedStyle(canvas).color, 6],
  ]) {
    context.fillStyle = colour;
    for (const [start, end] of own) {
      const [left, right] = [Math.max(x(start), -4), Math.min(x(end), width + 4)];
      const length = Math.max(right - left, own.length < width / 10 ? 3 : 0.2); // a few short ones must not be missed
      if (right >= left) context.fillRect((left + right - length) / 2, margin, length, height - 2 * margin);
    }
  }
}
