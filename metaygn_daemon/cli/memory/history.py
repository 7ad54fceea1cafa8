"""`metaygn memory ingest --history`: an entry for each task in the clients' past sessions."""

import hashlib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from metaygn_daemon.cli.memory.asking import ask
from metaygn_daemon.cli.memory.batches import Json
from metaygn_daemon.cli.output import progress_bar
from metaygn_daemon.cli.replay_summary import Gaps
from metaygn_daemon.clients.history.items import Transcript
from metaygn_daemon.engine.logs import log_to
from metaygn_daemon.engine.replay import Judged, blank_engine, on_every_core, replay
from metaygn_daemon.memory.notebook import record_of
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.recall import TASK_SOURCE
from metaygn_daemon.model.text import counted
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.projects import is_excluded, project_root, remote_address
from metaygn_daemon.store.settings_file import load_settings

_ENTRIES_AT_ONCE = 200
_OUTCOMES = ("added", "updated", "unchanged", "duplicate", "skipped")


class _Read(NamedTuple):
    digest: str
    entries: list[Json]
    gaps: Gaps


def ingest_history(transcripts: list[Transcript], *, force: bool = False) -> Counter[str]:
    """Counts entries, and under `unchanged` the sessions that were read before.

    A transcript is marked as read together with its entries, so an interrupted run has nothing to repair.
    """
    log_to(None)
    if not load_settings(Home.locate()).memory.tasks:
        raise BadInputError("`memory.tasks` is off, so tasks leave no entries. Turn it on first.")
    known = set() if force else set(ask("GET", "/sources")["transcripts"])
    new = [transcript for transcript in transcripts if _digest(transcript) not in known]
    new.sort(key=Transcript.size, reverse=True)
    outcomes = Counter(dict.fromkeys(_OUTCOMES, 0) | {"unchanged": len(transcripts) - len(new)})
    gaps = Gaps()
    waiting: list[_Read] = []
    with on_every_core(_read, new) as results, progress_bar() as progress:
        bar = progress.add_task("Remembering", total=sum(map(Transcript.size, new)))
        for transcript, read in zip(new, results, strict=True):
            gaps.merge(read.gaps)
            waiting.append(read)
            if sum(len(each.entries) + 1 for each in waiting) >= _ENTRIES_AT_ONCE or transcript is new[-1]:
                outcomes.update(_store(waiting, force=force))
                waiting = []
            progress.advance(bar, transcript.size())
    gaps.tell()
    return outcomes


def describe(outcomes: Counter[str], sessions: int) -> str:
    tasks = ", ".join(
        f"{outcomes[name]:,} {name}" for name in _OUTCOMES if outcomes[name] and name != "unchanged"
    )
    before = f", {outcomes['unchanged']:,} of them read before" if outcomes["unchanged"] else ""
    return f"Found {counted(sessions, 'session')}{before}. Tasks: {tasks or 'none new'}."


def _digest(transcript: Transcript) -> str:
    return hashlib.sha256(f"{transcript.name} {transcript.stamp()}".encode()).hexdigest()[:32]


def _read(transcript: Transcript) -> _Read:
    digest, engine, gaps = _digest(transcript), blank_engine(), Gaps()
    for item in replay(transcript, lambda _: engine):
        if not isinstance(item, Judged):
            gaps.add(item)
    excluded = engine.world.settings.trajectories.exclude_projects
    repository = remote_address(transcript.remote) or ""
    entries = [
        record_of(note) | {"project": str(project_root(Path(note.project))), "repository": repository}
        for note in engine.finish()
        if note.source.startswith(TASK_SOURCE) and not is_excluded(note.project, excluded)
    ]
    return _Read(digest, entries, gaps)


def _store(reads: list[_Read], *, force: bool) -> list[str]:
    entries = [entry for read in reads for entry in read.entries]
    outcomes = []
    for start in range(0, len(entries) + 1, _ENTRIES_AT_ONCE):
        body = {"entries": entries[start : start + _ENTRIES_AT_ONCE], "force": force}
        if start + _ENTRIES_AT_ONCE > len(entries):
            body["transcripts"] = [read.digest for read in reads]
        outcomes += [saved["outcome"] for saved in ask("POST", "/batch", body)["entries"]]
    return [outcome if outcome in _OUTCOMES else "skipped" for outcome in outcomes]
