"""Show what MetaYGN would have said about past sessions.

PATHS are Claude Code transcripts or recorded hook payloads, as files or folders. Try
`metaygn replay ~/.claude/projects`. No daemon is needed, and nothing is stored without --record.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click
import orjson
from msgspec import structs

from metaygn_daemon.cli.output import json_option, progress_bar, tell
from metaygn_daemon.cli.replay_summary import Summary
from metaygn_daemon.clients.recordings import Damaged, Recorded, Spent, find_recordings, read_recording
from metaygn_daemon.engine.engine import Answer, Engine
from metaygn_daemon.engine.logs import log_to
from metaygn_daemon.engine.world import build_world
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.events import Event
from metaygn_daemon.model.text import counted
from metaygn_daemon.store.database import open_database, open_scratch_database
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.store.trajectories import TrajectoryLog


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@json_option
@click.option("--record", is_flag=True, help="Store the sessions, their lessons and their trajectories.")
def command(paths: tuple[Path, ...], as_json: bool, record: bool) -> None:
    log_to(None)
    summary = Summary()
    with ExitStack() as stack:
        replay = _Replay(stack, record=record)
        for item in _read(paths, show_progress=not (as_json and sys.stdout.isatty())):
            if isinstance(item, Spent):
                replay.engine_of(item.session_id).history.add_usage(item.session_id, [item.report])
                continue
            answer = replay.judge(item)
            summary.add(item.event, answer.verdict)
            if as_json:
                sys.stdout.buffer.write(
                    orjson.dumps(_line(item.event, answer), option=orjson.OPT_APPEND_NEWLINE)
                )
        if not summary.events:
            raise MetaygnError(
                "no events found. Give Claude Code transcripts or hook payloads, as JSON Lines."
            )
        if not as_json:
            summary.print()
        replay.finish()


class _Replay:
    def __init__(self, stack: ExitStack, *, record: bool) -> None:
        home = Home.locate()
        settings = load_settings(home)
        scratch = stack.enter_context(closing(open_scratch_database()))
        self._dry = Engine(build_world(home, settings, scratch), scratch, None)
        self._storing = None
        if record:
            stored = stack.enter_context(closing(open_database(home.database)))
            log = TrajectoryLog(stored, home, settings.trajectories)
            self._storing = Engine(build_world(home, settings, stored), stored, log)
        self._sessions: dict[str, Engine] = {}

    def engine_of(self, session_id: str) -> Engine:
        """A session that is already stored is not stored again."""
        if session_id not in self._sessions:
            storing = self._storing
            self._sessions[session_id] = (
                storing if storing and not storing.journal.find(session_id) else self._dry
            )
        return self._sessions[session_id]

    def judge(self, recorded: Recorded) -> Answer:
        client, event = recorded
        event = structs.replace(event, transcript=None)  # so that nothing is ever read from a recorded path
        engine = self.engine_of(event.session_id)
        facts = Facts(local_hour=None if event.time is None else time.localtime(event.time).tm_hour)
        return engine.judge(client, engine.session_of(event, str), event, facts)

    def finish(self) -> None:
        if (storing := self._storing) is None:
            return
        recorded = [session_id for session_id, engine in self._sessions.items() if engine is storing]
        sessions = 0
        for session in filter(None, map(storing.journal.find, recorded)):
            storing.end_task(session)
            sessions += 1
        if storing.recorder.fault:
            raise MetaygnError(f"the sessions could not be stored: {storing.recorder.fault}.")
        signed = sum(iter(storing.seal, 0))
        tell(f"Recorded {counted(sessions, 'session')} and signed {counted(signed, 'episode')}.")
        if known := len(self._sessions) - len(recorded):
            tell(f"Left out {counted(known, 'session')} that the database already has.")


def _read(paths: tuple[Path, ...], *, show_progress: bool) -> Iterator[Recorded | Spent]:
    files = find_recordings(paths)
    progress = progress_bar()
    progress.disable |= not show_progress
    with progress:
        bar = progress.add_task(
            "Replaying", total=sum(file.stat().st_size for file in files if file.exists())
        )
        for file in files:
            try:
                for item in read_recording(file, lambda size: progress.advance(bar, size)):
                    if isinstance(item, Damaged):
                        tell(f"{item.path}: line {item.line} skipped: {item.problem}")
                    else:
                        yield item
            except OSError as error:
                tell(f"{file} skipped: {error.strerror}")


def _line(event: Event, answer: Answer) -> dict[str, Any]:
    verdict, check = answer.verdict, answer.verdict.check
    call = event.call or (event.results[0].call if len(event.results) == 1 else None)
    return {
        "session_id": event.session_id,
        "event": event.name,
        "tool_use_id": call and call.id,
        "topology": verdict.topology,
        "stages": verdict.stages,
        "decision": verdict.decision,
        "guard": verdict.guard and structs.asdict(verdict.guard),
        "check": check
        and {"kind": check.kind, "status": check.status, "signatures": [f.signature for f in check.failures]},
        "interventions": [
            {"kind": item.kind, "text": item.text or item.notice} for item in verdict.interventions
        ],
        "plasticity_failure_count": verdict.plasticity_failure_count,
        "vector": structs.asdict(verdict.vector),
        "reply": answer.reply,
    }
