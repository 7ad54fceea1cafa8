"""SymPy's own test runner."""

from collections.abc import Iterator

from metaygn_daemon.checks.findings import RawFailure, base_name
from metaygn_daemon.checks.lines import Line, tally
from metaygn_daemon.checks.readers.exceptions import python_exception
from metaygn_daemon.checks.reading import Reading, Targets, Tool, counted_run, unfinished_run
from metaygn_daemon.model.checks import CheckKind, Status

_TOTALS = Line(r"=* ?(?:rst doc)?tests finished: (.*(?:\n(?:\d+ [a-z]|[a-z]+,).*)?)")
_HEADING = Line(r"_*+ (\S+\.py)(?::(\w++))? _*$")
_SECTION_END = Line(r"_{20}|=* ?tests finished")
_REFUSAL = "\nDO *NOT* COMMIT!"


def read(text: str) -> Reading | None:
    totals = [match[1] for match in _TOTALS.all(text)]
    counts = tally(totals)
    failed = counts["failed"] + counts["exceptions"]
    if _REFUSAL in text and not failed:
        return Reading(Status.FAILED, tuple(_findings(text)), concluded=True, stopped_early=True)
    if totals:
        return counted_run(_findings(text), failed, counts["passed"], skipped=counts["skipped"])
    return unfinished_run(_findings(text)) if "[FAIL]" in text else None


def _findings(text: str) -> Iterator[RawFailure]:
    for heading, body in _HEADING.sections(text, _SECTION_END):
        file, name = heading[1], f"::{heading[2]}" if heading[2] else ""
        yield RawFailure(base_name(file) + name, file + name, *python_exception(body), file, body, False)


TOOL = Tool(
    "sympy",
    CheckKind.TEST,
    (),
    read,
    marks=("tests finished: ", _REFUSAL, "[FAIL]"),
    targets=Targets.FRAGMENTS,
)
