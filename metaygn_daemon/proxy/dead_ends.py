"""Finding the attempts that a lock-in has made pointless, and the one-line stubs that stand for them."""

from collections.abc import Iterator
from dataclasses import dataclass

from metaygn_daemon.loop.records import COMMAND_CHARACTERS
from metaygn_daemon.model.episodes import VerifiableError
from metaygn_daemon.model.events import EditKind, FileEdit
from metaygn_daemon.model.session import OpenEpisode
from metaygn_daemon.model.text import quote
from metaygn_daemon.privacy.redact import excerpt
from metaygn_daemon.proxy.conversation import Conversation, Exchange, digest, text_of
from metaygn_daemon.proxy.patches import Edit, Part
from metaygn_daemon.proxy.standing import Standing
from metaygn_daemon.proxy.tools import NEW_TEXT, OLD_TEXT, WHOLE_TEXT, read_call, read_result, surely_applied

LABEL = "[MetaYGN pruned]"
_REASONING = f"{LABEL} The reasoning behind an attempt that failed."
_OVERWRITTEN = f"{LABEL} Text that a later edit replaced."
_NOT_APPLIED = f"{LABEL} Text of an edit that did not apply."
_CALL_FAILED = "The call failed"


@dataclass
class LockIn:
    latest: Exchange
    failure: str  # in a few words
    earlier: list[Exchange]  # the same failure before, the oldest first; never empty
    superseded: list[tuple[Exchange, str]]  # those of them that tell nothing more, each with its failure
    commands: frozenset[str | None] = frozenset()  # that the attempts in between ran


def find_lock_ins(conversation: Conversation, standing: Standing) -> list[LockIn]:
    """Those that the fresh results have brought about or prolonged."""
    found = [_of_episode(conversation, standing, episode) for episode in standing.episodes]
    return [lock_in for lock_in in (*found, _of_streak(conversation, standing)) if lock_in]


def stubs(conversation: Conversation, lock_in: LockIn, cwd: str) -> Iterator[Edit]:
    """The latest attempt stays whole, as do what was read and each edit that may still be in its file."""
    for exchange, failure in lock_in.superseded:
        text = f"{LABEL} {failure}. A later attempt shows the current output."
        yield from _stub(exchange, Part.RESULT, exchange.output, text)
    span = conversation.exchanges[lock_in.earlier[0].position : lock_in.latest.position + 1]
    calls = [read_call(conversation, exchange, cwd) for exchange in span]
    results = [read_result(call, e, flags_failures=False) for call, e in zip(calls, span, strict=True)]
    applied = [result.call.edits if surely_applied(result) else () for result in results]
    repeats = {exchange.position for exchange in lock_in.earlier[1:]}
    for index, (exchange, call) in enumerate(zip(span, calls, strict=True)):
        if exchange.position > lock_in.earlier[-1].position or exchange.asked_in == lock_in.latest.asked_in:
            break
        tried = (
            call.edits
            or exchange.position in repeats
            or excerpt(call.command, COMMAND_CHARACTERS) in lock_in.commands
        )
        if index and tried and not exchange.prompt:  # what follows a prompt may be an answer to the user
            reasoning = text_of(conversation.messages[exchange.asked_in])
            yield from _stub(exchange, Part.REASONING, reasoning, _REASONING)
        if call.edits and results[index].failed:
            yield from _arguments(conversation, exchange, NEW_TEXT + WHOLE_TEXT + OLD_TEXT, _NOT_APPLIED)
        elif applied[index] and any(
            _replaces(e, call.edits[0]) for edits in applied[index + 1 :] for e in edits
        ):
            yield from _arguments(conversation, exchange, NEW_TEXT + WHOLE_TEXT, _OVERWRITTEN)


def _of_episode(conversation: Conversation, standing: Standing, episode: OpenEpisode) -> LockIn | None:
    *rounds, last = episode.record.rounds
    latest = standing.exchanges.get(last.error.call_id)
    shown = {failure.signature for failure in episode.last_check.failures}
    level = max((episode.returns.get(signature, 0) for signature in shown), default=0)
    if (
        not latest
        or latest.answered_in < conversation.last_reply
        or level < standing.session.policy.lock_in_at
    ):
        return None
    earlier = [
        (exchange, round_.error)
        for round_ in rounds
        if (exchange := standing.exchanges.get(round_.error.call_id)) and exchange.position < latest.position
    ]
    if not earlier:
        return None
    # A wider run may be the only one that shows failures which are still there.
    elsewhere = {red.failure.signature for other in standing.episodes for red in other.red} - shown
    telling = {
        error.call_id
        for other in standing.episodes
        for error in (round_.error for round_ in other.record.rounds)
        if not elsewhere.isdisjoint(failure.signature for failure in error.failures)
    }
    return LockIn(
        latest,
        _in_brief(last.error),
        [exchange for exchange, _ in earlier],
        [(exchange, _in_brief(error)) for exchange, error in earlier if error.call_id not in telling],
        frozenset(action.command for round_ in rounds for action in round_.revision),
    )


def _of_streak(conversation: Conversation, standing: Standing) -> LockIn | None:
    streak = standing.session.streaks.get(standing.agent_id)
    if streak is None or streak.length <= standing.session.policy.lock_in_at:
        return None
    *earlier, latest = run = conversation.exchanges[-streak.length :]
    # Hooks may have reported parallel calls in another order, so the messages must bear the streak out.
    results = (read_result(read_call(conversation, e, "/"), e, flags_failures=False) for e in run)
    if not (earlier and all(result.failed for result in results)):
        return None
    return LockIn(latest, _CALL_FAILED, earlier, [(exchange, _CALL_FAILED) for exchange in earlier])


def _in_brief(error: VerifiableError) -> str:
    failure, *others = error.failures
    subject = quote(failure.subject, 70) if failure.subject else "The check"
    detail = f" with {quote(failure.message, 80)}" if failure.message else ""
    return f"{subject} failed{detail}{', among others' if others else ''}"


def _replaces(later: FileEdit, edit: FileEdit) -> bool:
    if later.path != edit.path:
        return False
    return later.kind is EditKind.WRITE or bool(edit.new and later.old and edit.new in later.old)


def _arguments(
    conversation: Conversation, exchange: Exchange, names: tuple[str, ...], text: str
) -> Iterator[Edit]:
    for name, value in conversation.arguments(exchange).items():
        if name in names and type(value) is str:
            yield from _stub(exchange, Part.ARGUMENT, value, text, name)


def _stub(exchange: Exchange, part: Part, original: str, text: str, argument: str = "") -> Iterator[Edit]:
    if len(text) < len(original):
        yield Edit(exchange.position, part, digest(original), text, argument=argument)
