"""swift test, swift build and xcodebuild, with XCTest and Swift Testing."""

from collections.abc import Iterator
from itertools import chain

from metaygn_daemon.checks import name_filters
from metaygn_daemon.checks.arguments import Options, Role
from metaygn_daemon.checks.findings import ASSERTION, COMPILE_ERROR, RawFailure, diagnostic, failed_test
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import Reading, Tool, counted_run, diagnosed, unfinished_run
from metaygn_daemon.model.checks import CheckKind, Status

# XCTest gives totals for each suite, and last for the whole run. It counts assertions that failed, not tests.
_EXECUTED = Line(
    r"[ \t]*+Executed (\d{1,9}) tests?, with (?:(\d{1,9}) tests? skipped and )?(\d{1,9}) failures?"
)
_TEST_RUN = Line(r"\S{1,2} ++Test run with (\d{1,9}) tests? (?:in \d+ suites? )?(passed|failed)")
_TEST = r"(?:-\[(?:\w++\.)?(\w++) (\w++)\]|(\w++)\.(\w++))"
_FAILED_ASSERTION = Line(rf"([^\n:]++):\d+: error: {_TEST} : (.*)")
_FAILED_CASE = Line(rf"Test [Cc]ase '{_TEST}(?:\(\))?' failed")
_ISSUE = Line(r"\S{1,2} ++Test (.{1,200}?) recorded an issue (?:with .{1,200}? )?at (\S++) (.*)")
_COMPILE_ERROR = Line(r"([^\n:]++)(?<=\.swift):\d+:\d+: error: (.*)")
_TEST_VERDICT = Line(r"\*\* TEST (?:EXECUTE )?(SUCCEEDED|FAILED) \*\*")
_BUILD_VERDICT = Line(
    r"\*\* (?:TEST )?BUILD (SUCCEEDED|FAILED) \*\*|(Build complete!|Compiling for \w+ done)"
)
_CRASHED = Line(r"error: (?:Exited with (?:unexpected )?signal|fatalError)")


def read_tests(text: str) -> Reading | None:
    findings = list(chain(_failed_tests(text), _compile_errors(text)))
    verdict = _TEST_VERDICT.last(text)
    executed, test_run = _EXECUTED.last(text), _TEST_RUN.last(text)
    ran, skipped, failures = (int(count or 0) for count in executed.groups()) if executed else (0, 0, 0)
    if test_run:
        ran += int(test_run[1])
        failures += test_run[2] == "failed"
    if failures:
        failed = len({finding.identity for finding in findings}) or failures
        return counted_run(findings, failed, max(ran - failed - skipped, 0), skipped=skipped, piecemeal=True)
    if verdict and verdict[1] == "SUCCEEDED" and not (executed or test_run):
        return Reading(Status.PASSED, concluded=True)
    has_failed = verdict[1] == "FAILED" if verdict else bool(findings or _CRASHED.first(text))
    if has_failed:
        return unfinished_run(findings) or Reading(Status.FAILED, stopped_early=True)
    if executed or test_run:
        return counted_run((), 0, ran - skipped, skipped=skipped, piecemeal=True)
    return None


def read_build(text: str) -> Reading | None:
    verdict = _BUILD_VERDICT.last(text)
    if verdict is None:
        return diagnosed(_compile_errors(text))
    if verdict[1] == "FAILED":
        return diagnosed(_compile_errors(text)) or diagnosed((), 1)
    return diagnosed((), 0)


def _failed_tests(text: str) -> Iterator[RawFailure]:
    for match in _FAILED_ASSERTION.all(text):
        name = ".".join(filter(None, match.groups()[1:5]))
        yield failed_test(name, "", ASSERTION, match[6], match[0])
    for match in _FAILED_CASE.all(text):
        yield failed_test(".".join(filter(None, match.groups())))
    for match in _ISSUE.all(text):
        yield failed_test(match[1].strip('"').removesuffix("()"), "", ASSERTION, match[3], f" {match[2]}")


def _compile_errors(text: str) -> Iterator[RawFailure]:
    return (diagnostic(match[1], COMPILE_ERROR, match[2]) for match in _COMPILE_ERROR.all(text))


_SWIFT = Options(
    plain="-c= --configuration= -j= --xunit-output=",
    name="--filter=",
    narrowing="--skip= --target= --product=",
    folder="--package-path=",
    no_check="list -l --list-tests --show-bin-path",
)
_XCODE = Options(
    plain="-project= -workspace= -destination= -configuration= -sdk= -derivedDataPath= -resultBundlePath=",
    narrowing="-only-testing= -skip-testing=",
    variant="-scheme= -testPlan=",
    no_check="-list -version -showsdks -showdestinations -showBuildSettings -resolvePackageDependencies",
    positional=Role.PLAIN,
)
SWIFT_TEST = Tool(
    "swift test",
    CheckKind.TEST,
    ("swift test",),
    read_tests,
    ("Test Suite '", "Test run with ", "** TEST ", " unexpected) in "),
    _SWIFT,
    name_filter=name_filters.regex_on_id,
)
SWIFT_BUILD = Tool("swift build", CheckKind.BUILD, ("swift build",), read_build, (), _SWIFT)
XCODE_TEST = Tool(
    "xcodebuild test",
    CheckKind.TEST,
    ("xcodebuild ... test", "xcodebuild ... test-without-building"),
    read_tests,
    (),
    _XCODE,
    failure_lines=("** TEST FAILED **",),
)
XCODE_BUILD = Tool(
    "xcodebuild",
    CheckKind.BUILD,
    ("xcodebuild ... build", "xcodebuild ... build-for-testing"),
    read_build,
    ("** BUILD ",),
    _XCODE,
    failure_lines=("** BUILD FAILED **",),
)
