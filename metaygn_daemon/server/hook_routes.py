"""The route that agents' hooks post to. This is an event's whole path: parse, look around, judge, reply."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aiohttp import web

from metaygn_daemon.clients import CLIENTS, Client
from metaygn_daemon.engine import facts as lookout
from metaygn_daemon.engine.background import Background
from metaygn_daemon.engine.engine import Answer
from metaygn_daemon.engine.teacher import Teacher
from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.model.payloads import parse_object
from metaygn_daemon.model.session import PROBE_PREFIX, Session
from metaygn_daemon.server.http import ENGINE, json_response, read_body
from metaygn_daemon.store.projects import project_root

PATH = "/hooks/{client}"
BACKGROUND = web.AppKey("chores", Background)
# Each is called after an event is committed, with the seconds that it took. None may block.
LISTENERS = web.AppKey("listeners", list[Callable[[Session, Answer, float], None]])

routes = web.RouteTableDef()


@routes.post(PATH)
async def answer_hook(request: web.Request) -> web.Response:
    if (client := CLIENTS.get(request.match_info["client"])) is None:
        raise NotFoundError(f"Unknown client. The hook routes are /hooks/{', /hooks/'.join(CLIENTS)}.")
    body = await read_body(request)
    return json_response(await reply_to(request.app, client, body, demo=request.query_string == "demo"))


async def reply_to(
    app: web.Application, client: Client, body: bytes, *, demo: bool = False
) -> dict[str, Any]:
    began, engine = time.perf_counter(), app[ENGINE]
    event = client.completed(client.parse(parse_object(body), time.time()))
    demo = demo or event.session_id.startswith(PROBE_PREFIX)
    session = engine.session_of(event, _project_of, demo=demo)
    facts = await lookout.gather_facts(session, event, engine.world)
    event = await lookout.with_full_output(session, event, engine.world)
    step = engine.consider(session, event, facts)
    if step.consultation and engine.world.settings.teacher.enabled and not session.demo:
        await Teacher(engine.world.settings.teacher, engine.learning).improve(step, session.id)
    answer = engine.conclude(client, session, event, step)
    asyncio.get_running_loop().call_soon(_follow_up, app, session, event, answer, time.perf_counter() - began)
    return answer.reply


def _follow_up(app: web.Application, session: Session, event: Event, answer: Answer, seconds: float) -> None:
    """What the agent need not wait for."""
    budget = app[ENGINE].world.settings.budget
    if (
        answer.task_ended
        or event.kind is EventKind.STOP
        or (event.call and (budget.tokens or budget.cost_usd))
    ):
        app[BACKGROUND].catch_up(session)
    for listener in app[LISTENERS]:
        listener(session, answer, seconds)


def _project_of(cwd: str) -> str:
    return str(project_root(Path(cwd)))
