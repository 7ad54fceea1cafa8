"""Bun's test runner."""

from collections.abc import Iterator

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import TIMEOUT, USAGE, RawFailure, crash, failed_test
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

_TOTAL = Line(r" *+(\d+ (?:pass|fail|skip|errors?))$")
_RAN = Line(r"Ran \d+ tests? across \d+ files?\..*")
_EVENT = Line(
    r"(?:::group::)?(\S+\.[cm]?[jt]sx?):$|(\(fail\)|✗) (.*?)(?: \[[\d.]+m?s\])?$(\n +\^ .*)?"
    r"|(?:\(pass\)|✓) .*|(\d+ tests? failed:)"
)
_BETWEEN_TESTS = Line(r"# Unhandled error between tests\n-++((?:\n(?!-{10}).*){1,40})")
_ERROR = Line(r"(?:error|[A-Z]\w*Error): ")
_REFUSAL = Line(
    r"(The following filters did not match any test files"
    r"|No tests found!|error: 0 test files matching)"
)
_BAILED = Line(r"Bailed out after \d+ failure")


def read(text: str) -> Reading | None:
    counts = tally(match[1] for match in _TOTAL.all(text))
    if "fail" not in counts:
        if " matched 0 tests. " in text:
            return NOTHING_RAN
        refusal = _REFUSAL.first(text)
        return aborted(crash(USAGE, refusal[1])) if refusal else unfinished_run(_findings(text))
    errors = counts["error"] + counts["errors"]
    if not (counts["fail"] or errors or "pass" in counts):  # a tail that begins at "0 fail"
        return Reading(Status.PASSED, concluded=True)
    stopped = bool(errors or _BAILED.first(text))
    return counted_run(
        _findings(text),
        counts["fail"] or errors,
        counts["pass"],
        skipped=counts["skip"],
        stopped_early=stopped,
    )


def _findings(text: str) -> Iterator[RawFailure]:
    """Bun prints each error above the name of its test, and the names again at the end."""
    file, start, named = "", 0, set()
    for event in _EVENT.all(text):
        if event[1] or event[5]:
            file = event[1] or ""
        elif (
            event[2]
            and (file or event[3] not in named)
            and (event[2] != "✗" or "bun test" in text[:300] or file)
        ):
            named.add(event[3])
            above = text[start : event.start()]
            last = _ERROR.last(above)
            body = above[last.start() :] if last else ""
            # Without its stack, the line may be something that another test logged.
            error, message = javascript_error(body) if " at " in body else ("", "")
            if event[4] and "timed out" in event[4]:
                error, message = TIMEOUT, event[4].strip("\n ^")
            yield failed_test(event[3], file, error, message, body)
        start = event.end()
    for match in _BETWEEN_TESTS.all(text):
        yield crash(*javascript_error(match[1]), match[1])


TOOL = Tool(
    "bun test",
    CheckKind.TEST,
    ("bun test",),
    read,
    marks=(" fail\n", "(fail) ", "bun test v"),
    options=Options(
        plain="--timeout= --preload= --rerun-each= --reporter= --reporter-outfile= --env-file=",
        name="-t= --test-name-pattern=",
        narrowing="--only",
        folder="--cwd=",
        fail_fast="--bail",
        no_check="--watch",
    ),
    last_line=_RAN,
    ecosystem=Ecosystem.NODE,
    targets=Targets.FRAGMENTS,
    failure_lines=(" 1 fail",),
    skip_line=Line(r"(?:\(skip\)|») (.*)"),
)
