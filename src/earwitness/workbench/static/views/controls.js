// The bars above and below the timeline.
import { h } from "../lib/dom.js";
import { clock, duration, readClock } from "../lib/format.js";
import { overlaps } from "../lib/ranges.js";
import { change, ui } from "../lib/store.js";
import { player, setGain, stop } from "../sound/player.js";
import { display } from "../sound/scope.js";
import { isHeard, playOrPause, toggleEnhanced } from "../sound/transport.js";
import { give, take } from "../speech/changes.js";
import { icon } from "./icons.js";
import { askLabel } from "./naming.js";
import { button, checkbox, iconButton, select } from "./parts.js";

const numbered = (noun, count) => Array.from({ length: count }, (_, index) => [index + 1, `${noun} ${index + 1}`]);

export function toolbar(scope) {
  const [{ about }, playing] = [scope, isHeard(scope)];
  const choose = (values) => {
    stop();
    change(scope, values);
  };
  const version = (text, enhanced, title) =>
    button(text, () => display.enhanced === enhanced || toggleEnhanced(scope), {
      "aria-pressed": display.enhanced === enhanced,
      title,
    });
  return h(
    "fieldset.toolbar",
    { disabled: !about, "aria-label": "Playing and viewing" },
    button(
      playing && player.playing.waiting ? h("span.spinner") : icon(playing ? "stop" : "play"),
      () => playOrPause(scope),
      { class: "primary transport", "aria-label": playing ? "Stop" : "Play", title: "Play or stop (Space)" },
    ),
    h("span.clock", { role: "timer", "aria-label": "Position" }, clock(scope.cursor, 2)),
    h(
      ".segmented",
      { role: "group", "aria-label": "Version to hear" },
      version("Original", false),
      version(
        "Enhanced",
        true,
        "Without noise, hum and clipping. Only for listening: every result is from the original (E)",
      ),
    ),
    about?.tracks > 1 &&
      select(scope.track, numbered("Track", about.tracks), (value) => choose({ track: Number(value), channel: null }), {
        "aria-label": "Track",
      }),
    about?.channels > 1 &&
      select(
        scope.channel ?? "",
        [["", "All channels"], ...numbered("Channel", about.channels)],
        (value) => choose({ channel: Number(value) || null }),
        { "aria-label": "Channel" },
      ),
    h("span.grow"),
    iconButton("minus", "Zoom out", () => scope.zoom(0.5)),
    iconButton("plus", "Zoom in", () => scope.zoom(2)),
    iconButton("fit", "Show all", () => scope.show(0, Infinity)),
    iconButton("sliders", "Picture and volume", null, { popovertarget: "display", id: "display-button" }),
    settings(),
  );
}

function settings() {
  const slider = (label, text, value, [min, max], chosen) =>
    h(
      "label.field",
      h("span", label, h("span.quiet", text)),
      h("input", {
        type: "range",
        min,
        max,
        value: String(value),
        "aria-valuetext": text,
        oninput: ({ target }) => chosen(Number(target.value)),
      }),
    );
  const onbeforetoggle = ({ target }) => {
    const { bottom, right } = document.getElementById("display-button").getBoundingClientRect();
    Object.assign(target.style, { top: `${bottom + 6}px`, right: `${innerWidth - right}px` });
  };
  return h(
    ".popover",
    { id: "display", popover: "auto", onbeforetoggle },
    h(
      "label.field",
      h("span", "Highest frequency"),
      select(
        display.ceiling,
        [
          [1000, "1 kHz"],
          [4000, "4 kHz"],
          [8000, "8 kHz"],
          [Infinity, "All"],
        ],
        (value) => change(display, { ceiling: Number(value) }),
      ),
    ),
    slider("Dynamic range", `${display.rangeDb} dB`, display.rangeDb, [30, 120], (rangeDb) =>
      change(display, { rangeDb }),
    ),
    checkbox("Wide band, to show formants", display.wide, (wide) => change(display, { wide })),
    slider("Volume", `${player.gainDb > 0 ? "+" : ""}${player.gainDb} dB`, player.gainDb, [-20, 30], setGain),
  );
}

export function selectionBar({ scope, lanes, lane }) {
  const range = scope.selection;
  const edge = (label, place) => {
    const onchange = ({ target }) => {
      const [time, times] = [readClock(target.value), [...(scope.selection ?? [scope.cursor, scope.cursor])]];
      change(ui.refusals, {
        timeline: Number.isNaN(time) ? `'${target.value}' is not a time; write one as 1:05.2 or 65.2` : null,
      });
      if (Number.isNaN(time)) return;
      times[place] = time;
      scope.select(place ? times[0] : Math.max(...times), time);
      scope.reveal(scope.cursor);
    };
    return h(
      "label.edge",
      h("span", label),
      h("input", { value: clock(range?.[place] ?? scope.cursor, 2), onchange, autocomplete: "off" }),
    );
  };
  const thenTimeline = (act) => () => {
    document.querySelector(".timeline").focus({ focusVisible: false });
    act();
  };
  return h(
    "fieldset.selection",
    { disabled: !scope.about, "aria-label": "Selection" },
    edge("From", 0),
    edge("to", 1),
    h("span.quiet.grow.name", range ? duration(range[1] - range[0]) : "Drag on the timeline to select."),
    h(
      "fieldset.row",
      { disabled: !range, "aria-label": "What to do with the selection" },
      lane &&
        h(
          ".joined",
          button(
            "Give to",
            thenTimeline(() => give(lane, range)),
            { "aria-label": `Give to ${lane.name}`, title: "(A)" },
          ),
          button(
            "Take from",
            thenTimeline(() => take(lane, range)),
            {
              "aria-label": `Take from ${lane.name}`,
              title: "(Delete)",
              disabled: !range || !overlaps(lane.ranges, range),
            },
          ),
          select(
            lane.id,
            lanes.map(({ id, name }) => [id, name]),
            (id) => change(scope, { lane: id }),
            { "aria-label": "Voice or label to change" },
          ),
        ),
      button(
        "Label…",
        thenTimeline(() => askLabel(scope)),
        { title: "(L)" },
      ),
    ),
  );
}
