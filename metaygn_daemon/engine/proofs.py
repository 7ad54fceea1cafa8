"""The daemon's part in proofs: it starts one at a stop, where that is allowed, and brings each to the core.

Whoever makes a proof leaves it in a file, and the session's next event takes it from there.
"""

import asyncio
import os
import sys
from contextlib import suppress
from typing import NamedTuple

import msgspec
import structlog
from msgspec import structs

from metaygn_daemon.checks.file_roles import is_prose
from metaygn_daemon.engine.proof_worker import Job
from metaygn_daemon.engine.proving import request_for
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.model.proof import Proof, ProofResult
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.trust import Trust
from metaygn_daemon.model.workspace import WorkspaceFacts
from metaygn_daemon.proving import approvals, store
from metaygn_daemon.session.net_change import changed_code
from metaygn_daemon.session.verdict import verdict_of
from metaygn_daemon.store.home import Home

log = structlog.get_logger()

SPARE_SECONDS = 1.5  # of the hook's deadline, for judging the stop
MOST_REMEMBERED = 1000  # sessions


class _Started(NamedTuple):
    subject: tuple[str, object]  # the snapshot and the approval
    task: asyncio.Task[None]
    answered: asyncio.Event


class Proofs:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._started: dict[str, _Started] = {}  # by session
        self._entered: dict[str, int] = {}  # by session: the time of a file that holds nothing new

    async def add_to(self, facts: Facts, session: Session, event: Event, deadline: float) -> Facts:
        workspace = facts.workspace
        if workspace is None or workspace.gap:
            return facts
        if event.kind is EventKind.STOP and not event.awaits_agents:
            answered = self._start_if_due(session, workspace, facts)
            if answered:
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(deadline - SPARE_SECONDS):
                        await answered.wait()
        proofs = await self._new_proofs(session)
        return structs.replace(facts, proofs=proofs) if proofs else facts

    async def close(self) -> None:
        while self._started:
            _, started = self._started.popitem()
            started.task.cancel()
            await asyncio.wait([started.task])

    async def _new_proofs(self, session: Session) -> tuple[Proof, ...]:
        try:
            written_at = os.stat(store.proofs_file(self._home, session.project, session.id)).st_mtime_ns
        except OSError:
            return ()
        if self._entered.get(session.id) == written_at:
            return ()
        proofs = await asyncio.to_thread(store.new_proofs, self._home, session)
        if not proofs:
            if len(self._entered) >= MOST_REMEMBERED:
                self._entered.clear()
            self._entered[session.id] = written_at
        return proofs

    def _start_if_due(
        self, session: Session, workspace: WorkspaceFacts, facts: Facts
    ) -> asyncio.Event | None:
        """One content gets one try, and one wait."""
        approval = approvals.approval_of(self._home, session.project)
        if approval is None or not _lacks_evidence(session, workspace):
            return None
        subject, earlier = (workspace.snapshot, approval), self._started.pop(session.id, None)
        if earlier and earlier.subject == subject:
            self._started[session.id] = earlier
            return None
        if earlier:
            earlier.task.cancel()
        commands = [command for command, _ in approval.commands]
        request = request_for(session, commands, "", workspace.snapshot, facts.declared, approval.options)
        job = Job(str(self._home.data), str(self._home.config), request, approval.variables)
        answered = asyncio.Event()
        self._started[session.id] = _Started(subject, asyncio.create_task(_run(job, answered)), answered)
        if len(self._started) > MOST_REMEMBERED:
            self._started.pop(next(iter(self._started))).task.cancel()
        return answered


def _lacks_evidence(session: Session, workspace: WorkspaceFacts) -> bool:
    """The stop's own snapshot may hold changes that the session has yet to enter."""
    pending = [change for change in workspace.changes if not change.ignored and not is_prose(change.path)]
    if pending:
        return any(change.call for change in pending) or bool(changed_code(session.ledger))
    return verdict_of(session).trust is Trust.UNPROVEN


async def _run(job: Job, answered: asyncio.Event) -> None:
    """A failure is worth the wait for the thorough proof, which names the call that caused it."""
    try:
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", Job.__module__, stdin=pipe, stdout=pipe, stderr=pipe, cwd="/"
        )
        assert process.stdin
        assert process.stdout
        assert process.stderr
        try:
            process.stdin.write(msgspec.json.encode(job) + b"\n")
            async for line in process.stdout:
                if line.decode().strip() != ProofResult.FAILING:
                    answered.set()
            complaint = await process.stderr.read()
            if await process.wait():
                log.error("a proof could not be made", error=complaint.decode(errors="replace")[-2000:])
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    except OSError as error:
        log.error("a proof could not be started", error=str(error))
    finally:
        answered.set()
