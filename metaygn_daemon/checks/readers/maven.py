"""Maven's Surefire and Failsafe test reports."""

from collections.abc import Iterator

from metaygn_daemon.checks import name_filters
from metaygn_daemon.checks.findings import (
    ASSERTION,
    RawFailure,
    failed_test,
)
from metaygn_daemon.checks.lines import Line, tally_labelled
from metaygn_daemon.checks.readers.exceptions import thrown
from metaygn_daemon.checks.reading import NOTHING_RAN, Reading, Tool, counted_run, unfinished_run
from metaygn_daemon.model.checks import CheckKind

_TOTALS = Line(
    r"(?:\[[A-Z]+\] )?(Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+)(?:, Flakes: \d+)?$"
)
_RECAP = Line(r"\[ERROR\]   ([\w$]+)(?:>[\w$]+)?\.([\w$]++)\S*+ ?(.*)")
_HEADING = Line(
    r"(?=.*<<< )(?:\[ERROR\] )?(?:([\w$]++)\S*?\(([\w.$]++)\)"
    r"|((?:[\w$]++\.)++)([\w$]++)\S*+) +(?:-- )?Time elapsed: .*<<< (FAILURE|ERROR)!"
)
_SECTION_END = Line(r"\[[A-Z]+\]")
_SKIPPED = Line(r"\[INFO\] (?:No tests to run|Tests are skipped)")


def read(text: str) -> Reading | None:
    counts = tally_labelled(match[1] for match in _TOTALS.all(text))
    if not counts:
        nothing_ran = _SKIPPED.first(text) and "BUILD SUCCESS" in text and "Reactor Summary" not in text
        return NOTHING_RAN if nothing_ran else unfinished_run(_findings(text))
    failed = counts["failures"] + counts["errors"]
    return counted_run(
        _findings(text),
        failed,
        counts["run"] - failed - counts["skipped"],
        skipped=counts["skipped"],
        piecemeal=True,
    )


def _findings(text: str) -> Iterator[RawFailure]:
    for heading, body in _HEADING.sections(text, _SECTION_END):
        case = (heading[2] or heading[3].rstrip(".")).rpartition(".")[2]
        error, message = thrown(body)
        error = ASSERTION if heading[5] == "FAILURE" else error
        yield failed_test(f"{case}.{heading[1] or heading[4]}", "", error, message, body)
    for match in _RECAP.all(text):
        yield failed_test(f"{match[1]}.{match[2]}", message=match[3])


TOOL = Tool(
    "surefire",
    CheckKind.TEST,
    (),
    read,
    marks=("Tests run: ", "<<< ", "No tests to run", "Tests are skipped"),
    name_filter=name_filters.wildcards,
    failure_lines=("[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0", "[INFO] BUILD FAILURE"),
)
