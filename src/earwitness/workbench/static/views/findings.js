// What `trace` found in a recording: each sign with its innocent causes, to see and to hear.
import { h } from "../lib/dom.js";
import { capital, sentence, span } from "../lib/format.js";
import { change, edit, result, state, ui } from "../lib/store.js";
import { playFinding } from "../sound/transport.js";
import { button, playButton, taskStatus } from "./parts.js";
import { pick } from "./picker.js";

const [REACH_PX, SHOWN_AROUND_S, LISTED_AT_ONCE] = [8, 8, 100];
const SIGNS = { cut: "Sign of a cut", copy: "Sign of a copy", microphone: "Sign of another microphone" };

/** List the findings that have a place on the timeline. A copy has two. */
export function timedFindings(exhibit) {
  return (result(`trace:${exhibit.name}`)?.findings ?? []).flatMap((finding) =>
    [finding.start_s, finding.other_s]
      .filter((time) => time != null)
      .map((time) => ({ finding, range: [time, time + finding.end_s - finding.start_s] })),
  );
}

export const findingsPointer = (scope, findings) => ({
  onclick({ offsetX, currentTarget: { clientWidth } }) {
    const distance = ({ range }) =>
      Math.max(scope.share(range[0]) * clientWidth - offsetX, offsetX - scope.share(range[1]) * clientWidth, 0);
    const near = findings.filter((each) => distance(each) <= REACH_PX);
    const [nearest] = near.sort(
      (one, other) => other.finding.edit - one.finding.edit || distance(one) - distance(other),
    );
    if (!nearest) return;
    scope.select(nearest.range[1], nearest.range[0]);
    change(ui, { panel: "findings", finding: nearest.finding, scrollTo: nearest.finding });
  },
});

export function findingsPanel({ scope }) {
  const slot = `trace:${scope.exhibit.name}`;
  const found = result(slot);
  if (!found) return [taskStatus(slot), mains()];
  const count = Math.max(scope.listed ?? LISTED_AT_ONCE, found.findings.indexOf(ui.finding) + 1);
  const ordered = [...found.findings.filter((each) => each.edit), ...found.findings.filter((each) => !each.edit)];
  return [
    h("p.verdict", { class: found.findings.some((each) => each.edit) && "flag" }, found.summary),
    h(
      "ul.cards",
      ordered.slice(0, count).map((each, place) => card(scope, each, `${slot}/${place}`)),
    ),
    ordered.length > count &&
      button(`List more of the ${ordered.length}`, () => change(scope, { listed: count + LISTED_AT_ONCE })),
    h(
      "details",
      h("summary", "What was looked for"),
      h(
        "ul.plain",
        found.checks.map(({ name, done, note }) =>
          h(
            "li",
            done ? `${capital(name)}${note && ` (${note})`}.` : [h("b", "Not looked for: "), `${name}, since ${note}.`],
          ),
        ),
      ),
    ),
    mains(),
  ];
}

function card(scope, finding, id) {
  const { kind, start_s, end_s, detail, innocent, on_untouched, describes } = finding;
  const show = () => {
    change(ui, { finding });
    scope.select(end_s, start_s);
    scope.frame([start_s - SHOWN_AROUND_S / 2, end_s + SHOWN_AROUND_S / 2]);
  };
  const play = () => {
    show();
    playFinding(scope, id, finding);
  };
  const after = (element) => {
    if (ui.scrollTo !== finding) return;
    element.scrollIntoView({ block: "nearest" });
    ui.scrollTo = null;
  };
  const time = start_s != null && span(start_s, end_s);
  return h(
    "li.card",
    { class: `${finding.edit ? "edit" : ""} ${ui.finding === finding ? "current" : ""}`, after },
    h(
      ".row",
      time && playButton(id, `${kind} at ${time}`, play),
      h("h2.grow", (finding.edit && SIGNS[kind]) || capital(kind)),
      time && button(time, show, { class: "link", title: "Show on the timeline" }),
    ),
    h("p", sentence(capital(detail))),
    h(
      "details",
      { open: finding.edit },
      h("summary", finding.edit ? "Innocent causes" : "Bear in mind"),
      h("p.quiet", innocent, !describes && ` On untouched audio: ${on_untouched}`),
    ),
  );
}

function mains() {
  const choose = (place, path) => edit(place, "the mains reference", [{ edit: "file", key: "mains", path }]);
  const ask = () =>
    pick({
      title: "Choose a mains reference",
      hint: "Tick a table of time and grid frequency or a recording from a socket, or open a folder of them.",
      kinds: ["recording", "other"],
      folders: true,
      action: () => "Use this",
      submit: (path) => choose("dialog", path),
    });
  return h(
    ".field",
    h("span", "Reference for dating mains hum"),
    h(
      ".row",
      h("span.grow.name", { class: !state.case.mains && "quiet" }, state.case.mains ?? "None"),
      state.case.mains && button("Remove", () => choose("inspector", null), { class: "small" }),
      button("Choose…", ask, { class: "small", "aria-label": "Choose a mains reference" }),
    ),
  );
}
