"""ESLint, in its default format."""

from collections.abc import Iterator

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import USAGE, RawFailure, crash, diagnostic
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import (
    Ecosystem,
    Reading,
    Tool,
    aborted,
    diagnosed,
)
from metaygn_daemon.model.checks import CheckKind, Status

_FILE_OR_PROBLEM = Line(r"((?:/|\./|[A-Z]:\\)\S.*)$| *+\d+:\d+ ++(error|warning):? +(\S.*)")
_TOTAL = Line(r"✖ \d+ problems? \((\d{1,9}) errors?, (\d{1,9}) warnings?\)")
_REFUSAL = Line(r"Oops! Something went wrong.*\n\s*+ESLint: .*\n\s*+(.*)")


def read(text: str) -> Reading | None:
    if refusal := _REFUSAL.first(text):
        return aborted(crash(USAGE, refusal[1]))
    strict = "ESLint found too many warnings" in text
    totals = [int(match[1]) + (int(match[2]) if strict else 0) for match in _TOTAL.all(text)]
    if totals and not sum(totals):  # --max-warnings would have its say on a later line
        return Reading(Status.PASSED, failed=0, concluded=True, piecemeal=True)
    return diagnosed(_findings(text, strict), sum(totals) or None)


def _findings(text: str, warnings_fail: bool) -> Iterator[RawFailure]:
    file = ""
    for match in _FILE_OR_PROBLEM.all(text):
        if match[1]:
            file = match[1]
        elif match[2] == "error" or warnings_fail:
            message, gap, rule = match[3].rstrip().rpartition("  ")
            yield diagnostic(file, rule, message.strip()) if gap else diagnostic(file, "SyntaxError", rule)


TOOL = Tool(
    "eslint",
    CheckKind.LINT,
    ("eslint", "next lint"),
    read,
    marks=("  error  ", " problem", "ESLint: "),
    options=Options(
        plain="--ext= -f= --format= --max-warnings= -c= --config= --cache-location=",
        narrowing="--ignore-pattern= --rule=",
        no_check="-v --init --print-config --env-info",
    ),
    silent=True,
    ecosystem=Ecosystem.NODE,
)
