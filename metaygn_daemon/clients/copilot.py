"""GitHub Copilot CLI's hook payloads and replies. They have Claude Code's names, and little else of it."""

import os
import re
import time as clock
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from metaygn_daemon.clients import fields
from metaygn_daemon.clients.abilities import ABILITIES
from metaygn_daemon.clients.apply_patch import patch_edits
from metaygn_daemon.clients.asking import as_able
from metaygn_daemon.clients.transcript_tail import newest_first
from metaygn_daemon.model.effects import Usage, UsageReport
from metaygn_daemon.model.events import (
    EditKind,
    Event,
    EventKind,
    FileEdit,
    ToolCall,
    ToolKind,
    ToolResult,
    in_powershell,
)
from metaygn_daemon.model.verdicts import Verdict

NAME = "copilot"

_KINDS = {
    "SessionStart": EventKind.SESSION_START,
    "UserPromptSubmit": EventKind.PROMPT,
    "PreToolUse": EventKind.TOOL_CALL,
    "PostToolUse": EventKind.TOOL_RESULT,
    "PostToolUseFailure": EventKind.TOOL_RESULT,
    "Notification": EventKind.WAITING,
    "Stop": EventKind.STOP,
    "SubagentStop": EventKind.SUBAGENT_STOP,
    "SessionEnd": EventKind.SESSION_END,
}
EVENTS = tuple(_KINDS)
FLUSH_SECONDS = 1.5  # it writes its transcript about 0.1 s late
POLL_SECONDS = 0.02

_OWN_FIELDS = ("tool_result", "initial_prompt", "parent_agent_id", "hookName", "sessionId")
_OWN_ARGUMENTS = ("old_str", "file_text", "initial_wait", "shellId")
_QUESTIONS = ("permission_prompt", "elicitation_dialog")
_NOT_TYPED = ("[MetaYGN ", "<system_notification>")  # a refused stop comes back as a prompt
_FILE_NAME = re.compile(r"[\w-]+")
_ENDED = re.compile(
    r"<(?:detached command with )?shellId: ([^\n<>]{1,100}) completed with exit code (-?\d{1,6})>"
)
_RUNNING = re.compile(
    r"<command (?:started in (?:detached )?background )?with shellId: ([^\s<>]{1,100})"
    r"(?:>| is still running| moved to background)"
)
_SAVED_TO = re.compile(r"Output too large to read at once \([^\n)]{1,30}\)\. Saved to: (/[^\n]{1,4000})\n")


def user_folder() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or "~/.copilot").expanduser().absolute()


def recognises(payload: dict[str, Any]) -> bool:
    """A prompt, and a plain command that is about to run, look just like Claude Code's."""
    arguments = payload.get("tool_input")
    if isinstance(arguments, str) and arguments.startswith("*** Begin Patch"):
        return True
    is_built_in = payload.get("tool_name") in ("Bash", "Edit", "Write", "read_bash")
    if is_built_in and not fields.table(payload, "tool_input").keys().isdisjoint(_OWN_ARGUMENTS):
        return True
    if payload.get("source") == "new" or fields.text(payload, "transcript_path").endswith("/events.jsonl"):
        return True
    return not payload.keys().isdisjoint(_OWN_FIELDS)


def parse(payload: dict[str, Any], time: float | None) -> Event:
    if "sessionId" in payload:  # two of its events keep to its other naming
        payload = {"session_id": payload["sessionId"], "hook_event_name": payload.get("hookName")} | payload
    name, cwd = fields.required_name(payload, "hook_event_name"), fields.folder(payload, "cwd")
    kind, agent_id = _kind(name, payload), fields.name(payload, "agent_id")
    session_id = fields.required_name(payload, "session_id")
    if kind is EventKind.STOP:
        time = fields.timestamp(payload) or time  # by which `completed` finds it in the transcript
    text = fields.text(payload, "prompt" if kind is EventKind.PROMPT else "last_assistant_message")
    return Event(
        client=NAME,
        name=name,
        kind=kind,
        session_id=fields.name(payload, "parent_agent_id") or session_id,
        agent_id=agent_id,
        cwd=cwd,
        time=time,
        model=fields.name(payload, "model") or None,
        transcript=fields.folder(payload, "transcript_path") or None,
        text=text,
        skill=_skill(payload, kind, text),
        resumed=kind is EventKind.SESSION_START and payload.get("source") == "resume",
        can_ask=ABILITIES[NAME].asks,
        call=_call(payload, cwd) if kind is EventKind.TOOL_CALL else None,
        results=(_result(payload, cwd),) if kind is EventKind.TOOL_RESULT else (),
    )


