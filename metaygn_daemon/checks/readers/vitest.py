"""Vitest."""

from collections.abc import Iterator

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import USAGE, RawFailure, crash, failed_test, unloadable
from metaygn_daemon.checks.lines import Line, tally
from metaygn_daemon.checks.readers.exceptions import javascript_error
from metaygn_daemon.checks.reading import (
    NOTHING_RAN,
    Ecosystem,
    Reading,
    Targets,
    Tool,
    aborted,
    counted_run,
    unfinished_run,
)
from metaygn_daemon.model.checks import CheckKind, Status

_COUNTS = r"((?:\d+ [a-z ]++\| )*+\d+ [a-z ]++\(\d+\)|no tests)"
_TESTS = Line(rf" *+Tests  ++{_COUNTS}")
_FILES = Line(rf" *+Test Files  ++{_COUNTS}")
_ERRORS = Line(r" *+(?:Type )?Errors  +(\d+ (?:errors?|failed))")
_FILE = r"(?:\|[^|\n]++\| +|\S+  +)?(\S+\.(?:[cm]?[jt]sx?|vue|svelte))"
_HEADING = Line(rf" *+FAIL  +{_FILE}(?: > (.*)| \[.*| *$)")
_CROSSED = Line(rf" ++× (?:{_FILE} > )?(.*?)(?: \d+ms)?(?: \(retry x\d+\))?$")
_RED_FILE = Line(rf" *+❯ {_FILE} +\(\d+ tests? \| \d+ failed")
_OUTSIDE_TESTS = Line(r"⎯++ (?:Unhandled Rejection|Uncaught Exception|Unhandled Error|Startup Error) ⎯+")
_RULE = Line(r"⎯⎯| *+Test Files  ")
_NO_FILES = Line(r"(No test files found), exiting with code (\d)")
_THRESHOLD = Line(r"ERROR: (Coverage for .* does not meet .*)")


def read(text: str) -> Reading | None:
    summaries = [match[1] for match in _TESTS.all(text)]
    files = tally(match[1] for match in _FILES.all(text))
    if not (summaries or files):
        if none := _NO_FILES.first(text):
            return NOTHING_RAN if none[2] == "0" else aborted(crash(USAGE, none[1]))
        return unfinished_run(_findings(text))
    tests = tally(summaries)
    stray = tally(match[1] for match in _ERRORS.all(text)).total()
    failed = (tests["failed"] or files["failed"]) + stray
    if not failed and (short := _THRESHOLD.first(text)):
        return aborted(crash("CoverageError", short[1]))
    if not (failed or files):
        return Reading(Status.UNKNOWN)  # only the line that was cut off counts files that failed to load
    passed = tests["passed"] if summaries else files["passed"]
    return counted_run(
        _findings(text), failed, passed, skipped=tests["skipped"], stopped_early="Failed Suites" in text
    )


def _findings(text: str) -> Iterator[RawFailure]:
    waiting = []  # tests that failed alike are listed together, above one error
    detailed = False
    for heading, body in _HEADING.sections(text, _RULE):
        detailed = True
        waiting.append(heading)
        if body.strip():
            error, message = javascript_error(body)
            for test in waiting:
                yield _finding(test[1], test[2], error, message, body)
            waiting.clear()
    yield from (_finding(test[1], test[2], "", "", "") for test in waiting)
    for _, body in _OUTSIDE_TESTS.sections(text, _RULE):
        yield crash(*javascript_error(body), body)
    if not detailed and (_RED_FILE.first(text) or " RUN  v" in text):
        yield from (failed_test(match[2], match[1] or "") for match in _CROSSED.all(text))


def _finding(file: str, name: str | None, error: str, message: str, trace: str) -> RawFailure:
    return failed_test(name, file, error, message, trace) if name else unloadable(file, error, message, trace)


TOOL = Tool(
    "vitest",
    CheckKind.TEST,
    ("vitest",),
    read,
    marks=(" Tests  ", "Test Files  ", "FAIL  ", "× ", "⎯ ", "No test files found"),
    options=Options(
        plain="--reporter= --pool= --environment= --testTimeout= --maxWorkers= --outputFile= "
        "--mode= --retry=",
        name="-t= --testNamePattern=",
        narrowing="--project= --changed --shard= --exclude= --dir= related",
        variant="-c= --config=",
        folder="-r= --root=",
        fail_fast="--bail=",
        no_check="list bench init watch --watch --ui",
        verbs="run",
    ),
    last_line=Line(r" *+Duration  +\d.*"),
    ecosystem=Ecosystem.NODE,
    targets=Targets.FRAGMENTS,
    failure_lines=(" Test Files  1 failed (1)", " FAIL  a.test.ts"),
    skip_line=Line(r" ++↓ (?!.*\(\d+ tests?\b)(.*)"),
)
