// `state` is the server's, and `ui` is this window's own. The page is drawn from these two.
import { ask, call, refused } from "./api.js";
import { sentence } from "./format.js";

const RETRY_MS = 3000;

export let state = { revision: -1, tasks: {} };
export const ui = { view: "recordings", exhibit: null, refusals: {}, dialog: null, lost: false, saving: 0 };

const results = new Map();
let draw;
let drawing = false;
let commands = Promise.resolve();

export function onRedraw(callback) {
  draw = callback;
}

export function redraw() {
  if (drawing) return;
  drawing = true;
  requestAnimationFrame(() => {
    drawing = false;
    draw();
  });
}

/** Change some of an object's fields, and show it. */
export function change(target, values) {
  Object.assign(target, values);
  redraw();
}

/** Tell a screen reader. */
export function announce(text) {
  document.getElementById("spoken").textContent = text;
}

export const result = (slot) => results.get(state.tasks[slot]?.id);
export const isBusy = (slot) => ["waiting", "running"].includes(state.tasks[slot]?.status);

export function go(view, exhibit = ui.exhibit) {
  change(ui, { view, exhibit });
  const address = `#${new URLSearchParams({ view, exhibit: exhibit ?? "" })}`;
  if (address !== location.hash) history.pushState(null, "", address);
}

export function readAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  change(ui, { view: asked.get("view") ?? "recordings", exhibit: asked.get("exhibit") });
}

/** Run some work, and show its refusal at `place`. Returns whether it was done. */
export async function attempt(place, work) {
  try {
    await work();
    change(ui.refusals, { [place]: null });
  } catch (error) {
    change(ui.refusals, { [place]: refused(error) });
  }
  return !ui.refusals[place];
}

/** Send a command once those before it are done. `values` may be a function of the state that they leave. */
export function command(place, name, values = {}) {
  const sent = commands.then(() =>
    attempt(place, async () => {
      const undone = state[name];
      await adopt((await call(`api/${name}`, values.call ? values() : values)).state);
      if (undone && ["undo", "redo"].includes(name)) announce(`${name === "undo" ? "Undid" : "Redid"} ${undone}.`);
    }),
  );
  const saves = Number(["edit", "undo", "redo"].includes(name));
  change(ui, { saving: ui.saving + saves });
  commands = sent.catch(() => {}).then(() => change(ui, { saving: ui.saving - saves }));
  return sent;
}

/** Change the case, as one step to undo. */
export const edit = (place, title, steps) =>
  command(place, "edit", () => ({ title, steps: steps.call ? steps() : steps }));

export async function follow() {
  for (;;) {
    try {
      await adopt(await ask("state", { since: state.revision }));
      if (ui.lost) change(ui, { lost: false });
    } catch (error) {
      change(ui, { lost: Boolean(refused(error)) });
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

async function adopt(next) {
  if (next.unchanged) return;
  const done = Object.values(next.tasks).filter(({ id, status }) => status === "done" && !results.has(id));
  await Promise.all(done.map(async ({ id }) => results.set(id, await ask("result", { id }))));
  if (next.revision < state.revision) return;
  const before = state;
  state = next;
  for (const [slot, task] of Object.entries(next.tasks)) {
    const old = before.tasks[slot];
    if (old && old.id !== task.id) results.delete(old.id);
    if (old?.status !== "running" || task.status === "running" || ["engines", "ahead"].includes(slot)) continue;
    announce(`${task.title}: ${task.status}. ${sentence(task.problem)}`);
  }
  if (next.file !== before.file) ui.refusals = {};
  redraw();
}
