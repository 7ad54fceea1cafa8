"""The evidence on each check of a command line: what its readers found, and its own exit status."""

import re
from collections.abc import Sequence

from msgspec import Struct

from metaygn_daemon.checks import chains, searches, statuses
from metaygn_daemon.checks.general import diagnostics, summaries, tap
from metaygn_daemon.checks.invocation import Basis, Invocation
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.markers import Marker, find_markers
from metaygn_daemon.checks.output import is_blank, without_task_prefixes
from metaygn_daemon.checks.pipes import View, shows_another_file, view_of
from metaygn_daemon.checks.programs import INLINE
from metaygn_daemon.checks.readers import crashes, fallback
from metaygn_daemon.checks.reading import Reading, Tool
from metaygn_daemon.checks.split_output import Share, share_out
from metaygn_daemon.model.checks import CheckKind, Status
from metaygn_daemon.model.events import ToolResult
from metaygn_daemon.shell.script import Script

_NAMES_A_FILE = Line(r"(?![Ww]arn|WARN|npm ).*\w\.[a-z]{1,5}\b")
_TIME_LIMIT = re.compile(r"(?<![\w.-])g?timeout ")
_NUMBER = Line(r" *+(\d{1,9})\s*+\Z")
# A search that is counted finds failures if it matches one of these marks, and nothing that a pass prints.
_FAILURE_MARKS = (
    "(fail) ",
    "--- FAIL: ",
    "FAILED ",
    "not ok ",
    "✕ ",
    ": error TS1",
    ": error CS1",
    "error[E1",
)
_INNOCENT = (
    " 0 fail",
    "0 failed",
    "Failed: 0",
    "0 errors",
    "0 Error(s)",
    "error: logged",
    "FAIL to connect",
    "ok 1 - 1: a (b)",
)


class Run(Struct, eq=False, kw_only=True):
    invocation: Invocation
    text: str
    view: View
    readings: list[tuple[Tool | None, Reading]]
    exit_code: int | None  # its own, where that shows
    line_succeeded: bool
    surely_ended: bool  # it ran, and nothing suggests that it was stopped or failed
    is_alone: bool  # no other command printed any of the text
    general_kind: CheckKind | None = None  # of what a general reader found

    def shows(self, status: Status) -> bool:
        return any(reading.status is status for _, reading in self.readings)

    @property
    def concluded(self) -> bool:
        return any(reading.concluded for _, reading in self.readings)

    @property
    def is_blank(self) -> bool:
        return is_blank(self.text)


def runs_of(invocations: Sequence[Invocation], script: Script, result: ToolResult, text: str) -> list[Run]:
    """The invocations that may have run, in order."""
    markers = find_markers(script, text)
    line_code = 1 if result.exit_code is None and result.failed else result.exit_code
    shares = share_out(invocations, script, text, markers)
    runs = [_gather(share, script, result, markers, line_code) for share in shares]
    _hear_task_runner(runs)
    for run in runs:
        may_have_failed = run.exit_code or (line_code and run.invocation.decides_status)
        _drop_hearsay(run, may_have_failed=bool(may_have_failed))
    _find_refusal(runs, script)
    for run in runs:
        _read_generally(run, runs, script)
    _find_crash(runs)
    if line_code and line_code not in statuses.STOPPED:
        runs = _share_blame(runs, script, text, line_code)
    return _follow_chains(runs, script)


def _gather(
    share: Share, script: Script, result: ToolResult, markers: Sequence[Marker], line_code: int | None
) -> Run:
    invocation, command = share.invocation, share.invocation.command
    text = "\n" if shows_another_file(command, script) else share.text
    view = view_of(command, script, result, text)
    readings: list[tuple[Tool | None, Reading]] = []
    if view.is_count:
        number = _NUMBER.first(text) if share.is_alone else None
        if number and int(number[1]) == 0:
            text = "\n"
        else:
            readings += _counted_failures(view) if number else []
            view.obscure()
    if invocation.is_task or command.remote:
        text = without_task_prefixes(text)
    for tool in share.tools if invocation.runs_tools else ():
        may_be_there = tool is invocation.tool or any(mark in text for mark in tool.marks)
        if may_be_there and (reading := tool.read(text)):
            readings.append((tool, reading))
    succeeded = line_code == 0 and invocation.decides_status
    exit_code = 0 if succeeded else statuses.echoed_status(command, script, markers)
    if exit_code and invocation.is_script and command.then == "||":
        exit_code = None  # `python -c "import x" || echo missing` asks a question, and "no" is an answer
    if exit_code in statuses.STOPPED or (succeeded and not readings and _may_be_a_fallback(share, script)):
        exit_code = None
    return Run(
        invocation=invocation,
        text=text,
        view=view,
        readings=readings,
        exit_code=exit_code,
        line_succeeded=line_code == 0,
        surely_ended=_surely_ended(invocation, script, result),
        is_alone=share.is_alone,
    )


