// The case's details, and saving its report.
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { change, command, edit, isBusy, result, state } from "../lib/store.js";
import { icon } from "./icons.js";
import { button, checkbox, facts, field, notice, refusalAt, taskStatus } from "./parts.js";

const options = { audio: false };
const start = () => command("report", "report", options);
const names = (listed) => new Intl.ListFormat("en-GB").format(listed.map(({ name }) => name));

export function reportView() {
  const detail = (label, key, props) =>
    field(
      label,
      state.case[key],
      (text) => edit("details", `the ${label.toLowerCase()}`, [{ edit: "detail", key, text }]),
      props,
    );
  const { exhibits, known, questioned, device_model, population } = state.case;
  const lacking = !exhibits.length
    ? "The case has no recordings yet."
    : !known.length !== !questioned.length &&
      `A comparison needs both sides. Under Compare, add ${known.length ? "questioned speech" : "a known speaker"}, or leave out the other side.`;
  return h(
    ".workspace",
    h(
      "aside.setup",
      { "aria-label": "Details of the case" },
      h(
        ".scroll",
        h(
          "section",
          h("h2.heading", "Head of the report"),
          detail("Case number", "case"),
          detail("Examiner", "examiner"),
          detail("Notes", "notes", { lines: 7 }),
          refusalAt("details"),
        ),
        h(
          "section",
          checkbox("Include the voices, to listen to", options.audio, (audio) => change(options, { audio })),
          h("p.quiet.fine", "Anyone who gets the report can then hear them."),
        ),
      ),
      h(
        "footer",
        button("Save the report", start, { class: "primary large", disabled: Boolean(lacking) || isBusy("report") }),
      ),
    ),
    h(
      "main.results",
      h("h1.unseen", "Report"),
      refusalAt("report"),
      lacking && notice("caution", lacking),
      result("report")
        ? saved(result("report"))
        : taskStatus("report", { again: start, advice: "Correct what is named, and try again." }),
      h(
        "section.contents",
        h("h2", "What the report holds"),
        facts([
          [
            "Voices",
            known.length && questioned.length
              ? `${names(known)} against ${names(questioned)}. Each ratio is in plain words, with its validation on ${population ? `the population in ${population}` : "the built-in population"}.`
              : "No voices are compared.",
          ],
          ["Recordings", `${counted(exhibits.length, "recording")}, each with its hash, origin and signs of editing.`],
          ["Devices", device_model ? "Which enrolled device made each recording." : "None are enrolled."],
          [
            "Form",
            "One page that loads nothing, and prints to PDF from the browser. It states the method and its limits, and has room to sign.",
          ],
          ["To repeat it", [h("code", "earwitness case"), ` on ${state.file} gives the same numbers.`]],
        ]),
      ),
    ),
  );
}

function saved({ file, case_sha256 }) {
  return h(
    "section.conclusion.same",
    h("p.statement.row", icon("check"), h("span", `Saved as ${file}`)),
    case_sha256 !== state.case.sha256 &&
      notice("caution", "The case has changed since. Save the report again to include that; this one is kept."),
    h(
      ".row",
      h("a.button.primary", { href: "report", target: "_blank", rel: "noopener" }, "Open the report"),
      h("a.button", { href: "report", download: file.split("/").at(-1) }, "Download a copy"),
    ),
  );
}
