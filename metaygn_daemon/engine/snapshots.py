"""When snapshots are taken, and which of them a hook waits for.

| Event                                   | Snapshot of        | The hook waits           |
|-----------------------------------------|--------------------|--------------------------|
| A read, or its result                   | nothing            | no                       |
| An editing tool, before and after       | the files it names | yes                      |
| A command that can write, before        | everything         | yes                      |
| The same, after                         | everything         | only in a small project  |
| A line that edits and checks, after     | everything         | yes                      |
| A prompt or a stop                      | everything         | yes                      |
| The session's start                     | everything         | no                       |

What a hook did not wait for reaches the core with the session's next event. Each project has a thread of its
own, which takes its snapshots in the order of the events.
"""

import asyncio
import os
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import NamedTuple, TypeVar

import structlog
from msgspec import Struct, structs

from metaygn_daemon.engine.engine import Answer
from metaygn_daemon.engine.survey import Survey
from metaygn_daemon.model.checks import CheckKind, Status
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.events import Event, EventKind, ToolCall, ToolKind, ToolResult
from metaygn_daemon.model.session import PROBE_PREFIX, Session
from metaygn_daemon.model.settings.snapshots import SnapshotSettings
from metaygn_daemon.model.workspace import WorkspaceFacts
from metaygn_daemon.privacy.redact import excerpt
from metaygn_daemon.session import checks, findings
from metaygn_daemon.session.verdict import own_failures
from metaygn_daemon.store.home import Home
from metaygn_daemon.workspace import retention
from metaygn_daemon.workspace.recorder import LATE, Workspace
from metaygn_daemon.workspace.records import Moment, MomentKind
from metaygn_daemon.workspace.targets import Targets
from metaygn_daemon.workspace.undo import UNDONE_NAME

log = structlog.get_logger()
T = TypeVar("T")

WAIT_SECONDS = 1.7
CALL_SECONDS = 1.9  # before and after together
STOP_SECONDS = 5  # the agent has finished, and the verdict needs the whole truth
SMALL_PROJECT = 1000  # files. Looking at them all takes about as long as handing the work to a thread
# One tick of the clock that stamps files, so that what is written after the reply is later than the result.
TICK_SECONDS = 0.004
IDLE_SECONDS = 30 * 60
LABEL_CHARACTERS = 200
BEHIND = "the snapshot is late"
_EXPECTED = (OSError, sqlite3.Error, MetaygnError)


class Seen(NamedTuple):
    facts: WorkspaceFacts | None = None
    warning: str = ""


class _Follower(Struct):
    """What is remembered of a session between its events."""

    facts: WorkspaceFacts = WorkspaceFacts(snapshot="")  # the latest, less the changes
    has_news: bool = True
    undone_at: int = 0
    waited: dict[str, float] = {}  # the seconds before each running call, by its id
    made_up: dict[int, str] = {}  # ids of running calls that came without one


class _Project:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.followers: dict[str, _Follower] = {}
        self.used_at = time.monotonic()
        self.jobs = 0
        self.size = 0
        self.is_closing = False
        self._thread = ThreadPoolExecutor(1, "snapshots")
        self._undone = str(workspace.store / UNDONE_NAME)

    def submit(self, work: Callable[[Workspace], T]) -> asyncio.Future[T]:
        self.jobs += 1
        self.used_at = time.monotonic()
        future = asyncio.wrap_future(self._thread.submit(work, self.workspace))
        future.add_done_callback(self._note_done)
        return future

    def undone_at(self) -> int:
        try:
            return os.stat(self._undone).st_mtime_ns
        except OSError:
            return 0

    async def close(self) -> None:
        self.is_closing = True
        await self.submit(Workspace.close)
        self._thread.shutdown(wait=False)

    def _note_done(self, future: asyncio.Future[T]) -> None:
        self.jobs -= 1
        error = None if future.cancelled() else future.exception()
        if isinstance(error, _EXPECTED):
            log.warning("no snapshot could be taken", error=str(error))
        elif error:
            log.error("snapshots failed", exc_info=error)


