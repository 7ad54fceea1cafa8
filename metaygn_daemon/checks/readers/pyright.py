"""Pyright."""

import re
from collections.abc import Iterator

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import (
    RawFailure,
    diagnostic,
)
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import (
    Reading,
    Tool,
    diagnosed,
)
from metaygn_daemon.model.checks import CheckKind

_ERROR = Line(r"  (\S.*?):\d+:\d+ - error: (.*)((?:\n  [ \xa0].*)*+)")
_RULE = re.compile(r" \((report\w+)\)$")
_TOTAL = Line(r"(\d{1,9}) errors?, \d+ warnings?, \d+ (?:informations?|notes?)")


def read(text: str) -> Reading | None:
    total = _TOTAL.last(text)
    return diagnosed(_findings(text), int(total[1]) if total else None)


def _findings(text: str) -> Iterator[RawFailure]:
    for match in _ERROR.all(text):
        rule = _RULE.search(match[0])
        yield diagnostic(match[1], rule[1] if rule else "error", _RULE.sub("", match[2]))


TOOL = Tool(
    "pyright",
    CheckKind.TYPECHECK,
    ("pyright", "basedpyright"),
    read,
    marks=(" - error: ", " warning"),
    options=Options(
        plain="--pythonversion= --pythonpath= --level=", target="-p= --project=", no_check="-w --watch"
    ),
    last_line=_TOTAL,
    failure_lines=("1 error, 0 warnings, 0 informations",),
)
