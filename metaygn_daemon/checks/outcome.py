"""The outcome of each check in a command line, from its output and as much of its status as shows."""

import re
from itertools import chain

from msgspec.structs import replace

from metaygn_daemon.checks import indirect, silence
from metaygn_daemon.checks.commands import invocations
from metaygn_daemon.checks.findings import MOST_FAILURES, failures_of, safe
from metaygn_daemon.checks.general import diagnostics
from metaygn_daemon.checks.general.trouble import shows_trouble
from metaygn_daemon.checks.invocation import VIA, Basis, Invocation
from metaygn_daemon.checks.output import tidy
from metaygn_daemon.checks.readers import crashes, fallback
from metaygn_daemon.checks.reading import Reading, Tool
from metaygn_daemon.checks.runs import Run, runs_of
from metaygn_daemon.model.checks import NOTHING_DECLARED, Check, CheckKind, DeclaredChecks, Scope, Status
from metaygn_daemon.model.events import ToolResult
from metaygn_daemon.shell.script import Script

_MOST_CHECKS = 12  # of one line; more come only from a loop, and each costs a pass over the output
_MOST_SKIPPED = 50
_SPEAKS_OF_TESTS = re.compile(r"test|spec|pass|fail|\bok\b|assert", re.IGNORECASE)
_SKIP_SWITCH = re.compile(r"(?:\w{0,40}_)?SKIP(?:_\w{0,40})?=(?!0?$|false$)")


def read_checks(
    script: Script,
    result: ToolResult,
    declared: DeclaredChecks = NOTHING_DECLARED,
    report: Reading | None = None,
) -> tuple[Check, ...]:
    """One Check for each check that the line ran. `report` is from the JUnit files that it wrote."""
    asked = invocations(script, declared)[-_MOST_CHECKS:]
    if result.interrupted or result.in_background:
        return tuple(Check(each.kinds[0], Status.UNKNOWN, each.scope) for each in asked)
    if not asked:
        return tuple(_indirect_checks(script, result))
    runs = runs_of(asked, script, result, tidy(result.output))
    if report:
        for run in runs:
            _add_report(run, report)
    return tuple(check for run in runs for check in _checks(run))


def _indirect_checks(script: Script, result: ToolResult) -> list[Check]:
    if hook := indirect.hooked(script):
        return _hook_checks(hook, script, result)
    if any(command.program == "gh" for command in script.commands):
        return indirect.ci_checks(script, result, tidy(result.output))
    program = indirect.unknown_program(script)
    if program is None:
        return []
    text = tidy(result.output)
    (run,) = runs_of([program], script, result, text)
    run.readings = [(tool, reading) for tool, reading in run.readings if _is_test_run(tool, reading)]
    if run.readings:
        return _checks(run)
    return _lint_checks(replace(program, kinds=(CheckKind.LINT,)), script, result, text)


def _lint_checks(program: Invocation, script: Script, result: ToolResult, text: str) -> list[Check]:
    """A linter fails with messages that name files, or says that it checks and gives a verdict."""
    says_so = indirect.says_it_checks(program.command)
    if not (says_so or result.failed):
        return []
    (run,) = runs_of([program], script, result, text)
    findings = [finding for _, reading in run.readings for finding in reading.findings]
    names_files = any(finding.file for finding in findings) and (says_so or bool(run.exit_code))
    has_verdict = says_so and diagnostics.read(text, "", any_message_fails=False) is not None
    if names_files or (has_verdict and (run.exit_code == 0 or run.concluded)):
        return _checks(run)
    return []


def _is_test_run(tool: Tool | None, reading: Reading) -> bool:
    has_counts = bool(reading.passed or reading.failed)
    return reading.concluded and (tool.kind is CheckKind.TEST if tool else has_counts)


def _hook_checks(hook: Invocation, script: Script, result: ToolResult) -> list[Check]:
    """Git has other reasons to fail, so only what the hooks themselves printed counts."""
    text = indirect.hook_output(tidy(result.output))
    (run,) = runs_of([hook], script, result, text)
    run.readings = [(tool, reading) for tool, reading in run.readings if tool]
    if indirect.a_hook_failed(text):
        run.exit_code = 1
        return _checks(run)
    run.exit_code = None
    has_failed = result.failed and run.shows(Status.FAILED)
    run.readings = [
        (tool, reading)
        for tool, reading in run.readings
        if has_failed or (reading.concluded and reading.status is Status.PASSED)
    ]
    return _checks(run) if run.readings else []


def _add_report(run: Run, report: Reading) -> None:
    """The report tells what the output does not. Failures that the output names keep those names."""
    if CheckKind.TEST not in run.invocation.kinds:
        return
    if report.status is Status.FAILED and run.exit_code == 0:
        return  # it also lists the first tries of tests that were retried
    for index, (tool, reading) in enumerate(run.readings):
        if tool and tool.kind is not CheckKind.TEST:
            continue
        if _outranks_report(reading, report):
            run.readings[index] = tool, replace(reading, skipped_tests=report.skipped_tests)
        else:
            run.readings[index] = tool, report
        return
    run.readings.append((run.invocation.tool, report))
    run.general_kind = CheckKind.TEST


def _outranks_report(reading: Reading, report: Reading) -> bool:
    if reading.status is Status.FAILED:
        return bool(reading.findings) or report.status is not Status.FAILED
    return reading.concluded and not reading.piecemeal


