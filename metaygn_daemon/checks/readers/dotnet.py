"""dotnet test and dotnet build."""

from collections.abc import Iterator
from itertools import chain

from metaygn_daemon.checks import name_filters
from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import ASSERTION, RawFailure, diagnostic, failed_test
from metaygn_daemon.checks.lines import Line, first_line, tally_labelled
from metaygn_daemon.checks.readers.exceptions import thrown
from metaygn_daemon.checks.reading import (
    NOTHING_RAN,
    Ecosystem,
    Reading,
    Tool,
    counted_run,
    diagnosed,
    unfinished_run,
)
from metaygn_daemon.model.checks import CheckKind

_TOTALS = Line(r"(?:Passed|Failed|Skipped)! +- (Failed: .*)|Test summary: (total: .*)")
_VERBOSE_TOTALS = Line(r"Total tests: \d+((?:\n ++[A-Z][a-z]+: \d+)++)")
_HEADING = Line(r"  Failed (\S.*) \[[<\d][^\[\]\n]*+\]$")
_SECTION_END = Line(r"  (?:Passed|Skipped) |(?:Passed|Failed)! ")
_MESSAGE = Line(r" ++Error Message:")
_NO_TESTS = Line(r"No test (?:matches the given|is available in)")
_BUILD_ERROR = Line(
    r" *+([^\n(]++)(?:\([\d,]++\)): error ([A-Z]+\d+): (.*?)(?: \[(?>[^\[\n]*?proj)[^\[\n]*\])?$"
)
_PROJECT_ERROR = Line(r" *+(\S++) : error ([A-Z]+\d+): (.*)")
_BUILD_VERDICT = Line(r" ++(\d{1,9}) Error\(s\)$|Build succeeded(?: with \d+ warning\(s\))? in \d")


def read(text: str) -> Reading | None:
    summaries = [match[1] or match[2] for match in _TOTALS.all(text)]
    counts = tally_labelled(summaries or (match[1] for match in _VERBOSE_TOTALS.all(text)))
    if counts:
        return counted_run(
            _findings(text), counts["failed"], counts["passed"] + counts["succeeded"], piecemeal=True
        )
    return (
        NOTHING_RAN if _NO_TESTS.first(text) else unfinished_run(chain(_findings(text), _build_errors(text)))
    )


def read_build(text: str) -> Reading | None:
    verdict = _BUILD_VERDICT.last(text)
    return diagnosed(_build_errors(text), int(verdict[1] or 0) if verdict else None)


def _findings(text: str) -> Iterator[RawFailure]:
    for heading, body in _HEADING.sections(text, _SECTION_END):
        label = _MESSAGE.first(body)
        said = first_line(body[label.end() :]) if label else ""
        error, message = thrown("\n" + said)
        yield failed_test(heading[1], "", error or (ASSERTION if said else ""), message or said, body)


def _build_errors(text: str) -> Iterator[RawFailure]:
    matches = chain(_BUILD_ERROR.all(text), _PROJECT_ERROR.all(text))
    return (diagnostic(*match.groups()) for match in matches if not match[2].startswith("TS"))


_OPTIONS = Options(
    plain="-c= --configuration= -v= --verbosity= -l= --logger= -o= --output= -r= --runtime= --collect=",
    name="--filter=",
    narrowing="-f= --framework=",
    no_check="-t --list-tests",
)
TEST = Tool(
    "dotnet test",
    CheckKind.TEST,
    ("dotnet test",),
    read,
    ("! - Failed:", "!  - Failed:", "Test summary: ", "Total tests: ", "  Failed "),
    _OPTIONS,
    ecosystem=Ecosystem.DOTNET,
    compiles=True,
    name_filter=name_filters.wildcards,
)
BUILD = Tool(
    "dotnet build",
    CheckKind.BUILD,
    ("dotnet build",),
    read_build,
    (" Error(s)", ": error CS"),
    _OPTIONS,
    ecosystem=Ecosystem.DOTNET,
    compiles=True,
)
