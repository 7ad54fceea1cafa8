"""Tool calls in a row that fail the same way, which is a lock-in even though no check is involved."""

import re
import zlib

from metaygn_daemon.model.episodes import Observation
from metaygn_daemon.model.events import Event, EventKind, ToolKind, ToolResult
from metaygn_daemon.model.session import Session, Streak
from metaygn_daemon.model.text import one_line
from metaygn_daemon.privacy.redact import hide_known

_MISSING_PROGRAM = re.compile(r"command not found: (\S+)|([^\s:]{1,100}): (?:command )?not found")
_NOT_READ = re.compile(r"not been read|modified since")
_NOTHING_THERE = re.compile(r"(?i)\b404\b|not found|no results")
_EDITING = "editing "
_NUMBER = re.compile(r"\d+")


def count(
    session: Session, event: Event, result: ToolResult, seen: Observation, *, reads: bool, may_fail: bool
) -> None:
    """`may_fail` is for calls whose failure is ordinary, such as an empty search or a refused probe."""
    before = session.streaks.pop(event.agent_id, None)
    if before and before.key.startswith(_EDITING) and reads and not result.failed:
        # Reading the file again is a part of retrying an edit.
        before.repeated = True
        session.streaks[event.agent_id] = before
        return
    key = _way_of_failing(result, seen, may_fail=may_fail)
    if key is None:
        return
    streak = Streak(key, event=session.event_count, call=_checksum(result))
    if before and (before.key, before.call) == (streak.key, streak.call):
        # Calls that were sent together are one try: the agent had not seen the first fail.
        in_one_event = event.kind is EventKind.TOOL_BATCH and before.event == streak.event
        streak.repeated = in_one_event or 0 < session.last_batch < before.event
        streak.length = before.length if streak.repeated else before.length + 1
    session.streaks[event.agent_id] = streak


def clear(session: Session) -> None:
    session.streaks.clear()


def changes_nothing(result: ToolResult) -> bool:
    edits = result.call.edits
    return bool(edits) and all(edit.old is not None and edit.old == edit.new for edit in edits)


def _checksum(result: ToolResult) -> int:
    """For errors that are a loop only when the very same call gets them, and 0 for the others."""
    if result.call.kind is ToolKind.SHELL:
        return 0
    ordinary = _NOT_READ if result.call.kind is ToolKind.EDIT else _NOTHING_THERE
    if not ordinary.search(result.output[:500]):
        return 0
    return zlib.crc32(hide_known(ascii(result.call.arguments)).encode())


def _way_of_failing(result: ToolResult, seen: Observation, *, may_fail: bool) -> str | None:
    if result.interrupted or not (result.failed or changes_nothing(result)):
        return None
    if result.call.kind is ToolKind.EDIT:
        return _EDITING + (" ".join(seen.action.paths) or "a file")
    last_line = one_line((seen.output or "").strip().rpartition("\n")[2], 120)
    if missing := _MISSING_PROGRAM.search(last_line):
        return f"running {missing[1] or missing[2]}"
    if may_fail or not last_line:
        return None
    return f"{result.call.name}: {_NUMBER.sub('N', last_line)}"
