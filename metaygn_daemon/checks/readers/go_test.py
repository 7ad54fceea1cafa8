"""go test, plain, verbose or as JSON, and gotestsum around it."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import orjson

from metaygn_daemon.checks import name_filters
from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import (
    ASSERTION,
    PANIC,
    TIMEOUT,
    RawFailure,
    base_name,
    crash,
    failed_test,
)
from metaygn_daemon.checks.lines import Line, Match, opening, tally
from metaygn_daemon.checks.readers import go_build
from metaygn_daemon.checks.readers.exceptions import go_panic
from metaygn_daemon.checks.reading import NOTHING_RAN, Ecosystem, Reading, Targets, Tool, counted_run
from metaygn_daemon.model.checks import CheckKind, Status

_PACKAGE = Line(r"(ok|FAIL|\?)[ \t]++(\S++)[ \t]++(\d[\d.]*s|\(cached\)|\[[a-z ]++\])(.*)")
_BARE_VERDICT = Line(r"(FAIL|PASS)$")
_FAILED = Line(r" *+--- FAIL: (\S++) \(\d.*")
_PASSED = Line(r" *+--- PASS: ")
_LOG_END = Line(r" *+(?:--- [A-Z]+:|=== [A-Z]+ )|(?:FAIL|PASS|ok|DONE)\b")
_LOGGED = Line(r" ++\S+\.go:\d+: ?(.*)")
# What a test only logs looks like what fails it, but for the words in which Go's authors put an expectation.
_EXPECTATION = Line(r" ++(?>\S+\.go:\d+: ?)((?=.*?\b(?:want|[Ee]xpected)\b).*)")
_TESTIFY = Line(r"[ \t]++Error: +\t(.*)")
_HUNG = Line(r"\t\t(\S++) \(\d")
_SUMMED_UP = Line(r"DONE ((?:\d+ [a-z]+,? )++)in \d.*")
_SUMMED_FAILURE = Line(r"=== FAIL: (\S++) (\S*+) ?(?:\(re-run \d+\) )?\(.*")
_JSON_OUTPUT = Line(
    r'\{"(?:Time|ImportPath)":.*?"Output":("(?:[^"\\\n]|\\.)*+").*|\{"(?:Time|ImportPath)":.*'
)


def read(text: str) -> Reading | None:
    if '"Action":"' in text:
        text = _JSON_OUTPUT.sub(_printed, text)
    summed = _read_gotestsum(text) if "\nDONE " in text else None
    if summed and (summed.status is not Status.PASSED or "\nFAIL\t" not in text):
        return summed
    packages = list(_PACKAGE.all(text))
    findings = [*islice(_findings(text, packages), 200)]
    verdicts = {match[1] for match in chain(packages, _BARE_VERDICT.all(text))}
    if findings or "FAIL" in verdicts:
        # A package that does not build, or panics, leaves its other tests unrun.
        stopped = any(not is_test_name(finding.identity) for finding in findings)
        stopped = stopped or "\npanic: " in text or " failed]" in text
        return Reading(
            Status.FAILED,
            tuple(findings),
            len(findings) or None,
            concluded="FAIL" in verdicts,
            piecemeal=True,
            stopped_early=stopped,
        )
    if any(match[1] == "ok" and "no tests to run" not in match[4] for match in packages):
        passed = sum(1 for _ in _PASSED.all(text))
        all_skipped = "--- SKIP: " in text and text.startswith("\n=== RUN")
        none_matched = len(packages) == 1 and "testing: warning: no tests to run" in text
        if not passed and (all_skipped or none_matched):
            return NOTHING_RAN
        return Reading(Status.PASSED, (), 0, passed or None, concluded=True, piecemeal=True)
    if packages:
        return NOTHING_RAN
    return Reading(Status.UNKNOWN) if _PASSED.first(text) else None


def is_test_name(name: str) -> bool:
    return name.startswith(("Test", "Example", "Fuzz"))


def _printed(event: Match) -> str:
    try:
        return "\n" + str(orjson.loads(event[1])).removesuffix("\n") if event[1] else ""
    except orjson.JSONDecodeError:
        return ""


def _read_gotestsum(text: str) -> Reading | None:
    counts = tally(match[1] for match in _SUMMED_UP.all(text))
    if not counts or counts["runs"]:  # after re-runs, its totals count failures that were forgiven
        return Reading(Status.UNKNOWN) if counts else None
    failed = counts["failure"] + counts["failures"] + counts["error"] + counts["errors"]
    sections = list(_SUMMED_FAILURE.sections(text, _SUMMED_UP))
    parents = _parents(heading[2] for heading, _ in sections)
    tests = [
        _failure(heading[2], heading[1], body)
        for heading, body in sections
        if heading[2] and heading[2] not in parents
    ]
    findings = [*tests, *go_build.compile_errors(text)] or [
        _broken(heading[1], body) for heading, body in sections
    ]
    passed = counts["tests"] + counts["test"] - counts["skipped"] - failed
    stopped = len(tests) != len(findings) or "\npanic: " in text
    return counted_run(
        findings,
        max(failed - len(parents), failed > 0),
        max(passed, 0),
        skipped=counts["skipped"],
        stopped_early=stopped,
    )


def _findings(text: str, packages: list[Match]) -> Iterator[RawFailure]:
    start, built = 0, list(islice(go_build.compile_errors(text), 100))
    for package in [*packages, None]:
        part = text[start : package.start() if package else None] + "\n"
        start = package.end() if package else start
        if package and package[1] == "ok" and "\nPASS\n" in part and "\nFAIL\n" not in part:
            continue  # whatever looks like a failure in here is something that a passing test printed
        is_own = package is not None and package[1] == "FAIL"
        name = package[2] if package and is_own else ""
        tests = list(_failed_tests(part, name))
        yield from tests
        if not tests and package and is_own and not (package[3].startswith("[") and built):
            yield next(go_build.refusals(part), None) or _broken(name, part)
    if " failed]" in text or (not packages and "\n# " in text):
        yield from built
    if not packages:
        yield from go_build.refusals(text)


def _parents(names: Iterable[str]) -> set[str]:
    """Tests that failed only in that a subtest did."""
    return {name[:index] for name in names for index, letter in enumerate(name[:200]) if letter == "/"}


def _failed_tests(part: str, package: str) -> Iterator[RawFailure]:
    sections = list(islice(_FAILED.sections(part, _LOG_END), 200)) if "--- FAIL" in part else []
    parents = _parents(heading[1] for heading, _ in sections)
    for heading, log in sections:
        if heading[1] not in parents:
            yield _failure(heading[1], package, _streamed_log(heading[1], part, heading.start()) + log)


def _streamed_log(test: str, part: str, end: int) -> str:
    """With -v, a test's log comes before its result, under a line such as `=== RUN   TestAdd`."""
    start = part.rfind(f"  {test}\n", max(end - 20_000, 0), end + 1)
    if start < 0:
        return ""
    log = part[start + len(test) + 2 : end]
    stop = _LOG_END.first(log)
    return log[: stop.start()] if stop else log


