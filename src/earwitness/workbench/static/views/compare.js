// Setting up a comparison: who is known, what is questioned, and on which population and engine.
import { h } from "../lib/dom.js";
import { command, edit, go, isBusy, result, state } from "../lib/store.js";
import { assign } from "../speech/changes.js";
import { allLanes, speechOf } from "../speech/lanes.js";
import { conclusions } from "./conclusions.js";
import { askName, askSpeaker } from "./naming.js";
import { button, empty, field, hear, iconButton, refusalAt, select, taskStatus } from "./parts.js";
import { pick } from "./picker.js";

const POPULATION_HINT = "Open a folder that has a subfolder for each speaker, with a recording for each session. At least ten speakers need two sessions.";

const start = () => command("compare", "compare");

export function compareView() {
  const { known, questioned } = state.case;
  const isReady = known.length > 0 && questioned.length > 0;
  const spare = allLanes().filter(({ entry }) => !entry);
  return h(".workspace",
    h("aside.setup", { "aria-label": "What to compare" },
      h(".scroll",
        h("section", h("h2.heading", "Known speakers"), h("ul.cards", known.map((each) => speaker(each, spare))),
          adder("Add a known speaker…", spare, askSpeaker), refusalAt("known")),
        h("section", h("h2.heading", "Questioned speech"), questioned.length > 0 && h("ul.card.questioned", questioned.map(({ choice }) => speech("questioned", choice))),
          adder("Add questioned speech…", spare, (lane) => assign("questioned", lane, "questioned")), refusalAt("questioned")),
        population(),
        engine()),
      h("footer", button("Compare", start, { class: "primary large", disabled: !isReady || isBusy("compare") }))),
    h("main.results", h("h1.unseen", "Comparison"), refusalAt("compare"), outcome(isReady)));
}

function outcome(isReady) {
  const task = state.tasks.compare;
  if (!isReady) {
    const lacking = [!state.case.known.length && "a known speaker", !state.case.questioned.length && "some questioned speech"].filter(Boolean).join(" and ");
    return empty(`Add ${lacking}`, h("p", "A known speaker is someone whose voice you are sure of. Questioned speech is that of which you ask who is speaking. Take them from different recordings."),
      !state.case.exhibits.length && button("Add recordings", () => go("recordings")));
  }
  if (task?.outdated && !isBusy("compare")) return empty("The case has changed", h("p", "The last result was for other speech or settings, so it is not shown."), button("Compare again", start, { class: "primary" }));
  if (!task) return empty("Ready to compare", h("p", "Each known speaker is weighed against each questioned voice. The result is a likelihood ratio: the strength of the evidence, not the probability that two voices are one."),
    button("Compare now", start, { class: "primary" }));
  return task.status === "done" ? conclusions(result("compare")) : taskStatus("compare", { again: start, advice: "Correct what is named, here or under Recordings, and try again." });
}

function adder(label, lanes, chosen, props = {}) {
  const options = [["", label], ...lanes.map(({ title }, place) => [place, title])];
  return select("", options, (place) => place && chosen(lanes[place]), { class: "adder", "aria-label": label, disabled: !lanes.length, title: lanes.length ? null : "Every voice of the case has a role already", ...props });
}

function speaker({ name, choices }, spare) {
  const submit = (typed) => edit("dialog", `renaming ${name}`, [{ edit: "rename", role: "known", old: name, new: typed }]);
  return h("li.card.known",
    h(".row", h("h3.name.grow", name), iconButton("pencil", `Rename ${name}`, () => askName({ title: `Rename ${name}`, label: "Name", action: "Rename", suggested: name, submit }))),
    h("ul", choices.map((choice) => speech("known", choice))),
    spare.length > 0 && adder("Add more of this speaker…", spare, (lane) => assign("known", lane, "known", name), { "aria-label": `Add more speech of ${name}` }));
}

function speech(place, choice) {
  const { exhibit, title, part } = speechOf(choice);
  const name = [exhibit.name, title].filter(Boolean).join(" · ");
  return h("li.row",
    hear(place, JSON.stringify(choice), name, [part]),
    button(name, () => go("recordings", exhibit.name), { class: "link name", title: "Show the recording" }),
    h("span.grow"),
    iconButton("close", `Leave out ${name}`, () => edit(place, `leaving out ${name}`, [{ edit: "assign", choice, role: null }])));
}

function population() {
  const { population: folder, description, where } = state.case;
  const choose = (place, path) => edit(place, "the population", [{ edit: "file", key: "population", path }]);
  const ask = () => pick({ title: "Choose a population", hint: POPULATION_HINT, folders: true, action: () => "Use this folder", submit: (path) => choose("dialog", path) });
  const options = [["", "Built in"], ...(folder ? [["own", `Folder: ${folder}`]] : []), ["new", "Choose a folder…"]];
  const filter = Object.entries(where).map((pair) => pair.join(" = ")).join(", ");
  return h("section", h("h2.heading", "Population"),
    select(folder ? "own" : "", options, (value) => (value === "new" ? ask() : value || choose("population", null)), { "aria-label": "Population" }),
    filter && h("p.quiet.fine", `Only speakers with ${filter}.`),
    folder ? field("Who they are, for the report", description, (text) => edit("population", "the population's description", [{ edit: "population", description: text }]), { lines: 2 })
      : h("p.quiet.fine", "The built-in one may not suit this case. For casework, bring recordings of people who could have been the speaker."),
    refusalAt("population"));
}

function engine() {
  const engines = Object.values(result("engines") ?? {});
  const name = state.case.engine ?? engines.find(({ status }) => status.startsWith("default"))?.name ?? "";
  const choose = (place, text) => edit(place, "the engine", [{ edit: "detail", key: "engine", text }]);
  const ask = () => pick({ title: "Choose an engine's model file", kinds: ["model"], action: () => "Use this engine", submit: (path) => choose("dialog", path) });
  const options = engines.map((each) => [each.name, each.sha256 ? each.name : `${each.name} (${each.status})`, !each.sha256]);
  const [own, absent] = [engines.find((each) => each.name === name), engines.find(({ status }) => status === "not fetched")];
  return h("section", h("h2.heading", "Engine"),
    select(name, [...(own ? [] : [[name, name || "Default"]]), ...options, ["/", "Choose a model file…"]], (value) => (value === "/" ? ask() : choose("engine", value)), { "aria-label": "Engine" }),
    absent && h("p.quiet.fine", "To add ", absent.name, ", run ", h("code", `earwitness models fetch ${absent.name}`), " and start again."),
    refusalAt("engine"));
}
