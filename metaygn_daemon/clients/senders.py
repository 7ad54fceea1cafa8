"""Whose payload is this? Other clients run Claude Code's hooks as their own."""

from collections.abc import Callable
from typing import Any

from metaygn_daemon.clients import Client, claude_code, copilot, fields

ECHOES_REMEMBERED = 64


class Senders:
    """Sorts out the payloads that reach the daemon."""

    def __init__(self, client_of_session: Callable[[str], str | None]) -> None:
        self._client_of_session = client_of_session
        self._heard: dict[int, str] = {}  # the route by which each of Copilot's latest payloads came

    def of(self, route: Client, payload: dict[str, Any], body: bytes) -> Client | None:
        """None for a payload that is not to be judged."""
        if route is claude_code:
            if "cursor_version" in payload:
                return None  # its tools and results have other names, so every verdict would be a guess
            if not self._is_copilots(payload):
                return route
        elif route is not copilot:
            return route
        return None if self._is_echo(route, body) else copilot

    def _is_copilots(self, payload: dict[str, Any]) -> bool:
        if copilot.recognises(payload):
            return True
        # Claude Code sends no timestamp, which spares its events the look-up.
        if "timestamp" not in payload:
            return False
        return self._client_of_session(fields.name(payload, "session_id")) == copilot.NAME

    def _is_echo(self, route: Client, body: bytes) -> bool:
        """Copilot gives its own hooks and Claude Code's the same bytes, with the time to the millisecond."""
        key = hash(body)
        if self._heard.pop(key, route.NAME) != route.NAME:
            return True
        self._heard[key] = route.NAME
        if len(self._heard) > ECHOES_REMEMBERED:
            del self._heard[next(iter(self._heard))]
        return False
