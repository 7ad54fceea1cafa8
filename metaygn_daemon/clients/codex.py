"""Codex CLI's hook payloads and replies. They resemble Claude Code's, with differences that fail silently."""

import re
from typing import Any

from msgspec.structs import replace

from metaygn_daemon.clients import claude_code, fields
from metaygn_daemon.clients.abilities import ABILITIES
from metaygn_daemon.clients.apply_patch import patch_edits
from metaygn_daemon.clients.asking import as_able
from metaygn_daemon.clients.todos import with_todos
from metaygn_daemon.clients.transcript_tail import newest_first
from metaygn_daemon.model.effects import Usage, UsageReport
from metaygn_daemon.model.events import Event, EventKind, ToolCall, ToolKind, ToolResult
from metaygn_daemon.model.verdicts import Verdict

NAME = "codex"

_KINDS = {
    "SessionStart": EventKind.SESSION_START,
    "UserPromptSubmit": EventKind.PROMPT,
    "PreToolUse": EventKind.TOOL_CALL,
    "PostToolUse": EventKind.TOOL_RESULT,
    "PermissionRequest": EventKind.WAITING,
    "Stop": EventKind.STOP,
    "SubagentStop": EventKind.SUBAGENT_STOP,
    "SessionEnd": EventKind.SESSION_END,
}
EVENTS = tuple(_KINDS)
_STATUS = re.compile(r"Exit code: (-?\d{1,6})\nWall time: [^\n]{0,40}\n(?:Total [^\n]{0,40}\n)?Output:\n")


def parse(payload: dict[str, Any], time: float | None) -> Event:
    name = fields.required_name(payload, "hook_event_name")
    kind, cwd = _KINDS.get(name, EventKind.OTHER), fields.folder(payload, "cwd")
    text = fields.text(payload, "prompt" if kind is EventKind.PROMPT else "last_assistant_message")
    return Event(
        client=NAME,
        name=name,
        kind=kind,
        session_id=fields.required_name(payload, "session_id"),
        agent_id=fields.name(payload, "agent_id"),
        cwd=cwd,
        time=time,
        model=fields.name(payload, "model") or None,
        transcript=fields.folder(payload, "transcript_path") or None,
        text=text,
        skill=fields.skill_named(text, "$") if kind is EventKind.PROMPT else "",
        cleared=kind is EventKind.SESSION_START and payload.get("source") == "clear",
        resumed=kind is EventKind.SESSION_START and payload.get("source") in ("resume", "compact"),
        can_ask=ABILITIES[NAME].asks,
        pending_call=_call(payload, cwd) if fields.asks_permission(payload) else None,
        call=_call(payload, cwd) if kind is EventKind.TOOL_CALL else None,
        results=(_result(payload, cwd),) if kind is EventKind.TOOL_RESULT else (),
    )


def completed(event: Event) -> Event:
    """A command's exit code is only in the transcript."""
    result = event.results[0] if event.results else None
    if not (result and result.call.kind is ToolKind.SHELL and result.call.id):
        return event
    for line in newest_first(event.transcript, result.call.id):
        item = fields.table(fields.table(line, "payload"), "item")
        if item.get("id") == result.call.id and type(code := item.get("exit_code")) is int:
            return replace(event, results=(replace(result, exit_code=code, failed=code != 0),))
    return event


def reply(event: Event, verdict: Verdict) -> dict[str, Any]:
    """Codex runs a call that is answered with ask, or with a denial that has one key too many."""
    return claude_code.reply(event, as_able(NAME, verdict))


def usage_in(transcript_line: dict[str, Any]) -> UsageReport | None:
    info = fields.table(fields.table(transcript_line, "payload"), "info")
    usage = fields.table(info, "last_token_usage")
    if not usage:
        return None
    cached = fields.count(usage, "cached_input_tokens")
    spent = Usage(
        max(0, fields.count(usage, "input_tokens") - cached), fields.count(usage, "output_tokens"), cached
    )
    # A report has no id and is sometimes repeated, but the running total tells one from the next.
    total = fields.count(fields.table(info, "total_token_usage"), "total_tokens")
    return UsageReport(f"total-{total}", fields.timestamp(transcript_line), spent)


def _call(payload: dict[str, Any], cwd: str) -> ToolCall:
    name, arguments = fields.required_name(payload, "tool_name"), fields.required_table(payload, "tool_input")
    call_id, command = fields.name(payload, "tool_use_id") or None, fields.text(arguments, "command")
    if name == "Bash":
        return ToolCall(name, ToolKind.SHELL, call_id, command, arguments=arguments)
    if name == "apply_patch":
        return ToolCall(name, ToolKind.EDIT, call_id, edits=patch_edits(command, cwd), arguments=arguments)
    if name == "request_user_input":
        question = fields.questions(arguments)
        return ToolCall(name, ToolKind.OTHER, call_id, arguments=arguments, question=question)
    kind = ToolKind.MCP if name.startswith("mcp__") else ToolKind.OTHER
    return with_todos(ToolCall(name, kind, call_id, arguments=arguments))


def _result(payload: dict[str, Any], cwd: str) -> ToolResult:
    call, response = _call(payload, cwd), fields.table(payload, "tool_response")
    output = fields.content_text(response.get("content") if response else payload.get("tool_response"))
    if call.kind is ToolKind.EDIT and (status := _STATUS.match(output)):
        return ToolResult(call, output[status.end() :], status[1] != "0", int(status[1]))
    return ToolResult(call, output, failed=response.get("isError") is True)
