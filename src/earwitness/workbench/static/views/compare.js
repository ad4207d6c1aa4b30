// Setting up a comparison: who is known, and what is questioned.
import { h } from "../lib/dom.js";
import { command, edit, go, isBusy, result, state } from "../lib/store.js";
import { assign } from "../speech/changes.js";
import { allLanes, speechOf } from "../speech/lanes.js";
import { engine, population } from "./basis.js";
import { conclusions } from "./conclusions.js";
import { askName, askSpeaker } from "./naming.js";
import { button, empty, hear, iconButton, refusalAt, select, taskStatus } from "./parts.js";

const start = () => command("compare", "compare");

export function compareView() {
  const { known, questioned } = state.case;
  const isReady = known.length > 0 && questioned.length > 0;
  const spare = allLanes().filter(({ entry }) => !entry);
  return h(
    ".workspace",
    h(
      "aside.setup",
      { "aria-label": "What to compare" },
      h(
        ".scroll",
        h(
          "section",
          h("h2.heading", "Known speakers"),
          h(
            "ul.cards",
            known.map((each) => speaker(each, spare)),
          ),
          adder("Add a known speaker…", spare, askSpeaker),
          refusalAt("known"),
        ),
        h(
          "section",
          h("h2.heading", "Questioned speech"),
          questioned.length > 0 &&
            h(
              "ul.card.questioned",
              questioned.map(({ choice }) => speech("questioned", choice)),
            ),
          adder("Add questioned speech…", spare, (lane) => assign("questioned", lane, "questioned")),
          refusalAt("questioned"),
        ),
        population(),
        engine(),
      ),
      h("footer", button("Compare", start, { class: "primary large", disabled: !isReady || isBusy("compare") })),
    ),
    h("main.results", h("h1.unseen", "Comparison"), refusalAt("compare"), outcome(isReady)),
  );
}

function outcome(isReady) {
  const task = state.tasks.compare;
  if (!isReady) {
    const lacking = [
      !state.case.known.length && "a known speaker",
      !state.case.questioned.length && "some questioned speech",
    ]
      .filter(Boolean)
      .join(" and ");
    return empty(
      `Add ${lacking}`,
      h(
        "p",
        "A known speaker is someone whose voice you are sure of. Questioned speech is that of which you ask who is speaking. Take them from different recordings.",
      ),
      !state.case.exhibits.length && button("Add recordings", () => go("recordings")),
    );
  }
  if (task?.outdated && !isBusy("compare"))
    return empty(
      "The case has changed",
      h("p", "The last result was for other speech or settings, so it is not shown."),
      button("Compare again", start, { class: "primary" }),
    );
  if (!task)
    return empty(
      "Ready to compare",
      h(
        "p",
        "Each known speaker is weighed against each questioned voice. The result is a likelihood ratio: the strength of the evidence, not the probability that two voices are one.",
      ),
      button("Compare now", start, { class: "primary" }),
    );
  return task.status === "done"
    ? conclusions(result("compare"))
    : taskStatus("compare", {
        again: start,
        advice: "Correct what is named, here or under Recordings, and try again.",
      });
}

function adder(label, lanes, chosen, props = {}) {
  const options = [["", label], ...lanes.map(({ title }, place) => [place, title])];
  return select("", options, (place) => place && chosen(lanes[place]), {
    class: "adder",
    "aria-label": label,
    disabled: !lanes.length,
    title: lanes.length ? null : "Every voice of the case has a role already",
    ...props,
  });
}

function speaker({ name, choices }, spare) {
  const submit = (typed) =>
    edit("dialog", `renaming ${name}`, [{ edit: "rename", role: "known", old: name, new: typed }]);
  return h(
    "li.card.known",
    h(
      ".row",
      h("h3.name.grow", name),
      iconButton("pencil", `Rename ${name}`, () =>
        askName({ title: `Rename ${name}`, label: "Name", action: "Rename", suggested: name, submit }),
      ),
    ),
    h(
      "ul",
      choices.map((choice) => speech("known", choice)),
    ),
    spare.length > 0 &&
      adder("Add more of this speaker…", spare, (lane) => assign("known", lane, "known", name), {
        "aria-label": `Add more speech of ${name}`,
      }),
  );
}

function speech(place, choice) {
  const { exhibit, title, part } = speechOf(choice);
  const name = [exhibit.name, title].filter(Boolean).join(" · ");
  return h(
    "li.row",
    hear(place, JSON.stringify(choice), name, [part]),
    button(name, () => go("recordings", exhibit.name), { class: "link name", title: "Show the recording" }),
    h("span.grow"),
    iconButton("close", `Leave out ${name}`, () =>
      edit(place, `leaving out ${name}`, [{ edit: "assign", choice, role: null }]),
    ),
  );
}
