// What a recording's file is: its hash, format, level, damage and tags.
import { h } from "../lib/dom.js";
import { capital } from "../lib/format.js";
import { edit, result } from "../lib/store.js";
import { button, facts, field } from "./parts.js";

const set = (exhibit, key, text) =>
  edit("inspector", `the ${key} of ${exhibit.name}`, [{ edit: "exhibit", name: exhibit.name, key, text }]);

export const removeButton = ({ name }, props) =>
  button("Remove from the case", () => edit("inspector", `removing ${name}`, [{ edit: "remove", name }]), {
    title: "The file itself stays where it is",
    ...props,
  });

export const formatField = (exhibit) =>
  field("Format, if the file has no header", exhibit.format, (text) => set(exhibit, "format", text.trim()), {
    placeholder: "ulaw, or s16le,rate=16000",
    oninput: null,
  });

export function filePanel({ scope: { exhibit } }) {
  const found = result(`voices:${exhibit.name}`);
  const tags = Object.entries(found?.tags ?? {});
  const tracks = (found?.tracks_read ?? []).flatMap(({ track, tracks: count, stored_as, channels, treated, level }) => [
    count > 1 && ["Track", `${track} of ${count}`],
    ["Format", stored_as],
    ["Channels", `${channels} (${treated})`],
    ["Level", level],
  ]);
  return [
    facts([
      ["File", exhibit.file],
      ["SHA-256", exhibit.sha256 ? h("code.hash", exhibit.sha256) : "Not recorded yet; comparing records it."],
      ...tracks,
      found && ["Speech", `${found.net_speech_s.toFixed(1)} s net`],
      ...(found?.damage ?? []).map(({ text }) => ["Damage", capital(text)]),
    ]),
    tags.length > 0 && h("details", h("summary", `Tags (${tags.length})`), facts(tags)),
    field("Description, for the report", exhibit.description, (text) => set(exhibit, "description", text), {
      lines: 3,
      placeholder: "Where it came from, and who handed it over",
    }),
    exhibit.format && formatField(exhibit),
    removeButton(exhibit),
  ];
}
