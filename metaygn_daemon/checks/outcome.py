"""The outcome of each check in a command line, from its output and as much of its status as shows."""

from msgspec.structs import replace

from metaygn_daemon.checks.commands import invocations
from metaygn_daemon.checks.findings import MOST_FAILURES, failures_of
from metaygn_daemon.checks.invocation import VIA, Invocation
from metaygn_daemon.checks.readers import crashes, fallback
from metaygn_daemon.checks.reading import Reading, Tool
from metaygn_daemon.checks.runs import Run, runs_of
from metaygn_daemon.model.checks import Check, CheckKind, Scope, Status
from metaygn_daemon.model.events import ToolResult
from metaygn_daemon.shell.script import Script

_MOST_CHECKS = 12  # of one line; more come only from a loop, and each costs a pass over the output
_SILENT_KINDS = frozenset({CheckKind.TYPECHECK, CheckKind.LINT})


def read_checks(script: Script, result: ToolResult) -> tuple[Check, ...]:
    """One Check for each check that the line ran. Empty when the line is no check."""
    asked = invocations(script)[-_MOST_CHECKS:]
    if not asked or result.interrupted or result.in_background:
        return tuple(Check(each.kinds[0], Status.UNKNOWN, each.scope) for each in asked)
    return tuple(check for run in runs_of(asked, script, result) for check in _checks(run))


def _checks(run: Run) -> list[Check]:
    invocation = run.invocation
    readings = [(tool, _weighed(reading, run)) for tool, reading in run.readings]
    failed = any(reading.status is Status.FAILED for _, reading in readings)
    if run.exit_code and not failed and not _ran_nothing(run):
        # It failed in a way that no reader knows: a warning made fatal, say, or another step of a task.
        unexplained = crashes.read(run.text) or Reading(Status.FAILED, stopped_early=True)
        readings = [*(readings if invocation.is_task else []), (None, unexplained)]
        failed = True
    if not readings:
        status = Status.PASSED if run.exit_code == 0 or _passed_in_silence(run) else Status.UNKNOWN
        return [Check(kind, status, invocation.scope) for kind in invocation.kinds]
    checks = [_check(run, tool, reading, task_failed=failed) for tool, reading in readings]
    if invocation.is_task and run.exit_code == 0 and not failed:
        shown = {check.kind for check in checks}
        if "test" not in invocation.runner:
            shown.add(CheckKind.TEST)  # that `make check` runs tests was only a guess
        checks += [
            Check(kind, Status.PASSED, invocation.scope) for kind in invocation.kinds if kind not in shown
        ]
    return checks


def _ran_nothing(run: Run) -> bool:
    """Whether an empty selection explains a non-zero status. pytest has 5 for that, and 4 for bad usage."""
    return run.exit_code != 4 and any(reading.ran_nothing for _, reading in run.readings)


def _weighed(reading: Reading, run: Run) -> Reading:
    """A reading, set against the exit status and against what the pipe may have dropped."""
    if run.exit_code == 0:
        # A task or a script can swallow the status of a tool, but a tool is right about its own.
        overruled = not reading.concluded or (
            reading.status is Status.FAILED and run.invocation.tool is not None
        )
        return Reading(Status.PASSED) if overruled else reading
    may_go_on = reading.piecemeal or run.invocation.is_task
    if reading.status is Status.PASSED and may_go_on and not run.view.verdict:
        return Reading(Status.UNKNOWN)
    return reading


def _passed_in_silence(run: Run) -> bool:
    """As in `tsc | head`, where nothing at all is the sign of a pass."""
    tool = run.invocation.tool
    is_silent = tool.silent if tool else _SILENT_KINDS.issuperset(run.invocation.kinds)
    saw_all = run.line_succeeded and run.view.whole and bool(run.invocation.command.piped_to)
    return is_silent and saw_all and fallback.is_blank(run.text)


def _check(run: Run, tool: Tool | None, reading: Reading, *, task_failed: bool) -> Check:
    invocation = run.invocation
    kind = tool.kind if tool else invocation.kinds[0]
    scope = _scope(invocation, tool, speaks_for_task=reading.status is Status.FAILED or not task_failed)
    if reading.status is not Status.FAILED:
        return Check(kind, reading.status, scope, failed_count=reading.failed, passed_count=reading.passed)
    failures = failures_of(reading.findings)
    if kind is CheckKind.TEST and reading.concluded and reading.failed and not reading.piecemeal:
        complete = len(failures) >= reading.failed
    else:
        complete = run.view.whole and 0 < len(failures) < MOST_FAILURES
    return Check(
        kind,
        Status.FAILED,
        scope,
        failures or failures_of([fallback.unexplained(run.text, invocation.runner)]),
        reading.failed,
        reading.passed,
        partial=not complete or reading.stopped_early or invocation.arguments.fail_fast,
        hidden=run.line_succeeded,
    )


def _scope(invocation: Invocation, tool: Tool | None, *, speaks_for_task: bool) -> Scope:
    """A tool that passed within a task that failed does not bear the task's name, lest it clear the task."""
    if tool is None or invocation.tool:
        return invocation.scope
    return replace(
        invocation.scope, runner=tool.name + VIA + invocation.runner if speaks_for_task else tool.name
    )
