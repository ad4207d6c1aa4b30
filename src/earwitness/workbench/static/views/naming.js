// Dialogs that ask for a name.
import { h } from "../lib/dom.js";
import { change, edit, go, state } from "../lib/store.js";
import { addLabel, assign } from "../speech/changes.js";
import { dialog, openDialog } from "./dialog.js";

export function askName({ title, label, action, suggested = "", submit }) {
  const after = (input) => {
    if (!input.wasFilled) Object.assign(input, { value: suggested, wasFilled: true }).select();
  };
  const input = h("input", {
    name: "name",
    required: true,
    pattern: ".*\\S.*",
    maxlength: 120,
    autofocus: true,
    autocomplete: "off",
    after,
  });
  openDialog(() =>
    dialog({ title, action, submit: ({ name }) => submit(name.trim()) }, h("label.field", h("span", label), input)),
  );
}

function unused(pattern, taken) {
  for (let number = 1; ; number++) if (!taken.some(({ name }) => name === pattern(number))) return pattern(number);
}

export const askLabel = (scope) =>
  askName({
    title: "Label the selection",
    label: "Name of the label",
    action: "Add label",
    suggested: unused(
      (number) => `Label ${number}`,
      state.case.labels.filter(({ choice }) => choice.exhibit === scope.exhibit.name),
    ),
    async submit(name) {
      const done = await addLabel("dialog", scope, name);
      if (done) change(scope, { lane: `label:${name}` });
      return done;
    },
  });

export const askTitle = ({ name: old }) =>
  askName({
    title: "Rename the recording",
    label: "Name in the case and the report; the file keeps its own",
    action: "Rename",
    suggested: old,
    async submit(name) {
      const done = await edit("dialog", `renaming ${old}`, [{ edit: "retitle", old, new: name }]);
      if (done) go("recordings", name);
      return done;
    },
  });

export const askSpeaker = (lane) =>
  askName({
    title: "New known speaker",
    label: "Name, as the report is to give it",
    action: "Add speaker",
    suggested: lane.number
      ? unused((number) => `Speaker ${number <= 26 ? String.fromCharCode(64 + number) : number}`, state.case.known)
      : lane.name,
    submit: (name) => assign("dialog", lane, "known", name),
  });
