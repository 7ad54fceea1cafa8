"""bazel test and bazel build. A test is a target."""

from collections.abc import Iterator

from metaygn_daemon.checks.arguments import Options, Role
from metaygn_daemon.checks.findings import COMPILE_ERROR, TIMEOUT, RawFailure, diagnostic, failed_test
from metaygn_daemon.checks.lines import Line, tally
from metaygn_daemon.checks.reading import Reading, Tool, counted_run, diagnosed, unfinished_run
from metaygn_daemon.model.checks import CheckKind, Status

_TOTALS = Line(r"Executed \d+ out of \d+ tests?: (.*)")
_FAILED_TARGET = Line(r"(@*[\w.~+-]*+//\S++) ++(?:\(cached\) )?(FAILED TO BUILD|FAILED|TIMEOUT)\b")
_ERRORS = {"FAILED TO BUILD": COMPILE_ERROR, "FAILED": "", "TIMEOUT": TIMEOUT}
_BUILD_ERROR = Line(r"ERROR: ([^\s:]++):\d+:\d+: (.*)")
_NOT_BUILT = Line(r"(?:ERROR|FAILED): Build did NOT complete successfully")
_BUILT = Line(r"INFO: Build completed successfully")


def read_tests(text: str) -> Reading | None:
    totals = _TOTALS.last(text)
    if totals is None:
        return unfinished_run(_failed_targets(text)) or _read_broken_build(text)
    # "2 tests pass, 1 fails to build, 1 fails locally and 1 was skipped."
    counts = tally([totals[1].replace(" tests ", " ").replace(" test ", " ")])
    failed = counts["fail"] + counts["fails"]
    if not failed and _NOT_BUILT.first(text):
        return _read_broken_build(text)
    passed, skipped = counts["pass"] + counts["passes"], counts["was"] + counts["were"]
    return counted_run(_failed_targets(text), failed, passed, skipped=skipped)


def read_build(text: str) -> Reading | None:
    return _read_broken_build(text) or diagnosed((), 0 if _BUILT.first(text) else None)


def _read_broken_build(text: str) -> Reading | None:
    if not _NOT_BUILT.first(text):
        return None
    errors = (diagnostic(match[1], COMPILE_ERROR, match[2]) for match in _BUILD_ERROR.all(text))
    return unfinished_run(errors) or Reading(Status.FAILED, stopped_early=True)


def _failed_targets(text: str) -> Iterator[RawFailure]:
    return (failed_test(match[1], "", _ERRORS[match[2]]) for match in _FAILED_TARGET.all(text))


_OPTIONS = Options(
    plain="-c= --compilation_mode= -j= --jobs= --test_output=",
    narrowing="--test_filter= --test_tag_filters= --test_size_filters=",
    variant="--config=",
    verbs="//... ... //...:all",
    positional=Role.NARROWING,
)
TEST = Tool(
    "bazel test",
    CheckKind.TEST,
    ("bazel test", "bazelisk test"),
    read_tests,
    (" out of ",),
    _OPTIONS,
    failure_lines=("Executed 1 out of 1 test: 1 fails locally.", "//a:test   FAILED in 0.1s"),
)
BUILD = Tool(
    "bazel build",
    CheckKind.BUILD,
    ("bazel build", "bazelisk build"),
    read_build,
    ("Build did NOT", "Build completed successfully"),
    _OPTIONS,
)
