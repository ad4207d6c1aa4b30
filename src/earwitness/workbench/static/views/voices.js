// The voices and labels of a recording, each with its role in the comparison.
import { h } from "../lib/dom.js";
import { counted, duration } from "../lib/format.js";
import { total } from "../lib/ranges.js";
import { edit, result, state } from "../lib/store.js";
import { playLane } from "../sound/transport.js";
import { assign, discard, relabel } from "../speech/changes.js";
import { lanesOf } from "../speech/lanes.js";
import { isRefused } from "./exhibits.js";
import { askName, askSpeaker } from "./naming.js";
import { button, checkbox, notice, playButton, select, taskStatus } from "./parts.js";

const MOST_VOICES = 12;

export function voicesPanel({ scope }) {
  const { exhibit } = scope;
  const [found, lanes] = [result(`voices:${exhibit.name}`), lanesOf(exhibit)];
  const counts = [
    ["", "Found automatically"],
    ...Array.from({ length: MOST_VOICES }, (_, index) => [index + 1, String(index + 1)]),
  ];
  const recount = (value) =>
    edit("inspector", "the number of voices", [{ edit: "voices", name: exhibit.name, number: Number(value) || null }]);
  return [
    isRefused(exhibit)
      ? h("p.quiet", "No voices can be given, since the recording was refused.")
      : taskStatus(`voices:${exhibit.name}`),
    found?.unfit && notice("caution", `This recording cannot be compared: it ${found.unfit}.`),
    h(
      "ul.cards",
      lanes.map((lane) => card(scope, lane)),
    ),
    found?.voices.length > 0 &&
      h(
        "p.quiet.fine",
        "Voices are told apart automatically, so listen to each. To correct one, drag the edge of a turn, or select speech and give it to the right voice.",
      ),
    (found?.voices.length > 0 || exhibit.voices) &&
      h(
        "label.field",
        h("span", "Number of voices"),
        select(exhibit.voices ?? "", counts, recount),
        h("span.quiet.fine", "Changing it numbers them anew, and clears their roles."),
      ),
  ];
}

function card(scope, lane) {
  const { voice, ranges, name } = lane;
  const place = [lane.track && `track ${lane.track}`, lane.channel && `channel ${lane.channel}`];
  const amount =
    voice?.quality ?? (ranges.length ? `${duration(total(ranges))} in ${counted(ranges.length, "turn")}` : "No speech");
  const discarding = lane.original ? "Restore as found" : "Delete";
  const rename = () =>
    askName({
      title: `Rename ${name}`,
      label: "Name",
      action: "Rename",
      suggested: name,
      submit: (typed) => relabel("dialog", lane, { name: typed }),
    });
  return h(
    "li.card",
    { key: lane.id, class: lane.colour },
    h(
      ".row",
      playButton(`${lane.exhibit.name}/${lane.id}`, name, () => playLane(scope, lane), { disabled: !ranges.length }),
      h("h2.name.grow", name),
      !voice && h("span.chip", lane.number ? "Corrected" : "Label"),
    ),
    h("p.quiet.fine", [amount, ...place].filter(Boolean).join(", ")),
    voice?.distortions.length > 0 && h("p.flag", `Signs of ${voice.distortions.join("; ")}.`),
    voice?.overlapped.length > 0 &&
      h("p.quiet.fine", `${duration(total(voice.overlapped))} left out, as another speaks too.`),
    voice?.doubtful && h("p.flag", "It may be two people, or the same person as another voice. Listen to it."),
    voice?.unfamiliar && h("p.flag", "Unlike any audio that the engines were validated on."),
    roleSelect(lane),
    !voice &&
      checkbox(
        "One person throughout",
        lane.choice.voices === 1,
        (on) => relabel("inspector", lane, { voices: on ? 1 : null }),
        { title: "Otherwise this speech is checked for a second voice" },
      ),
    !voice &&
      h(
        ".row",
        button("Rename", rename, { class: "link", "aria-label": `Rename ${name}` }),
        button(discarding, () => discard("inspector", lane), { class: "link", "aria-label": `${discarding}: ${name}` }),
      ),
  );
}

function roleSelect(lane) {
  const { entry } = lane;
  const speakers = state.case.known.map(({ name }) => [`known:${name}`, `Known: ${name}`]);
  const options = [["", "Not compared"], ["questioned", "Questioned"], ...speakers, ["new", "Known: a new speaker…"]];
  const chosen = (value) =>
    value === "new"
      ? askSpeaker(lane)
      : assign("inspector", lane, value.split(":")[0] || null, value.slice("known:".length));
  const value = entry?.role === "known" ? `known:${entry.name}` : (entry?.role ?? "");
  return select(value, options, chosen, {
    class: entry?.role,
    "aria-label": `Role of ${lane.name}`,
    disabled: !lane.ranges.length,
  });
}
