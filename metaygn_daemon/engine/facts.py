"""What only a live system can tell the core: git's state, a project's own rules, output left in files."""

import asyncio
import os
import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from msgspec import structs

from metaygn_daemon.checks.commands import check_kinds
from metaygn_daemon.engine.git import uncommitted
from metaygn_daemon.guard import DISCARD_RULES, GuardContext
from metaygn_daemon.loop.context import Facts, World
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.events import Event, EventKind, Place, ToolCall, ToolKind, ToolResult
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.settings.guard import ProjectSettings
from metaygn_daemon.shell import Script, analyse
from metaygn_daemon.store.project_settings import load_project_settings

MOST_OUTPUT_BYTES = 10 << 20
MOST_PATHS_ASKED = 100
CLOCK_SLACK_SECONDS = 1


async def gather_facts(session: Session, event: Event, world: World) -> Facts:
    if event.kind is EventKind.PROMPT:
        return Facts(
            local_hour=time.localtime(event.time).tm_hour, changed_by_others=_touched_since_stop(session)
        )
    if (call := event.call) is None or not session.project:
        return Facts()
    place = world.place_of(session, event)
    rules, warning = _project_rules(session.project)
    script = analyse(call.command, place) if call.kind is ToolKind.SHELL else Script(edits=call.edits)
    first = _first_edited(session, call, script, place)
    runs_git = "git" in [command.program for command in script.commands]
    return Facts(
        project_rules=rules,
        warning=warning,
        changed_by_others=await _already_dirty(first, place) if first else (),
        uncommitted=await _at_stake(session, call, place, world) if runs_git else (),
    )


async def with_full_output(session: Session, event: Event, world: World) -> Event:
    """A runner's verdict comes last, which is the part that a client leaves out of a long output."""
    if not any(result.output_file for result in event.results):
        return event
    place = world.place_of(session, event)
    results = []
    for result in event.results:
        is_check = result.call.id in session.ledger.background or check_kinds(
            analyse(result.call.command, place)
        )
        results.append(await asyncio.to_thread(_read_output, result) if is_check else result)
    return structs.replace(event, results=tuple(results))


def _read_output(result: ToolResult) -> ToolResult:
    if not (result.output_file and os.path.isfile(result.output_file)):
        return result
    try:
        with open(result.output_file, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - MOST_OUTPUT_BYTES))
            output = file.read(MOST_OUTPUT_BYTES).decode(errors="replace")
    except OSError:
        return result
    return structs.replace(result, output=output, output_file=None)


def _modified_at(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except (OSError, ValueError):
        return 0


def _touched_since_stop(session: Session) -> tuple[str, ...]:
    """Whoever changed a file while the agent was silent was not the agent."""
    since = (session.last_acted or time.time()) + CLOCK_SLACK_SECONDS
    return tuple(path for path in session.ledger.files if _modified_at(path) > since)


def _first_edited(session: Session, call: ToolCall, script: Script, place: Place) -> list[str]:
    """The project's existing files that this call changes, and that the agent has not changed before."""
    files = session.ledger.files
    paths = [edit.path for edit in script.edits]
    for path, file in files.items():
        if file.writes and os.path.basename(path) in call.command:
            paths += file.writes
    return [p for p in paths if p not in files and p.startswith(place.project) and _modified_at(p)]


async def _already_dirty(first: list[str], place: Place) -> tuple[str, ...]:
    dirty = await uncommitted(place.project, first) if len(first) <= MOST_PATHS_ASKED else None
    # What git cannot vouch for is treated as the person's.
    return tuple(first if dirty is None else (os.path.join(place.project, name) for name in dirty))


async def _at_stake(session: Session, call: ToolCall, place: Place, world: World) -> tuple[str, ...]:
    verdict = world.guard.judge(call, GuardContext(place=place, own_files=session.ledger.own_files))
    names: Sequence[str] | None = (
        await uncommitted(place.cwd) if verdict and verdict.rule in DISCARD_RULES else ()
    )
    return tuple(names or ())


def _project_rules(project: str) -> tuple[ProjectSettings | None, str]:
    path = f"{project}/.metaygn.toml"
    return _load_rules(project, _modified_at(path)) if os.access(path, os.F_OK) else (None, "")


@lru_cache(maxsize=32)
def _load_rules(project: str, _modified_at: float) -> tuple[ProjectSettings | None, str]:
    try:
        return load_project_settings(Path(project)), ""
    except BadInputError as error:
        return None, f"the project's own rules are not in force: {str(error).rstrip('.')}"