def _surely_ended(invocation: Invocation, script: Script, result: ToolResult) -> bool:
    if result.exit_code is None or result.exit_code in statuses.STOPPED or result.unconfirmed:
        return False
    if _TIME_LIMIT.search(result.call.command):
        return False  # it kills a check without a word, and behind a pipe its status is lost too
    command = invocation.command
    last = [command, *chains.pipeline(command, script)][-1]
    if result.exit_code and (command.decides_status or last.decides_status):
        # grep exits 1 when it prints nothing. Any other failure may be the check's, or the shell's.
        found_nothing = result.exit_code == 1 and last.program in searches.PROGRAMS
        if command.decides_status or not found_nothing:
            return False
    return chains.surely_ran(command, script, line_succeeded=result.exit_code == 0)


def _counted_failures(view: View) -> list[tuple[Tool | None, Reading]]:
    """As in `bun test | grep -c '(fail)'`."""
    wanted = (search for search in view.searches if not search.inverted)
    if any(search.matches_only(_FAILURE_MARKS, _INNOCENT) for search in wanted):
        return [(None, Reading(Status.FAILED, stopped_early=True))]
    return []


def _may_be_a_fallback(share: Share, script: Script) -> bool:
    """As the last in `pytest || python -m unittest`: a test runner that printed nothing may not have run."""
    command, tool = share.invocation.command, share.invocation.tool
    is_talkative = tool is not None and tool.kind is CheckKind.TEST and not command.output_file
    return is_talkative and not all(other.decides_status for other in script.commands)


def _hear_task_runner(runs: list[Run]) -> None:
    """Take the status of a task from its runner's last words, where it is clear which task they mean."""
    unknown = [run for run in runs if run.invocation.is_task and run.exit_code is None]
    for run in unknown:
        # Above the totals of a test run, they would be something that a test printed.
        ends = (tool.last_line.last(run.text) for tool, _ in run.readings if tool and tool.last_line)
        said = run.text[max((match.end() for match in ends if match), default=0) :]
        if any(other is not run and other.text == run.text for other in unknown):
            if statuses.names_failed_task(said, run.invocation.runner.rpartition(" ")[2]):
                run.exit_code = 1
            continue
        status = statuses.reported_by_task_runner(said)
        if status is None and run.view.whole and statuses.hooks_passed(said):
            status = 0
        if status or not run.view.end_is_cut:
            run.exit_code = status


def _drop_hearsay(run: Run, *, may_have_failed: bool) -> None:
    """Behind a task, a line that looks like an error but lacks its tool's verdict may be a test's log."""
    concluded = [(tool, reading) for tool, reading in run.readings if reading.concluded]
    hints = [(tool, reading) for tool, reading in run.readings if not reading.concluded]
    explained = any(reading.status is Status.FAILED for _, reading in concluded)
    tested = any(tool and tool.kind is CheckKind.TEST for tool, _ in concluded)
    run.readings = concluded if explained or (tested and not may_have_failed) else concluded + hints[:1]


def _find_refusal(runs: list[Run], script: Script) -> None:
    programs = {command.program for command in script.commands}
    for run in runs:
        if run.readings or run.exit_code == 0:
            continue
        command = run.invocation.command
        reading = fallback.could_not_start(run.text, command)
        if reading and fallback.missing_program(reading) not in programs - {command.program}:
            run.readings.append((None, reading))
            return