class Snapshots:
    def __init__(self, home: Home, settings: SnapshotSettings) -> None:
        self.home, self._settings = home, settings
        self._projects: dict[str, _Project] = {}

    def covers(self, session: Session) -> bool:
        """A project that is not on this machine has no snapshots. One that a call has deleted still does."""
        if not self._settings.enabled or session.id.startswith(PROBE_PREFIX):
            return False
        return session.project in self._projects or os.access(f"{session.project or os.devnull}/", os.X_OK)

    def turn_off(self) -> None:
        self._settings = structs.replace(self._settings, enabled=False)

    def with_call_ids(self, session: Session, event: Event) -> Event:
        """For a client that gives none: a result gets the id of the latest call that was just like it."""
        unnamed = [call for call in event.calls if not call.id and call.kind is not ToolKind.READ]
        if not unnamed or not self.covers(session):
            return event
        made_up, fresh = self._follower(session).made_up, f"call-{session.event_count + 1}"
        if event.call:
            made_up[_likeness(event.call)] = fresh
            return structs.replace(event, call=structs.replace(event.call, id=fresh))
        results = []
        for index, result in enumerate(event.results):
            call_id = result.call.id or made_up.pop(_likeness(result.call), f"{fresh}.{index}")
            results.append(structs.replace(result, call=structs.replace(result.call, id=call_id)))
        return structs.replace(event, results=tuple(results))

    async def observe(self, session: Session, event: Event, survey: Survey) -> Seen:
        """Take the snapshot that this event calls for, and tell what the session has not heard yet."""
        if event.kind is EventKind.PROMPT:
            return await self._mark(session, MomentKind.PROMPT, event.text, WAIT_SECONDS)
        if event.kind is EventKind.STOP:
            return await self._mark(
                session, MomentKind.STOP, "", STOP_SECONDS, pending=event.background_pending
            )
        if event.kind is EventKind.SESSION_START:
            return await self._mark(session, MomentKind.START, "", 0, pending=True)
        if event.kind is EventKind.SESSION_END and self._follower(session).waited:
            return await self._mark(session, MomentKind.STOP, "", 0)
        if event.kind in (EventKind.SUBAGENT_STOP, EventKind.BACKGROUND_DONE):
            return await self._take(session, Workspace.catch_up, WAIT_SECONDS)
        if event.call and survey.targets:
            return await self._before(session, event.call, survey.targets)
        follower = self._follower(session)
        ended = [result for result in event.results if result.call.id in follower.waited]
        if not ended and survey.targets:  # it was approved, or began while the daemon was down
            ended = list(event.results)
        if ended:
            return await self._after(session, ended, survey, event.time or time.time())
        return await self._without_looking(session)

    def hear(self, session: Session, event: Event, answer: Answer, _seconds: float) -> None:
        """Enter what the core made of an event."""
        project, verdict, session_id = self._projects.get(session.project), answer.verdict, session.id
        if project is None:
            return
        if event.call and event.call.id and verdict.guard:
            stopped = event.call.id
            # Only a result of its own will show that it ran: a batch reports refused calls too.
            self._follower(session).waited.pop(stopped, None)
            project.submit(lambda workspace: workspace.suspend(session_id, stopped))
        elif verdict.check and (passed := _green_call(session, event)):
            project.submit(lambda workspace: workspace.mark_green(session_id, passed))

    async def run(self, project: str, work: Callable[[Workspace], T], seconds: float = WAIT_SECONDS) -> T:
        """On the project's thread, after the snapshots that are due.

        Raises TimeoutError, but the work goes on.
        """
        async with asyncio.timeout(seconds):
            return await asyncio.shield(self._project(project).submit(work))

    async def sweep(self, now: float) -> None:
        for name, project in list(self._projects.items()):
            if not project.jobs and time.monotonic() - project.used_at > IDLE_SECONDS:
                del self._projects[name]
                await project.close()
        await asyncio.to_thread(retention.sweep, self.home, self._settings, now)

    async def forget(self, session_id: str, project: str) -> bool:
        """Give one or the other. Returns whether anything was stored."""
        for each in list(self._projects.values()):
            follower = each.followers.pop(session_id, None)
            if follower or each.workspace.root == project:
                await each.submit(Workspace.close)  # after any snapshot that is due, and would bring it back
        if project:
            return await asyncio.to_thread(retention.forget_project, self.home, project)
        return await asyncio.to_thread(self._forget_session, session_id)

    def _forget_session(self, session_id: str) -> bool:
        """The store keeps files as it last saw them, so it first sees which of the session's have gone."""
        for root in retention.projects_of(self.home, session_id):
            with suppress(*_EXPECTED), closing(Workspace(self.home, root, self._settings)) as workspace:
                workspace.catch_up()
        return retention.forget_session(self.home, session_id)

    async def close(self) -> None:
        while self._projects:
            await self._projects.popitem()[1].close()

    async def _mark(
        self, session: Session, kind: MomentKind, text: str, seconds: float, *, pending: bool = False
    ) -> Seen:
        """Unless work is `pending`, a call that has not reported by now was refused or interrupted."""
        session_id = session.id
        if not pending:
            self._follower(session).waited.clear()
            self._follower(session).made_up.clear()

        def mark(workspace: Workspace) -> None:
            workspace.mark(session_id, kind, excerpt(text, LABEL_CHARACTERS), ends_calls=not pending)

        return await self._take(session, mark, seconds, gap=BEHIND if seconds else "")

    async def _before(self, session: Session, call: ToolCall, targets: Targets) -> Seen:
        began, moment = time.time(), _moment(session, call)

        def begin(workspace: Workspace) -> None:
            moment.label = _label(call, workspace.project)
            workspace.begin(moment, targets, deadline=began + WAIT_SECONDS)

        seen = await self._take(session, begin, WAIT_SECONDS, gap=LATE)
        self._follower(session).waited[call.id or ""] = time.time() - began
        return seen

    async def _after(self, session: Session, results: list[ToolResult], survey: Survey, now: float) -> Seen:
        waited = max(self._follower(session).waited.pop(result.call.id or "", 0) for result in results)
        targets = survey.targets or Targets()
        moments = [structs.replace(_moment(session, result.call), ended_at=now) for result in results]

        def end(workspace: Workspace) -> None:
            for moment, result in zip(moments, results, strict=True):
                moment.label = _label(result.call, workspace.project)
                workspace.end(moment, targets)

        is_needed_now = survey.edits_and_checks or not targets.anywhere
        if is_needed_now or self._project(session.project).size <= SMALL_PROJECT:
            return await self._take(session, end, max(CALL_SECONDS - waited, TICK_SECONDS))
        return await self._take(session, end, TICK_SECONDS, gap="")

    async def _without_looking(self, session: Session) -> Seen:
        project, follower = self._project(session.project), self._follower(session)
        has_news = follower.has_news or follower.undone_at != project.undone_at()
        if has_news and not project.jobs and project.workspace.store.exists():
            return await self._take(session, lambda _: None, WAIT_SECONDS)
        return Seen(follower.facts if follower.facts.snapshot else None)

    async def _take(
        self, session: Session, work: Callable[[Workspace], None], seconds: float, gap: str = BEHIND
    ) -> Seen:
        """`gap` is what the facts say if the work is not done in time. It goes on all the same."""
        project, follower = self._project(session.project), self._follower(session)
        session_id, cursor, undone_at = session.id, session.workspace_cursor, project.undone_at()

        def take(workspace: Workspace) -> tuple[WorkspaceFacts, bool]:
            with workspace.locked():
                work(workspace)
                project.size = workspace.tree.size
                return workspace.history.facts(session_id, cursor), workspace.history.contents.has_displaced()

        def follow_up(done: asyncio.Future[tuple[WorkspaceFacts, bool]]) -> None:
            if done.exception() is None:
                facts, has_displaced = done.result()
                follower.has_news = bool(facts.changes) or facts.snapshot != follower.facts.snapshot
                if has_displaced:
                    _rescue(project)

        future = project.submit(take)
        future.add_done_callback(follow_up)
        if seconds:
            await asyncio.wait([future], timeout=seconds)
        if not future.done():
            if not (gap or follower.facts.snapshot):
                return Seen()
            return Seen(structs.replace(follower.facts, gap=gap or follower.facts.gap))
        if error := future.exception():
            problem = f"no snapshot could be taken ({_reason(error)})"
            return Seen(structs.replace(follower.facts, gap=problem), f"{problem}, so undo may not work")
        facts = future.result()[0]
        follower.facts = structs.replace(facts, changes=(), restorations=())
        follower.has_news, follower.undone_at = False, undone_at
        return Seen(facts)

    def _project(self, name: str) -> _Project:
        if name not in self._projects:
            self._projects[name] = _Project(Workspace(self.home, name, self._settings))
        return self._projects[name]

    def _follower(self, session: Session) -> _Follower:
        followers = self._project(session.project).followers
        if session.id not in followers:
            followers[session.id] = _Follower()
        return followers[session.id]


