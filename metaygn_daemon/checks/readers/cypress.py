"""cypress run. Each spec prints Mocha's report, and a table at the end adds them up."""

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import USAGE, crash
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.readers import mocha
from metaygn_daemon.checks.reading import Ecosystem, Reading, Tool, aborted, counted_run
from metaygn_daemon.model.checks import CheckKind, Status

# After the time come the counts of tests: all, passing, failing, pending and skipped.
_CELL = r" ++(\d{1,9}|-)"
_TOTALS = Line(rf" *+[✔√✖×] ++(?:All specs passed!|(\d+) of \d+ failed \(\d+%\)) ++\S++{_CELL * 5}")
_REFUSAL = Line(r"(Can't run because no spec files were found|Cypress failed to verify that your server)")


def read(text: str) -> Reading | None:
    totals = _TOTALS.last(text)
    specs = mocha.read(text)
    if totals is None:
        if refusal := _REFUSAL.first(text):
            return aborted(crash(USAGE, refusal[1]))
        return specs if specs and specs.status is Status.FAILED else None
    _, passed, failed, pending, skipped = (int(cell.replace("-", "0")) for cell in totals.groups()[1:])
    failed_specs = int(totals[1] or 0)
    return counted_run(
        specs.findings if specs else (), failed or failed_specs, passed, skipped=pending + skipped
    )


TOOL = Tool(
    "cypress",
    CheckKind.TEST,
    ("cypress run",),
    read,
    marks=("All specs passed!", " failed (", "no spec files"),
    options=Options(
        plain="-b= --browser= -r= --reporter= -e= --env= -c= --config=",
        target="-s= --spec=",
        variant="--component -C= --config-file=",
        folder="-P= --project=",
    ),
    ecosystem=Ecosystem.NODE,
)