def completed(event: Event) -> Event:
    """Only the transcript has the last message, and only a stop says where the transcript is."""
    if event.kind is EventKind.PROMPT and _FILE_NAME.fullmatch(event.session_id):
        return replace(
            event, transcript=str(user_folder() / "session-state" / event.session_id / "events.jsonl")
        )
    if event.kind is not EventKind.STOP or event.text or not os.path.isfile(event.transcript or ""):
        return event
    deadline = clock.monotonic() + FLUSH_SECONDS
    while not _transcript_has_reached(event):
        if clock.monotonic() > deadline:
            return event  # an earlier message must not be taken for the last
        clock.sleep(POLL_SECONDS)
    for line in newest_first(event.transcript, '"assistant.message"'):
        if line.get("type") == "assistant.message" and "agentId" not in line:
            said = fields.table(line, "data")
            return replace(event, text=fields.text(said, "content"), model=fields.name(said, "model") or None)
    return event


def reply(event: Event, verdict: Verdict) -> dict[str, Any]:
    """It drops context that is nested as Claude Code's is, and shows the person only progress lines."""
    verdict = as_able(NAME, verdict)
    answer: dict[str, Any] = {}
    if verdict.guard:
        answer = permission(verdict.guard.verdict, verdict.guard.message)
    elif verdict.refuses_stop:
        answer = {"decision": "block", "reason": verdict.message}
    elif verdict.message:
        answer = {"additionalContext": verdict.message}
    notice = f"{verdict.allow_once_notice}\n{verdict.notice}".strip()
    if notice:
        answer["progress"] = progress(notice)
    return answer


def permission(decision: str, reason: str) -> dict[str, Any]:
    return {"permissionDecision": decision, "permissionDecisionReason": reason}


def progress(notice: str) -> dict[str, Any]:
    return {"type": "progress", "message": notice}


def usage_in(transcript_line: dict[str, Any]) -> UsageReport | None:
    line_id = fields.name(transcript_line, "id")
    if transcript_line.get("type") != "session.usage_record" or not line_id:
        return None
    usage = fields.table(fields.table(transcript_line, "data"), "usage")
    read, output, cache_read, cache_write = (
        fields.count(usage, f"{name}Tokens") for name in ("input", "output", "cacheRead", "cacheWrite")
    )
    spent = Usage(max(0, read - cache_read - cache_write), output, cache_read, cache_write)
    return UsageReport(line_id, fields.timestamp(transcript_line), spent)


def _kind(name: str, payload: dict[str, Any]) -> EventKind:
    kind = _KINDS.get(name, EventKind.OTHER)
    if kind in (EventKind.PROMPT, EventKind.STOP) and fields.text(payload, "agent_id"):
        return EventKind.OTHER  # a subagent's brief, and a stop that SubagentStop repeats
    if kind is EventKind.PROMPT and fields.text(payload, "prompt").startswith(_NOT_TYPED):
        return EventKind.OTHER
    if kind is EventKind.WAITING and payload.get("notification_type") not in _QUESTIONS:
        return EventKind.OTHER
    return kind


def _transcript_has_reached(stop: Event) -> bool:
    """It notes each hook there as it starts it."""
    for line in newest_first(stop.transcript, '"agentStop"'):
        if line.get("type") == "hook.start" and "agentId" not in line:
            began = fields.timestamp(fields.table(fields.table(line, "data"), "input")) or 0
            return began > (stop.time or 0) - 0.001
    return False


def _skill(payload: dict[str, Any], kind: EventKind, text: str) -> str:
    if kind is EventKind.TOOL_RESULT and payload.get("tool_name") in ("skill", "Skill"):
        return fields.skill_named(fields.text(fields.table(payload, "tool_input"), "skill"))
    return fields.skill_named(text, "/") if kind is EventKind.PROMPT else ""


