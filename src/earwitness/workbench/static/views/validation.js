// How the system did in the conditions of one comparison.
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { facts } from "./parts.js";
import { tippett } from "./plots.js";

export function validation(cell) {
  const { covered, performance: done, speakers, steps, same, different } = cell.finding.validation;
  const share = (percent, pairs) => `${percent.toFixed(1)}% of ${counted(pairs, "pair")}`;
  return (
    covered &&
    h(
      "details.fold",
      h(
        "summary",
        "Validation",
        h("span.quiet", `Cllr ${done.cllr.toFixed(2)}, equal error rate ${done.eer_percent.toFixed(1)}%`),
      ),
      h(
        ".columns",
        h(
          "div",
          facts([
            ["This case", `${cell.ratio} (log10 ${cell.log10_lr > 0 ? "+" : ""}${cell.log10_lr.toFixed(2)})`],
            ["95% interval", cell.interval && `${cell.interval.join(" to ")}, before the bounds`],
            ["Bounds", cell.bounds.join(" to ")],
            ["Cllr", `${done.cllr.toFixed(3)}; ${done.cllr_min.toFixed(3)} if perfectly calibrated`],
            ["Equal error rate", `${done.eer_percent.toFixed(1)}%`],
            ["Misleading, same", share(done.misleading_same_percent, done.same_pairs)],
            ["Misleading, different", share(done.misleading_different_percent, done.different_pairs)],
            ["Speakers", speakers],
          ]),
          h(
            "p.quiet.fine",
            "Cllr is the cost of relying on the ratios: 0 is perfect, and 1 is no better than saying nothing. The bounds are the strongest ratios that the tests can support, so they support no part of an interval that lies beyond them.",
          ),
        ),
        h(
          "figure",
          tippett(same, different, cell.log10_lr),
          h(
            "figcaption.quiet.fine",
            "Tippett plot: the share of same-speaker pairs at or below a ratio, and of different-speaker pairs at or above it. The further apart the curves, the better.",
          ),
        ),
      ),
      h(
        "ul.notes",
        steps.map((step) => h("li", step)),
      ),
    )
  );
}
