"""Mocha."""

from collections.abc import Iterator
from itertools import chain

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import USAGE, RawFailure, crash, failed_test
from metaygn_daemon.checks.lines import Line, tally
from metaygn_daemon.checks.readers.exceptions import javascript_error
from metaygn_daemon.checks.reading import Ecosystem, Reading, Tool, aborted, counted_run, unfinished_run
from metaygn_daemon.model.checks import CheckKind

_PASSING = Line(r" *+(\d+ passing) \(\d\w*\)")
_FAILING = Line(r" *+(\d+ failing)$")
_PENDING = Line(r" *+(\d+ pending)$")
_HEADING = Line(r"  \d+\) (.*(?:\n {5,}\S.*){0,8}?):$")
_REFUSAL = Line(r" ?Exception during run: |(Error: No test files found.*)")


def read(text: str) -> Reading | None:
    counts = tally(match[1] for match in chain(_PASSING.all(text), _FAILING.all(text)))
    if counts:
        failing = _FAILING.first(text)
        findings = _findings(text[failing.end() :] if failing else "")
        stopped = '" hook' in text
        skipped = tally(match[1] for match in _PENDING.all(text))["pending"]
        return counted_run(
            findings,
            counts["failing"],
            counts["passing"],
            skipped=skipped,
            piecemeal=True,
            stopped_early=stopped,
        )
    if refusal := _REFUSAL.first(text):
        rest = "\n" + text[refusal.end() :]
        return aborted(crash(USAGE, refusal[1]) if refusal[1] else crash(*javascript_error(rest), rest))
    return unfinished_run(_findings(text)) if "at Context." in text else None


def _findings(text: str) -> Iterator[RawFailure]:
    for heading, body in _HEADING.sections(text):
        name = " > ".join(part.strip() for part in heading[1].split("\n"))
        yield failed_test(name, "", *javascript_error(body), body)


TOOL = Tool(
    "mocha",
    CheckKind.TEST,
    ("mocha", "_mocha"),
    read,
    marks=(" passing (", " failing\n", "Exception during run", "at Context."),
    options=Options(
        plain="-R= --reporter= -r= --require= -t= --timeout= -u= --ui= --extension= --loader= --import=",
        name="-g= --grep= -f= --fgrep=",
        narrowing="-i --invert --ignore= --exclude=",
        variant="--config=",
        fail_fast="-b --bail",
        no_check="--watch --dry-run",
    ),
    ecosystem=Ecosystem.NODE,
    failure_lines=("  1 failing",),
)
