"""The Test Anything Protocol."""

import re

from msgspec.structs import replace

from metaygn_daemon.checks.findings import crash, failed_test
from metaygn_daemon.checks.lines import Line, Match, opening
from metaygn_daemon.checks.reading import Reading, aborted, counted_run, unfinished_run

# Subtests are indented, and their parent repeats their outcome.
_PLAN = Line(r"1\.\.(\d{1,9})(?: *#.*)?$")
_POINT = Line(r"(not )?ok (\d{1,9})\b(?: -)? ?([^#\n]*+)(?:# *+(.*))?")
_BAIL_OUT = Line(r"Bail out! ?(.*)")
_DIRECTIVE = re.compile(r"skip|todo", re.IGNORECASE)
_FAILURE_LINES = ("not ok 1",)


def read(text: str) -> Reading | None:
    points = list(_POINT.sections(text))
    skipped = [_name(point) for point, _ in points if _is_excused(point)]
    findings = [
        failed_test(_name(point), message=opening(details.replace("\n#", "\n")), trace=details)
        for point, details in points
        if point[1] and not _is_excused(point)
    ]
    if not findings and (bail_out := _BAIL_OUT.first(text)):
        return aborted(crash("BailOut", bail_out[1]))
    plans = [int(plan[1]) for plan in _PLAN.all(text)]
    if not plans or sum(plans) != len(points):
        return unfinished_run(findings)
    passed = len(points) - len(findings) - len(skipped)
    reading = counted_run(findings, len(findings), passed, skipped=len(skipped), piecemeal=True)
    return replace(reading, skipped_tests=tuple(skipped), failure_lines=_FAILURE_LINES)


def _name(point: Match) -> str:
    return point[3].strip() or f"test {point[2]}"


def _is_excused(point: Match) -> bool:
    return bool(_DIRECTIVE.match(point[4] or ""))
