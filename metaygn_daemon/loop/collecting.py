"""Following a check to its outcome, however the agent collects it: by a notification, a tool or a log file.

The call that collects a run is judged as if it were that run.
"""

import os
import posixpath
import re

from msgspec import structs

from metaygn_daemon.checks.commands import invocations
from metaygn_daemon.checks.outcome import read_checks
from metaygn_daemon.checks.utilities import UTILITIES
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.checks import Status
from metaygn_daemon.model.events import ToolCall, ToolKind, ToolResult
from metaygn_daemon.model.session import Ledger
from metaygn_daemon.session import background
from metaygn_daemon.shell import Script, analyse

_LINE_NUMBER = re.compile(r"^ {0,8}\d{1,7}(?:\t|→)", re.MULTILINE)
_SHOW_THE_END = frozenset({"cat", "tail", "sleep", "wait", "cd"})


def reported_run(ledger: Ledger, result: ToolResult) -> ToolResult | None:
    """The result of the check that the client says has ended."""
    call_id = background.find(ledger, result.ends)
    if call_id is None:
        return None
    call = ToolCall.shell(ledger.background[call_id], result.call.id)
    return structs.replace(result, call=call, failed=result.failed or bool(result.exit_code), ends=(call_id,))


def logged_run(context: EventContext, result: ToolResult) -> ToolResult | None:
    """The result of the check whose output this call printed, if that tells how it went."""
    ledger, script = context.session.ledger, context.script
    paths = result.call.reads or script.reads
    if not ledger.background or len(paths) != 1 or result.failed or script.edits:
        return None
    call_id = background.find(ledger, (paths[0], posixpath.basename(paths[0])))
    if call_id is None or any(command.program not in UTILITIES for command in script.commands):
        return None
    exit_code = ledger.pending_runs[call_id].exit_code
    is_complete = exit_code is not None and _shows_the_end(result.call, script)
    output = _LINE_NUMBER.sub("", result.output) if result.call.kind is ToolKind.READ else result.output
    collected = ToolResult(
        ToolCall.shell(ledger.background[call_id], result.call.id),
        output,
        failed=bool(exit_code),
        exit_code=exit_code,
        output_file=None if is_complete else paths[0],
        ends=(call_id,),
    )
    checks = read_checks(analyse(collected.call.command, context.place), collected, context.facts.declared)
    return collected if any(check.status is not Status.UNKNOWN for check in checks) else None


def keep_track(context: EventContext, command: str, result: ToolResult) -> None:
    """Remember a check whose outcome is still to come, and forget one that has been read."""
    ledger = context.session.ledger
    is_unread = all(check.status is Status.UNKNOWN for check in context.checks)
    if result.ends and is_unread and not result.interrupted:
        background.note_exit(ledger, result.ends[0], result.exit_code)
    elif result.ends:
        background.finish(ledger, result.ends[0])
    elif context.checks:
        runs = invocations(context.script, context.facts.declared)
        logs = {run.command.output_file or os.devnull for run in runs} - {os.devnull}
        background.note_overwritten(ledger, logs)
        has_unread = any(check.status is Status.UNKNOWN for check in context.checks)
        if result.call.id and has_unread and (result.in_background or logs):
            background.start(ledger, result.call.id, command, [*result.known_as, *sorted(logs)])


def _shows_the_end(call: ToolCall, script: Script) -> bool:
    if call.kind is ToolKind.READ:
        return call.reads_whole
    return all(command.program in _SHOW_THE_END for command in script.commands)
