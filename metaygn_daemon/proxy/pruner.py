"""One request's path through the pruner: decide about its newest turn once, then replay every decision."""

import sqlite3
import time
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from metaygn_daemon.loop.context import World
from metaygn_daemon.loop.stages.budget import CHARACTERS_PER_TOKEN
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.settings import BudgetSettings
from metaygn_daemon.proxy.conversation import Conversation, digest, encode, encode_edited
from metaygn_daemon.proxy.dialects import Api, Messages, read_conversation
from metaygn_daemon.proxy.faults import Faults
from metaygn_daemon.proxy.patches import Part, Patch, Rewrite, apply
from metaygn_daemon.proxy.planning import plan
from metaygn_daemon.proxy.standing import Caller, Standings
from metaygn_daemon.store.proxy_turns import ProxyTurns, Totals

CONVERSATIONS_KEPT, LARGEST_KEPT = 8, 2 << 20  # in memory only, to read their next requests sooner
_decode_patch = msgspec.json.Decoder(Patch).decode


class Pruned(NamedTuple):
    session_id: str
    body: bytes | None = None  # None where the client's own bytes are to go
    context_editing: bool = False


class Pruner:
    def __init__(
        self, world: World, connection: sqlite3.Connection, hook_session: Callable[[str], Session | None]
    ) -> None:
        self.faults = Faults()
        self._settings = world.settings
        self._turns = ProxyTurns(connection)
        self._standings = Standings(world, hook_session)
        self._latest: dict[Caller | None, Conversation] = {}  # the least recent first

    async def prune(self, api: Api, data: bytes, caller: Caller | None, *, counting: bool = False) -> Pruned:
        """Never raises. A request for `counting` tokens gets the edits made so far, and no new one."""
        pruned = Pruned(caller.session_id if caller else "")
        with self.faults.contained("replay"):
            if conversation := self._read(api, data, caller):
                caller = caller or _unnamed(conversation)
                decided = None
                if not counting:
                    with self.faults.contained("record"):
                        decided = await self._decide(conversation, caller)
                pruned, changes = self._replay(conversation, data, caller)
                if not counting:
                    with self.faults.contained("record"):
                        totals = _totals(conversation, len(data), changes, decided, self._settings.budget)
                        self._turns.count(self._settings.proxy.mode, totals)
        return pruned

    def _read(self, api: Api, data: bytes, caller: Caller | None) -> Conversation | None:
        conversation = read_conversation(api, data, self._latest.get(caller))
        if conversation and conversation.exchanges and len(data) <= LARGEST_KEPT:
            self._latest.pop(caller, None)
            self._latest[caller] = conversation
            for stale in list(self._latest)[:-CONVERSATIONS_KEPT]:
                del self._latest[stale]
        return conversation

    async def _decide(self, conversation: Conversation, caller: Caller) -> Patch | None:
        """A patch takes effect only through the database, so none is sent that could not be replayed."""
        if not conversation.fresh:
            return None
        root, anchor = conversation.exchanges[0].key, conversation.exchanges[-1].anchor
        if self._turns.was_sent(anchor, caller.session_id):
            return None
        patch = stored = None
        with self.faults.contained("prune"):
            standing = await self._standings.of(conversation, caller)
            earlier = [
                p for p in self._patches(conversation, caller) if p.position < conversation.fresh[0].position
            ]
            patch = plan(conversation, standing, earlier, self._settings)
            stored = msgspec.json.encode(patch) if patch else None
        added = self._turns.add(root, anchor, caller.session_id, stored, time.time())
        return patch if added and stored else None

    def _patches(self, conversation: Conversation, caller: Caller) -> list[Patch]:
        """Real edits outlive a switch to observing, since the cache and any signatures rest on them."""
        if not (exchanges := conversation.exchanges):
            return []
        observing = self._settings.proxy.mode == "observe"
        patches = [
            patch
            for anchor, stored in self._turns.patches(exchanges[0].key, caller.session_id).items()
            if (patch := _decode_patch(stored)).position < len(exchanges)
            and exchanges[patch.position].anchor == anchor
            and (observing or not patch.observed)
        ]
        return sorted(patches, key=lambda patch: patch.position)

    def _replay(
        self, conversation: Conversation, data: bytes, caller: Caller
    ) -> tuple[Pruned, list[Rewrite]]:
        patches, settings = self._patches(conversation, caller), self._settings.proxy
        real = [patch for patch in patches if not patch.observed]
        changes = apply(conversation, real)
        keep = max((patch.keep_results for patch in real), default=0) if settings.context_editing else 0
        asked = (
            bool(keep) and isinstance(conversation, Messages) and conversation.ask_for_context_editing(keep)
        )
        edited = {change.message for change in changes}
        body = encode_edited(conversation.body, data, edited) if edited or asked else None
        pruned = Pruned(caller.session_id, body, asked)
        if settings.mode == "observe":
            changes = apply(conversation, [patch for patch in patches if patch.observed])
        return pruned, changes


def _unnamed(conversation: Conversation) -> Caller:
    """Without a session header, a conversation is known by how it began."""
    beginning = f"{conversation.body.get('model')} {conversation.thinks} {conversation.opening}"
    return Caller(f"proxy-{digest(beginning).hex()}")


def _totals(
    conversation: Conversation,
    size: int,
    changes: list[Rewrite],
    decided: Patch | None,
    prices: BudgetSettings,
) -> Totals:
    """Old text is priced as a cache read. New text, and whatever follows a new stub, as a cache write."""
    last_reply, exchanges = conversation.last_reply, conversation.exchanges
    touched = (
        exchanges[edit.position].answered_in
        if edit.part is Part.RESULT
        else exchanges[edit.position].asked_in
        for edit in (decided.edits if decided else ())
    )
    rewritten = conversation.messages[min(touched, default=last_reply) : last_reply]
    rebilled = len(encode(rewritten)) if rewritten else 0
    saved = sum(
        (change.removed - change.added)
        * (prices.cache_read_factor if change.message < last_reply else prices.cache_write_factor)
        for change in changes
    )
    characters = (
        size,
        sum(change.removed for change in changes),
        sum(change.added for change in changes),
        rebilled,
        saved - rebilled * (prices.cache_write_factor - prices.cache_read_factor),
    )
    return Totals(1, int(bool(changes)), *(round(count / CHARACTERS_PER_TOKEN) for count in characters))
