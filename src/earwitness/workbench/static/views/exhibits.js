// The list of the case's recordings, and those on their way into it.
import { h } from "../lib/dom.js";
import { counted, duration } from "../lib/format.js";
import { command, go, result, state } from "../lib/store.js";
import { chooseFiles, uploadRecordings } from "../lib/uploads.js";
import { entries } from "../speech/lanes.js";
import { button, refusalAt, roleChip, taskStatus } from "./parts.js";
import { pickRecordings, uploadsInProgress } from "./picker.js";

export const isRefused = ({ name }) => state.tasks[`voices:${name}`]?.status === "failed";

/** The compared speech is read after each change. That is mostly over before this shows. */
const readingAhead = () =>
  state.tasks.ahead?.status === "running" && h(".late", { key: state.tasks.ahead.id }, taskStatus("ahead"));

export function arrivals() {
  const dismiss = (slot) => button("Dismiss", () => command("exhibits", "forget", { slot }), { class: "small" });
  const adding = Object.keys(state.tasks).filter((slot) => slot.startsWith("add:"));
  return h(
    ".arrivals",
    refusalAt("uploads"),
    refusalAt("exhibits"),
    uploadsInProgress(),
    adding.map((slot) => taskStatus(slot, { again: null, actions: dismiss(slot) })),
  );
}

export const exhibitList = (current) =>
  h(
    "nav.exhibits",
    { "aria-label": "Recordings of the case" },
    h("h2.heading", "Recordings", h("span.count", state.case.exhibits.length)),
    h(
      "ul",
      state.case.exhibits.map((exhibit) => h("li", item(exhibit, exhibit === current))),
    ),
    readingAhead(),
    arrivals(),
    h(
      ".adding",
      button("Choose files…", () => chooseFiles(uploadRecordings), { icon: "upload" }),
      button("Pick from the folder…", pickRecordings, { icon: "folder" }),
    ),
  );

function item({ name }, isCurrent) {
  const [found, edits] = [
    result(`voices:${name}`),
    result(`trace:${name}`)?.findings.filter((each) => each.edit).length,
  ];
  const status = state.tasks[`voices:${name}`]?.status;
  const roles = new Map(
    entries()
      .filter(({ choice }) => choice.exhibit === name)
      .map((each) => [each.role === "known" && each.name, each]),
  );
  const summary = found
    ? `${duration(found.duration_s)} · ${found.voices.length ? counted(found.voices.length, "voice") : "no speech"}`
    : ({ failed: "", cancelled: "Not read", running: "Finding voices…" }[status] ?? "Waiting");
  return h(
    "button",
    { type: "button", "aria-current": isCurrent || null, onclick: () => go("recordings", name) },
    h("span.name", { title: name }, name),
    h(
      "span.quiet.row",
      summary,
      ["voices", "trace"].some((kind) => state.tasks[`${kind}:${name}`]?.status === "running") && h("span.spinner"),
    ),
    h(
      "span.chips",
      [...roles.values()].map(roleChip),
      status === "failed" && h("span.chip.bad", "Refused"),
      found?.damage.length > 0 && h("span.chip.warn", "Damaged"),
      edits > 0 && h("span.chip.warn", `${counted(edits, "sign")} of editing`),
    ),
  );
}
