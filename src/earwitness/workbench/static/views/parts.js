// Small pieces that every view uses.
import { h } from "../lib/dom.js";
import { capital, percent, sentence } from "../lib/format.js";
import { change, command, state, ui } from "../lib/store.js";
import { isPlaying, player, toggle } from "../sound/player.js";
import { icon } from "./icons.js";

const TYPING_PAUSE_MS = 1000;

export const button = (text, onclick, props = {}) =>
  h("button", { type: "button", onclick, ...props }, props.icon && icon(props.icon), text);

export const iconButton = (name, label, onclick, props = {}) =>
  h("button.bare", { type: "button", onclick, title: label, "aria-label": label, ...props }, icon(name));

export function playButton(id, label, onclick, props = {}) {
  const on = isPlaying(id);
  const classes = ["hear", on && "on", on && player.playing.waiting && "waiting"].filter(Boolean).join(" ");
  return iconButton(on ? "stop" : "play", `${on ? "Stop" : "Play"} ${label}`, onclick, { class: classes, ...props });
}

/** A button that plays `parts`, and whose refusal is shown at `place`. */
export const hear = (place, id, label, parts) =>
  playButton(id, label, () => toggle(id, parts, { place }), { disabled: !parts.every(Boolean) });

export const notice = (kind, ...content) =>
  h(`.notice.${kind}`, { role: kind === "refusal" ? "alert" : null }, icon("warning"), h("div", content));

/** Show what was refused at a place, until it is dismissed or the next attempt there succeeds. */
export function refusalAt(place) {
  const dismiss = iconButton("close", "Dismiss", () => change(ui.refusals, { [place]: null }));
  return (
    ui.refusals[place] &&
    h(".notice.refusal", { role: "alert" }, icon("warning"), h("div", sentence(ui.refusals[place])), dismiss)
  );
}

/** Without a total, the bar only shows that work goes on. */
export function progress(title, detail, done, total, cancel) {
  const bar = h("progress", {
    key: Boolean(total),
    "aria-label": title,
    ...(total ? { max: total, value: done } : {}),
  });
  return h(
    ".busy",
    h(".busy-text", h("span", title), detail && h("span.quiet", detail)),
    bar,
    button("Cancel", cancel, { class: "small", "aria-label": `Cancel: ${title}` }),
  );
}

/** Show a task that has no result: its progress, or why it ended, with `advice` on what to do. */
export function taskStatus(slot, { advice, again = () => command(slot, "forget", { slot }), actions } = {}) {
  const task = state.tasks[slot];
  if (!task || task.status === "done") return null;
  const retry = again && button(task.status === "failed" ? "Try again" : "Start again", again, { class: "small" });
  if (task.status === "cancelled") return h(".busy", h("span.quiet", `${task.title}: cancelled.`), retry, actions);
  if (task.status === "failed")
    return notice(
      "refusal",
      h("p", sentence(task.problem)),
      advice && h("p.advice", advice),
      h(".row", retry, actions),
    );
  const [stage, done, total] = task.progress ?? [];
  const steps = total > 1 && (task.title.endsWith(stage) ? percent(done / total) : `${stage}: ${done} of ${total}`);
  const detail = task.status === "waiting" ? "Waiting for its turn" : steps;
  return progress(task.title, detail, done, total > 1 && done < total && total, () =>
    command(slot, "cancel", { slot }),
  );
}

/** A labelled text field that saves itself, also at a pause in typing. */
export function field(label, value, save, { lines, ...props } = {}) {
  const commit = ({ target }) => {
    clearTimeout(target.pause);
    save(target.value);
  };
  const oninput = ({ target }) => {
    clearTimeout(target.pause);
    target.pause = setTimeout(commit, TYPING_PAUSE_MS, { target });
  };
  return h(
    "label.field",
    h("span", label),
    h(lines ? "textarea" : "input", { rows: lines, value: value ?? "", onchange: commit, oninput, ...props }),
  );
}

/** `options` are `[value, text]`, or `[heading, options]` for a group. */
export function select(value, options, chosen, props = {}) {
  const option = ([own, text, disabled]) =>
    Array.isArray(text)
      ? h("optgroup", { label: own }, text.map(option))
      : h("option", { value: String(own), disabled }, text);
  return h(
    "select",
    { value: String(value), onchange: ({ target }) => chosen(target.value), ...props },
    options.map(option),
  );
}

export const checkbox = (label, checked, chosen, props = {}) =>
  h(
    "label.check",
    props,
    h("input", { type: "checkbox", checked, onchange: ({ target }) => chosen(target.checked) }),
    label,
  );

export const facts = (rows) =>
  h(
    "dl.facts",
    rows.filter((row) => row?.[1]).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );

export function table(caption, headings, rows) {
  const head = h(
    "thead",
    h(
      "tr",
      headings.map((each) => h("th", { scope: "col" }, each)),
    ),
  );
  return h("table.list", h("caption.unseen", caption), head, h("tbody", rows));
}

export const roleChip = ({ role, name }) => h(`span.chip.${role}`, role === "known" ? `Known: ${name}` : capital(role));
export const empty = (title, ...content) => h(".empty", h("h2", title), content);
