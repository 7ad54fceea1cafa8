"""Show what MetaYGN would have said about past sessions.

PATHS are clients' transcripts or recorded hook payloads, as files or folders. Without any, it reads all that
your coding agents have left on this machine. No daemon is needed, and nothing is stored without --record.
If it is interrupted, run it again: the summary goes on from where it was.
"""

import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import click
import orjson
from msgspec import structs

from metaygn_daemon.cli.output import json_option, progress_bar, show_json_lines, tell
from metaygn_daemon.cli.replay_progress import Outcome, Progress, key_of
from metaygn_daemon.cli.replay_summary import Gaps, Summary
from metaygn_daemon.clients.history import find_transcripts, payloads, usual_places
from metaygn_daemon.clients.history.items import Transcript
from metaygn_daemon.engine.engine import Answer, Engine
from metaygn_daemon.engine.logs import log_to
from metaygn_daemon.engine.replay import DryEngine, Judged, blank_engine, on_every_core, replay
from metaygn_daemon.engine.world import build_world
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.events import Event
from metaygn_daemon.model.text import counted
from metaygn_daemon.store import forgotten
from metaygn_daemon.store.database import open_database
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.store.trajectories import TrajectoryLog


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@json_option
@click.option("--record", is_flag=True, help="Store the sessions, their lessons and their trajectories.")
def command(paths: tuple[Path, ...], as_json: bool, record: bool) -> None:
    transcripts = find_transcripts(paths or usual_places())
    if not paths and not transcripts:
        raise MetaygnError("found no coding agent's sessions on this machine. Name a file or a folder.")
    if record:
        _record(transcripts, as_json=as_json)
    else:
        show_replay(transcripts, as_json=as_json)


def show_replay(transcripts: list[Transcript], *, as_json: bool = False) -> None:
    """Each transcript is judged by itself, on any core. Hook payloads are one stream, as for the daemon."""
    log_to(None)
    apart = [each for each in transcripts if each.importer != payloads.NAME]
    progress, finished = Progress(Home.locate()), {}
    if not as_json:
        finished = progress.load()
        apart.sort(key=Transcript.size, reverse=True)  # or the largest might be left to run alone at the end
        transcripts = apart + [each for each in transcripts if each.importer == payloads.NAME]
    earlier = {each: finished[key] for each in apart if (key := key_of(each)) in finished}
    if earlier:
        tell(f"Resuming after {counted(len(earlier), 'session')}.")
    shared = DryEngine()

    def outcomes(results: Iterator[Outcome]) -> Iterator[Outcome]:
        for transcript in transcripts:
            if transcript.importer == payloads.NAME:
                yield _judge(transcript, lambda _: shared, show_json_lines if as_json else None)
            elif transcript in earlier:
                yield earlier[transcript]
            else:
                outcome = next(results)
                if not as_json:
                    progress.save(outcome)
                yield outcome

    to_do = [each for each in apart if each not in earlier]
    with on_every_core(partial(_judge_apart, as_json=as_json), to_do) as results:
        _report(transcripts, outcomes(iter(results)), as_json=as_json)
    if not as_json:
        progress.finish()


def _judge_apart(transcript: Transcript, *, as_json: bool) -> Outcome:
    engine = blank_engine()
    lines: list[bytes] = []
    outcome = _judge(transcript, lambda _: engine, lines.append if as_json else None)
    outcome.lines = b"".join(lines)
    return outcome


def _judge(
    transcript: Transcript, engine_of: Callable[[str], Engine], write: Callable[[bytes], object] | None
) -> Outcome:
    outcome = Outcome(key_of(transcript), Summary(), Gaps())
    for item in replay(transcript, engine_of):
        if not isinstance(item, Judged):
            outcome.gaps.add(item)
            continue
        outcome.summary.add(item)
        if write:
            write(orjson.dumps(_line(item.event, item.answer), option=orjson.OPT_APPEND_NEWLINE))
    return outcome


def _report(transcripts: list[Transcript], outcomes: Iterable[Outcome], *, as_json: bool) -> None:
    summary, gaps = Summary(), Gaps()
    progress = progress_bar()
    progress.disable |= as_json and sys.stdout.isatty()
    with progress:
        bar = progress.add_task("Replaying", total=sum(map(Transcript.size, transcripts)))
        for transcript, outcome in zip(transcripts, outcomes, strict=True):
            show_json_lines(outcome.lines)
            summary.merge(outcome.summary)
            gaps.merge(outcome.gaps)
            progress.advance(bar, transcript.size())
    gaps.tell()
    if not summary.events:
        raise MetaygnError("no events found. Give a client's transcripts, or hook payloads as JSON Lines.")
    if not as_json:
        summary.print()


def _record(transcripts: list[Transcript], *, as_json: bool) -> None:
    """One after another, since the database has one writer and a session learns from those before it."""
    log_to(None)
    home, dry = Home.locate(), DryEngine()
    settings = load_settings(home)
    engines: dict[str, Engine] = {}
    with closing(open_database(home.database)) as stored:
        log = TrajectoryLog(stored, home, settings.trajectories)
        storing = Engine(build_world(home, settings, stored), stored, log)

        def engine_of(session_id: str) -> Engine:
            """What is already stored is not stored again. An interrupted recording goes on after it."""
            if engines.get(session_id) is not storing:
                kept, passed = storing.journal.find(session_id), dry.journal.find(session_id)
                caught_up = kept and passed and kept.replayed and passed.event_count >= kept.event_count
                engines[session_id] = storing if kept is None or caught_up else dry
            return engines[session_id]

        write = show_json_lines if as_json else None
        _report(transcripts, (_judge(each, engine_of, write) for each in transcripts), as_json=as_json)
        recorded = [session_id for session_id, engine in engines.items() if engine is storing]
        _finish_recording(storing, recorded)
    if known := len(engines) - len(recorded):
        tell(f"Left out {counted(known, 'session')} that the database already has.")
    for session_id in sorted(forgotten.among(home, "session", recorded)):
        tell(
            f"This has brought back a session that you removed. Run: metaygn forget {shlex.quote(session_id)}"
        )


def _finish_recording(storing: Engine, session_ids: list[str]) -> None:
    sessions = 0
    for session in filter(None, map(storing.journal.find, session_ids)):
        storing.end_task(session)
        sessions += 1
    if storing.recorder.fault:
        raise MetaygnError(f"the sessions could not be stored: {storing.recorder.fault}.")
    signed = sum(iter(storing.seal, 0))
    tell(f"Recorded {counted(sessions, 'session')} and signed {counted(signed, 'episode')}.")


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
