// One recording: its timeline, and beside it what is known of it.
import { h } from "../lib/dom.js";
import { clock, kilohertz, sentence } from "../lib/format.js";
import { change, command, result, state, ui } from "../lib/store.js";
import { KEYS } from "../sound/keys.js";
import { stop } from "../sound/player.js";
import { Scope } from "../sound/scope.js";
import { lanesOf } from "../speech/lanes.js";
import { selectionBar, toolbar } from "./controls.js";
import { exhibitList, isRefused } from "./exhibits.js";
import { filePanel, formatField, removeButton } from "./file.js";
import { findingsPanel } from "./findings.js";
import { askTitle } from "./naming.js";
import { button, iconButton, notice, refusalAt, taskStatus } from "./parts.js";
import { timeline } from "./timeline.js";
import { voicesPanel } from "./voices.js";

const PANELS = [
  ["voices", "Voices", voicesPanel],
  ["findings", "Origin and edits", findingsPanel],
  ["file", "File", filePanel],
];
const scopes = new Map();
export let current;

/** Return the scope of an exhibit, which keeps its view and selection while its file stays the same. */
function scopeOf(exhibit) {
  const key = JSON.stringify([exhibit.file, exhibit.state, exhibit.format]);
  if (!scopes.has(key)) scopes.set(key, new Scope(exhibit));
  return Object.assign(scopes.get(key), { exhibit });
}

function chosenExhibit() {
  const { exhibits } = state.case;
  const arrived = exhibits.find(({ file }) => file === ui.awaited);
  if (arrived) Object.assign(ui, { exhibit: arrived.name, awaited: null });
  return exhibits.find(({ name }) => name === ui.exhibit) ?? exhibits[0];
}

function inView(scope) {
  const lanes = lanesOf(scope.exhibit).filter(({ track }) => (track ?? scope.track) === scope.track);
  return { scope, lanes, lane: lanes.find(({ id }) => id === scope.lane) ?? lanes[0] };
}

export function recordingsView() {
  const exhibit = chosenExhibit();
  const scope = scopeOf(exhibit);
  if (scope !== current) {
    stop();
    Object.assign(current ?? {}, { picture: null, columns: 0 }); // only the overview is worth its memory
    Object.assign(ui.refusals, { timeline: null, inspector: null });
  }
  if (ui.focused !== exhibit.name) command("frame", "focus", { exhibit: (ui.focused = exhibit.name) });
  current = scope;
  const at = inView(scope);
  const problem = exhibit.outside || scope.problem;
  const refused =
    isRefused(exhibit) && taskStatus(`voices:${exhibit.name}`, { actions: removeButton(exhibit, { class: "small" }) });
  return h(
    ".recordings",
    exhibitList(exhibit),
    h(
      "main.stage",
      { key: scope },
      heading(scope),
      problem
        ? unreadable(scope, problem)
        : [refused, toolbar(scope), timeline(at), refusalAt("timeline"), selectionBar(at)],
    ),
    inspector(at),
  );
}

/** Act on a key, and tell whether it was the timeline's. A focused control keeps the keys that it has a use for. */
export function recordingKey(event) {
  if (
    !document.querySelector(".timeline") ||
    !current.about ||
    !event.target.matches("body, .timeline, .timeline *, .toolbar button, .selection button")
  )
    return false;
  if (event.key === " " && event.target.matches("button")) return false;
  const key = event.key.toLowerCase();
  const handlers = KEYS.find(([, , own]) => Object.hasOwn(own, key))?.[2];
  handlers?.[key]({ ...inView(current), event });
  return Boolean(handlers);
}

function heading({ exhibit, about }) {
  const found = result(`voices:${exhibit.name}`);
  const parts = [
    about && clock(about.duration_s),
    about &&
      `${found ? `${found.codec}, ` : ""}${kilohertz(about.own_rate)}, ${["mono", "stereo"][about.channels - 1] ?? `${about.channels} channels`}`,
    found?.snr_db != null && `SNR ${found.snr_db.toFixed(0)} dB`,
    found?.bandwidth_hz && `band to ${kilohertz(found.bandwidth_hz)}`,
    exhibit.sha256 &&
      !isRefused(exhibit) &&
      h("span", { title: exhibit.sha256 }, "SHA-256 ", h("code", exhibit.sha256.slice(0, 12))),
  ];
  return h(
    "header.title",
    h(
      ".row",
      h("h1.name", exhibit.name),
      iconButton("pencil", "Rename the recording", () => askTitle(exhibit)),
    ),
    h(
      "ul.summary",
      parts.filter(Boolean).map((part) => h("li", part)),
    ),
  );
}

function unreadable(scope, problem) {
  const { exhibit } = scope;
  return h(
    ".unreadable",
    notice("refusal", h("p", h("b", "This recording cannot be shown.")), h("p", sentence(problem))),
    !exhibit.outside && formatField(exhibit),
    h(".row", !exhibit.outside && button("Try again", () => change(scope, { problem: null })), removeButton(exhibit)),
  );
}

function inspector(at) {
  const place = Math.max(
    PANELS.findIndex(([name]) => name === ui.panel),
    0,
  );
  const onkeydown = (event) => {
    const step = { ArrowLeft: PANELS.length - 1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.currentTarget.children[(place + step) % PANELS.length].focus();
    change(ui, { panel: PANELS[(place + step) % PANELS.length][0] });
  };
  const tab = ([name, title], index) =>
    button(title, () => change(ui, { panel: name }), {
      role: "tab",
      id: `tab-${name}`,
      "aria-selected": index === place,
      tabindex: index === place ? 0 : -1,
    });
  return h(
    "aside.inspector",
    { "aria-label": "About this recording" },
    h(".tabs", { role: "tablist", onkeydown }, PANELS.map(tab)),
    h(
      ".panel",
      { key: `${place}/${at.scope.exhibit.name}`, role: "tabpanel", "aria-labelledby": `tab-${PANELS[place][0]}` },
      refusalAt("inspector"),
      PANELS[place][2](at),
    ),
  );
}
