"""The TypeScript compiler."""

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import diagnostic
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import Ecosystem, Reading, Tool, diagnosed
from metaygn_daemon.model.checks import CheckKind

_ERROR = Line(r"(?:(\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error (TS\d+): (.*)")
_TOTAL = Line(r"Found (\d{1,9}) errors?(?: in (?:the same file|\d+ files\.$|\S+:\d+$)|\. Watching)")


def read(text: str) -> Reading | None:
    total = _TOTAL.last(text)
    errors = _ERROR.all(text) if "error TS" in text else ()
    return diagnosed(
        (diagnostic(match[1] or "", match[2], match[3]) for match in errors), int(total[1]) if total else None
    )


TOOL = Tool(
    "tsc",
    CheckKind.TYPECHECK,
    ("tsc", "vue-tsc", "tsgo"),
    read,
    marks=("error TS",),
    options=Options(
        plain="--outDir= --target= --module= --moduleResolution= --lib= --jsx= --types=",
        target="-p= --project=",
        no_check="-v --init --showConfig --listFilesOnly -w --watch --clean",
        verbs="true false tsconfig.json",
    ),
    silent=True,
    ecosystem=Ecosystem.NODE,
)
