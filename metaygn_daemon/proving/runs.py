"""One run of a command, and what it shows of each test."""

import re
from functools import cached_property

from msgspec import Struct, structs

from metaygn_daemon.checks.findings import failures_of, is_compile_error, safe
from metaygn_daemon.checks.outcome import read_checks
from metaygn_daemon.checks.output import tidy
from metaygn_daemon.checks.passed_tests import passed_tests
from metaygn_daemon.checks.readers import fallback
from metaygn_daemon.model.checks import Check, CheckKind, DeclaredChecks, Failure, Scope, Status
from metaygn_daemon.model.events import Place, ToolCall, ToolResult
from metaygn_daemon.shell import analyse

# Unlike a signature, a way of failing keeps its numbers: another wrong answer is another failure.
_INCIDENTAL = re.compile(r"0x[0-9a-fA-F]+|/(?:tmp|var/folders|private)/\S*|\d[\d.]{0,30}+ ?[mµn]?s\b|:\d+")


class Run(Struct, frozen=True, dict=True):
    checks: tuple[Check, ...]
    passed: frozenset[str] = frozenset()  # empty where the runner does not name them

    @cached_property
    def status(self) -> Status:
        statuses = {check.status for check in self.checks}
        if Status.FAILED in statuses:
            return Status.FAILED
        return Status.PASSED if statuses == {Status.PASSED} else Status.UNKNOWN

    @cached_property
    def failures(self) -> list[tuple[str, Failure]]:
        """Each with its name: the test's, or for a failure outside any test, the runner's."""
        return [
            (failure.subject or check.scope.label, failure)
            for check in self.checks
            for failure in check.failures
        ]

    @cached_property
    def failed(self) -> frozenset[str]:
        return frozenset(name for name, _ in self.failures)

    @cached_property
    def ways_of_failing(self) -> frozenset[tuple[str, str]]:
        return frozenset(way_of_failing(failure) for _, failure in self.failures)

    @property
    def names_every_failure(self) -> bool:
        return all((check.failed_count or 0) <= len(check.failures) for check in self.checks)

    @property
    def any_test_passed(self) -> bool:
        return bool(self.passed) or any(check.passed_count for check in self.checks)

    @property
    def skipped_count(self) -> int:
        return sum(check.skipped_count or 0 for check in self.checks)

    def passes(self, test: str) -> bool:
        """Where the runner names only failures, a test that it did not run passes too."""
        if self.fails(test):
            return False
        if self.passed:
            return test in self.passed
        ran_to_the_end = not any(check.partial for check in self.checks)
        return self.status is Status.PASSED or (self.any_test_passed and ran_to_the_end)

    def fails(self, test: str) -> bool:
        """So does one that never ran because its file could not be loaded or compiled."""
        if test in self.failed:
            return True
        if test in self.passed:
            return False
        return self._could_not_start or any(holds(name, test) for name in self.failed)

    @cached_property
    def _could_not_start(self) -> bool:
        failures = [failure for _, failure in self.failures]
        if any(map(is_compile_error, failures)):
            return True
        return not self.any_test_passed and any(not failure.subject for failure in failures)


def way_of_failing(failure: Failure) -> tuple[str, str]:
    return failure.signature, _INCIDENTAL.sub("#", failure.message)


def holds(group: str, test: str) -> bool:
    """Whether a name is that of the test's file, module, class or package."""
    return test.startswith((f"{group}::", f"{group}.", f"{group}/")) or f".{group}." in test


def read_run(line: str, output: str, exit_code: int, place: Place, declared: DeclaredChecks) -> Run:
    result = ToolResult(ToolCall.shell(line), output, failed=exit_code != 0, exit_code=exit_code)
    text = tidy(output)
    read = read_checks(analyse(line, place), result, declared)
    checks = tuple(check for check in read if check.kind is not CheckKind.SCRIPT or check.failures)
    is_unexplained = exit_code != 0 and all(check.status is Status.PASSED for check in checks)
    if is_unexplained or not checks:
        checks += (_by_exit_code(line, text, exit_code, place),)
    run = Run(tuple(map(_redacted, checks)))
    return Run(run.checks, frozenset(passed_tests(text)) - run.failed)


def _by_exit_code(line: str, text: str, exit_code: int, place: Place) -> Check:
    """A program that we do not know is no test run, so the verdict does not take it for one."""
    scope = Scope(safe(line), place.cwd)
    if exit_code == 0:
        return Check(CheckKind.SCRIPT, Status.PASSED, scope)
    failures = failures_of([fallback.unexplained(text, scope.runner)])
    return Check(CheckKind.SCRIPT, Status.FAILED, scope, failures, partial=True)


def _redacted(check: Check) -> Check:
    scope = check.scope
    targets, filters = tuple(map(safe, scope.targets)), tuple(map(safe, scope.filters))
    return structs.replace(check, scope=Scope(safe(scope.runner), scope.folder, targets, filters))
