// The keyboard on the timeline. The help lists this same table.
import { clock, span } from "../lib/format.js";
import { clamp } from "../lib/ranges.js";
import { announce, change } from "../lib/store.js";
import { give, take } from "../speech/changes.js";
import { askLabel } from "../views/naming.js";
import { playLane, playOrPause, seek, toggleEnhanced } from "./transport.js";

const STEPS_PER_VIEW = 50;

const tell = (scope) => announce(scope.selection ? `Selected ${span(...scope.selection)}` : clock(scope.cursor));

function moveCursor({ scope, event }, time) {
  if (event.shiftKey) scope.select(scope.anchor, time);
  else seek(scope, time);
  scope.reveal(scope.cursor);
  tell(scope);
}

function stepLane({ scope, lanes, lane }, step) {
  const next = lanes[clamp(lanes.indexOf(lane) + step, 0, lanes.length - 1)];
  if (!next) return;
  change(scope, { lane: next.id });
  announce(next.name);
}

function stepTurn({ scope, lane }, forward) {
  const from = scope.selection?.[0] ?? scope.cursor - (forward ? 0.002 : 0);
  const turn = forward
    ? lane?.ranges.find(([start]) => start > from + 0.001)
    : lane?.ranges.findLast(([start]) => start < from - 0.001);
  if (!turn) return announce("No more turns.");
  scope.select(turn[1], turn[0]);
  scope.reveal(turn[0]);
  return tell(scope);
}

const onSelection = (act) => (at) =>
  at.scope.selection ? act(at, at.scope.selection) : announce("Select some speech first.");

/** Each row has the keys as the help shows them, what they do, and a handler for each `event.key` in lower case. */
export const KEYS = [
  ["Space", "Play the selection, or from the cursor; stop", { " ": ({ scope }) => playOrPause(scope) }],
  ["V", "Play the chosen voice or label alone", { v: ({ scope, lane }) => lane && playLane(scope, lane) }],
  ["E", "Change between the original and the enhanced sound", { e: ({ scope }) => toggleEnhanced(scope) }],
  [
    "← →",
    "Move the cursor; with Shift, select",
    {
      arrowleft: (at) => moveCursor(at, at.scope.cursor - at.scope.length / STEPS_PER_VIEW),
      arrowright: (at) => moveCursor(at, at.scope.cursor + at.scope.length / STEPS_PER_VIEW),
    },
  ],
  [
    "PgUp PgDn Home End",
    "Move by a view, or to either end",
    {
      pageup: (at) => moveCursor(at, at.scope.cursor - at.scope.length),
      pagedown: (at) => moveCursor(at, at.scope.cursor + at.scope.length),
      home: (at) => moveCursor(at, 0),
      end: (at) => moveCursor(at, at.scope.duration),
    },
  ],
  [
    "+ −",
    "Zoom in and out",
    { "+": ({ scope }) => scope.zoom(2), "=": ({ scope }) => scope.zoom(2), "-": ({ scope }) => scope.zoom(0.5) },
  ],
  [
    "Z 0",
    "Zoom to the selection; show all",
    { z: onSelection(({ scope }, range) => scope.frame(range)), 0: ({ scope }) => scope.show(0, Infinity) },
  ],
  ["↑ ↓", "Choose a voice or a label", { arrowup: (at) => stepLane(at, -1), arrowdown: (at) => stepLane(at, 1) }],
  ["N P", "Select its next or previous turn", { n: (at) => stepTurn(at, true), p: (at) => stepTurn(at, false) }],
  ["A", "Give the selection to it", { a: onSelection(({ lane }, range) => lane && give(lane, range)) }],
  [
    "1 … 9",
    "Give the selection to the voice or label of that number",
    Object.fromEntries(
      [1, 2, 3, 4, 5, 6, 7, 8, 9].map((key) => [
        key,
        onSelection(({ lanes }, range) => lanes.filter((lane) => lane.key === key).map((lane) => give(lane, range))),
      ]),
    ),
  ],
  [
    "Delete",
    "Take the selection from the chosen voice or label",
    Object.fromEntries(
      ["delete", "backspace"].map((key) => [key, onSelection(({ lane }, range) => lane && take(lane, range))]),
    ),
  ],
  ["L", "Label the selection", { l: onSelection(({ scope }) => askLabel(scope)) }],
  ["Esc", "Clear the selection", { escape: ({ scope }) => scope.select(scope.cursor) }],
];
