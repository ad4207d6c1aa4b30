// Enrolling devices, and which of them made each recording of the case.
import { h } from "../lib/dom.js";
import { capital, counted, duration, percent } from "../lib/format.js";
import { command, edit, isBusy, result, state } from "../lib/store.js";
import { button, empty, facts, notice, refusalAt, table, taskStatus } from "./parts.js";
import { pick } from "./picker.js";
import { responses } from "./plots.js";

const HINT = "Open a folder that has a subfolder for each device, with recordings of speech made on it.";
const LIMITS =
  "A device is told by the colour that its microphone gives to speech. That does not single out one handset among others of its model, or say who held it, and “none of these” does not exclude a device.";

const use = (place, path) => edit(place, "the enrolled devices", [{ edit: "file", key: "device_model", path }]);
const enrol = () =>
  pick({
    title: "Enrol devices",
    hint: HINT,
    folders: true,
    action: () => "Enrol this folder",
    submit: (folder) => command("dialog", "enrol", { folder }),
  });
const openModel = () =>
  pick({
    title: "Use an earlier enrolment",
    kinds: ["model"],
    action: () => "Use these devices",
    submit: (path) => use("dialog", path),
  });
const probability = (value) => (value < 0.001 ? "below 0.001" : value > 0.999 ? "above 0.999" : value.toFixed(3));

export function devicesView() {
  const [{ device_model: file, exhibits }, model] = [state.case, result("devices")];
  return h(
    ".workspace",
    h(
      "aside.setup",
      { "aria-label": "Enrolled devices" },
      h(
        ".scroll",
        h(
          "section",
          h("h2.heading", "Enrolled devices"),
          model
            ? enrolment(model)
            : !file &&
                h(
                  "p.quiet",
                  "None yet. Make a folder for each device, two at least. In each, put a minute or more of speech recorded on it: several talkers, a file each.",
                ),
        ),
        file &&
          h(
            "section",
            h("h2.heading", "Model file"),
            h(
              ".row",
              h("span.name.grow", file),
              button("Stop using", () => use("devices", null), { class: "small" }),
            ),
          ),
        taskStatus("devices", { advice: "Choose another file, or enrol the devices again." }),
        refusalAt("devices"),
      ),
      h(
        "footer",
        button("Enrol devices…", enrol, { class: "primary large", disabled: isBusy("enrol") }),
        button("Use an earlier enrolment…", openModel),
      ),
    ),
    h(
      "main.results",
      h("h1.unseen", "Devices"),
      taskStatus("enrol", { again: enrol, advice: HINT }),
      model && exhibits.length
        ? [h("ul.answers", exhibits.map(answer)), h("p.quiet.fine", LIMITS)]
        : !isBusy("enrol") &&
            empty(
              "Which device recorded it?",
              h(
                "p",
                model
                  ? "Add recordings to the case, and each is checked against the enrolled devices."
                  : "Enrol the devices that could have made the recordings. Each recording of the case is then checked against them, and may turn out to be from none.",
              ),
            ),
    ),
  );
}

function enrolment({ devices, validation, notes }) {
  return [
    table(
      "Enrolled devices",
      ["Device", "Files", "Speech"],
      devices.map(({ name, recordings, speech_s }) =>
        h("tr", h("th", { scope: "row" }, name), h("td", recordings), h("td", duration(speech_s))),
      ),
    ),
    h(
      "p.fine",
      validation
        ? `In a cross-validation, the closest device was right for ${percent(validation.accuracy)} of ${counted(validation.recordings, "recording")}. Devices that were left out got no name in ${percent(validation.strangers_refused)} of trials.`
        : "The enrolment was too small to be validated.",
    ),
    notes.length > 0 &&
      notice(
        "caution",
        notes.map((note) => h("p", note)),
      ),
  ];
}

function answer({ name }) {
  const found = result(`device:${name}`);
  const heading = h("h2.name", name);
  if (!found || found.problem)
    return h(
      "li.answer",
      heading,
      found ? notice("refusal", `No answer can be given: it ${found.problem}.`) : taskStatus(`device:${name}`),
    );
  return h(
    "li.answer",
    h(
      ".row",
      heading,
      h("span.grow"),
      h("b.outcome", { class: found.device && "named" }, found.device || capital(found.verdict)),
    ),
    h(
      "p.quiet",
      `The closest device is ${found.closest}, with a probability of ${probability(found.probability)}, where ${found.probability_needed} is needed to name it.`,
      found.reason && ` ${capital(found.reason)}.`,
    ),
    h(
      "details",
      h("summary", "Probabilities and frequency response"),
      h(
        ".columns",
        facts(
          [...Object.entries(found.probabilities).slice(0, 8), ["None of these", found.probability_of_none]].map(
            ([device, value]) => [device, probability(value)],
          ),
        ),
        found.responses && responses(found.responses),
      ),
    ),
  );
}
