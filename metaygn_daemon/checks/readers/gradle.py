"""Gradle's test task, which prints only failures."""

from collections.abc import Iterator

from metaygn_daemon.checks import name_filters
from metaygn_daemon.checks.findings import (
    RawFailure,
    failed_test,
)
from metaygn_daemon.checks.lines import Line, tally
from metaygn_daemon.checks.readers.exceptions import thrown
from metaygn_daemon.checks.reading import NOTHING_RAN, Reading, Tool, counted_run, unfinished_run
from metaygn_daemon.model.checks import CheckKind

_TOTALS = Line(r"(\d+) tests? completed, (.*)")
_HEADING = Line(r"([\w.$]++) > (.*?)(?:\(\))? FAILED$")
_CAUSE = Line(r" ++(?:[\w$]++\.)*+(\w++)(?: at (\S+)|: (.*))")
_SECTION_END = Line(r"\S")
_TEST_TASK = Line(r"(?:> Task )?\S*:test( NO-SOURCE)?\b")


def read(text: str) -> Reading | None:
    if totals := list(_TOTALS.all(text)):
        counts = tally(match[2] for match in totals)
        passed = sum(int(match[1][:9]) for match in totals) - counts["failed"] - counts["skipped"]
        return counted_run(_findings(text), counts["failed"], passed, skipped=counts["skipped"])
    tasks = [match[1] for match in _TEST_TASK.all(text)]
    return (
        NOTHING_RAN
        if tasks and all(tasks) and "BUILD SUCCESSFUL" in text
        else unfinished_run(_findings(text))
    )


def _findings(text: str) -> Iterator[RawFailure]:
    for heading, body in _HEADING.sections(text, _SECTION_END):
        cause = _CAUSE.first(body)
        error, message = thrown(f"\n{cause[1]}: {cause[3] or ''}") if cause else ("", "")
        yield failed_test(f"{heading[1].rpartition('.')[2]}.{heading[2]}", "", error, message, body)


TOOL = Tool(
    "junit",
    CheckKind.TEST,
    (),
    read,
    marks=(" completed, ", " FAILED\n", ":test NO-SOURCE"),
    name_filter=name_filters.wildcards,
)
