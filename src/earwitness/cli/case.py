"""The `case` command."""

from pathlib import Path
from typing import Annotated

import typer

from earwitness.base.cache import Cache
from earwitness.cli import output
from earwitness.cli.output import say


def case(
    file: Annotated[Path, typer.Argument(metavar="CASE.toml", help="The case file.")],
    seal: Annotated[bool, typer.Option("--seal", help="First write the missing hashes into the case file.")] = False,
    report: Annotated[Path | None, typer.Option(help="The report to write. [default: CASE-report.html]")] = None,
    audio: output.Players = False,
    as_json: output.Json = False,
) -> None:
    """Run a whole case from its file, into one report.

    Weighs every known speaker against every questioned voice, and traces each exhibit.
    """
    from earwitness.case.file import CaseFile
    from earwitness.case.run import run_case
    from earwitness.report.case import write_case
    from earwitness.report.page import CaseDetails

    opened, cache, report = CaseFile(file), Cache(), report or file.with_name(f"{file.stem}-report.html")
    output.check_outputs([file, *opened.contents().inputs], report=report)
    if seal:
        sealed = opened.seal(cache=cache)
        opened.save()
        say(f"Recorded the hashes of {', '.join(sealed)}." if sealed else "No hash was missing.", err=True)
    result = run_case(opened, cache=cache)
    if as_json:
        output.say_json(result)
    else:
        if result.matrix:
            output.say_matrix(result.matrix)
            say("")
        for summary in dict.fromkeys(one.summary for one in result.traces.results):
            say(f"{', '.join(one.file for one in result.traces.results if one.summary == summary)}: {summary}")
        for each in result.devices.results if result.devices else ():
            say(f"{each.file}: device: {each.verdict or f'no answer, since it {each.problem}'}")
    write_case(result, report, CaseDetails(command=output.command_line()), audio=audio)
    say(f"Report: {report}", err=True)
    if result.matrix:
        output.finish_matrix(result.matrix)
    output.finish_batch(sum(bool(one.problem) for one in result.traces.results), len(result.exhibits), "exhibits")
