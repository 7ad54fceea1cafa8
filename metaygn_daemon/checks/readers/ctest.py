"""CTest."""

from collections.abc import Iterator
from itertools import chain

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import TIMEOUT, RawFailure, failed_test
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import (
    NOTHING_RAN,
    Reading,
    Tool,
    counted_run,
    unfinished_run,
)
from metaygn_daemon.model.checks import CheckKind

_TOTALS = Line(r"\d+% tests passed(?:, (\d{1,9}) tests failed)? out of (\d{1,9})")
_LISTED = Line(r"[ \t]++\d+ - (.*) \((?!Disabled|Skipped)([\w ]++)\)")
_PROGRESS = Line(r" *+\d+/\d+ Test +#\d+: (\S++) \.*+\*\*\*(Failed|Timeout|Exception: \w+|Not Run(?! \(Dis))")
_ERRORS = {"Failed": "", "Timeout": TIMEOUT, "Not Run": "FileNotFoundError"}


def read(text: str) -> Reading | None:
    if totals := list(_TOTALS.all(text)):
        failed = sum(int(match[1] or 0) for match in totals)
        return counted_run(_findings(text), failed, sum(int(match[2]) for match in totals) - failed)
    return NOTHING_RAN if "\nNo tests were found!!!" in text else unfinished_run(_findings(text))


def _findings(text: str) -> Iterator[RawFailure]:
    listing = text.partition("\nThe following tests FAILED:")[2]
    for match in chain(_LISTED.all(listing), _PROGRESS.all(text)):
        yield failed_test(match[1], "", _ERRORS.get(match[2], "Signal"), match[2])


TOOL = Tool(
    "ctest",
    CheckKind.TEST,
    ("ctest",),
    read,
    marks=("% tests passed", "tests FAILED:", "***", "No tests were found"),
    options=Options(
        plain="-j= --parallel= -C= --build-config= --test-dir= --timeout= --preset=",
        name="-R= --tests-regex=",
        narrowing="-E= --exclude-regex= -L= -LE= -I= --rerun-failed",
        fail_fast="--stop-on-failure",
        no_check="-N --show-only",
    ),
)
