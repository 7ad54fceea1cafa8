"""PHPUnit."""

from collections.abc import Iterator

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import ASSERTION, RawFailure, failed_test
from metaygn_daemon.checks.lines import Line, first_line, tally_labelled
from metaygn_daemon.checks.readers.exceptions import thrown
from metaygn_daemon.checks.reading import NOTHING_RAN, Reading, Tool, counted_run, unfinished_run
from metaygn_daemon.model.checks import CheckKind

_OK = Line(r"OK \((\d{1,9}) tests?, \d+ assertions?\)")
_TOTALS = Line(r"(Tests: \d+, Assertions: \d+.*)")
_GROUP = Line(r"There (?:was|were) \d+ ([\w ]+?)s?:$")
_HEADING = Line(r"\d+\) (?:\w++\\)*+(\w++::\w++(?: with data set (?:#\d+|\"[^\"\n]*+\"))?).*")
_SECTION_END = Line(r"--$|FAILURES!|ERRORS!")


def read(text: str) -> Reading | None:
    counts = tally_labelled(match[1] for match in _TOTALS.all(text))
    ran = counts["tests"] + sum(int(match[1]) for match in _OK.all(text))
    if not ran:
        return NOTHING_RAN if "\nNo tests executed!" in text else unfinished_run(_findings(text))
    failed = counts["errors"] + counts["failures"]
    skipped = counts["skipped"] + counts["incomplete"]
    return counted_run(_findings(text), failed, ran - failed - skipped, skipped=skipped)


def _findings(text: str) -> Iterator[RawFailure]:
    first = _GROUP.first(text)
    groups = [(group[1], body) for group, body in _GROUP.sections(text)]
    for label, group in [("failure", text[: first.start()] if first else text), *groups]:
        if label in ("failure", "error"):  # and not a warning or a risky test
            for heading, body in _HEADING.sections(group, _SECTION_END):
                error, message = thrown(body)
                yield failed_test(heading[1], "", error or ASSERTION, message or first_line(body), body)


TOOL = Tool(
    "phpunit",
    CheckKind.TEST,
    ("phpunit", "simple-phpunit", "paratest"),
    read,
    marks=(" assertion", "Assertions: ", "No tests executed", "\nThere w"),
    options=Options(
        plain="--bootstrap= --log-junit= -d=",
        name="--filter=",
        narrowing="--testsuite= --group= --exclude-group=",
        variant="-c= --configuration=",
        fail_fast="--stop-on-failure --stop-on-error --stop-on-defect",
        no_check="--list-tests --list-suites --list-groups",
    ),
)
