"""How `--help` lays out a command's options. An option has one meaning everywhere, so its name places it."""

import re
from typing import Any

GROUPS = {
    "What to use of the audio": "track channel format time labels label voice voices",
    "Calibration": "engine population population-description where known-conditions questioned-conditions",
    "Output": "out json rttm audacity plot report case examiner notes audio",
    "Where it runs": "workers scheduler",
}
SIDES = {"known-": "What to use of the known recording", "questioned-": "What to use of the questioned recording"}
ORDER = ("Arguments", "Options", *list(GROUPS)[:1], *SIDES.values(), *list(GROUPS)[1:])
PLACEHOLDERS = {
    "FOLDER": "in root population rooms microphones noise",
    "FILE": "labels report rttm audacity plot model denoiser-model index file checkpoint wav-scp",
    "NAME": "engine label method denoiser",
    "N": "track channel voice voices workers top mixtures rank lda steps",
    "TEXT": "case examiner notes population-description",
    "RANGES": "time",
    "COLUMN=VALUE": "where",
    "PATH": "out mains",
    "ADDRESS": "scheduler",
}
FEWEST_GROUPED = 7  # options; fewer read better as one list


def write_help(parameters: list[Any], ctx: Any, formatter: Any) -> None:
    """Write the arguments and the options under headings, with a plain word for each value."""
    sections: dict[str, list[tuple[str, str]]] = {title: [] for title in ORDER}
    grouped = sum(each.param_type_name == "option" for each in parameters) >= FEWEST_GROUPED
    for each in parameters:
        if (record := each.get_help_record(ctx)) is None:
            continue
        told = re.sub(r"  \[x>=[01]\]|; x>=[01]\b", "", record[1])
        told = re.sub(r"(\S+?)<=x<=", r"\1 to ", told).replace("x>=", "at least ")
        if each.param_type_name == "argument":
            sections["Arguments"].append((each.metavar or each.name.upper(), told))
            continue
        name = each.opts[0].removeprefix("--")
        side = next((prefix for prefix in SIDES if name.startswith(prefix)), "")
        plain = name.removeprefix(side)
        value = each.metavar or _holding(PLACEHOLDERS, plain) or plain.rpartition("-")[2].upper()
        title = _holding(GROUPS, name) or SIDES.get(side) if grouped and not each.required else None
        sections[title or "Options"].append((record[0] if each.is_flag else f"{each.opts[0]} {value}", told))
    for title, rows in sections.items():
        if rows:
            with formatter.section(title):
                formatter.write_dl(rows)


def _holding(table: dict[str, str], name: str) -> str | None:
    return next((key for key, names in table.items() if name in names.split()), None)
