// Choosing recordings, a file or a folder within the workbench's folder.
import { ask } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, size } from "../lib/format.js";
import { attempt, change, redraw, state } from "../lib/store.js";
import { addRecordings, chooseFiles, uploadFolder, uploads } from "../lib/uploads.js";
import { dialog, openDialog } from "./dialog.js";
import { icon } from "./icons.js";
import { button, checkbox, progress } from "./parts.js";

export const uploadsInProgress = () =>
  [...uploads].map((each) =>
    progress(each.title, `${size(each.done)} of ${size(each.total)}`, each.done, each.total, each.cancel),
  );

/** `kinds` are the files that can be ticked. With `folders`, ticking none chooses the folder that is open. */
export function pick({ title, hint, action, kinds = [], many = false, folders = false, submit }) {
  const picker = { folder: "", entries: null, ticked: new Set(), kinds, many };
  picker.enter = (folder) =>
    attempt("dialog", async () => {
      change(picker, { folder, ...(await ask("listing", { folder })), moved: Boolean(picker.entries) });
      if (!many) picker.ticked.clear();
    });
  const copyIn = (files) => attempt("dialog", async () => picker.enter((await uploadFolder(files)) ?? picker.folder));
  picker.enter(state.file.split("/").slice(0, -1).join("/"));
  openDialog(() => {
    const chosen = picker.ticked.size || !folders ? [...picker.ticked] : [picker.folder || "."];
    const aside = folders
      ? button("Copy a folder in…", () => chooseFiles(copyIn, { folder: true }), { icon: "upload" })
      : many && tickAll(picker);
    return dialog(
      {
        title,
        wide: true,
        aside,
        action: action(chosen),
        disabled: !chosen.length || uploads.size > 0,
        submit: () => submit(many ? chosen : chosen[0]),
      },
      hint && h("p.quiet", hint),
      trail(picker),
      h(
        "ul.files",
        { key: picker.folder, "aria-label": "Contents of the folder" },
        picker.entries?.map((entry) => h("li", row(picker, entry))),
        picker.entries?.length === 0 && h("li.quiet.none", "This folder is empty."),
        picker.unlisted > 0 && h("li.quiet.none", `And ${picker.unlisted} more, which are not listed.`),
      ),
      uploadsInProgress(),
    );
  });
}

export const pickRecordings = () =>
  pick({
    title: "Add recordings from the folder",
    kinds: ["recording"],
    many: true,
    action: ({ length }) => (length ? `Add ${counted(length, "recording")}` : "Add"),
    submit: addRecordings,
  });

const inCase = ({ path }) => state.case.exhibits.some(({ file }) => file === path);

function tick({ ticked, many }, paths, on) {
  if (!many) ticked.clear();
  for (const path of paths) ticked[on ? "add" : "delete"](path);
  redraw();
}

function tickAll(picker) {
  const paths = (picker.entries ?? [])
    .filter((each) => picker.kinds.includes(each.kind) && !inCase(each))
    .map(({ path }) => path);
  return (
    paths.length > 1 &&
    checkbox(
      "All in this folder",
      paths.every((path) => picker.ticked.has(path)),
      (on) => tick(picker, paths, on),
    )
  );
}

function trail(picker) {
  const parts = picker.folder.split("/").filter(Boolean);
  const after = (nav) => {
    if (picker.moved) nav.lastChild.focus();
    picker.moved = false;
  };
  const names = [state.folder.split(/[/\\]/).at(-1) || state.folder, ...parts];
  return h(
    "nav.trail",
    { "aria-label": "Folder", after },
    names.map((name, depth) => button(name, () => picker.enter(parts.slice(0, depth).join("/")), { class: "link" })),
  );
}

function row(picker, entry) {
  const name = h("span.name", entry.name);
  if (entry.kind === "folder")
    return h("button.entry", { type: "button", onclick: () => picker.enter(entry.path) }, icon("folder"), name);
  if (entry.kind === "outside") return h(".entry.quiet", icon("warning"), name, h("span", "leads outside the folder"));
  const [listed, offered] = [picker.many && inCase(entry), picker.kinds.includes(entry.kind)];
  if (listed || !offered)
    return h(
      ".entry.quiet",
      icon(listed ? "check" : "file"),
      name,
      h("span", listed ? "in the case" : size(entry.bytes)),
    );
  return checkbox(
    [name, h("span.quiet", size(entry.bytes))],
    picker.ticked.has(entry.path),
    (on) => tick(picker, [entry.path], on),
    { class: "entry" },
  );
}
