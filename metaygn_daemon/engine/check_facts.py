"""What the verifier needs from the disk: a project's declared checks, and the reports that a run wrote."""

import asyncio
import glob
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import structs

from metaygn_daemon.checks.commands import invocations
from metaygn_daemon.checks.declared import declare
from metaygn_daemon.checks.general import junit
from metaygn_daemon.checks.project_files import LOCK_FILES, TASK_FILES, WORKFLOWS
from metaygn_daemon.checks.reading import Reading
from metaygn_daemon.checks.utilities import UTILITIES
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.checks import DeclaredChecks
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.events import Event, EventKind, Place, ToolKind
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.settings.checks import CheckSettings
from metaygn_daemon.shell import Script, analyse, is_quick_to_analyse
from metaygn_daemon.shell.paths import is_within
from metaygn_daemon.store.project_settings import PROJECT_SETTINGS, load_project_settings

LARGEST_PROJECT_FILE = 256 << 10
MOST_WORKFLOWS = 20
MOST_FOLDERS = 4
MOST_REPORTS = 2000
MOST_REPORT_BYTES = 16 << 20
MOST_REMEMBERED = 200
CLOCK_TICK_SECONDS = 0.01  # by which a file's time can lag behind the clock

_Stamps = tuple[tuple[str, int, int], ...]  # of files: the path, the time and the size


class CheckFacts:
    def __init__(self) -> None:
        self._declared: dict[tuple[str, _Stamps], DeclaredChecks] = {}
        self._started: dict[tuple[str, str | None], float] = {}  # by session and call

    async def add_to(self, facts: Facts, session: Session, event: Event, place: Place) -> Facts:
        script = _script_of(event, place)
        runs_something = not script.programs <= UTILITIES
        if event.call:
            if runs_something:
                self._started[session.id, event.call.id] = time.time() - CLOCK_TICK_SECONDS
                _forget_oldest(self._started)
        elif event.kind is EventKind.STOP or session.ledger.background:
            runs_something = True
        if not (runs_something and session.project):
            return facts
        declared = await self.declared(place, (command.cwd for command in script.commands if command.cwd))
        report = None
        if len(event.results) == 1:
            since = self._started.pop((session.id, event.results[0].call.id), None)
            patterns = junit.report_patterns(invocations(script, declared))
            if since and patterns:
                report = await asyncio.to_thread(_read_reports, patterns, since)
        return structs.replace(facts, declared=declared, report=report)

    async def declared(self, place: Place, folders: Iterable[str]) -> DeclaredChecks:
        key = place.project, _stamps(place.project, folders)
        declared = self._declared.get(key)
        if declared is None:
            declared = await asyncio.to_thread(_declare, place, key[1])
            self._declared[key] = declared
            _forget_oldest(self._declared)
        return declared


def load_declared(place: Place) -> DeclaredChecks:
    """What the project's top folder declares. For callers outside the daemon."""
    return _declare(place, _stamps(place.project, ()))


def _script_of(event: Event, place: Place) -> Script:
    call = event.results[0].call if event.results else event.call
    if call and call.kind is ToolKind.SHELL and is_quick_to_analyse(call.command, place):
        return analyse(call.command, place)
    return Script()


def _forget_oldest(remembered: dict[Any, Any]) -> None:
    if len(remembered) > MOST_REMEMBERED:
        del remembered[next(iter(remembered))]


def _stamps(project: str, folders: Iterable[str]) -> _Stamps:
    if not os.path.isdir(project):  # it is on another machine, or in a container
        return ()
    inside = dict.fromkeys([project, *(folder for folder in folders if is_within(folder, project))])
    paths = [f"{folder}/{name}" for folder in islice(inside, MOST_FOLDERS) for name in TASK_FILES]
    paths += [f"{project}/{PROJECT_SETTINGS}", *sorted(_matches(project, WORKFLOWS))[:MOST_WORKFLOWS]]
    return tuple((path, status.st_mtime_ns, status.st_size) for path, status in _ordinary_files(paths))


def _matches(folder: str, pattern: str) -> Iterator[str]:
    if os.path.isdir(folder):
        yield from glob.iglob(f"{glob.escape(folder)}/{pattern}")


def _ordinary_files(paths: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
    for path in paths:
        try:
            if not os.access(path, os.F_OK):  # most are missing, and this says so without an exception
                continue
            status = os.stat(path)
        except (OSError, ValueError):
            continue
        if stat.S_ISREG(status.st_mode):
            yield path, status


def _declare(place: Place, stamps: _Stamps) -> DeclaredChecks:
    locks = (f"{place.project}/{name}" for name in LOCK_FILES)
    files = {path: "" for path, _ in _ordinary_files(locks)}
    for path, _, size in stamps:
        if size <= LARGEST_PROJECT_FILE:
            with suppress(OSError):
                files[path] = Path(path).read_text(encoding="utf-8", errors="replace")
    try:
        settings = load_project_settings(Path(place.project)).checks
    except BadInputError:
        settings = CheckSettings()  # the person is told when the guard looks for the same file's rules
    return declare(files, settings, place)


def _read_reports(patterns: list[tuple[str, str]], since: float) -> Reading | None:
    """All the reports that were written since then, or none: a part could leave out the failure."""
    paths = dict.fromkeys(path for folder, pattern in patterns for path in _matches(folder, pattern))
    fresh = {path: status.st_size for path, status in _ordinary_files(paths) if status.st_mtime >= since}
    if len(fresh) > MOST_REPORTS or sum(fresh.values()) > MOST_REPORT_BYTES:
        return None
    try:
        return junit.read([Path(path).read_bytes() for path in fresh])
    except OSError:
        return None
