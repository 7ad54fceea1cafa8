"""When the absence of a failure is a pass: the check ran, and a failure would have shown."""

from metaygn_daemon.checks import statuses
from metaygn_daemon.checks.general.trouble import shows_trouble
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import Tool
from metaygn_daemon.checks.runs import Run
from metaygn_daemon.model.checks import CheckKind, Status

_BANNER = Line(r"[>$] |\[\S+\] \$ ")
_INDENTED = Line(r"\t| {2}")
_LAST_CHARACTERS = 600


def means_pass(run: Run) -> bool:
    if not run.surely_ended or run.view.lost_errors or run.exit_code:
        return False
    if any(reading.status is not Status.UNKNOWN for _, reading in run.readings):
        return False
    tool = run.invocation.tool
    if tool and tool.passing_line and run.view.searches:
        return _only_passes_were_dropped(run, tool)
    if run.readings:
        return False
    if tool:
        return tool.silent and _tool_said_nothing(run, tool)
    return _task_said_nothing(run) or _runner_did_not_complain(run)


def _only_passes_were_dropped(run: Run, tool: Tool) -> bool:
    """As in `go test ./... | grep -v ^ok`. After `grep FAIL`, nothing at all may be a refusal to start."""
    view = run.view
    if view.keeps(tool.passing_line) or not view.would_show(tool.failure_lines):
        return False
    return bool(run.readings) or (view.only_drops and run.is_blank)


def _tool_said_nothing(run: Run, tool: Tool) -> bool:
    """As in `tsc | head`. Neither head nor tail can turn a failure's messages into nothing."""
    view = run.view
    if run.is_blank:
        return view.whole
    if run.is_alone or tool.only_finds or view.searches or not view.is_plain:
        return False
    may_end_a_message = view.start_is_cut and _INDENTED.first(run.text)
    return not (may_end_a_message or shows_trouble(run.text))


def _task_said_nothing(run: Run) -> bool:
    if not run.invocation.is_task or CheckKind.TEST in run.invocation.kinds or not run.is_blank:
        return False
    view = run.view
    shows_its_start = not view.start_is_cut or _BANNER.first(run.text)
    return bool(shows_its_start) and not (view.end_is_cut or view.searches)


def _runner_did_not_complain(run: Run) -> bool:
    """make, pnpm, bun and others end a failed task with a line of their own."""
    complaint = run.invocation.failure_line
    if not complaint or not run.view.would_show([complaint]) or not run.text.strip():
        return False
    if statuses.reported_by_task_runner(run.text) == 1:
        return False
    return not shows_trouble(run.text[-_LAST_CHARACTERS:])