def _failure(test: str, package: str, log: str) -> RawFailure:
    if panic := go_panic(log):
        return failed_test(test, package, TIMEOUT if "test timed out" in panic[0] else PANIC, *panic)
    if "race detected during execution" in log:
        return failed_test(test, package, "DataRace", "race detected during execution of test", log)
    said = _TESTIFY.first(log) or _EXPECTATION.last(log) or _LOGGED.last(log)
    if said is None:
        return failed_test(test, package, trace=log)
    entry = log[said.start(1) :]
    following = _LOGGED.first(entry)
    return failed_test(
        test, package, ASSERTION, opening(entry[: following.start() if following else None]), log
    )


def _broken(package: str, part: str) -> RawFailure:
    """A package that failed with no test to blame."""
    panic = go_panic(part)
    if not panic:
        return RawFailure(base_name(package), package)
    if hung := _HUNG.first(part):
        return failed_test(hung[1], package, TIMEOUT, *panic)
    return crash(PANIC, *panic, subject=package)


TOOL = Tool(
    "go test",
    CheckKind.TEST,
    ("go test", "gotestsum", "go tool gotestsum", "richgo test"),
    read,
    marks=(
        "\nok ",
        "\nok\t",
        "\nFAIL\t",
        "--- FAIL: ",
        "--- PASS: ",
        "\nDONE ",
        "[no test files]",
        '"Action":"',
    ),
    options=Options(
        plain="-count= -timeout= -p= -parallel= -coverprofile= -coverpkg= -covermode= -bench= -benchtime= "
        "-cpu= -shuffle= -ldflags= -mod= -vet= -fuzz= -fuzztime= --format= -f= --junitfile= --jsonfile=",
        name="-run= --run= -test.run=",
        narrowing="-short -skip=",
        variant="-tags= --tags=",
        folder="-C=",
        fail_fast="-failfast",
        no_check="-list= -n --watch",
        default_target=".",
    ),
    ecosystem=Ecosystem.GO,
    targets=Targets.PACKAGES,
    name_filter=name_filters.regex_per_level,
    compiles=True,
    failure_lines=("FAIL", "FAIL\texample.com/a\t0.1s"),
    passing_line="ok  \texample.com/a\t0.1s",
    skip_line=Line(r" *+--- SKIP: (\S++)"),
)
