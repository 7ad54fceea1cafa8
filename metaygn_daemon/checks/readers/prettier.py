"""Prettier's check mode."""

from metaygn_daemon.checks.findings import diagnostic
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import Ecosystem, Reading, Tool, diagnosed
from metaygn_daemon.model.checks import CheckKind

_UNFORMATTED = Line(r"\[warn\] (\S++)$")
_TOTAL = Line(
    r"\[warn\] Code style issues found in (\d{1,9}|the above)|All matched files use Prettier code style"
)


def read(text: str) -> Reading | None:
    total = _TOTAL.last(text)
    if not total:
        return None
    findings = (diagnostic(match[1], "format", "would be reformatted") for match in _UNFORMATTED.all(text))
    return diagnosed(findings, 1 if total[1] == "the above" else int(total[1] or 0))


TOOL = Tool(
    "prettier",
    CheckKind.LINT,
    ("prettier --check", "prettier -c"),
    read,
    marks=("Prettier",),
    ecosystem=Ecosystem.NODE,
)
