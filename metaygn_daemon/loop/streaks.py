"""Tool calls in a row that fail the same way, which is a lock-in even though no check is involved."""

import re
import zlib

from metaygn_daemon.coach.ladder import Setback
from metaygn_daemon.coach.teacher import tool_hint
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.loop.intent import polls
from metaygn_daemon.model.events import EventKind, ToolKind
from metaygn_daemon.model.session import Streak
from metaygn_daemon.model.text import one_line

_MISSING_PROGRAM = re.compile(r"command not found: (\S+)|([^\s:]{1,100}): (?:command )?not found")
_NOT_READ = re.compile(r"not been read|modified since")
_NOTHING_THERE = re.compile(r"(?i)\b404\b|not found|no results")
_NUMBER = re.compile(r"\d+")


def count_streak(turn: EventContext) -> None:
    streaks, agent = turn.session.streaks, turn.event.agent_id
    streak, key = streaks.pop(agent, None), _way_of_failing(turn)
    if key is None:
        return
    now = Streak(key, event=turn.session.event_count, call=_checksum(turn))
    if streak and (streak.key, streak.call) == (now.key, now.call):
        # Calls that were sent together are one try: the agent had not seen the first fail.
        together = turn.event.kind is EventKind.TOOL_BATCH and streak.event == now.event
        now.length, now.repeated = streak.length + (not together), together
    streaks[agent] = now


def streak_setback(turn: EventContext) -> Setback | None:
    streak, result = turn.session.streaks.get(turn.event.agent_id), turn.result
    if streak is None or result is None or streak.length <= turn.session.policy.lock_in_at:
        return None
    if result.unconfirmed or streak.repeated:
        return None
    advice = tool_hint(result.call.kind, result.output[:2000])
    return Setback(subject=streak.key, level=streak.length - 1, mistake="", hint=advice, attempts=[])


def _checksum(turn: EventContext) -> int:
    """For errors that are a loop only when the very same call gets them, and 0 for the others."""
    result = turn.result
    if result is None or result.call.kind is ToolKind.SHELL:
        return 0
    ordinary = _NOT_READ if result.call.kind is ToolKind.EDIT else _NOTHING_THERE
    return zlib.crc32(ascii(result.call.arguments).encode()) if ordinary.search(result.output[:500]) else 0


def _way_of_failing(turn: EventContext) -> str | None:
    result, seen = turn.result, turn.seen
    if result is None or seen is None or not result.failed or result.interrupted:
        return None
    if result.call.kind is ToolKind.EDIT:
        return f"editing {' '.join(seen.action.paths) or 'a file'}"
    last_line = one_line((seen.output or "").strip().rpartition("\n")[2], 120)
    if missing := _MISSING_PROGRAM.search(last_line):
        return f"running {missing[1] or missing[2]}"
    # Empty searches and refused probes are ordinary, and checks have their own ladder.
    if not last_line or turn.intent in (Intent.READ, Intent.CHECK) or polls(turn.script):
        return None
    return f"{result.call.name}: {_NUMBER.sub('N', last_line)}"