def _checks(run: Run) -> list[Check]:
    invocation = run.invocation
    if run.exit_code == 0 and _success_means_little(run):
        run.exit_code = None
    if silence.means_pass(run):
        run.readings, run.exit_code = [], 0
    if _may_be_no_test(run):
        return [Check(CheckKind.TEST, Status.UNKNOWN, invocation.scope)]
    readings = [(tool, _weighed(tool, reading, run)) for tool, reading in run.readings]
    failed = any(reading.status is Status.FAILED for _, reading in readings)
    if run.exit_code and not failed and not _ran_nothing(run):
        # It failed in a way that no reader knows: a warning made fatal, say, or another step of a task.
        unexplained = crashes.read(run.text) or Reading(Status.FAILED, stopped_early=True)
        other_steps = [(tool, reading) for tool, reading in readings if tool and invocation.is_task]
        readings = [*other_steps, (None, unexplained)]
        failed = True
    if not readings:
        status = Status.PASSED if run.exit_code == 0 else Status.UNKNOWN
        return [Check(kind, status, _scope_run(run, None)) for kind in invocation.kinds]
    checks = [_check(run, tool, reading, task_failed=failed) for tool, reading in readings]
    if invocation.is_task and invocation.basis is Basis.KNOWN and run.exit_code == 0 and not failed:
        shown = {check.kind for check in checks}
        if "test" not in invocation.runner:
            shown.add(CheckKind.TEST)  # that `make check` runs tests was only a guess
        unseen = [kind for kind in invocation.kinds if kind not in shown]
        checks += [Check(kind, Status.PASSED, invocation.scope) for kind in unseen]
    return checks


def _success_means_little(run: Run) -> bool:
    """`gofmt -l` exits 0 whatever it finds, and so may a program that we do not know."""
    invocation = run.invocation
    if invocation.tool:
        return invocation.tool.always_succeeds
    return invocation.basis is Basis.ARGUMENTS and not run.readings and shows_trouble(run.text[-1000:])


def _may_be_no_test(run: Run) -> bool:
    """`foo test` may have made a database called "test"."""
    invocation = run.invocation
    if invocation.basis is not Basis.ARGUMENTS or CheckKind.TEST not in invocation.kinds:
        return False
    return not (run.readings or invocation.command.output_file or _SPEAKS_OF_TESTS.search(run.text))


def _ran_nothing(run: Run) -> bool:
    """Whether an empty selection explains a non-zero status. pytest has 5 for that, and 4 for bad usage."""
    return run.exit_code != 4 and any(tool and reading.ran_nothing for tool, reading in run.readings)


def _weighed(tool: Tool | None, reading: Reading, run: Run) -> Reading:
    """A reading, set against the exit status and against what the pipe may have dropped."""
    if run.exit_code == 0:
        # A task or a script can swallow the status of a tool, but a tool is right about its own.
        is_contradicted = reading.status is Status.FAILED and run.invocation.tool is not None
        return reading if reading.concluded and not is_contradicted else Reading(Status.PASSED)
    may_go_on = reading.piecemeal or run.invocation.is_task
    if reading.status is Status.PASSED and may_go_on:
        failure_lines = [*reading.failure_lines, *(tool.failure_lines if tool else ())]
        if not run.view.would_show(failure_lines):
            return Reading(Status.UNKNOWN)
    return reading


def _check(run: Run, tool: Tool | None, reading: Reading, *, task_failed: bool) -> Check:
    invocation = run.invocation
    kind = tool.kind if tool else run.general_kind or invocation.kinds[0]
    scope = _scope_run(run, reading.skipped)
    if tool and not invocation.tool:
        # A tool that passed within a task that failed does not bear the task's name, lest it clear the task.
        speaks_for_task = reading.status is Status.FAILED or not (task_failed or _may_hide_a_step(run))
        scope = replace(scope, runner=tool.name + VIA + scope.runner if speaks_for_task else tool.name)
    skipped = _skipped_tests(run, tool, reading)
    check = Check(
        kind,
        reading.status,
        scope,
        failed_count=reading.failed,
        passed_count=reading.passed,
        skipped_count=max(reading.skipped or 0, len(skipped)) if skipped else reading.skipped,
        skipped=tuple(map(safe, skipped[:_MOST_SKIPPED])),
    )
    if reading.status is not Status.FAILED:
        return check
    failures = failures_of(reading.findings)
    if kind is CheckKind.TEST and reading.concluded and reading.failed and not reading.piecemeal:
        complete = len(failures) >= reading.failed
    else:
        complete = run.view.whole and 0 < len(failures) < MOST_FAILURES
    return replace(
        check,
        failures=failures or failures_of([fallback.unexplained(run.text, invocation.runner)]),
        partial=not complete or reading.stopped_early or invocation.arguments.fail_fast,
        hidden=run.line_succeeded,
    )


def _may_hide_a_step(run: Run) -> bool:
    """A search for one tool's totals can hide the failure of the task's next step."""
    if run.exit_code == 0 or not run.view.searches:
        return False
    complaint = run.invocation.failure_line
    return not run.view.would_show([complaint] if complaint else [])


def _skipped_tests(run: Run, tool: Tool | None, reading: Reading) -> list[str]:
    if reading.skipped_tests or tool is None or tool.skip_line is None:
        return list(reading.skipped_tests)
    names = chain.from_iterable(match.groups() for match in tool.skip_line.all(run.text))
    return list(dict.fromkeys(filter(None, names)))


def _scope_run(run: Run, skipped: int | None) -> Scope:
    """Where the output does not count skipped tests, `SKIP_DB=1` is taken to have left some out."""
    scope = run.invocation.scope
    if skipped is not None or CheckKind.TEST not in run.invocation.kinds:
        return scope
    switches = (
        each.partition("=")[0] for each in run.invocation.command.assignments if _SKIP_SWITCH.match(each)
    )
    return replace(scope, filters=tuple(sorted({*scope.filters, *switches})))
