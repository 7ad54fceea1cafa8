"""Biome."""

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import base_name, diagnostic
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import Ecosystem, Reading, Tool, diagnosed
from metaygn_daemon.model.checks import CheckKind, Status

_ERROR = Line(r"([^\s:]++)(?::\d+:\d+)? ([\w/]++) .*━\n\s*+[×✖] (.*)")
_CHECKED = Line(r"Checked \d+ files? in \d.*(?:\nFound (\d{1,9}) error)?")
_GAVE_UP = "Some errors were emitted while"


def read(text: str) -> Reading | None:
    checked = _CHECKED.last(text)
    total = int(checked[1] or 0) if checked else None
    findings = (diagnostic(match[1], base_name(match[2]), match[3]) for match in _ERROR.all(text))
    if _GAVE_UP in text:
        return diagnosed(findings, total or 1)
    if total == 0:  # errors would be counted on a line of their own
        return Reading(Status.PASSED, failed=0, concluded=True, piecemeal=True)
    return diagnosed(findings, total)


TOOL = Tool(
    "biome",
    CheckKind.LINT,
    ("biome check", "biome lint", "biome ci"),
    read,
    marks=("\nChecked ", "━━\n", _GAVE_UP),
    options=Options(narrowing="--changed --staged --only= --skip="),
    ecosystem=Ecosystem.NODE,
    failure_lines=("Found 1 error.",),
)
