"""mypy."""

from itertools import chain

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import USAGE, crash, diagnostic
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import Reading, Tool, diagnosed
from metaygn_daemon.model.checks import CheckKind

# With --pretty, a message is wrapped onto lines that are not indented.
_ERROR = Line(
    r"([^\s:]+\.pyi?)(?::\d+){0,4}: error: (.*(?:\n(?!\S+: |Found \d)[^\s].*){0,4}?)  ?\[([a-z-]++)\]$"
    r"|([^\s:]+\.pyi?)(?::\d+){0,4}: error: (.*)"
)
_TOTAL = Line(r"Found (\d{1,9}) errors? in \d+ files? \(|Success: no issues found in \d")
_REFUSAL = Line(r"mypy: (can't read file .*|error: .*)")


def read(text: str) -> Reading | None:
    total = _TOTAL.last(text)
    findings = (
        diagnostic(m[1] or m[4], m[3] or "error", (m[2] or m[5]).replace("\n", " ").strip())
        for m in _ERROR.all(text)
    )
    refusals = (crash(USAGE, match[1]) for match in _REFUSAL.all(text))
    return diagnosed(chain(findings, refusals), int(total[1] or 0) if total else None)


TOOL = Tool(
    "mypy",
    CheckKind.TYPECHECK,
    ("mypy", "dmypy run"),
    read,
    marks=(": error: ", "no issues found", " source file"),
    options=Options(
        plain="--python-version= --cache-dir= --config-file=",
        target="-p= --package= -m= --module=",
        narrowing="--exclude= --ignore-missing-imports --disable-error-code= --follow-imports=",
        no_check="-V",
    ),
    last_line=_TOTAL,
    failure_lines=("Found 1 error in 1 file (checked 1 source file)",),
)