def _read_generally(run: Run, runs: list[Run], script: Script) -> None:
    """Try the general readers where no tool's own has told, and the text can only be this check's."""
    invocation = run.invocation
    if run.shows(Status.FAILED) or run.view.is_count:
        return
    if invocation.tool and invocation.tool.only_finds:
        reading = _read_findings(run) if run.is_alone else None
    elif CheckKind.TEST in invocation.kinds or invocation.is_script:
        reading = _read_tests(run) if _owns_test_output(run, runs, script) else None
        run.general_kind = CheckKind.TEST if reading else None
    elif run.is_alone and run.exit_code != 0 and not (invocation.tool and run.readings):
        reading = _read_diagnostics(run)
    else:
        reading = None
    if reading:
        run.readings.append((None, reading))


def _owns_test_output(run: Run, runs: list[Run], script: Script) -> bool:
    if any(tool is None or tool.kind is CheckKind.TEST for tool, _ in run.readings):
        return False
    if run.invocation.is_script:
        is_inline = any(target.startswith(INLINE.strip()) for target in run.invocation.arguments.targets)
        return run.is_alone and not is_inline
    neighbours = (other.invocation for other in runs if other is not run and other.text == run.text)
    if any(other.is_script or CheckKind.TEST in other.kinds for other in neighbours):
        return False
    return run.is_alone or not script.reads


def _read_tests(run: Run) -> Reading | None:
    may_be_no_test = run.invocation.is_script or run.invocation.basis is Basis.OUTPUT
    # After a search, the last line that looks like a summary may be one that a test logged.
    needs_counts = may_be_no_test or not run.view.only_drops
    reading = tap.read(run.text)
    if reading is None and not run.view.end_is_cut:
        reading = summaries.read(run.text, start_is_cut=run.view.start_is_cut, needs_counts=needs_counts)
    if reading and reading.status is Status.FAILED and run.exit_code == 0:
        return Reading(Status.UNKNOWN, concluded=True)  # the status and the words disagree
    return reading


def _read_diagnostics(run: Run) -> Reading | None:
    invocation = run.invocation
    # A linter with a reader of its own would have been understood, had it found anything.
    is_linter = CheckKind.BUILD not in invocation.kinds and not run.readings
    reading = diagnostics.read(run.text, " ".join(invocation.command.argv), any_message_fails=is_linter)
    if reading and run.readings and reading.status is not Status.FAILED:
        return None
    return reading


def _read_findings(run: Run) -> Reading | None:
    """Of a tool that prints only what it finds, any line that names a file is a finding."""
    if run.is_blank:
        return None
    reading = _read_diagnostics(run)
    if reading is None and _NAMES_A_FILE.first(run.text):
        return Reading(Status.FAILED)
    return reading


def _find_crash(runs: list[Run]) -> None:
    """Look for a traceback where a check has nothing else to show."""
    silent = [run for run in runs if not run.readings]
    if any(run.shows(Status.FAILED) for run in runs):
        return  # a traceback would be that failure's
    scripts = [run for run in silent if run.invocation.is_script]
    # Beside tests that ran to their end, on a line that succeeded, a traceback is something they logged.
    is_log = runs[0].line_succeeded and any(run.concluded for run in runs)
    suspects = scripts or [run for run in reversed(silent) if _may_end_in_crash(run) and not is_log]
    if suspects and (reading := crashes.read(suspects[0].text)):
        named = (run for run in scripts if crashes.is_about(reading, run.invocation.arguments.targets))
        run = next(named, suspects[0])
        if reading.concluded or (scripts and run.exit_code != 0):
            run.readings.append((None, reading))
        elif run.exit_code == 0:
            run.exit_code = None  # it logged a traceback and went on, which proves neither


def _may_end_in_crash(run: Run) -> bool:
    """Tests log tracebacks and go on, which only the end of their output would show."""
    if CheckKind.TEST in run.invocation.kinds and (run.view.end_is_cut or run.view.searches):
        return False
    return run.exit_code != 0


def _follow_chains(runs: list[Run], script: Script) -> list[Run]:
    """In `a && b | tail`, b's output shows that a passed, and a's failure that b never ran."""
    by_command = {id(run.invocation.command): run for run in runs}
    kept = []
    for run in runs:
        commands = chains.prerequisites(run.invocation.command, script)
        earlier = [by_command[id(command)] for command in commands if id(command) in by_command]
        has_failed = any(other.exit_code or other.shows(Status.FAILED) for other in earlier)
        if has_failed and not (run.concluded or run.exit_code is not None):
            continue
        kept.append(run)
        if run.concluded and not has_failed:
            for other in earlier:
                other.exit_code = 0
    return kept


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
