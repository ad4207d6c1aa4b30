// Playing the recording that is in view.
import { change } from "../lib/store.js";
import { partOf } from "../speech/lanes.js";
import { isPlaying, play, player, position, stop, toggle } from "./player.js";
import { display } from "./scope.js";

const CONTEXT_S = 2; // heard before and after a finding
const TO_THE_END_S = 1e6;

const options = (scope) => ({
  enhanced: display.enhanced,
  place: "timeline",
  onStop: (time) => scope.selection || scope.select(time),
});

export const isHeard = (scope) => player.playing?.parts[0].source.file === scope.exhibit.file;

/** Play the selection, or else on from the cursor. */
export function playOrPause(scope) {
  if (player.playing) return stop();
  const range = scope.selection ?? [scope.cursor < scope.duration - 0.05 ? scope.cursor : 0, TO_THE_END_S];
  return play("recording", [{ source: scope.source, ranges: [range] }], options(scope));
}

/** Place the cursor. What was playing from the cursor goes on from there. */
export function seek(scope, time) {
  const wasPlaying = isPlaying("recording");
  stop();
  scope.select(time);
  scope.reveal(scope.cursor);
  if (wasPlaying) playOrPause(scope);
}

export function playLane(scope, lane) {
  if (scope.track !== (lane.track ?? 1)) change(scope, { track: lane.track ?? 1, channel: null });
  change(scope, { lane: lane.id });
  toggle(`${lane.exhibit.name}/${lane.id}`, [partOf(lane)], options(scope));
}

/** Play a finding with what surrounds it and, for a copy, its other occurrence. */
export function playFinding(scope, id, { start_s, end_s, other_s }) {
  const margin = other_s == null ? CONTEXT_S : 0;
  const ranges = [start_s, other_s]
    .filter((time) => time != null)
    .map((time) => [Math.max(time - margin, 0), time + end_s - start_s + margin]);
  toggle(id, [{ source: scope.source, ranges }], { ...options(scope), onStop: null });
}

/** Change between the original and the enhanced sound, and go on from the same moment. */
export function toggleEnhanced(scope) {
  const [{ playing }, at] = [player, position()];
  change(display, { enhanced: !display.enhanced });
  if (!playing || !isHeard(scope)) return;
  const [{ source, ranges }, time] = [playing.parts[0], at?.time ?? playing.parts[0].ranges[0][0]];
  const current = Math.max(
    ranges.findIndex(([start, end]) => start <= time + 0.001 && time <= end + 0.001),
    0,
  );
  play(playing.id, [{ source, ranges: [[time, ranges[current][1]], ...ranges.slice(current + 1)] }], options(scope));
}
