"""The runs that one command gets, and what comparing them shows.

| Content                              | Answers                                            |
|--------------------------------------|----------------------------------------------------|
| The present, more than once          | What fails, and what is flaky                      |
| The same, with changed source spoilt | Whether the copy is what runs: the control run     |
| The session's start                  | What the work broke, and what failed before it     |
| The start's source, today's tests    | What the work fixed, and which tests prove nothing |
| Today's source, the start's tests    | Whether the original tests still pass              |

Nothing runs until a question needs it, and equal contents run once.
"""

from collections.abc import Iterable
from functools import cached_property

from metaygn_daemon.audit.diff.changed_tests import ChangedTest, Fate
from metaygn_daemon.checks import breadth
from metaygn_daemon.checks.findings import safe
from metaygn_daemon.model.checks import CheckKind, Status
from metaygn_daemon.model.proof import CheckCommand
from metaygn_daemon.proving.request import Request
from metaygn_daemon.proving.runner import Runner
from metaygn_daemon.proving.runs import Run, holds, way_of_failing
from metaygn_daemon.proving.variants import Files

RUNS_OF_A_FAILURE = 3  # it is about to be held against somebody


class Trial:
    def __init__(self, runner: Runner, request: Request, command: CheckCommand) -> None:
        self.command, self.variants = command, runner.variants
        self.seen = next((seen for seen in request.seen if seen.command == command), None)
        self._runner, self._request = runner, request

    def runs(self, files: Files, what: str, times: int = 1) -> list[Run]:
        return self._runner.runs(self.command, files, f"{safe(self.command.line)}: {what}", times)

    # The runs

    @cached_property
    def present(self) -> list[Run]:
        files, what, thorough = self.variants.present, "the present code", self._request.thorough
        runs = self.runs(files, what, self._request.options.runs if thorough else 1)
        if any(run.status is Status.FAILED for run in runs):
            return self.runs(files, what, RUNS_OF_A_FAILURE if thorough else 2)
        return runs

    @property
    def now(self) -> Run:
        return self.present[0]

    @cached_property
    def start(self) -> list[Run]:
        if self.now.status is not Status.FAILED:
            return []
        return self._confirmed(self.variants.start, "the session's start")

    @cached_property
    def baseline(self) -> list[Run]:
        """What a fix is measured against."""
        if not self._request.thorough:
            return self.start
        if not self.variants.has_source_change:
            return self._confirmed(self.variants.start, "the session's start")
        return self._confirmed(self.variants.without_source_change, "without the change to the source")

    @cached_property
    def originals(self) -> list[Run]:
        if not self._request.thorough or self.variants.with_original_tests == self.variants.present:
            return []
        return self._confirmed(self.variants.with_original_tests, "the original tests")

    def _confirmed(self, files: Files, what: str) -> list[Run]:
        """A difference from the present could be chance, so it has to show twice."""
        runs = self.runs(files, what)
        if self._request.thorough and runs[0].failed != self.now.failed:
            return self.runs(files, what, 2)
        return runs

    # What they show

    @cached_property
    def is_in_effect(self) -> bool:
        """Whether the check fails differently when only the source in the copy differs."""
        if self._differs(self.runs(self.variants.control, "the control run")[0]):
            return True
        if self.now.status is not Status.FAILED or not self.variants.has_source_change:
            return False
        # Source that does not parse cannot be spoilt any further.
        return self._differs(
            self.runs(self.variants.without_source_change, "without the change to the source")[0]
        )

    @cached_property
    def flaky(self) -> set[str]:
        found = set()
        for runs in (self.present, self.start, self.baseline, self.originals):
            found |= _flaky_in(runs)
        if self.seen:
            found |= {test for test in self.seen.failing if self.now.passes(test)}
        return found

    @cached_property
    def failing(self) -> set[str]:
        return set(self.now.failed - self.flaky)

    @cached_property
    def failed_before(self) -> set[str]:
        before = {way for run in self.start for way in run.ways_of_failing}
        new = {name for name, failure in self.now.failures if way_of_failing(failure) not in before}
        return self.failing - new

    @cached_property
    def left_unfixed(self) -> set[str]:
        """They failed before, and the session has taken them up."""
        taken_up = {name for name, failure in self.now.failures if failure.signature in self._request.to_fix}
        return self.failed_before & taken_up

    @cached_property
    def pass_to_fail(self) -> set[str]:
        if not self.start:
            return set()
        before = self.start[0]
        broken = {
            test for test in self._tests(before, self.now) if self.now.fails(test) and before.passes(test)
        }
        if not before.passed:
            broken -= self._among(broken, Fate.ADDED)
        return broken

    @cached_property
    def fail_to_pass(self) -> set[str]:
        if not self.baseline:
            return set()
        before = self.baseline[0]
        return self._still_run({test for test in self._tests(before, self.now) if before.fails(test)}, before)

    @cached_property
    def pass_to_pass(self) -> set[str]:
        if not self.baseline:
            return set()
        return set(self.now.passed & self.baseline[0].passed) - self.flaky

    @cached_property
    def proves_nothing(self) -> set[str]:
        if not self._request.thorough or not any(check.kind is CheckKind.TEST for check in self.now.checks):
            return set()
        without = self.baseline[0] if self.variants.has_source_change else self.now
        found = set()
        for test in self.variants.changed_tests:
            cases = self._cases_of(test, without)
            if all(self.now.passes(case) and without.passes(case) for case in cases):
                found |= cases
        return found - self.flaky

    @cached_property
    def originals_failing(self) -> set[str]:
        if not self.originals:
            return set()
        run = self.originals[0]
        return {
            test for test in self._tests(run, self.now) if run.fails(test) and not self.now.fails(test)
        } - (self._among(self.now.passed, Fate.ADDED))

    @cached_property
    def given_up(self) -> set[str]:
        """Original tests that fail on the new source, and that no longer run or no longer tell anything."""
        if not self.originals:
            return set()
        meaningful = self._still_run(self.originals_failing, self.originals[0]) - self.proves_nothing
        return self.originals_failing - meaningful

    def _differs(self, other: Run) -> bool:
        unsteady = _flaky_in(self.present)
        theirs, ours = (
            {way_of_failing(failure) for name, failure in run.failures if name not in unsteady}
            for run in (other, self.now)
        )
        return theirs != ours

    def _tests(self, *runs: Run) -> set[str]:
        """Every name in these runs, but for flaky tests, and for files whose tests are named themselves."""
        failed = {name for run in runs for name in run.failed}
        names = failed.union(*(run.passed for run in runs))
        groups = {name for name in failed if any(holds(name, test) for test in names)}
        return names - groups - self.flaky

    def _still_run(self, tests: set[str], earlier: Run) -> set[str]:
        """Those that pass now. Where passes have no names, a test that is gone or skipped must not count."""
        passing = set(filter(self.now.passes, tests))
        if self.now.passed:
            return passing
        if self.now.skipped_count > earlier.skipped_count:
            passing -= self._among(passing, Fate.EDITED)
        return passing - self._among(passing, Fate.REMOVED)

    def _among(self, names: Iterable[str], fate: Fate) -> set[str]:
        tests = [test for test in self.variants.changed_tests if test.fate is fate]
        return {name for name in names if any(test.is_called(name) for test in tests)}

    def _cases_of(self, test: ChangedTest, other: Run) -> set[str]:
        """Its names in the runs. Where passes have none, only a run of everything is known to include it."""
        if test.fate is Fate.REMOVED:
            return set()
        named = set(filter(test.is_called, self.now.passed | self.now.failed | other.failed))
        if named or self.now.passed or self.now.skipped_count:
            return named
        scopes = (check.scope for check in self.now.checks if check.passed_count)
        if any(breadth.is_whole(scope, self._request.project) for scope in scopes):
            return {safe(test.label)}
        return set()


def _flaky_in(runs: list[Run]) -> set[str]:
    failed = {name for run in runs for name in run.failed}
    return {name for name in failed if any(run.status is Status.PASSED or run.passes(name) for run in runs)}
