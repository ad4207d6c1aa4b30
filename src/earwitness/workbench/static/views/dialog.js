// The one modal dialog. `ui.dialog` is a function that describes it.
import { h } from "../lib/dom.js";
import { change, ui } from "../lib/store.js";
import { button, iconButton, refusalAt } from "./parts.js";

export function openDialog(describe) {
  ui.refusals.dialog = null;
  change(ui, { dialog: describe });
}

/** The element closes itself, so that the browser gives the focus back. */
export const closeDialog = () => document.querySelector("dialog")?.close();

/** `submit` returns whether it succeeded; if not, the dialog stays open with the refusal. */
export function dialog({ title, submit, action, wide, disabled, aside }, ...content) {
  const onsubmit = async (event) => {
    event.preventDefault();
    if (await submit(Object.fromEntries(new FormData(event.target)))) closeDialog();
  };
  const after = (element) => {
    if (!element.wasShown) element.showModal();
    element.wasShown = true;
  };
  const own = ui.dialog;
  const onclose = () => ui.dialog === own && change(ui, { dialog: null });
  return h(
    "dialog",
    { key: own, class: wide && "wide", "aria-labelledby": "dialog-title", after, onclose },
    h(
      "form",
      { onsubmit },
      h("header", h("h2", { id: "dialog-title" }, title), iconButton("close", "Close", closeDialog)),
      h(".dialog-body", content),
      refusalAt("dialog"),
      action &&
        h(
          "footer",
          h(".row.grow", aside),
          button("Cancel", closeDialog),
          h("button.primary", { type: "submit", disabled }, action),
        ),
    ),
  );
}
