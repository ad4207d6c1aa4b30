// Turns what the examiner does with lanes into edits of the case. Each works on the case as it is when its turn comes.
import { clock, span } from "../lib/format.js";
import { joined, overlaps, without } from "../lib/ranges.js";
import { announce, edit } from "../lib/store.js";
import { exhibitNamed, lanesOf, same, wholeOf } from "./lanes.js";

function change(place, title, { id, exhibit }, steps) {
  return edit(place, title, () => {
    const lanes = lanesOf(exhibitNamed(exhibit.name));
    const lane = lanes.find((each) => each.id === id);
    const own = lane ? steps(lane, lanes) : [];
    return own.length && lane.number ? [...apart(lanes), ...own] : own;
  });
}

/** Where a whole recording is questioned, question each voice by itself, so that one of them can change. */
function apart(lanes) {
  const shared = lanes.filter(({ entry, choice }) => entry && !same(entry.choice, choice));
  if (!shared.length) return [];
  return [
    { edit: "assign", choice: wholeOf(shared[0].exhibit), role: null },
    ...shared.map((lane) => assignment(lane, "questioned")),
  ];
}

function assignment({ choice, exhibit, name, voice }, role, speaker) {
  const own = !voice ? `: ${name}` : choice.voice ? ` from ${clock(Math.floor(voice.ranges[0][0]), 0)}` : "";
  return { edit: "assign", choice, role, name: role === "known" ? speaker : exhibit.name + own };
}

/** A corrected voice is one person by the examiner's word, so it is not divided into voices again. */
function relabelling(lane, { ranges = lane.ranges, name = lane.name, voices = lane.voice ? 1 : lane.choice.voices }) {
  const now = { exhibit: lane.exhibit.name, track: lane.track, channel: lane.channel, voices, time: ranges };
  return {
    edit: "label",
    old: lane.stored ?? null,
    new: name,
    was: lane.ranges.length ? lane.choice : null,
    now,
    corrects: lane.number ?? null,
  };
}

/** Voices on one channel take turns, so what one gains the others lose. Labels are free to overlap. */
function giving(lane, lanes, range, ranges = lane.ranges) {
  const rivals = lanes.filter(
    (each) => lane.number && each.number && each !== lane && each.track === lane.track && each.channel === lane.channel,
  );
  const losing = rivals.filter((each) => overlaps(each.ranges, range));
  return [
    relabelling(lane, { ranges: joined(ranges, range) }),
    ...losing.map((each) => relabelling(each, { ranges: without(each.ranges, range) })),
  ];
}

export const assign = (place, lane, role, speaker) =>
  change(place, `the role of ${lane.name}`, lane, (own) => [assignment(own, role, speaker)]);

export async function give(lane, range) {
  const done = await change("timeline", `giving speech to ${lane.name}`, lane, (own, lanes) =>
    giving(own, lanes, range),
  );
  if (done) announce(`Gave ${span(...range)} to ${lane.name}.`);
}

export async function take(lane, range) {
  const steps = (own) =>
    overlaps(own.ranges, range) ? [relabelling(own, { ranges: without(own.ranges, range) })] : [];
  if (await change("timeline", `taking speech from ${lane.name}`, lane, steps))
    announce(`${lane.name} has nothing in ${span(...range)}.`);
}

export const move = (lane, from, to) =>
  change("timeline", `moving an edge of ${lane.name}`, lane, (own, lanes) =>
    giving(own, lanes, to, without(own.ranges, from)),
  );

export function addLabel(place, { exhibit, track, channel, about, selection }, name) {
  const now = { exhibit: exhibit.name, track: about.tracks > 1 ? track : null, channel, time: [selection] };
  return edit(place, `the label ${name}`, [{ edit: "label", old: null, new: name, was: null, now }]);
}

export const relabel = (place, lane, values) =>
  change(place, `a change to ${lane.name}`, lane, (own) => [relabelling(own, values)]);

/** Delete a label. A corrected voice goes back to what was found, and keeps its role. */
export const discard = (place, lane) =>
  change(
    place,
    `${lane.original ? "restoring" : "deleting"} ${lane.name}`,
    lane,
    ({ stored, choice, ranges, original, number, exhibit }) => [
      {
        edit: "label",
        old: stored,
        new: null,
        was: ranges.length ? choice : null,
        now: original ?? { exhibit: exhibit.name },
        corrects: original && number,
      },
    ],
  );
