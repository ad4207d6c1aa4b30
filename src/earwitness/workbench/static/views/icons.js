// Line icons, on a grid of 16.
import { h } from "../lib/dom.js";

const PATHS = {
  play: "M5 3.2v9.6l8-4.8z",
  stop: "M4.5 4.5h7v7h-7z",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  undo: "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 010 7H7",
  redo: "M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 000 7h3",
  fit: "M2 4v8M14 4v8M4.5 8h7M6.5 6l-2 2 2 2M9.5 6l2 2-2 2",
  sliders: "M2 5h7M12 5h2M2 11h2M7 11h7M9 3v4h3V3zM4 9v4h3V9z",
  folder: "M2 4h4l1.5 1.5H14V13H2z",
  file: "M4 2h5l3 3v9H4zM9 2v3h3",
  wave: "M2 7v2M5 5v6M8 2.5v11M11 5.5v5M14 7v2",
  upload: "M8 10.5V2.5M5 5.5l3-3 3 3M2.5 10.5v3h11v-3",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3.2M8 11.6v.1",
  check: "M3 8.5l3.2 3L13 4.5",
  down: "M4 6l4 4 4-4",
  help: "M5.8 6a2.2 2.2 0 113.2 2c-.7.4-1 .8-1 1.6M8 12.2v.1",
  pencil: "M3 13l.7-3L11 2.7 13.3 5 6 12.3z",
};

export const icon = (name) =>
  h(`svg.icon.${name}`, { viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: PATHS[name] }));
