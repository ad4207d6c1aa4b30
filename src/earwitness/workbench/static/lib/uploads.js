// Copying files from this computer into the workbench's folder, one after another.
import { Refusal, STOPPED, ask } from "./api.js";
import { size } from "./format.js";
import { attempt, change, command, go, redraw, state, ui } from "./store.js";

export const uploads = new Set();

/** Add recordings of the folder to the case. With `show`, the first is shown as soon as it is listed. */
export function addRecordings(files, { show = true } = {}) {
  ui.awaited = files[0];
  if (show) go("recordings");
  return command("exhibits", "add", { files, slot: crypto.randomUUID() });
}

export function uploadRecordings(files) {
  return attempt("uploads", async () => {
    const into = await ask("place");
    const { stored, refusals } = await copy(files, () => into);
    if (stored.length) await addRecordings(stored);
    if (refusals.length) throw new Refusal(refusals.join(". "));
  });
}

/** Copy a whole folder, and return its new name, or nothing if that was cancelled. */
export async function uploadFolder(files) {
  const shown = files.filter((file) => !/\/\./.test(file.webkitRelativePath));
  const top = await ask("place", { name: files[0].webkitRelativePath.split("/")[0] });
  const { stored, refusals } = await copy(shown, (file) =>
    [top, ...file.webkitRelativePath.split("/").slice(1, -1)].join("/"),
  );
  if (refusals.length) throw new Refusal(refusals[0]);
  return stored.length === shown.length ? top : null;
}

/** Open the system's dialog for files, or for one folder. */
export function chooseFiles(chosen, { folder = false } = {}) {
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    multiple: true,
    webkitdirectory: folder,
  });
  input.onchange = () => input.files.length && chosen([...input.files]);
  input.click();
}

export function acceptDrops() {
  const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    if (!ui.dropping) change(ui, { dropping: true });
  });
  addEventListener("dragleave", (event) => event.relatedTarget || change(ui, { dropping: false }));
  addEventListener("drop", async (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    change(ui, { dropping: false });
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const dropped = items.map((item) =>
      item.webkitGetAsEntry()?.isDirectory ? filesIn(item.webkitGetAsEntry()) : item.getAsFile(),
    );
    uploadRecordings((await Promise.all(dropped)).flat());
  });
}

async function filesIn(entry) {
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const [reader, files] = [entry.createReader(), []];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;) {
    for (const each of some) if (!each.name.startsWith(".")) files.push(...(await filesIn(each)));
  }
  return files;
}

async function copy(files, folderOf) {
  const upload = { title: "", done: 0, total: files.reduce((sum, file) => sum + file.size, 0), cancelled: false };
  const [stored, refusals] = [[], []];
  uploads.add(upload);
  for (const file of files) {
    if (upload.cancelled) break;
    change(upload, { title: `Copying ${file.name}` });
    const { answer, refusal } = await send(file, folderOf(file), upload);
    if (answer) stored.push(answer);
    if (refusal) refusals.push(refusal);
  }
  uploads.delete(upload);
  redraw();
  return { stored, refusals };
}

function send(file, into, upload) {
  if (file.size > state.most_upload_bytes) {
    return {
      refusal: `${file.name}: is over ${size(state.most_upload_bytes)}; put it in the folder yourself, and pick it there`,
    };
  }
  const [request, before] = [new XMLHttpRequest(), upload.done];
  upload.cancel = () => {
    upload.cancelled = true;
    request.abort();
  };
  request.open("PUT", `upload?${new URLSearchParams({ into, name: file.name, modified_s: file.lastModified / 1000 })}`);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded }) => change(upload, { done: before + loaded });
  return new Promise((resolve) => {
    request.onloadend = () =>
      resolve(request.response ?? (upload.cancelled ? {} : { refusal: `${file.name}: was not copied. ${STOPPED}` }));
    request.send(file);
  });
}
