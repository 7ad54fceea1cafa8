"""Compare an edit that has failed again with the file that it was meant for."""

import asyncio
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.events import Event, FileEdit
from metaygn_daemon.model.session import Session
from metaygn_daemon.privacy.files import is_credential_file

MOST_BYTES = 1 << 20


async def with_mismatches(facts: Facts, session: Session, event: Event) -> Facts:
    if event.agent_id not in session.streaks or not session.project:
        return facts
    # The later edits of one call apply to what the earlier ones would have left.
    calls = [result.call for result in event.results if result.failed and len(result.call.edits) == 1]
    mismatches = {}
    for call in calls:
        with suppress(OSError, ValueError):
            mismatches[call.id or ""] = await asyncio.to_thread(_explain, call.edits[0], session.project)
    return structs.replace(facts, mismatches=mismatches)


def _explain(edit: FileEdit, project: str) -> str:
    from metaygn_daemon.coach import mismatch  # only a failing edit pays for RapidFuzz

    path = Path(edit.path).resolve()
    may_be_quoted = path.is_relative_to(Path(project).resolve()) and not is_credential_file(str(path))
    if not (edit.old and may_be_quoted and path.is_file()) or path.stat().st_size > MOST_BYTES:
        return ""
    return mismatch.explain(path.read_text("utf-8-sig"), edit.old, edit.new or "")
