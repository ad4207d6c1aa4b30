// What surrounds every view: the case's name, the tabs, undo, and what is running.
import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { command, go, redraw, state, ui } from "../lib/store.js";
import { stop } from "../sound/player.js";
import { showCases, welcome } from "./cases.js";
import { compareView } from "./compare.js";
import { devicesView } from "./devices.js";
import { showHelp } from "./help.js";
import { icon } from "./icons.js";
import { button, iconButton, notice, refusalAt } from "./parts.js";
import { recordingsView } from "./recording.js";
import { reportView } from "./report.js";
import { searchView } from "./search.js";

const VIEWS = new Map([
  ["recordings", ["Recordings", recordingsView]],
  ["compare", ["Compare", compareView, "compare"]],
  ["devices", ["Devices", devicesView, "enrol"]],
  ["search", ["Search", searchView, "search"]],
  ["report", ["Report", reportView, "report"]],
]);
const dismissed = new Set();
let shown;

export function frame() {
  const view = VIEWS.has(ui.view) ? ui.view : "recordings";
  if (shown !== `${state.file}/${view}`) stop();
  shown = `${state.file}/${view}`;
  return [
    h(
      "header.bar",
      h(".brand", h("img", { src: "icon.svg", alt: "" }), h("span", "earwitness")),
      state.file && bar(view),
    ),
    h(
      ".banners",
      ui.lost &&
        notice(
          "refusal",
          h("b", "The workbench has stopped. "),
          "Every change until then is saved. Run ",
          h("code", "earwitness workbench"),
          " again, and open its new address.",
        ),
      refusalAt("frame"),
      warnings(),
    ),
    h(".view", { key: shown, inert: ui.lost }, state.file && (state.case ? body(view) : unreadable())),
    ui.dialog?.(),
    ui.dropping && h(".dropping", h("p", "Drop to add to the case")),
  ];
}

const body = (view) => (view === "recordings" && !state.case.exhibits.length ? welcome() : VIEWS.get(view)[1]());

const unreadable = () =>
  h(
    "main.welcome",
    h(
      ".sheet",
      h("h1", "This case cannot be opened"),
      notice(
        "refusal",
        h("p", sentence(state.problem)),
        h("p.advice", "The file has been left as it is. Correct it in a text editor, and it opens here by itself."),
      ),
      h(".row", button("Open another case…", showCases)),
    ),
  );

function warnings() {
  const fresh = state.warnings?.filter((text) => !dismissed.has(text)) ?? [];
  const dismiss = () => {
    for (const text of fresh) dismissed.add(text);
    redraw();
  };
  return (
    fresh.length > 0 &&
    h(
      ".notice.caution",
      { role: "status" },
      icon("warning"),
      h("div", fresh.join(" ")),
      iconButton("close", "Dismiss the warnings", dismiss),
    )
  );
}

function bar(view) {
  const tab = ([name, [title, , slot]]) =>
    button(
      [title, state.tasks[slot]?.status === "running" && h("span.spinner", { role: "img", "aria-label": "working" })],
      () => go(name),
      { class: "tab", "aria-current": name === view ? "page" : null, disabled: !state.case },
    );
  const history = (name, title) =>
    iconButton(name, state[name] ? `${title} ${state[name]}` : title, () => command("frame", name), {
      disabled: !state[name],
    });
  const title = state.case?.case || (state.saved ? state.file : "New case");
  return [
    button([h("span.name", title), icon("down")], showCases, {
      class: "case",
      title: "Open or start another case",
      "aria-label": `Case: ${title}. Open or start another`,
    }),
    h("nav", { "aria-label": "Views" }, [...VIEWS].map(tab)),
    h(
      "span.saved",
      state.saved && state.case && [icon("check"), h("span.name", ui.saving ? "Saving…" : `Saved in ${state.file}`)],
    ),
    history("undo", "Undo"),
    history("redo", "Redo"),
    iconButton("help", "Keyboard and mouse", showHelp),
  ];
}
