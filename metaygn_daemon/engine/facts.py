"""The facts that take only a look: the hour, a project's own rules, and output left in a file."""

import asyncio
import os
import time
from functools import lru_cache
from pathlib import Path

from msgspec import structs

from metaygn_daemon.engine.survey import Survey
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.events import Event, EventKind, ToolResult
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.settings.guard import ProjectSettings
from metaygn_daemon.session import background
from metaygn_daemon.store.project_settings import load_project_settings

MOST_OUTPUT_BYTES = 10 << 20


def gather(session: Session, event: Event) -> Facts:
    if event.kind is EventKind.PROMPT:
        return Facts(local_hour=time.localtime(event.time).tm_hour)
    if event.call is None or not session.project:
        return Facts()
    rules, warning = _project_rules(session.project)
    return Facts(project_rules=rules, warning=warning)


async def with_full_output(session: Session, event: Event, survey: Survey) -> tuple[Event, int]:
    """A runner's verdict comes last, which is the part that a client leaves out of a long output.

    Also returns how many characters were read.
    """
    results, added = list(event.results), 0
    for index, result in enumerate(results):
        is_check = index in survey.cut_checks or background.find(session.ledger, result.ends)
        if is_check and result.output_file:
            results[index] = await asyncio.to_thread(_read_output, result)
            added += len(results[index].output)
    if not added:
        return event, 0
    return structs.replace(event, results=tuple(results)), added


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


def _project_rules(project: str) -> tuple[ProjectSettings | None, str]:
    path = f"{project}/.metaygn.toml"
    return _load_rules(project, _modified_at(path)) if os.access(path, os.F_OK) else (None, "")


@lru_cache(maxsize=32)
def _load_rules(project: str, _modified_at: float) -> tuple[ProjectSettings | None, str]:
    try:
        return load_project_settings(Path(project)), ""
    except BadInputError as error:
        return None, f"the project's own rules are not in force: {str(error).rstrip('.')}"
