"""Where a conversation stands: from its hook session, or by running its messages through the loop."""

import asyncio
import re
from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from metaygn_daemon.coach.ladder import ALARMS
from metaygn_daemon.loop import runner
from metaygn_daemon.loop.context import Facts, World
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.model.session import OpenEpisode, Session
from metaygn_daemon.model.text import well_formed
from metaygn_daemon.model.verdicts import Intervention, InterventionKind
from metaygn_daemon.proxy.conversation import Conversation, Exchange, encode
from metaygn_daemon.proxy.tools import read_call, read_result
from metaygn_daemon.session.lifecycle import has_judged
from metaygn_daemon.store import credentials

CLIENT = "proxy"
CONVERSATIONS_FOLLOWED = 32
MOST_CAUGHT_UP = 400  # exchanges, when a conversation is first met in its middle
_PASSED_ON = ALARMS | {InterventionKind.BUDGET}
_WORKING_FOLDER = re.compile(r'(?:working directory|cwd)[:>] ?(/[^\s"\\<]{1,500})', re.IGNORECASE)


@dataclass(frozen=True)
class Caller:
    session_id: str
    agent_id: str = ""
    is_claude_code: bool = False


@dataclass
class Standing:
    session: Session
    agent_id: str
    exchanges: dict[str | None, Exchange]  # by the ids that the session knows them by
    said: list[Intervention] = field(default_factory=list)  # about the fresh results, and due to the agent

    @property
    def episodes(self) -> list[OpenEpisode]:
        task = self.session.ledger.task
        return [e for e in task.episodes if e.record.agent_id == self.agent_id] if task else []


@dataclass
class _Followed:
    session: Session
    count: int = 0  # of the exchanges judged
    key: bytes = b""  # of the last one


class Standings:
    """The proxy's own sessions are never stored: each request holds all that it takes to rebuild one."""

    def __init__(self, world: World, hook_session: Callable[[str], Session | None]) -> None:
        self._world, self._hook_session = world, hook_session
        self._followed: OrderedDict[tuple[Caller, bytes], _Followed] = OrderedDict()

    async def of(self, conversation: Conversation, caller: Caller) -> Standing:
        session = self._hook_session(caller.session_id)
        by_id: dict[str | None, Exchange] = {exchange.id: exchange for exchange in conversation.exchanges}
        ids_repeat = len(by_id) < len(conversation.exchanges)
        if session and not ids_repeat and any(has_judged(session, e.id) for e in conversation.fresh):
            return Standing(session, caller.agent_id, by_id)
        return await self._follow(conversation, caller)

    async def _follow(self, conversation: Conversation, caller: Caller) -> Standing:
        exchanges, fresh_from = conversation.exchanges, conversation.fresh[0].position
        name = (caller, exchanges[0].key)
        followed = self._followed.pop(name, None)  # so that no other request can change it meanwhile
        if not (
            followed and followed.count <= fresh_from and exchanges[followed.count - 1].key == followed.key
        ):
            session = Session(id=caller.session_id, client=CLIENT, project=_working_folder(conversation))
            followed = _Followed(session)
        await asyncio.to_thread(credentials.learn, followed.session.project)  # a stub quotes its failure
        standing = Standing(followed.session, "", {str(e.position): e for e in exchanges})
        for exchange in exchanges[followed.count :][-MOST_CAUGHT_UP:]:
            for event in _events(conversation, exchange, followed.session, caller):
                step = runner.step(followed.session, event, self._world, Facts())
                if step.errors:
                    raise step.errors[0][1]
                if exchange.position >= fresh_from:
                    standing.said += [item for item in step.verdict.interventions if item.kind in _PASSED_ON]
            await asyncio.sleep(0)  # hooks share this thread
        followed.count, followed.key = len(exchanges), exchanges[-1].key
        self._followed[name] = followed
        if len(self._followed) > CONVERSATIONS_FOLLOWED:
            self._followed.popitem(last=False)
        return standing


def _events(
    conversation: Conversation, exchange: Exchange, session: Session, caller: Caller
) -> Iterator[Event]:
    """They have no time, since a request does not say when its messages were written."""
    if exchange.prompt:
        yield Event(client=CLIENT, name="stop", kind=EventKind.STOP, session_id=session.id)
        text = well_formed(exchange.prompt)
        yield Event(client=CLIENT, name="prompt", kind=EventKind.PROMPT, session_id=session.id, text=text)
    call = read_call(conversation, exchange, session.project)
    result = read_result(call, exchange, flags_failures=caller.is_claude_code)
    yield Event(
        client=CLIENT, name="result", kind=EventKind.TOOL_RESULT, session_id=session.id, results=(result,)
    )


def _working_folder(conversation: Conversation) -> str:
    """Most agents tell the model. Failing that, every path counts as the project's."""
    opening = conversation.messages[: conversation.exchanges[0].asked_in]
    found = _WORKING_FOLDER.search(encode([conversation.body.get("system"), opening]).decode())
    return (found[1].rstrip("./") if found else "") or "/"
