"""The text of `metaygn statusline`. It is made here so that the command need not even parse JSON."""

import time

from aiohttp import web

from metaygn_daemon.clients import claude_code
from metaygn_daemon.model.checks import Status
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.payloads import parse_object
from metaygn_daemon.model.session import Session
from metaygn_daemon.reports.session_status import State, standing
from metaygn_daemon.server.dashboard.metrics import is_unsaved
from metaygn_daemon.server.http import BACKGROUND, DATABASE, ENGINE, read_body
from metaygn_daemon.session import checks, fatigue, findings
from metaygn_daemon.session.net_change import changed_code

_RED, _GREEN, _YELLOW, _DIM = 31, 32, 33, 2
_COLOURS = {State.STUCK: _RED, State.UNVERIFIED: _YELLOW, State.VERIFIED: _GREEN}

Part = tuple[str, int]

routes = web.RouteTableDef()


@routes.post("/api/dashboard/statusline")
async def show_status_line(request: web.Request) -> web.Response:
    line = status_line(request.app, await read_body(request), plain="plain" in request.query)
    return web.Response(text=line)


def status_line(app: web.Application, body: bytes, *, plain: bool) -> str:
    """It holds only our own words, never an agent's or a tool's."""
    engine, now = app[ENGINE], time.time()
    try:
        payload = parse_object(body.strip() or b"{}")
    except BadInputError:
        return "MetaYGN expects the client's JSON on standard input\n"
    session_id = payload.get("session_id")
    parts: list[Part] = []
    if not isinstance(session_id, str):
        parts.append(("running", _DIM))
    elif (session := engine.journal.find(session_id)) is None:
        parts.append(("no events from this session yet", _DIM))
    else:
        app[BACKGROUND].hear_total_cost(session.id, claude_code.total_cost_in(payload), now)
        stands = standing(app[DATABASE], session, now)
        quiet = stands.state in (State.IDLE, State.WAITING)  # the person can see that for themselves
        parts.append(("watching" if quiet else stands.label.lower(), _COLOURS.get(stands.state, _DIM)))
        if findings.tampering(session.ledger):
            parts.append(("tampered", _RED))
        parts += _evidence(session)
        if fatigue.in_high_friction(session.fatigue, now):
            parts.append(("high friction", _YELLOW))
    if is_unsaved(engine) or engine.faults.by_stage:
        parts.append(("fault: run `metaygn doctor`", _RED))
    line = " · ".join(text if plain else f"\x1b[{colour}m{text}\x1b[0m" for text, colour in parts)
    return f"MetaYGN {line}\n"


def _evidence(session: Session) -> list[Part]:
    ledger = session.ledger
    if not ledger.checks:
        return [("edits not checked", _YELLOW)] if changed_code(ledger) else []
    parts = []
    for kind, evidence in sorted(checks.latest(ledger).items()):
        if evidence.status is Status.FAILED:
            parts.append((f"✗ {kind}", _RED))
        elif not checks.is_current(ledger, evidence):
            parts.append((f"{kind} stale", _YELLOW))
        else:
            parts.append((f"✓ {kind}", _GREEN) if evidence.status is Status.PASSED else (f"? {kind}", _DIM))
    if level := session.plasticity_failure_count():
        parts.append((f"same failure ×{level + 1}", _RED))
    return parts
