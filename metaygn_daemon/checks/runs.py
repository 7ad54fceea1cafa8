"""The evidence on each check of a command line: what its readers found, and its own exit status."""

from collections.abc import Sequence

from msgspec import Struct

from metaygn_daemon.checks import statuses
from metaygn_daemon.checks.invocation import Invocation
from metaygn_daemon.checks.output import tidy, without_task_prefixes
from metaygn_daemon.checks.pipes import View, shows_another_file, view_of
from metaygn_daemon.checks.readers import crashes, fallback, totals
from metaygn_daemon.checks.reading import Reading, Tool
from metaygn_daemon.checks.split_output import Share, share_out
from metaygn_daemon.model.checks import CheckKind, Status
from metaygn_daemon.model.events import ToolResult
from metaygn_daemon.shell.script import Script


class Run(Struct, eq=False):
    invocation: Invocation
    text: str
    view: View
    readings: list[tuple[Tool | None, Reading]]
    exit_code: int | None  # its own, where that shows
    line_succeeded: bool

    def shows(self, status: Status) -> bool:
        return any(reading.status is status for _, reading in self.readings)

    @property
    def concluded(self) -> bool:
        return any(reading.concluded for _, reading in self.readings)


def runs_of(invocations: Sequence[Invocation], script: Script, result: ToolResult) -> list[Run]:
    """The invocations that may have run, in order."""
    text = tidy(result.output)
    if any(each.is_task or each.command.remote for each in invocations):
        text = without_task_prefixes(text)
    line_code = 1 if result.exit_code is None and result.failed else result.exit_code
    runs = [_gather(share, script, result, line_code) for share in share_out(invocations, text)]
    _hear_task_runner(runs, text)
    for run in runs:
        _drop_hearsay(
            run, may_have_failed=bool(run.exit_code or (line_code and run.invocation.decides_status))
        )
    _explain_silence(runs)
    if line_code and line_code not in statuses.STOPPED:
        return _share_blame(runs, script, text, line_code)
    return runs


def _gather(share: Share, script: Script, result: ToolResult, line_code: int | None) -> Run:
    command = share.invocation.command
    text = "\n" if shows_another_file(command, script) else share.text
    succeeded = line_code == 0 and share.invocation.decides_status
    exit_code = 0 if succeeded else statuses.echoed_status(command, script, text)
    readings: list[tuple[Tool | None, Reading]] = [
        (tool, reading)
        for tool in share.tools
        if (tool is share.invocation.tool or any(map(text.__contains__, tool.marks)))
        and (reading := tool.read(text))
    ]
    view = view_of(command, script, result, text)
    if exit_code in statuses.STOPPED or (succeeded and not readings and _may_be_a_fallback(share, script)):
        exit_code = None
    return Run(share.invocation, text, view, readings, exit_code, line_succeeded=line_code == 0)


def _may_be_a_fallback(share: Share, script: Script) -> bool:
    """As the last in `pytest || python -m unittest`: a test runner that printed nothing may not have run."""
    command, tool = share.invocation.command, share.invocation.tool
    is_talkative = tool is not None and tool.kind is CheckKind.TEST and not command.output_file
    return is_talkative and not all(other.decides_status for other in script.commands)


def _hear_task_runner(runs: list[Run], text: str) -> None:
    """Take the status of a task from its runner's last words, where it is clear which task they mean."""
    unknown = [run for run in runs if run.invocation.is_task and run.exit_code is None]
    for run in unknown:
        if len(unknown) == 1 or run.text != text:
            said = text if len(unknown) == 1 else run.text
            # Above the totals of a test run, they would be something that a test printed.
            ends = (tool.last_line.last(said) for tool, _ in run.readings if tool and tool.last_line)
            start = max((match.end() for match in ends if match), default=0)
            run.exit_code = statuses.reported_by_task_runner(said[start:])


def _drop_hearsay(run: Run, *, may_have_failed: bool) -> None:
    """Behind a task, a line that looks like an error but lacks its tool's verdict may be a test's log."""
    concluded = [(tool, reading) for tool, reading in run.readings if reading.concluded]
    hints = [(tool, reading) for tool, reading in run.readings if not reading.concluded]
    explained = any(reading.status is Status.FAILED for _, reading in concluded)
    tested = any(tool and tool.kind is CheckKind.TEST for tool, _ in concluded)
    run.readings = concluded if explained or (tested and not may_have_failed) else concluded + hints[:1]


def _explain_silence(runs: list[Run]) -> None:
    """Find a refusal to start, unfamiliar totals or a crash for a check that has nothing else to show."""
    silent = [run for run in runs if not run.readings]
    for run in silent:
        if run.exit_code != 0 and (reading := fallback.could_not_start(run.text, run.invocation.command)):
            run.readings.append((None, reading))
            return
    only = runs[0]
    is_test_task = only.invocation.is_task and CheckKind.TEST in only.invocation.kinds
    if silent and len(runs) == 1 and is_test_task and (reading := totals.read(only.text)):
        only.readings.append((None, reading))
        return
    if any(run.shows(Status.FAILED) for run in runs):
        return  # a traceback would be that failure's
    scripts = [run for run in silent if run.invocation.is_script]
    # Beside tests that ran to their end, on a line that succeeded, a traceback is something they logged.
    is_log = runs[0].line_succeeded and any(run.concluded for run in runs)
    suspects = scripts or [run for run in reversed(silent) if run.exit_code != 0 and not is_log]
    if suspects and (reading := crashes.read(suspects[0].text)):
        named = (run for run in scripts if crashes.is_about(reading, run.invocation.arguments.targets))
        run = next(named, suspects[0])
        if reading.concluded or (scripts and run.exit_code != 0):
            run.readings.append((None, reading))
        elif run.exit_code == 0:
            run.exit_code = None  # it logged a traceback and went on, which proves neither


def _share_blame(runs: list[Run], script: Script, text: str, line_code: int) -> list[Run]:
    """Find the check that failed the line. Those chained before it passed, and those after it never ran."""
    chain = [run for run in runs if run.invocation.decides_status]
    reached = max((index for index, run in enumerate(chain) if run.concluded), default=0)
    rest = chain[reached:]
    culprit = next((run for run in rest if run.exit_code or run.shows(Status.FAILED)), None)
    if culprit is None:
        suspects = [run for run in rest if not run.shows(Status.PASSED)] or rest
        checks = [run.invocation.command for run in runs]
        if len(suspects) == 1 and not statuses.others_to_blame(checks, script, text):
            culprit = suspects[0]
    position = chain.index(culprit) if culprit else reached
    for run in chain[:position]:
        run.exit_code = 0
    if culprit is None:
        return runs
    culprit.exit_code = line_code
    return [run for run in runs if run not in chain[position + 1 :]]
