// A lane is one person's speech in one recording: a voice that was found, one that was corrected, or a label.
// Its `choice` is how the case file names that speech, and so tells which role the lane has.
import { clock } from "../lib/format.js";
import { without } from "../lib/ranges.js";
import { result, state } from "../lib/store.js";

const KEYS = ["exhibit", "track", "channel", "voice", "voices", "time", "unread"];
const COLOURS = 6;

export const same = (one, other) =>
  KEYS.every((key) => JSON.stringify(one[key] ?? null) === JSON.stringify(other[key] ?? null));
export const exhibitNamed = (name) => state.case.exhibits.find((each) => each.name === name);
export const wholeOf = (exhibit) => ({ exhibit: exhibit.name, voices: exhibit.voices });

/** List all speech that has a role, as `{ role, name, choice }`. */
export function entries() {
  const known = state.case.known.flatMap(({ name, choices }) =>
    choices.map((choice) => ({ role: "known", name, choice })),
  );
  return [...known, ...state.case.questioned.map((each) => ({ role: "questioned", ...each }))];
}

export function lanesOf(exhibit) {
  const labels = state.case.labels.filter(({ choice }) => choice.exhibit === exhibit.name);
  const used = entries().filter(({ choice }) => choice.exhibit === exhibit.name);
  const found = result(`voices:${exhibit.name}`);
  const voices = (found?.voices ?? []).map((voice) => voiceLane(exhibit, found, voice, used));
  const lanes = voices.map((lane) => {
    const label = labels.find(({ corrects }) => corrects === lane.number);
    return label ? { ...labelLane(label), id: lane.id, number: lane.number, original: lane.choice } : lane;
  });
  lanes.push(...labels.filter(({ corrects }) => !voices.some(({ number }) => number === corrects)).map(labelLane));
  for (const { name, choice } of used) {
    if (!choice.time || choice.voice || lanes.some((lane) => same(lane.choice, choice))) continue;
    const title = `${name} at ${clock(choice.time[0][0])}`;
    lanes.push({ ...labelLane({ name: title, choice }), stored: null }); // times that were typed into the case file
  }
  const whole =
    voices.length > 1 && used.find(({ role, choice }) => role === "questioned" && same(choice, wholeOf(exhibit)));
  return lanes.map((lane, place) => {
    const own = lane.ranges.length ? used.find(({ choice }) => same(choice, lane.choice)) : null;
    return {
      ...lane,
      exhibit,
      key: place + 1,
      colour: `colour-${(place % COLOURS) + 1}`,
      entry: own ?? (lane.voice && whole) ?? null,
    };
  });
}

function voiceLane(exhibit, found, voice, used) {
  const numbered = { ...wholeOf(exhibit), voice: voice.number };
  const choice =
    found.voices.length > 1 || used.some((each) => same(each.choice, numbered)) ? numbered : wholeOf(exhibit);
  const { number, channel } = voice;
  const ranges = (voice.alone ??= voice.overlapped.reduce(without, voice.ranges)); // or a correction would let overlap in
  return {
    id: `voice:${number}`,
    name: `Voice ${number}`,
    number,
    voice,
    ranges,
    channel,
    track: found.tracks > 1 ? voice.track : null,
    choice,
  };
}

function labelLane({ name, choice, corrects }) {
  return {
    id: `label:${name}`,
    name,
    stored: name,
    number: corrects,
    ranges: choice.time ?? [],
    track: choice.track,
    channel: choice.channel,
    choice,
  };
}

/** Say which speech a choice is, and give what a player needs to play it. */
export function speechOf(choice) {
  const exhibit = exhibitNamed(choice.exhibit);
  const lanes = lanesOf(exhibit);
  const lane = lanes.find((each) => each.ranges.length && same(each.choice, choice));
  if (lane) return { exhibit, lane, title: lanes.length > 1 ? lane.name : "", part: partOf(lane) };
  const keys = ["track", "channel", "voice"].filter((key) => choice[key]).map((key) => `${key} ${choice[key]}`);
  const title = [...keys, choice.time && "chosen times", choice.unread && `labels in ${choice.unread}`]
    .filter(Boolean)
    .join(", ");
  const part = !choice.voice && !choice.unread && partOf({ exhibit, ...choice, ranges: choice.time ?? [[0, 1e6]] });
  return { exhibit, title: title || (lanes.length > 1 ? "all voices" : ""), part };
}

export function partOf({ exhibit, track, channel, ranges }) {
  return {
    source: { file: exhibit.file, format: exhibit.format, track: track ?? 1, channel: channel ?? null },
    ranges,
  };
}

/** List every lane of the case that holds speech, with a title that tells it from the others. */
export function allLanes() {
  return state.case.exhibits.flatMap((exhibit) => {
    const lanes = lanesOf(exhibit).filter(({ ranges }) => ranges.length);
    return lanes.map((lane) => ({
      ...lane,
      title: lanes.length > 1 ? `${exhibit.name} · ${lane.name}` : exhibit.name,
    }));
  });
}
