"""cargo test and cargo nextest."""

import re
from collections.abc import Iterator
from itertools import chain

from metaygn_daemon.checks import name_filters
from metaygn_daemon.checks.arguments import Options, Role
from metaygn_daemon.checks.findings import (
    ASSERTION,
    PANIC,
    RawFailure,
    failed_test,
)
from metaygn_daemon.checks.lines import Line, first_line, tally
from metaygn_daemon.checks.readers import rustc
from metaygn_daemon.checks.readers.exceptions import rust_panic
from metaygn_daemon.checks.reading import (
    Ecosystem,
    Reading,
    Tool,
    counted_run,
    unfinished_run,
)
from metaygn_daemon.model.checks import CheckKind, Status

_RESULT = Line(r"test result: (?:ok|FAILED)\. (\d+ passed; \d+ failed(?:; \d+ ignored)?)")
_NEXTEST_RESULT = Line(r" *+Summary \[ *[\d.]+s\] (?:\d+/)?\d+ tests? run: (.*)")
_HEADING = Line(r"---- (.*) stdout ----")
_SECTION_END = Line(r"failures:|test result: ")
_NAMED = Line(
    r"(?:test )?(\S.*?)(?: - should panic)? (?:\.\.\.|---) FAILED$"
    r"| ++FAIL \[ *[\d.]+s\] (?:\(.*\) )?\S+ (\S+)"
)
_LIST = Line(r"failures:((?:\n    \S.*)++)")
_GAVE_UP = Line(r"error: (?:(?:doc)?test failed|test run failed|\d+ targets? failed)")
_LINE_NUMBER = re.compile(r" \(line \d+\)")


def read(text: str) -> Reading | None:
    counts = tally(match[1] for match in [*_NEXTEST_RESULT.all(text)] or _RESULT.all(text))
    if not counts["failed"] and _GAVE_UP.first(text):
        return Reading(Status.FAILED, tuple(_findings(text)), concluded=True, stopped_early=True)
    if counts:
        skipped = counts["ignored"] + counts["skipped"]
        return counted_run(
            _findings(text), counts["failed"], counts["passed"], skipped=skipped, piecemeal=True
        )
    if "could not compile" in text or "error[E" in text:
        return unfinished_run(rustc.errors(text)) or Reading(Status.FAILED, stopped_early=True)
    return unfinished_run(_findings(text))


def _findings(text: str) -> Iterator[RawFailure]:
    for heading, body in _HEADING.sections(text, _SECTION_END):
        message, place = rust_panic(body) or (first_line(body), "")
        error = ASSERTION if message.startswith("assertion") else PANIC if place else ""
        yield failed_test(_LINE_NUMBER.sub("", heading[1]), "", error, message, place)
    listed = (line.strip() for match in _LIST.all(text) for line in match[1].strip().split("\n"))
    named = (match[1] or match[2] for match in _NAMED.all(text))
    yield from (failed_test(_LINE_NUMBER.sub("", name)) for name in chain(listed, named))


TOOL = Tool(
    "cargo test",
    CheckKind.TEST,
    ("cargo test", "cargo t", "cargo nextest run"),
    read,
    marks=("test result: ", " FAILED\n", " run: ", "test failed, to rerun"),
    options=Options(
        plain=f"{rustc.PLAIN} --test-threads= --format=",
        narrowing=f"{rustc.NARROWING} --skip= -E=",
        variant=f"{rustc.VARIANT} --ignored",
        no_check="--list",
        positional=Role.NAME,
    ),
    ecosystem=Ecosystem.RUST,
    name_filter=name_filters.regex_on_id,
    compiles=True,
    tests_among_source=True,
    failure_lines=("test result: FAILED. 1 passed; 1 failed; 0 ignored", "error: test failed, to rerun"),
    skip_line=Line(r"test (\S++) \.\.\. ignored"),
)
