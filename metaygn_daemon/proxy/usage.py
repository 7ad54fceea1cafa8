"""Reading the token counts out of a response as it goes by."""

import re
import uuid
from contextlib import suppress

import msgspec

from metaygn_daemon.model.effects import Usage, UsageReport
from metaygn_daemon.model.text import well_formed
from metaygn_daemon.proxy import codings
from metaygn_daemon.proxy.conversation import Json, decode

MOST_HELD_BYTES = 4 << 20  # of one line of a stream, or of a whole answer; past it, the count is given up
_HAS_USAGE = re.compile(rb'"usage"\s{0,8}:\s{0,8}\{')
_EVENT_END = re.compile(rb"(?<=\n\n)|(?<=\r\n\r\n)")


def asking_for_usage(body: bytes) -> bytes | None:
    """A stream of chat completions has its usage only on request. None if there is no need to add one."""
    try:
        request = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
        is_streamed = decode(bytes(request.get("stream", b"false"))) is True
        options = decode(bytes(request.get("stream_options", b"null"))) or {}
    except (ValueError, RecursionError):
        return None
    if not is_streamed or type(options) is not dict or options.get("include_usage") is True:
        return None
    return msgspec.json.encode({**request, "stream_options": options | {"include_usage": True}})


class UsageChunkFilter:
    """Takes out the chunk that only we asked for. It has no choices, which a client may not expect."""

    def __init__(self) -> None:
        self._held = b""

    def feed(self, piece: bytes) -> bytes:
        """An empty piece ends the stream."""
        *events, self._held = _EVENT_END.split(self._held + piece)
        if not piece or len(self._held) > MOST_HELD_BYTES:
            events.append(self._held)
            self._held = b""
        return b"".join(event for event in events if not _is_only_usage(event))


def _is_only_usage(event: bytes) -> bool:
    if not (event.startswith(b"data:") and _HAS_USAGE.search(event)):
        return False
    try:
        chunk = decode(event.removeprefix(b"data:"))
    except (ValueError, RecursionError):
        return False
    return type(chunk) is dict and not chunk.get("choices") and "error" not in chunk


class UsageMeter:
    def __init__(self, *, streamed: bool, content_encoding: str = "") -> None:
        self._streamed = streamed
        self._decode = codings.decoder(content_encoding)
        self._held = bytearray()
        self._message_id = ""
        self._counts: dict[str, int] = {}

    def feed(self, piece: bytes) -> None:
        if self._decode is None:
            return
        try:
            piece = self._decode(piece)
        except codings.UNREADABLE:
            self._decode = None
            return
        if self._streamed and (end := piece.rfind(b"\n") + 1):
            self._read_lines(bytes(self._held) + piece[:end])
            self._held[:] = piece[end:]
        else:
            self._held += piece
        if len(self._held) > MOST_HELD_BYTES:
            self._decode, self._held = None, bytearray()

    def report(self, now: float) -> UsageReport | None:
        """What was counted by the end, or by the point where the stream was cut."""
        (self._read_lines if self._streamed else self._read)(bytes(self._held))
        count = self._counts.get
        if "prompt_tokens" in self._counts:  # OpenAI's includes what was cached
            cached = min(count("cached_tokens", 0), count("prompt_tokens", 0))
            usage = Usage(count("prompt_tokens", 0) - cached, count("completion_tokens", 0), cached)
        else:
            names = ("input", "output", "cache_read_input", "cache_creation_input")
            usage = Usage(*(count(f"{name}_tokens", 0) for name in (*names, "ephemeral_1h_input")))
        # Some local servers draw their ids from a thousand numbers, and only a transcript's need to match.
        message_id = self._message_id if "input_tokens" in self._counts else ""
        return UsageReport(message_id or uuid.uuid4().hex, now, usage) if usage.total else None

    def _read_lines(self, lines: bytes) -> None:
        if _HAS_USAGE.search(lines):
            for line in lines.splitlines():
                if line.startswith(b"data:") and _HAS_USAGE.search(line):
                    self._read(line.removeprefix(b"data:"))

    def _read(self, data: bytes) -> None:
        with suppress(ValueError, RecursionError):
            event = decode(data)
            message = _inner(event, "message") or event
            usage = _inner(message, "usage")
            details = _inner(usage, "prompt_tokens_details") | _inner(usage, "cache_creation")
            for name, value in (usage | details).items():
                if type(value) is int and 0 <= value < 2**40:  # counts are cumulative
                    self._counts[name] = max(value, self._counts.get(name, 0))
            if usage and type(message.get("id")) is str:
                self._message_id = well_formed(message["id"][:256])


def _inner(holder: object, name: str) -> Json:
    value = holder.get(name) if type(holder) is dict else None
    return value if type(value) is dict else {}
