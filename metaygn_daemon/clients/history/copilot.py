"""GitHub Copilot CLI's session logs, in which subagents' lines stand among the session's own."""

from collections.abc import Iterator
from pathlib import Path

from metaygn_daemon.clients import copilot, fields
from metaygn_daemon.clients.history.items import Item, Spent, Transcript, Unknown
from metaygn_daemon.clients.history.lines import Json, convert_lines
from metaygn_daemon.model.events import Event

NAME = copilot.NAME
PATTERNS: tuple[str, ...] = ("events.jsonl",)

# The log has the names that the model uses, and hooks get Claude Code's.
_HOOK_NAMES = {
    "bash": "Bash",
    "view": "Read",
    "edit": "Edit",
    "create": "Write",
    "grep": "Grep",
    "glob": "Glob",
    "task": "Agent",
}
_BOOKKEEPING = ("abort", "assistant", "hook", "permission", "session", "skill", "subagent", "system", "tool")


def usual_places() -> list[Path]:
    return [copilot.user_folder() / "session-state"]


def identify(path: Path, opening: Json) -> list[Transcript]:
    session_id = fields.name(fields.table(opening, "data"), "sessionId")
    if opening.get("type") != "session.start" or not session_id:
        return []
    return [Transcript(NAME, path, session_id)]


def read(transcript: Transcript) -> Iterator[Item]:
    converter = _Converter(transcript.session_id)
    yield from convert_lines(transcript.path, converter.convert)
    yield from converter.finish()


class _Converter:
    def __init__(self, session_id: str) -> None:
        self._session_id, self._folder = session_id, ""
        self._calls: dict[str, Json] = {}
        self._stop: Event | None = None  # it was a stop only if no tool call follows

    def convert(self, line: Json) -> Iterator[Item]:
        kind, data = fields.name(line, "type"), fields.table(line, "data")
        is_main_agent = "agentId" not in line
        if kind in ("session.start", "session.resume", "session.context_changed"):
            self._folder = fields.folder(fields.table(data, "context") or data, "cwd") or self._folder
        elif kind == "user.message":
            if is_main_agent:
                yield from self.finish()
                yield self._event(line, "UserPromptSubmit", prompt=fields.text(data, "content"))
        elif kind == "assistant.message" and is_main_agent:
            said = self._event(line, "Stop", last_assistant_message=fields.text(data, "content"))
            self._stop = None if data.get("toolRequests") else said
        elif kind == "tool.execution_start":
            yield self._call(line, data)
        elif kind == "tool.execution_complete":
            yield from self._result(line, data)
        elif report := copilot.usage_in(line):
            yield Spent(self._session_id, report)
        elif kind.partition(".")[0] not in _BOOKKEEPING:
            yield Unknown(NAME, kind)

    def finish(self) -> Iterator[Event]:
        if self._stop:
            yield self._stop
        self._stop = None

    def _call(self, line: Json, data: Json) -> Event:
        name, call_id = fields.name(data, "toolName"), fields.name(data, "toolCallId")
        arguments = fields.table(data, "arguments")
        if name == "apply_patch":
            patch = fields.text(data, "arguments") or fields.text(arguments, "input")
            call: Json = {"tool_name": "Edit", "tool_input": patch or arguments}
        else:
            call = {"tool_name": _HOOK_NAMES.get(name, name), "tool_input": arguments}
        # The line's id, since some local models give every call the same one.
        self._calls[call_id] = call | {"tool_use_id": fields.name(line, "id") or call_id}
        return self._event(line, "PreToolUse", **self._calls[call_id])

    def _result(self, line: Json, data: Json) -> Iterator[Event]:
        call = self._calls.pop(fields.name(data, "toolCallId"), None)
        if call is None:
            return
        error = fields.table(data, "error")
        if data.get("success") is True:
            shown = fields.text(fields.table(data, "result"), "content")
            result = {"result_type": "success", "text_result_for_llm": shown}
        else:
            outcome = "denied" if error.get("code") in ("denied", "rejected") else "failure"
            result = {"result_type": outcome, "text_result_for_llm": fields.text(error, "message")}
        yield self._event(line, "PostToolUse", **call, tool_result=result)

    def _event(self, line: Json, name: str, **more: object) -> Event:
        payload = {
            "hook_event_name": name,
            "session_id": self._session_id,
            "agent_id": line.get("agentId"),
            "cwd": self._folder,
            "model": fields.table(line, "data").get("model"),
            **more,
        }
        return copilot.parse(payload, fields.timestamp(line))
