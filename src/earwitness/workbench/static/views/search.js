// Searching a folder for a voice, and hearing the leads.
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { change, command, isBusy, result, state } from "../lib/store.js";
import { addRecordings } from "../lib/uploads.js";
import { allLanes, partOf } from "../speech/lanes.js";
import { button, empty, hear, notice, refusalAt, select, table, taskStatus } from "./parts.js";
import { pick } from "./picker.js";

const CAUTION =
  "Hits are leads, not evidence: in a large archive some strangers rank high by chance, and a recording that ranks low may still hold the voice. To weigh a lead, add it to the case and compare.";

const query = { voice: null, folder: null };

export function searchView() {
  const speakers = state.case.known.map(({ name, choices }) => ({ id: `known:${name}`, title: name, voice: choices }));
  const lanes = allLanes().map(({ exhibit, id, title, choice }) => ({
    id: `${exhibit.name}/${id}`,
    title,
    voice: [choice],
  }));
  const chosen = [...speakers, ...lanes].find(({ id }) => id === query.voice) ?? speakers[0] ?? lanes[0];
  const groups = [
    ["Known speakers", speakers],
    ["Voices and labels", lanes],
  ]
    .filter(([, own]) => own.length)
    .map(([heading, own]) => [heading, own.map(({ id, title }) => [id, title])]);
  const folder = query.folder ?? result("search")?.folder;
  const start = () => command("search", "search", { voice: chosen.voice, title: chosen.title, folder });
  const ask = () =>
    pick({
      title: "Choose a folder to search",
      hint: "Its subfolders are searched too.",
      folders: true,
      action: () => "Use this folder",
      submit: (path) => !change(query, { folder: path }),
    });
  return h(
    ".workspace",
    h(
      "aside.setup",
      { "aria-label": "What to search for" },
      h(
        ".scroll",
        h(
          "section",
          h("h2.heading", "Voice to look for"),
          chosen
            ? select(chosen.id, groups, (voice) => change(query, { voice }), { "aria-label": "Voice to look for" })
            : h("p.quiet", "Add a recording of the voice to the case first."),
        ),
        h(
          "section",
          h("h2.heading", "Folder to search"),
          h(
            ".row",
            h(
              "span.name.grow",
              { class: !folder && "quiet" },
              folder === "." ? "The whole folder" : (folder ?? "None chosen"),
            ),
            button("Choose…", ask, { class: "small", "aria-label": "Choose a folder to search" }),
          ),
          h("p.quiet.fine", "No voiceprint is stored, so each search reads the folder afresh."),
        ),
      ),
      h(
        "footer",
        button("Search", start, { class: "primary large", disabled: !chosen || !folder || isBusy("search") }),
      ),
    ),
    h(
      "main.results",
      h("h1.unseen", "Search"),
      refusalAt("search"),
      result("search")
        ? leads(result("search"))
        : (taskStatus("search", {
            again: chosen && folder && start,
            advice: "Choose another voice or folder, and try again.",
          }) ??
            empty(
              "Where else does this voice speak?",
              h(
                "p",
                "Choose a voice and a folder. Its recordings are ranked by how near they come to that voice, and you can hear each hit.",
              ),
            )),
    ),
  );
}

function leads({ hits, skipped, recordings, voice, engine }) {
  return [
    h("h2", `${counted(recordings, "recording")} ranked by nearness to ${voice}`),
    hits.length > 0 && [
      notice("caution", CAUTION),
      table(
        "Leads",
        ["Rank", "Recording", "Times", "Score", "Expected by chance", h("span.unseen", "Add")],
        hits.map(lead),
      ),
      h(
        "p.quiet.fine",
        `“Expected by chance” is how many segments of other speakers would score as high in an archive of this size. Expect more where it shares the voice's language or devices. Engine: ${engine}.`,
      ),
    ],
    skipped.length > 0 &&
      h(
        "details.fold",
        { open: !hits.length },
        h("summary", `Not searched: ${skipped.length}`),
        h(
          "ul.notes",
          skipped.map(({ file, reason }) => h("li", `${file}: ${reason}`)),
        ),
      ),
  ];
}

function lead({ rank, file, ranges, times, score, expected_false }) {
  const listed = state.case.exhibits.some((each) => each.file === file);
  return h(
    "tr",
    h("td", rank),
    h(
      "th",
      { scope: "row" },
      h(".row", hear("search", `hit/${file}`, file, [partOf({ exhibit: { file, format: null }, ranges })]), file),
    ),
    h("td.quiet", times),
    h("td", score.toFixed(2)),
    h("td", expected_false),
    h(
      "td",
      listed
        ? h("span.quiet", "In the case")
        : button("Add to the case", () => addRecordings([file], { show: false }), {
            class: "small",
            "aria-label": `Add to the case: ${file}`,
          }),
    ),
  );
}
