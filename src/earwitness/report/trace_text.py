"""The findings of `trace` as lines for a terminal."""

from collections.abc import Iterator

from earwitness.audio.ranges import clock
from earwitness.trace.findings import Finding, Trace, Traces


def trace_lines(found: Traces) -> Iterator[str]:
    """Yield each recording's findings, what was looked for, and what could not be."""
    for index, one in enumerate(found.results):
        yield from [""] * bool(index)
        yield one.file
        yield from (f"  {line}" for line in _recording(one))


def _recording(one: Trace) -> Iterator[str]:
    times = [_time(each) for each in one.findings]
    width = max(map(len, times), default=0)
    for each, time in zip(one.findings, times, strict=True):
        yield f"{each.kind:10}  {time:{width}}  {each.detail}"
    yield one.summary
    if one.problem:
        return
    for each in {each.innocent: each for each in one.findings}.values():
        rate = f" On untouched audio: {each.on_untouched}" if each.has_rate else ""
        yield f"Bear in mind ({each.sign.replace('_', ' ') if rate else each.kind}): {each.innocent}{rate}"
    done = [f"{check.name} ({check.note})" if check.note else check.name for check in one.checks if check.done]
    yield f"Looked for: {'; '.join(done)}."
    yield from (f"Not looked for: {check.name}, since {check.note}." for check in one.checks if not check.done)


def _time(each: Finding) -> str:
    if each.start_s is None or each.end_s is None:
        return ""
    return "-".join(dict.fromkeys((clock(each.start_s), clock(each.end_s))))
