"""Playwright Test."""

from collections.abc import Iterator

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import USAGE, RawFailure, crash, failed_test
from metaygn_daemon.checks.lines import Line, tally
from metaygn_daemon.checks.readers.exceptions import javascript_error
from metaygn_daemon.checks.reading import Reading, Targets, Tool, aborted, counted_run, unfinished_run
from metaygn_daemon.model.checks import CheckKind, Status

_TOTAL = Line(r"  (\d+ (?:failed|flaky|interrupted|skipped|did not run|passed))(?: \([\d.]+(?:ms|s|m|h)\))?$")
_TEST = r"(?:\[[^\]\n]*+\] › )?([^\s:]++):\d+:\d+ › ([^─\n]*[^─\s])"
_HEADING = Line(rf"  \d+\) {_TEST}")
_FAILED_LIST = Line(r"  \d+ failed((?:\n    .*)*)")
_LISTED = Line(rf"    {_TEST}")
_SECTION_END = Line(r"  \d+ (?:failed|flaky|passed)| ++Retry #")
_REFUSAL = Line(
    r"Error: (No tests found|Timed out waiting \d+ms from config.webServer|Process from config.webServer.*)"
)


def read(text: str) -> Reading | None:
    counts = tally(match[1] for match in _TOTAL.all(text))
    if not counts:
        refusal = _REFUSAL.first(text)
        return aborted(crash(USAGE, refusal[1])) if refusal else unfinished_run(_detailed(text).values())
    # The list of failed tests stands above the count of passed ones, so a short tail may have lost it.
    if not counts["failed"] and not counts["flaky"] and _LISTED.first(text):
        return unfinished_run(failed_test(_name(match[2]), match[1]) for match in _LISTED.all(text))
    if not counts["failed"] and text.strip().count("\n") == 0:
        return Reading(Status.UNKNOWN)
    stopped = bool(counts["interrupted"] or counts["did"])
    return counted_run(
        _listed(text),
        counts["failed"],
        counts["passed"] + counts["flaky"],
        skipped=counts["skipped"],
        stopped_early=stopped,
    )


def _name(title: str) -> str:
    return title.replace(" › ", " > ")


def _detailed(text: str) -> dict[tuple[str, str], RawFailure]:
    return {
        (heading[1], heading[2]): failed_test(_name(heading[2]), heading[1], *javascript_error(body), body)
        for heading, body in _HEADING.sections(text, _SECTION_END)
    }


def _listed(text: str) -> Iterator[RawFailure]:
    """Flaky tests have their details printed too, so the final list says which failed."""
    detailed = _detailed(text)
    for listing in _FAILED_LIST.all(text):
        for test in _LISTED.all(listing[1]):
            yield detailed.get((test[1], test[2])) or failed_test(_name(test[2]), test[1])


TOOL = Tool(
    "playwright",
    CheckKind.TEST,
    ("playwright test",),
    read,
    marks=(" passed (", " › ", "Error: No tests found", "config.webServer"),
    options=Options(
        plain="--reporter= --workers= -j= --retries= --timeout= --trace= --output=",
        name="-g= --grep=",
        narrowing="--project= --grep-invert= --shard= --last-failed --only-changed",
        variant="-c= --config=",
        fail_fast="-x --max-failures=",
        no_check="--list --ui",
    ),
    targets=Targets.FRAGMENTS,
    failure_lines=("  1 failed",),
)
