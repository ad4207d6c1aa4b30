// Choosing what a comparison rests on: the population and the engine.
import { h } from "../lib/dom.js";
import { edit, result, state } from "../lib/store.js";
import { field, refusalAt, select } from "./parts.js";
import { pick } from "./picker.js";

const POPULATION_HINT =
  "Open a folder that has a subfolder for each speaker, with a recording for each session. At least ten speakers need two sessions.";

export function population() {
  const { population: folder, description, where } = state.case;
  const choose = (place, path) => edit(place, "the population", [{ edit: "file", key: "population", path }]);
  const ask = () =>
    pick({
      title: "Choose a population",
      hint: POPULATION_HINT,
      folders: true,
      action: () => "Use this folder",
      submit: (path) => choose("dialog", path),
    });
  const options = [["", "Built in"], ...(folder ? [["own", `Folder: ${folder}`]] : []), ["new", "Choose a folder…"]];
  const filter = Object.entries(where)
    .map((pair) => pair.join(" = "))
    .join(", ");
  return h(
    "section",
    h("h2.heading", "Population"),
    select(folder ? "own" : "", options, (value) => (value === "new" ? ask() : value || choose("population", null)), {
      "aria-label": "Population",
    }),
    filter && h("p.quiet.fine", `Only speakers with ${filter}.`),
    folder
      ? field(
          "Who they are, for the report",
          description,
          (text) => edit("population", "the population's description", [{ edit: "population", description: text }]),
          { lines: 2 },
        )
      : h(
          "p.quiet.fine",
          "The built-in one may not suit this case. For casework, bring recordings of people who could have been the speaker.",
        ),
    refusalAt("population"),
  );
}

export function engine() {
  const engines = Object.values(result("engines") ?? {});
  const name = state.case.engine ?? engines.find(({ status }) => status.startsWith("default"))?.name ?? "";
  const choose = (place, text) => edit(place, "the engine", [{ edit: "detail", key: "engine", text }]);
  const ask = () =>
    pick({
      title: "Choose an engine's model file",
      kinds: ["model"],
      action: () => "Use this engine",
      submit: (path) => choose("dialog", path),
    });
  const options = engines.map((each) => [
    each.name,
    each.sha256 ? each.name : `${each.name} (${each.status})`,
    !each.sha256,
  ]);
  const [own, absent] = [
    engines.find((each) => each.name === name),
    engines.find(({ status }) => status === "not fetched"),
  ];
  return h(
    "section",
    h("h2.heading", "Engine"),
    select(
      name,
      [...(own ? [] : [[name, name || "Default"]]), ...options, ["/", "Choose a model file…"]],
      (value) => (value === "/" ? ask() : choose("engine", value)),
      { "aria-label": "Engine" },
    ),
    absent &&
      h(
        "p.quiet.fine",
        "To add ",
        absent.name,
        ", run ",
        h("code", `earwitness models fetch ${absent.name}`),
        " and start again.",
      ),
    refusalAt("engine"),
  );
}
