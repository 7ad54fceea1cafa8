"""What a reader is, and what it makes of a tool's output."""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from metaygn_daemon.checks import name_filters
from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import MOST_FAILURES, RawFailure
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.model.checks import CheckKind, Status


class Reading(Struct, frozen=True):
    status: Status  # going by the output alone
    findings: tuple[RawFailure, ...] = ()
    failed: int | None = None
    passed: int | None = None
    concluded: bool = False  # the tool's own verdict is in the text
    piecemeal: bool = False  # a failure would stand on a line of its own, so a pass needs to see the end
    stopped_early: bool = False
    skipped: int | None = None
    skipped_tests: tuple[str, ...] = ()
    failure_lines: tuple[str, ...] = ()  # in place of its tool's, where the output tells how they would look

    @property
    def ran_nothing(self) -> bool:
        return self.concluded and self.status is Status.UNKNOWN


class Ecosystem(Enum):
    NODE = auto()
    GO = auto()
    RUST = auto()
    DOTNET = auto()


class Targets(Enum):
    """What a tool makes of the targets on its command line."""

    PATHS = auto()
    MODULES = auto()  # Python's: searching a folder finds only the files that are named like tests
    FRAGMENTS = auto()  # any part of a file's path
    PACKAGES = auto()  # Go's: a folder without those below it


class Tool(Struct, frozen=True, eq=False):
    """A program that checks code: how it is called, and how to read it."""

    name: str
    kind: CheckKind
    commands: tuple[str, ...]  # the words that start it, such as "go test"
    read: Callable[[str], Reading | None] = lambda text: None  # None when the text shows no sign of this tool
    marks: tuple[str, ...] = ()  # behind a task runner, it is looked for in text that holds one of these
    options: Options = Options()
    last_line: Line | None = None  # ends one run, so that two runs in one output can be told apart
    silent: bool = False  # prints nothing when it passes
    failure_lines: tuple[str, ...] = ()  # samples of what every failed run prints, to try a filter on
    passing_line: str = ""  # a sample of the only line that a pass prints
    skip_line: Line | None = None  # names a skipped test
    only_finds: bool = False  # prints nothing but what it finds wrong
    always_succeeds: bool = False  # its status is 0 whatever it finds
    ecosystem: Ecosystem | None = None
    targets: Targets = Targets.PATHS
    name_filter: Callable[[str, str], bool] = name_filters.regex_on_title  # whether a pattern keeps a test
    also_runs: tuple[str, ...] = ()  # the tools whose tests it runs too
    compiles: bool = False  # finds the compile errors that the other tools of its ecosystem do
    skips_files: tuple[str, ...] = ()  # the endings of the files that it does not compile
    tests_among_source: bool = False  # so a file's name does not tell whether a build compiles the code


NOTHING_RAN = Reading(Status.UNKNOWN, failed=0, passed=0, concluded=True)


def counted_run(
    findings: Iterable[RawFailure],
    failed: int,
    passed: int,
    *,
    skipped: int | None = None,
    piecemeal: bool = False,
    stopped_early: bool = False,
) -> Reading:
    """A test run that printed its totals. They outrank whatever its tests logged."""
    if failed:
        return Reading(
            Status.FAILED,
            _capped(findings),
            failed,
            passed,
            concluded=True,
            piecemeal=piecemeal,
            stopped_early=stopped_early,
            skipped=skipped,
        )
    if not passed:
        return replace(NOTHING_RAN, skipped=skipped)
    return Reading(
        Status.PASSED, failed=0, passed=passed, concluded=True, piecemeal=piecemeal, skipped=skipped
    )


def aborted(finding: RawFailure) -> Reading:
    """A run that the tool itself gave up on, or failed for a reason outside any test."""
    return Reading(Status.FAILED, (finding,), concluded=True, stopped_early=True)


def unfinished_run(findings: Iterable[RawFailure]) -> Reading | None:
    """Output without totals: it can show a failure, but never a pass."""
    found = _capped(findings)
    return Reading(Status.FAILED, found, stopped_early=True) if found else None


def diagnosed(findings: Iterable[RawFailure], total: int | None = None) -> Reading | None:
    """The errors of a compiler or linter, and their `total` where it printed one."""
    if total == 0:
        return Reading(Status.PASSED, failed=0, concluded=True)
    found = _capped(findings)
    if not (found or total):
        return None
    return Reading(Status.FAILED, found, total or len(found), concluded=total is not None)


def _capped(findings: Iterable[RawFailure]) -> tuple[RawFailure, ...]:
    # Runners mention a failure up to three times, and mentions are merged later.
    return tuple(islice(findings, 4 * MOST_FAILURES))
