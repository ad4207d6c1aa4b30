// The list of keys and gestures.
import { h } from "../lib/dom.js";
import { KEYS } from "../sound/keys.js";
import { dialog, openDialog } from "./dialog.js";

const ANYWHERE = [
  ["Ctrl+Z", "Undo"],
  ["Ctrl+Y", "Redo"],
  ["?", "Show this list"],
];
const MOUSE = [
  ["Click", "Place the cursor, or select a turn in a lane"],
  ["Drag", "Select; in the top strip, move the view"],
  ["Drag an edge", "Adjust the selection, or correct a turn"],
  ["Wheel", "Zoom; with Shift, move sideways"],
];

const list = (rows, term) =>
  h(
    "dl.keys",
    rows.map(([keys, text]) => h("div", h("dt", term(keys)), h("dd", text))),
  );
const caps = (keys) => keys.split(" ").map((key) => (key === "…" ? key : h("kbd", key)));

export const showHelp = () =>
  openDialog(() =>
    dialog(
      { title: "Keyboard and mouse", wide: true },
      h(
        ".columns",
        { tabindex: 0, autofocus: true },
        h("section", h("h3", "On the timeline"), list(KEYS, caps)),
        h(
          "section",
          h("h3", "Anywhere"),
          list(ANYWHERE, caps),
          h("h3", "With the mouse"),
          list(MOUSE, (text) => text),
        ),
      ),
    ),
  );
