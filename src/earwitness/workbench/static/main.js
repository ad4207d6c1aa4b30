// Starts the page: draws it at each change, and hands on the keys and drops that belong to no one control.
import { render } from "./lib/dom.js";
import { command, follow, onRedraw, readAddress, redraw, state, ui } from "./lib/store.js";
import { acceptDrops } from "./lib/uploads.js";
import { showHelp } from "./views/help.js";
import { frame } from "./views/frame.js";
import { recordingKey } from "./views/recording.js";

onRedraw(() => {
  document.title = `${state.case?.case ? `${state.case.case} · ` : ""}earwitness workbench`;
  render(document.getElementById("app"), frame());
});

addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, input:not([type=checkbox], [type=range])");
  if (ui.dialog || typing || event.altKey) return;
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return;
    command("frame", key === "y" || event.shiftKey ? "redo" : "undo");
  } else if (key === "?") showHelp();
  else if (!recordingKey(event)) return;
  event.preventDefault();
});
// A button that was clicked, and not tabbed to, leaves the space bar to the timeline.
addEventListener("click", (event) => event.detail && event.target.closest(".recordings button")?.blur());
// What was typed a moment ago is saved also when the window is closed.
document.addEventListener("visibilitychange", () => {
  if (document.activeElement.pause) document.activeElement.dispatchEvent(new Event("change"));
});
addEventListener("resize", redraw);
addEventListener("popstate", readAddress);

readAddress();
acceptDrops();
follow();
