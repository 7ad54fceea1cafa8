"""The only layer that knows a client's field names. Each client is a module shaped like `Client`."""

from typing import Any, Protocol

from metaygn_daemon.clients import claude_code, codex, copilot, fields, gemini, opencode
from metaygn_daemon.model.effects import UsageReport
from metaygn_daemon.model.events import Event
from metaygn_daemon.model.verdicts import Verdict


class Client(Protocol):
    NAME: str

    def parse(self, payload: dict[str, Any], time: float | None) -> Event:
        """Raises BadInputError for a payload that lacks what the contract requires."""

    def completed(self, event: Event) -> Event:
        """With what only the live session's transcript says. Replay, which reads no such file, skips this.

        At a stop it is called in a thread, and may wait for the transcript.
        """

    def reply(self, event: Event, verdict: Verdict) -> dict[str, Any]: ...

    def usage_in(self, transcript_line: dict[str, Any]) -> UsageReport | None: ...


CLIENTS: dict[str, Client] = {
    claude_code.NAME: claude_code,
    codex.NAME: codex,
    gemini.NAME: gemini,
    copilot.NAME: copilot,
    opencode.NAME: opencode,
}


_ONLY_GEMINI_SENDS = frozenset({*gemini.EVENTS, "PreCompress"} - {*claude_code.EVENTS, "Notification"})


def client_of(payload: dict[str, Any]) -> Client:
    """Which client recorded this payload. Several begin and end a session alike, but for its transcript."""
    if fields.text(payload, "hook_event_name") in opencode.EVENTS:
        return opencode
    if copilot.recognises(payload):
        return copilot
    transcript = fields.text(payload, "transcript_path")
    if fields.text(payload, "hook_event_name") in _ONLY_GEMINI_SENDS or "/chats/session-" in transcript:
        return gemini
    is_codex = "turn_id" in payload and "prompt_id" not in payload
    if is_codex or "/rollout-" in transcript or payload.get("tool_name") == "apply_patch":
        return codex
    return claude_code
