// The result of a comparison: the table of ratios, and one of them in plain words.
import { h } from "../lib/dom.js";
import { capital, sentence } from "../lib/format.js";
import { change, go, state } from "../lib/store.js";
import { speechOf } from "../speech/lanes.js";
import { button, facts, hear, notice } from "./parts.js";
import { scale } from "./plots.js";
import { validation } from "./validation.js";

const SIDES = { 1: "same", 0: "neither", "-1": "different" };
const BY_CHANCE =
  "Chance could explain this ratio among so many pairs. It counts in full only if there was another reason to compare these two.";
const WHAT_TO_DO =
  "Under Recordings, listen to this speech, and then correct its voices, choose another, or add a recording.";

const sideOf = ({ direction, by_chance }) => SIDES[by_chance ? 0 : direction];
const choice = { place: null, of: null };

export function conclusions(matrix) {
  const cells = matrix.rows.flatMap((row) => row.cells.map((cell) => ({ ...cell, row })));
  const strongest = cells.reduce((best, cell) =>
    (cell.log10_lr ?? -Infinity) > (best.log10_lr ?? -Infinity) ? cell : best,
  );
  const shown = choice.of === matrix ? cells[choice.place] : strongest;
  return [
    cells.length > 1 && ratios(matrix, cells, shown),
    h(
      "section.conclusion",
      { class: sideOf(shown), "aria-live": "polite" },
      h("h2.heading", `${shown.known} against ${shown.row.name}`),
      shown.ratio
        ? inWords(matrix, shown)
        : notice(
            "refusal",
            h("p", h("b", "No ratio can be given. "), sentence(shown.problem)),
            h("p.advice", WHAT_TO_DO),
          ),
      listening(matrix, shown),
    ),
    shown.ratio && validation(shown),
    h(
      "details.fold",
      h("summary", "Propositions, population and engine"),
      facts([
        ["Same speaker", matrix.propositions.same],
        ["Different speakers", matrix.propositions.different],
        ["Population", matrix.population && capital(matrix.population)],
        [
          "Engine",
          [`${matrix.engine.name}: ${matrix.engine.method}. SHA-256 `, h("code", matrix.engine.sha256.slice(0, 16))],
        ],
      ]),
    ),
    h(
      "ul.notes",
      matrix.notes.map((note) => h("li", note)),
    ),
    h(
      ".row",
      button("Go on to the report", () => go("report")),
    ),
  ];
}

function ratios(matrix, cells, shown) {
  const cell = (own) =>
    h(
      "td",
      h(
        "button",
        {
          type: "button",
          class: sideOf(own),
          "aria-pressed": own === shown,
          onclick: () => change(choice, { place: cells.indexOf(own), of: matrix }),
        },
        h("b", own.ratio ?? "No ratio"),
        h(
          "span",
          own.ratio ? own.in_words : "see why",
          own.by_chance && "; chance could explain it",
          own.ratio && !own.finding.validation?.covered && "; error rates unknown",
        ),
      ),
    );
  return h(
    ".matrix",
    h(
      "table",
      h("caption.unseen", "Likelihood ratios"),
      h(
        "thead",
        h(
          "tr",
          h("th.heading", { scope: "col" }, "Likelihood ratios"),
          matrix.known.map((name) => h("th", { scope: "col" }, name)),
        ),
      ),
      h(
        "tbody",
        matrix.rows.map((row) =>
          h(
            "tr",
            h("th", { scope: "row" }, row.name, h("span.quiet", row.heard)),
            cells.filter((own) => own.row === row).map(cell),
          ),
        ),
      ),
    ),
  );
}

function inWords(matrix, cell) {
  const tested = cell.finding.validation;
  const rates = tested.performance;
  return [
    h("p.statement", cell.conclusion),
    h(
      "p",
      "This is ",
      h("b", cell.verbal),
      ".",
      matrix.comparisons > 1 &&
        cell.direction > 0 && [
          ` Allowing for the ${matrix.comparisons} comparisons made, the cautious figure is `,
          h("b", cell.allowed.join(", ")),
          ".",
        ],
    ),
    cell.by_chance && notice("caution", BY_CHANCE),
    scale(matrix.scale, cell),
    tested.covered
      ? h(
          "p",
          `In tests under such conditions, the ratio pointed the wrong way for ${rates.misleading_same_percent.toFixed(1)}% of same-speaker pairs and ${rates.misleading_different_percent.toFixed(1)}% of different-speaker pairs.`,
        )
      : notice("caution", tested.steps.at(-1)),
    h("p.quiet", [...cell.remarks, matrix.caution].join(" ")),
  ];
}

function listening(matrix, cell) {
  const known = state.case.known.find(({ name }) => name === cell.known).choices;
  const { choice: whole } = state.case.questioned.find(({ name }) => name === cell.questioned);
  const { voice } = cell.finding ?? {};
  const { exhibit, part } = speechOf(whole);
  const source = voice && {
    file: exhibit.file,
    format: exhibit.format,
    track: voice.track,
    channel: voice.channel ?? whole.channel,
  };
  const side = (label, used, parts) =>
    h(
      ".row",
      hear("compare", `${label}/${cell.known}/${cell.row.name}`, `the ${label.toLowerCase()} speech`, parts),
      h("p.fine", h("b", `${label} `), h("span.quiet", used.join(". "))),
    );
  return h(
    ".heard",
    side(
      "Known",
      matrix.used.known[cell.known],
      known.map((each) => speechOf(each).part),
    ),
    side("Questioned", matrix.used.questioned[cell.questioned], [voice ? { source, ranges: voice.ranges } : part]),
  );
}
