"""pytest."""

import re
from collections.abc import Iterator

from metaygn_daemon.checks import name_filters
from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import (
    ASSERTION,
    USAGE,
    RawFailure,
    base_name,
    crash,
    diagnostic,
    failed_test,
)
from metaygn_daemon.checks.lines import Line, tally
from metaygn_daemon.checks.readers.exceptions import python_exception
from metaygn_daemon.checks.reading import Reading, Targets, Tool, counted_run, unfinished_run
from metaygn_daemon.model.checks import CheckKind, Status

_TOTALS = Line(
    r"=*+ ?((?:\d+ (?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun"
    r"|subtests \w+)(?:, )?)++"
    r"|no tests ran) in \d[\d.]*+(?:s| seconds).*"
)
_SHORT_SUMMARY = Line(r"=+ short test summary info =")
_LISTED = Line(
    r"(?:FAILED|ERROR|SUBFAIL\S*+) ([^\s:]+\.\w+(?:::[^\s\[]++(?:\[.*?\](?= - |$))?)?)(?: - (.*)| *$)"
)
_VERBOSE = Line(
    r"([^\s:]++::.*?) (?:FAILED|ERROR)(?: +\[ *\d+%\])?$|\[gw\d+\] \[ *\d+%\] (?:FAILED|ERROR) (\S+)"
)
_PROGRESS = Line(r"(?:\S+\.py )?[.sxX]*+[FE][.sxXFE]*+ +\[ *\d+%\]")
_HEADING = Line(r"_++ (?!_ )(?:ERROR (?:at \w+ of|collecting) )?(\S.*) _+$")
_SECTION_END = Line(r"-+ Captured |={3}")
_EXPLANATION = Line(r"E   +(\S.*)(?:\nE\b.*)*")
_LOCATION = Line(r"([^\s:]++):\d+:(?: in \S+| (\w+))? ?$")
_EXCEPTION = re.compile(r"(?:\w++\.)*+([A-Z]\w*+)(?:: ?(.*)|$)")
_RAISED = Line(r"E   ++((?:\w++\.)*+[A-Z]\w*(?:Error|Exception)\b.*)")
_BROKEN = Line(
    r"(?:collecting ... )?ERROR: ((?:file or directory )?not found: .*|file not found: .*)|\S+: error: (.*)"
    r"|(INTERNALERROR)>|ImportError while loading conftest"
)
_UNDER_COVERED = Line(r"(?:FAIL|ERROR:) (Required test coverage .* not reached.*|Coverage failure.*)")
_STOPPED = Line(r"!+ (?:stopping after|Interrupted|KeyboardInterrupt|xdist)")


def read(text: str) -> Reading | None:
    # Tests of pytest plugins print whole sessions of their own. The last totals are the real ones.
    totals = _TOTALS.last(text)
    counts = tally([totals[1]] if totals else [])
    failed = counts["failed"] + counts["error"] + counts["errors"]
    passed = counts["passed"] + counts["xpassed"] + counts["xfailed"]
    if not (failed or passed) and (broken := _broken(text)):
        return Reading(Status.FAILED, (broken,), concluded=totals is not None, stopped_early=True)
    if not totals:
        progress = _PROGRESS.first(text)
        return unfinished_run(_findings(text)) or (
            Reading(Status.FAILED, stopped_early=True) if progress else None
        )
    if not failed and "overage" in text and (short := _UNDER_COVERED.first(text)):
        return Reading(Status.FAILED, (crash("CoverageError", short[1]),), 0, passed, concluded=True)
    stopped = bool(_STOPPED.first(text))
    if stopped and not failed:
        return None
    return counted_run(_findings(text), failed, passed, skipped=counts["skipped"], stopped_early=stopped)


