// Starting a case, opening another, and the first screen.
import { ask } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { attempt, change, command, go, state } from "../lib/store.js";
import { chooseFiles, uploadRecordings } from "../lib/uploads.js";
import { closeDialog, dialog, openDialog } from "./dialog.js";
import { arrivals } from "./exhibits.js";
import { icon } from "./icons.js";
import { askName } from "./naming.js";
import { button, refusalAt } from "./parts.js";
import { pickRecordings } from "./picker.js";

const STEPS = [
  ["Look and listen", "See each recording's voices, quality and origin. Correct and label the speech."],
  ["Compare", "Say who is known and what is questioned, and get the strength of the evidence in plain words."],
  ["Report", "Save one page that states the method, its error rates and its limits."],
];

async function open(place, name, values) {
  const done = await command(place, name, values);
  if (done) go("recordings", null);
  if (done) closeDialog();
  return done;
}

export function showCases() {
  const found = { files: [] };
  const start = () =>
    askName({
      title: "New case",
      label: "Case number or name",
      action: "Start case",
      submit: (name) => open("dialog", "new", { name }),
    });
  const row = (file) =>
    h(
      "li",
      h(
        "button.entry",
        { type: "button", onclick: () => open("dialog", "open", { file }) },
        icon("file"),
        h("span.name", file),
        file === state.file && h("span.quiet", "open now"),
      ),
    );
  openDialog(() =>
    dialog(
      { title: "Cases" },
      h("p.quiet.path", state.folder),
      h(
        "ul.files.short",
        found.files.map(row),
        !found.files.length && h("li.quiet.none", "No case has been saved in this folder yet."),
      ),
      h(
        ".row",
        button("New case…", start, { icon: "plus" }),
        button("Open the example case", () => open("dialog", "example")),
      ),
    ),
  );
  attempt("dialog", async () => change(found, { files: await ask("cases") }));
}

export const welcome = () =>
  h(
    "main.welcome",
    h(
      ".sheet",
      h("h1", "Start a case"),
      h("p.lead", "Who is speaking, which device recorded it, and what has been done to it."),
      h(
        ".dropzone",
        icon("wave"),
        h("h2", "Drop recordings here"),
        h("p.quiet", "Voice notes, calls, interviews or videos, in any format."),
        h(
          ".row",
          button("Choose files…", () => chooseFiles(uploadRecordings), { class: "primary", icon: "upload" }),
          button("Pick from the folder…", pickRecordings, { icon: "folder" }),
        ),
      ),
      arrivals(),
      h(
        ".example",
        h(
          "div",
          h("h2", "New to this?"),
          h("p.quiet", "The example has two known speakers and two calls. Its voices are synthetic."),
        ),
        button("Open the example case", () => open("welcome", "example")),
      ),
      refusalAt("welcome"),
      h(
        "ol.steps",
        STEPS.map(([title, text]) => h("li", h("h3", title), h("p.quiet", text))),
      ),
      h(
        "p.quiet.fine",
        "Nothing leaves this computer, and recordings are never changed. The case is saved in ",
        h("span.path", state.folder),
        ".",
      ),
    ),
  );