def _rescue(project: _Project) -> None:
    """A batch at a time, with hooks' snapshots in between."""

    def go_on(done: asyncio.Future[bool]) -> None:
        if done.exception() is None and done.result():
            _rescue(project)

    if not project.is_closing:
        project.submit(Workspace.rescue).add_done_callback(go_on)


def _green_call(session: Session, event: Event) -> str | None:
    """The id of the event's call, if it passed a check of the present code and nothing else fails."""
    ledger, call_id = session.ledger, event.results[-1].call.id
    # A script that exits 0 shows nothing, and may be what broke the code.
    runs = (each for each in ledger.checks if each.call == call_id and each.kind is not CheckKind.SCRIPT)
    if not any(each.status is Status.PASSED and checks.is_current(ledger, each) for each in runs):
        return None
    return None if own_failures(ledger) or findings.tampering(ledger) else call_id


def _moment(session: Session, call: ToolCall) -> Moment:
    return Moment(session=session.id, kind=MomentKind.CALL, call=call.id or "", started_at=time.time())


def _label(call: ToolCall, project: str) -> str:
    paths = [edit.path.removeprefix(f"{project}/") for edit in call.edits[:5]]
    return excerpt(call.command or " ".join([call.name, *paths]), LABEL_CHARACTERS)


def _likeness(call: ToolCall) -> int:
    """A client may correct an edit's text before it applies it, but not its file."""
    return hash((call.name, call.command, *(edit.path for edit in call.edits)))


def _reason(error: BaseException) -> str:
    if isinstance(error, OSError):
        return error.strerror or str(error)
    return str(error) if isinstance(error, _EXPECTED) else type(error).__name__