def _broken(text: str) -> RawFailure | None:
    match = _BROKEN.first(text)
    if not match or (match[2] and "usage: " not in text):
        return None
    if match[1] or match[2]:
        return crash(USAGE, match[1] or match[2])
    trace = text[match.start() :].replace("\nINTERNALERROR> ", "\n")
    error, message = python_exception(trace) if match[3] else _explained(trace)
    return crash(error or "InternalError", message, "\n".join(reversed(trace.split("\n"))))


def _findings(text: str) -> Iterator[RawFailure]:
    sections: dict[str, list[str]] = {}
    for heading, body in _HEADING.sections(text, _SECTION_END):
        sections.setdefault(heading[1], []).append(body)
    summary = _SHORT_SUMMARY.last(text)
    listed = {match[1]: match[2] or "" for match in _LISTED.all(text, summary.start() if summary else 0)}
    if not listed:
        listed = {match[1] or match[2]: "" for match in _VERBOSE.all(text)}
    for test, said in listed.items():
        file, _, name = test.partition("::")
        bodies = sections.get(name.replace("::", ".") or file)
        yield _finding(file, name, said, bodies.pop(0) if bodies else "")
    if not listed:
        for title, bodies in sections.items():
            if title.endswith(".py"):
                yield _finding(title, "", "", bodies[0])
            elif (location := _LOCATION.first(bodies[0])) is None:
                yield from [failed_test(title)] if "= FAILURES =" in text else []
            else:
                name, bracket, parameters = title.partition("[")
                yield _finding(location[1], name.replace(".", "::") + bracket + parameters, "", bodies[0])


def _finding(file: str, name: str, said: str, body: str) -> RawFailure:
    error, message = _explained(body) if body else ("", "")
    if not error:
        error, message = _exception(said)
    if not name:  # the file could not be collected
        return RawFailure(diagnostic(file, error, "").identity, file, error, message, file, body, False)
    return RawFailure(f"{base_name(file)}::{name}", f"{file}::{name}", error, message, file, body, False)


def _explained(body: str) -> tuple[str, str]:
    explanation = _EXPLANATION.last(body)
    if not explanation:
        return python_exception(body)
    if explanation[1].startswith("fixture '"):
        return "FixtureLookupError", explanation[1]
    error, message = _exception(explanation[1])
    if not error and (raised := _RAISED.last(explanation[0])):  # a syntax error shows its source first
        return _exception(raised[1])
    return error, message


def _exception(said: str) -> tuple[str, str]:
    if said.startswith("assert "):
        return ASSERTION, said
    match = _EXCEPTION.match(said)
    return (match[1], match[2] or "") if match else ("", said)


TOOL = Tool(
    "pytest",
    CheckKind.TEST,
    ("pytest", "py.test"),
    read,
    marks=(
        " passed",
        " failed",
        " error",
        "FAILED ",
        "%]",
        "no tests ran",
        " skipped",
        " deselected",
        "conftest",
        "ERROR",
    ),
    options=Options(
        plain="-p= -n= -r= -W= -o= --tb= --color= --durations= --rootdir= --cov-report= --timeout= --dist= "
        "--junitxml= --log-level= --log-cli-level= --capture= --basetemp= --import-mode= --cov= --ds=",
        name="-k=",
        narrowing="-m= --deselect= --ignore= --ignore-glob= --lf --last-failed --sw --stepwise",
        variant="-c= --doctest-modules",
        fail_fast="-x --exitfirst",
        no_check="-V --collect-only --collectonly --co --fixtures --fixtures-per-test --markers --setup-plan",
    ),
    last_line=_TOTALS,
    targets=Targets.MODULES,
    name_filter=name_filters.keywords,
    also_runs=("unittest", "sympy"),
    failure_lines=("== 1 failed, 1 passed in 0.10s ==", "FAILED tests/test_a.py::test_a"),
    skip_line=Line(r"([^\s:]++::.*?) SKIPPED\b|\[gw\d+\] \[ *\d+%\] SKIPPED (\S+)"),
)
