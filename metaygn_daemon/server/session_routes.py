"""Reading sessions and their events."""

import sqlite3
import time
from typing import Annotated, Any

from aiohttp import web
from msgspec import Meta, Struct

from metaygn_daemon.coach import calibration
from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.model.session import Phase, Session
from metaygn_daemon.reports.overview import session_ids_starting
from metaygn_daemon.reports.search import subject_of
from metaygn_daemon.reports.session_status import is_over, standing
from metaygn_daemon.server.http import DATABASE, ENGINE, json_response, query_as, read
from metaygn_daemon.session import checks, fatigue, instructions, lifecycle
from metaygn_daemon.session.recap import full_ledger
from metaygn_daemon.session.verdict import verdict_of
from metaygn_daemon.store.history import StoredHistory
from metaygn_daemon.store.journal import Journal
from metaygn_daemon.store.learning import Learning

routes = web.RouteTableDef()


class Page(Struct):
    limit: Annotated[int, Meta(ge=1, le=1000)] = 50
    cursor: Annotated[int, Meta(ge=0, lt=2**62)] | None = None


class SessionsPage(Page):
    prefix: Annotated[str, Meta(min_length=1)] | None = None  # of an id; the answer is then one page


class LedgerQuery(Struct):
    session_id: str = ""
    project: str = ""


@routes.get("/api/sessions")
async def list_sessions(request: web.Request) -> web.Response:
    page = query_as(request, SessionsPage)

    def query(connection: sqlite3.Connection) -> dict[str, Any]:
        journal = Journal(connection)
        if page.prefix:
            ids = session_ids_starting(connection, page.prefix, page.limit)
            return {"sessions": [describe(journal.get(found), connection) for found in ids], "next": None}
        found = journal.page(page.limit + 1, page.cursor)
        return {
            "sessions": [describe(session, connection) for _, session in found[: page.limit]],
            "next": str(found[page.limit - 1][0]) if len(found) > page.limit else None,
        }

    return json_response(await read(request, query))


@routes.get("/api/sessions/{session_id:[^/]+}")
async def show_session(request: web.Request) -> web.Response:
    session = request.app[ENGINE].journal.get(request.match_info["session_id"])
    return json_response(describe(session, request.app[DATABASE]))


@routes.get("/api/sessions/{session_id:[^/]+}/events")
async def list_events(request: web.Request) -> web.Response:
    page = query_as(request, Page)
    session = request.app[ENGINE].journal.get(request.match_info["session_id"])
    events = await read(request, lambda db: Journal(db).events(session.id, page.limit + 1, page.cursor))
    return json_response(
        {"events": events[-page.limit :], "next": str(events[1].id) if len(events) > page.limit else None}
    )


@routes.get("/api/sessions/{session_id:[^/]+}/successor")
async def show_successor(request: web.Request) -> web.Response:
    """An MCP server knows only the session that started it, and outlasts that one's clearing."""
    journal, session_id = request.app[ENGINE].journal, request.match_info["session_id"]
    session = journal.find(session_id)
    successor = session and lifecycle.successor_of(session, journal.beside(session))
    return json_response({"session_id": successor.id if successor else session_id})


@routes.get("/api/ledger")
async def show_ledger(request: web.Request) -> web.Response:
    query, journal = query_as(request, LedgerQuery), request.app[ENGINE].journal
    if (session := journal.find(query.session_id) or journal.latest_in(query.project)) is None:
        raise NotFoundError("MetaYGN has seen no session here. Check the hooks with `metaygn doctor`.")
    return json_response({"session_id": session.id, "text": full_ledger(session)})


def describe(session: Session, connection: sqlite3.Connection) -> dict[str, Any]:
    now, ledger, tracker = time.time(), session.ledger, session.calibration
    task, usage = ledger.task, StoredHistory(connection).usage(session.id, None)
    latest, verdict = next(reversed(ledger.checks), None), verdict_of(session)
    return {
        "id": session.id,
        "client": session.client,
        "project": session.project,
        "model": session.model,
        "demo": session.demo,
        "replayed": session.replayed,
        "state": Phase.ENDED if is_over(session, now) else session.phase,
        "standing": standing(connection, session, now),
        "verdict": verdict.trust,
        "started_at": session.started_at,
        "last_seen": session.last_seen,
        "event_count": session.event_count,
        "tokens": usage.total if usage else None,
        "teacher_usd": Learning(connection).teacher_spend(session.id),
        "subject": subject_of(connection, session),
        "goal": ledger.last_goal,
        "instructions": instructions.in_force(ledger),
        "task": task
        and {
            "type": task.type,
            "difficulty": task.difficulty,
            "competence": task.competence,
            "needs": task.needs,
            "open_episodes": len(task.episodes),
        },
        "last_check": latest
        and {
            "kind": latest.kind,
            "status": latest.status,
            "command": latest.command,
            "failing": next((red.failure.subject for red in latest.failures), ""),
            "stale": not checks.is_current(ledger, latest),
        },
        "vector": session.vector,
        "policy": session.policy,
        "plasticity_failure_count": session.plasticity_failure_count(),
        "calibration": {
            "entropy": calibration.entropy(tracker),
            "overconfident": calibration.is_overconfident(tracker),
            "plasticity_responsive": calibration.is_responsive(tracker),
        },
        "fatigue": {
            "score": fatigue.score(session.fatigue, now),
            "high_friction": fatigue.in_high_friction(session.fatigue, now),
            "plasticity_warnings": session.fatigue.plasticity_warnings,
        },
    }
