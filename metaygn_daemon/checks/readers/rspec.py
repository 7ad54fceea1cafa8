"""RSpec."""

from collections.abc import Iterator

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import ASSERTION, RawFailure, failed_test, unloadable
from metaygn_daemon.checks.lines import Line, opening, tally
from metaygn_daemon.checks.reading import (
    Reading,
    Tool,
    counted_run,
    unfinished_run,
)
from metaygn_daemon.model.checks import CheckKind

_TOTALS = Line(r"(\d+ examples?, \d+ failures?.*)")
_HEADING = Line(r"  \d+\) (.*)|An error occurred while loading (\S+)\.$")
_SECTION_END = Line(r"Finished in |Failed examples:|No examples found")
_RERUN = Line(r"rspec '?(?:\./)?([^\s:\[]++)\S*+ # (.*)")
_RAISED = Line(r" *+(?:\w++::)*+([A-Z]\w*+):\n *+(.*)")
_EXPECTED = Line(r" *+Failure/Error:.*")


def read(text: str) -> Reading | None:
    counts = tally(match[1] for match in _TOTALS.all(text))
    if not counts:
        return unfinished_run(_findings(text)) if "Failure/Error" in text or "\nrspec " in text else None
    failed, errors = counts["failure"] + counts["failures"], counts["error"] + counts["errors"]
    passed = counts["example"] + counts["examples"] - failed - counts["pending"]
    return counted_run(
        _findings(text), failed + errors, passed, skipped=counts["pending"], stopped_early=errors > 0
    )


def _findings(text: str) -> Iterator[RawFailure]:
    files = {match[2]: match[1] for match in _RERUN.all(text)}
    # Pending examples are numbered like failures, and come first.
    for heading, body in _HEADING.sections(text[max(text.find("\nFailures:"), 0) :], _SECTION_END):
        raised, expected = _RAISED.first(body), _EXPECTED.first(body)
        error, message = (
            (raised[1], raised[2])
            if raised
            else (ASSERTION, opening(body[expected.end() :]) if expected else "")
        )
        if heading[2]:
            yield unloadable(heading[2].removeprefix("./"), error, message, body)
        elif expected:
            yield failed_test(heading[1], files.get(heading[1], ""), error, message, body)
    yield from (failed_test(name, file) for name, file in files.items())


TOOL = Tool(
    "rspec",
    CheckKind.TEST,
    ("rspec",),
    read,
    marks=(" example", "Failure/Error"),
    options=Options(
        plain="-f= --format= -r= --require= -I= -o= --out= --order= --seed=",
        name="-e= --example= -E= --example-matches=",
        narrowing="-t= --tag= --only-failures -n --next-failure -P= --pattern= --exclude-pattern=",
        fail_fast="--fail-fast",
        no_check="--dry-run --init",
    ),
    last_line=_TOTALS,
    failure_lines=("2 examples, 1 failure",),
)
