"""A Claude Code transcript, retold as the hook payloads that the session would have sent."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from metaygn_daemon.clients import fields

Payload = dict[str, Any]

_NOT_TYPED = (
    "<command-",
    "<local-command-",
    "<bash-",
    "<system-reminder>",
    "[Request interrupted",
    "Caveat:",
)


def subagent_transcripts(transcript: Path) -> list[Path]:
    return sorted((transcript.with_suffix("") / "subagents").glob("*.jsonl"))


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

    def feed(self, line: Payload) -> Iterator[Payload]:
        if not fields.text(line, "sessionId"):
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

    def finish(self) -> Iterator[Payload]:
        if stop := self._stop:
            self._stop = None
            yield stop | {"background_tasks": sorted(self._in_background)}

    def _prompt(self, line: Payload, prompt: str) -> Iterator[Payload]:
        yield from self.finish()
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


def _payload(line: Payload, event: str, **more: Any) -> Payload:
    model = fields.text(fields.table(line, "message"), "model")
    return {
        "hook_event_name": event,
        "session_id": line["sessionId"],
        "agent_id": line.get("agentId") if line.get("isSidechain") else None,
        "cwd": line.get("cwd"),
        "timestamp": line.get("timestamp"),
        "model": None if model.startswith("<") else model,
        **more,
    }
