"""A Claude Code transcript, retold as the hook payloads that the session would have sent."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from metaygn_daemon.clients import claude_code, fields
from metaygn_daemon.clients.history.items import Item, Spent, Transcript, Unknown, in_time_order
from metaygn_daemon.clients.history.lines import convert_lines
from metaygn_daemon.clients.install.claude_code import ClaudeCode
from metaygn_daemon.model.events import Event

Payload = dict[str, Any]

NAME = claude_code.NAME
PATTERNS: tuple[str, ...] = ("*.jsonl",)

# Any other line is bookkeeping, of which each version adds kinds, unless it holds a message.
_READ = ("user", "assistant", "system", "attachment")
_OPEN_WITHOUT_SESSION = ("summary", "file-history-snapshot")
_NOT_TYPED = (
    "<command-",
    "<local-command-",
    "<bash-",
    "<system-reminder>",
    "[Request interrupted",
    "Caveat:",
)


def usual_places() -> list[Path]:
    return [ClaudeCode.user_folder() / "projects"]


def identify(path: Path, opening: Payload) -> list[Transcript]:
    is_ours = "sessionId" in opening or opening.get("type") in _OPEN_WITHOUT_SESSION
    if not is_ours or "type" not in opening or "hook_event_name" in opening:
        return []
    if opening.get("isSidechain") is True:  # older versions keep these beside their parent's
        return [Transcript(NAME, path, parent_id=fields.name(opening, "sessionId"))]
    return [Transcript(NAME, path, path.stem, children=tuple(subagent_transcripts(path)))]


def read(transcript: Transcript) -> Iterator[Item]:
    paths = dict.fromkeys((transcript.path, *transcript.children))
    return in_time_order(map(_read_file, paths))


def read_messages(path: Path) -> Iterator[Item]:
    """Only the prompts, and everything that the model said as if it had stopped there."""

    def convert(line: Payload) -> Iterator[Event]:
        match spoken(line):
            case ("user", words):
                yield _event(_payload(line, "UserPromptSubmit", prompt=words))
            case (_, words):
                yield _event(_payload(line, "Stop", last_assistant_message=words))

    return convert_lines(path, convert)


def subagent_transcripts(transcript: Path) -> list[Path]:
    return sorted((transcript.with_suffix("") / "subagents").rglob("*.jsonl"))


def spoken(line: Payload) -> tuple[str, str] | None:
    """The role and the words of a line, if a person or the model said something in it."""
    role = line.get("type")
    if role not in ("user", "assistant") or line.get("isMeta") or line.get("isCompactSummary"):
        return None
    words = fields.content_text(fields.table(line, "message").get("content")).strip()
    return (role, words) if words and not words.startswith(_NOT_TYPED) else None


class TranscriptConverter:
    """Give it the lines in order, then call `finish`."""

    def __init__(self) -> None:
        self._calls: dict[str, Payload] = {}
        self._stop: Payload | None = None  # it was a stop only if no tool call follows
        self._in_background: set[str] = set()

    def convert(self, line: Payload) -> Iterator[Item]:
        if line.get("type") not in _READ:
            if "uuid" in line and fields.table(line, "message"):
                yield Unknown(NAME, fields.name(line, "type"))
            return
        if (report := claude_code.usage_in(line)) and (session_id := fields.name(line, "sessionId")):
            yield Spent(session_id, report)
        yield from map(_event, self._payloads(line))

    def finish(self) -> Iterator[Event]:
        return map(_event, self._stopped())

    def _payloads(self, line: Payload) -> Iterator[Payload]:
        if not 0 < len(fields.text(line, "sessionId")) <= fields.LONGEST_NAME:
            return
        if line.get("subtype") == "compact_boundary":
            yield _payload(line, "SessionStart", source="compact")
        said = None if line.get("isSidechain") else spoken(line)
        if said and said[0] == "user":
            yield from self._prompt(line, said[1])
        elif said and not line.get("isApiErrorMessage"):
            self._stop = _payload(line, "Stop", last_assistant_message=said[1])
        elif fields.text(queued := fields.table(line, "attachment"), "type") == "queued_command":
            yield from self._prompt(line, fields.content_text(queued.get("prompt")))
        for block in fields.tables(fields.table(line, "message"), "content"):
            if block.get("type") == "tool_use":
                yield self._call(line, block)
            elif block.get("type") == "tool_result":
                yield from self._result(line, block)

    def _stopped(self) -> Iterator[Payload]:
        if stop := self._stop:
            self._stop = None
            yield stop | {"background_tasks": sorted(self._in_background)}

    def _prompt(self, line: Payload, prompt: str) -> Iterator[Payload]:
        yield from self._stopped()
        self._in_background = {call_id for call_id in self._in_background if call_id not in prompt}
        yield _payload(line, "UserPromptSubmit", prompt=prompt)

    def _call(self, line: Payload, block: Payload) -> Payload:
        if not line.get("isSidechain"):
            self._stop = None
        call_id = fields.text(block, "id")
        call = {
            "tool_name": block.get("name"),
            "tool_input": fields.table(block, "input"),
            "tool_use_id": call_id,
        }
        self._calls[call_id] = call
        return _payload(line, "PreToolUse", **call)

    def _result(self, line: Payload, block: Payload) -> Iterator[Payload]:
        if (call := self._calls.pop(fields.text(block, "tool_use_id"), None)) is None:
            return
        shown, details = fields.content_text(block.get("content")), fields.table(line, "toolUseResult")
        if "backgroundTaskId" in details or details.get("status") == "async_launched":
            self._in_background.add(call["tool_use_id"])
        if not block.get("is_error"):
            yield _payload(line, "PostToolUse", **call, tool_response=details or shown)
        elif shown.startswith("Exit code "):
            yield _payload(line, "PostToolUseFailure", **call, error=shown)
        else:  # refused, or rejected before it ran
            yield _payload(line, "PostToolBatch", tool_calls=[call | {"tool_response": shown}])


def _read_file(path: Path) -> Iterator[Item]:
    converter = TranscriptConverter()
    yield from convert_lines(path, converter.convert)
    yield from converter.finish()


def _event(payload: Payload) -> Event:
    return claude_code.parse(payload, fields.timestamp(payload))


def _payload(line: Payload, event: str, **more: Any) -> Payload:
    model = fields.text(fields.table(line, "message"), "model")
    return {
        "hook_event_name": event,
        "session_id": line.get("sessionId"),
        "agent_id": line.get("agentId") if line.get("isSidechain") else None,
        "cwd": line.get("cwd"),
        "timestamp": line.get("timestamp"),
        "model": None if model.startswith("<") else model,
        **more,
    }