def _call(payload: dict[str, Any], cwd: str) -> ToolCall:
    name, patch = fields.required_name(payload, "tool_name"), fields.text(payload, "tool_input")
    call_id = fields.name(payload, "tool_use_id") or None  # only its transcript has them
    if patch and name in ("Edit", "apply_patch"):
        return ToolCall(
            name, ToolKind.EDIT, call_id, edits=patch_edits(patch, cwd), arguments={"patch": patch}
        )
    arguments = fields.required_table(payload, "tool_input")
    call = ToolCall(name, ToolKind.OTHER, call_id, arguments=arguments, delegates=name in ("Agent", "Task"))
    paths = _paths(arguments, cwd)
    if name == "Bash":
        return replace(call, kind=ToolKind.SHELL, command=fields.text(arguments, "command"))
    if name == "powershell":
        return replace(call, kind=ToolKind.SHELL, command=in_powershell(fields.text(arguments, "command")))
    if name in ("Edit", "Write"):
        return replace(call, kind=ToolKind.EDIT, edits=tuple(_edit(path, arguments) for path in paths))
    if name == "Read":
        return replace(call, kind=ToolKind.READ, reads=paths, reads_whole="view_range" not in arguments)
    if name in ("Grep", "rg"):
        glob = fields.text(arguments, "glob")
        return replace(
            call,
            kind=ToolKind.READ,
            reads=paths,
            file_filter="" if glob.startswith("!") else glob,
            names_only=arguments.get("output_mode") != "content",
        )
    if name == "Glob":
        return replace(call, kind=ToolKind.READ)
    server, hyphen, tool = name.partition("-")  # none of its own tools has one
    if hyphen:
        return replace(call, name=f"mcp__{server}__{tool}", kind=ToolKind.MCP)
    return call


def _paths(arguments: dict[str, Any], cwd: str) -> tuple[str, ...]:
    named = arguments.get("path") or arguments.get("paths")
    paths = named if type(named) is list else [named]
    return tuple(fields.absolute(path, cwd) for path in paths if path and type(path) is str)


def _edit(path: str, arguments: dict[str, Any]) -> FileEdit:
    if "file_text" in arguments:
        return FileEdit(path, EditKind.WRITE, new=fields.text(arguments, "file_text"))
    return FileEdit(
        path, EditKind.MODIFY, fields.text(arguments, "old_str"), fields.text(arguments, "new_str")
    )


def _result(payload: dict[str, Any], cwd: str) -> ToolResult:
    call, result = _call(payload, cwd), fields.table(payload, "tool_result")
    output, outcome = fields.text(result, "text_result_for_llm"), result.get("result_type")
    if payload["hook_event_name"] == "PostToolUseFailure" or outcome == "failure":
        error = fields.text(payload, "error") or output
        return ToolResult(call, error, failed=True, unconfirmed=call.kind is ToolKind.SHELL)
    if outcome != "success":
        return ToolResult(call, output, unconfirmed=True)
    if call.kind is ToolKind.SHELL or call.name == "read_bash":
        return _shell_result(call, output)
    return ToolResult(call, "" if call.kind is ToolKind.EDIT else output)


def _shell_result(call: ToolCall, shown: str) -> ToolResult:
    """It calls every command a success. Its own last line says how the command ended, or that it has not."""
    output, _, last_line = shown.rstrip().rpartition("\n")
    saved = _SAVED_TO.match(shown)
    result = ToolResult(call, output, output_file=saved[1] if saved else None)
    ended, running = _ENDED.fullmatch(last_line.strip()), _RUNNING.match(last_line)
    if ended and call.kind is ToolKind.SHELL:
        return replace(result, failed=ended[2] != "0", exit_code=int(ended[2]))
    if ended:
        return replace(result, exit_code=int(ended[2]), ends=(f"shell-{ended[1]}",))
    if running and call.kind is ToolKind.SHELL:
        return replace(result, in_background=True, known_as=(f"shell-{running[1]}",))
    return replace(result, output=shown)
