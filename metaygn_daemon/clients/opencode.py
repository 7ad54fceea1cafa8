"""What hooks/opencode.js forwards from OpenCode, and the replies that it carries out.

A payload has the hook's or the bus event's name, its session, and OpenCode's own objects as they came.
"""

import re
from typing import Any

from msgspec.structs import replace

from metaygn_daemon.clients import fields
from metaygn_daemon.clients.abilities import ABILITIES
from metaygn_daemon.clients.apply_patch import patch_edits
from metaygn_daemon.clients.asking import as_able
from metaygn_daemon.clients.todos import with_todos
from metaygn_daemon.model.effects import Usage, UsageReport
from metaygn_daemon.model.events import (
    EditKind,
    Event,
    EventKind,
    FileEdit,
    Pause,
    ToolCall,
    ToolKind,
    ToolResult,
)
from metaygn_daemon.model.verdicts import Verdict

NAME = "opencode"

_KINDS = {
    "session.created": EventKind.SESSION_START,
    "session.compacted": EventKind.SESSION_START,
    "chat.message": EventKind.PROMPT,
    "tool.execute.before": EventKind.TOOL_CALL,
    "tool.execute.after": EventKind.TOOL_RESULT,
    "message.part.updated": EventKind.TOOL_RESULT,  # forwarded only for a call that failed
    "message.updated": EventKind.STOP,  # forwarded only when the model has finished a step
    "permission.asked": EventKind.WAITING,
    "session.error": EventKind.WAITING,
    "dispose": EventKind.SESSION_END,
}
EVENTS = tuple(_KINDS)
_OWN_TOOLS = ("list_mcp_", "read_mcp_", "plan_")  # any other name with an underscore is SERVER_TOOL
_NOT_RUN = ("[MetaYGN ", "The user rejected permission", "The user has specified a rule")
_ABORTED = "Tool execution aborted"
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.DOTALL)  # as `opencode run` passes a prompt on
_SHELL_NOTE = "\n\n<shell_metadata>"


def parse(payload: dict[str, Any], time: float | None) -> Event:
    name = fields.required_name(payload, "hook_event_name")
    kind, cwd, message = _kind(name, payload), fields.folder(payload, "cwd"), fields.table(payload, "message")
    text = _prompt(payload) if kind is EventKind.PROMPT else fields.text(payload, "text")
    folder = fields.text(fields.table(payload, "tool_input"), "workdir")
    if cwd and folder and payload.get("tool_name") == "bash":
        cwd = fields.absolute(folder, cwd)
    return Event(
        client=NAME,
        name=name,
        kind=kind,
        session_id=fields.required_name(payload, "session_id"),
        agent_id=fields.name(payload, "agent_id"),
        cwd=cwd,
        time=time,
        model=fields.name(message, "modelID") or None,
        text=text,
        skill=_skill(payload, kind),
        resumed=name == "session.compacted",
        can_ask=ABILITIES[NAME].asks,
        pause=Pause.ERROR if name == "session.error" else None,
        call=_call(payload, cwd) if kind is EventKind.TOOL_CALL else None,
        results=(_result(payload, cwd),) if kind is EventKind.TOOL_RESULT else (),
        usage=usage_of(message, time),
    )


def completed(event: Event) -> Event:
    return event


def reply(event: Event, verdict: Verdict) -> dict[str, Any]:
    verdict = as_able(NAME, verdict)
    answer: dict[str, Any] = {}
    if verdict.guard:
        answer = denial(verdict.guard.message)
    elif verdict.refuses_stop:
        answer = {"decision": "block", "reason": verdict.message}
    elif verdict.message:
        answer = {"additionalContext": verdict.message}
    notice = f"{verdict.allow_once_notice}\n{verdict.notice}".strip()
    if notice:
        answer["systemMessage"] = notice
    return answer


def denial(reason: str) -> dict[str, Any]:
    return {"decision": "deny", "reason": reason}


def usage_in(transcript_line: dict[str, Any]) -> UsageReport | None:
    """It keeps no transcript. Its events carry their usage."""
    return None


def usage_of(message: dict[str, Any], time: float | None) -> UsageReport | None:
    tokens, message_id = fields.table(message, "tokens"), fields.name(message, "id")
    if not (tokens and message_id):
        return None
    cache = fields.table(tokens, "cache")
    output = fields.count(tokens, "output") + fields.count(tokens, "reasoning")
    usage = Usage(
        fields.count(tokens, "input"), output, fields.count(cache, "read"), fields.count(cache, "write")
    )
    return UsageReport(message_id, time, usage, fields.amount(message, "cost"))


def _kind(name: str, payload: dict[str, Any]) -> EventKind:
    kind, is_subagent = _KINDS.get(name, EventKind.OTHER), bool(fields.text(payload, "agent_id"))
    if kind is EventKind.STOP:
        if not _ends_turn(payload):
            return EventKind.OTHER
        return EventKind.SUBAGENT_STOP if is_subagent else kind
    if kind in (EventKind.SESSION_START, EventKind.PROMPT) and is_subagent:
        return EventKind.OTHER
    if kind is EventKind.PROMPT and not _prompt(payload):
        return EventKind.OTHER
    return kind


def _ends_turn(payload: dict[str, Any]) -> bool:
    """By OpenCode's own rule: some providers say `stop` of a step that called a tool."""
    message = fields.table(payload, "message")
    if payload.get("called_tools") is True or message.get("summary") is True:
        return False
    return fields.text(message, "finish") not in ("", "tool-calls", "unknown", "error")


def _prompt(payload: dict[str, Any]) -> str:
    typed = [part for part in fields.tables(payload, "parts") if not part.get("synthetic")]
    prompt = fields.content_text(typed)
    quoted = _QUOTED.fullmatch(prompt)
    return quoted[1].replace('\\"', '"') if quoted else prompt


def _skill(payload: dict[str, Any], kind: EventKind) -> str:
    if kind is EventKind.TOOL_RESULT and payload.get("tool_name") == "skill":
        return fields.skill_named(fields.text(fields.table(payload, "tool_input"), "name"))
    return ""


def _call(payload: dict[str, Any], cwd: str) -> ToolCall:
    name, arguments = fields.required_name(payload, "tool_name"), fields.required_table(payload, "tool_input")
    call_id = fields.name(payload, "tool_use_id") or None
    call = ToolCall(name, ToolKind.OTHER, call_id, arguments=arguments, delegates=name == "task")
    path = fields.text(arguments, "filePath") or fields.text(arguments, "path")
    paths = (fields.absolute(path, cwd),) if path else ()
    if name == "bash":
        return replace(call, kind=ToolKind.SHELL, command=fields.text(arguments, "command"))
    if name in ("edit", "write"):
        return replace(call, kind=ToolKind.EDIT, edits=tuple(_edit(path, payload) for path in paths))
    if name == "apply_patch":
        return replace(call, kind=ToolKind.EDIT, edits=patch_edits(fields.text(arguments, "patchText"), cwd))
    if name == "read":
        is_whole = "limit" not in arguments and "offset" not in arguments
        return replace(call, kind=ToolKind.READ, reads=paths, reads_whole=is_whole)
    if name == "grep":
        glob = fields.text(arguments, "include")
        return replace(
            call, kind=ToolKind.READ, reads=paths, file_filter="" if glob.startswith("!") else glob
        )
    if name in ("glob", "list"):
        return replace(call, kind=ToolKind.READ)
    server, underscore, tool = name.partition("_")
    if underscore and not name.startswith(_OWN_TOOLS):
        return replace(call, name=f"mcp__{server}__{tool}", kind=ToolKind.MCP)
    return with_todos(call)


def _edit(path: str, payload: dict[str, Any]) -> FileEdit:
    arguments, details = payload["tool_input"], fields.table(fields.table(payload, "result"), "metadata")
    _, first_hunk, rest = fields.text(details, "diff").partition("\n@@")
    patch = (first_hunk + rest).strip("\n") or None
    old, new = fields.text(arguments, "oldString"), fields.text(arguments, "newString")
    if old:
        return FileEdit(path, EditKind.MODIFY, old, new, patch)
    return FileEdit(path, EditKind.WRITE, new=fields.text(arguments, "content") or new, patch=patch)


def _result(payload: dict[str, Any], cwd: str) -> ToolResult:
    call, result = _call(payload, cwd), fields.table(payload, "result")
    if "error" in result:
        error = fields.text(result, "error")
        if error.startswith(_NOT_RUN):
            return ToolResult(call, error, failed=True, unconfirmed=True)
        if error.startswith(_ABORTED):
            return ToolResult(call, error, failed=True, interrupted=True)
        return ToolResult(call, error, failed=True, unconfirmed=call.kind is ToolKind.SHELL)
    details = fields.table(result, "metadata")
    output = fields.text(result, "output") or fields.content_text(result.get("content"))
    if call.kind is ToolKind.SHELL:
        return _shell_result(call, output, details)
    if call.kind is ToolKind.EDIT:
        return ToolResult(call)
    unnumbered = fields.text(fields.table(details, "display"), "text")
    return ToolResult(call, unnumbered or output, failed=result.get("isError") is True)


def _shell_result(call: ToolCall, shown: str, details: dict[str, Any]) -> ToolResult:
    exit_code = details.get("exit")
    if type(exit_code) is not int:
        output, note, _ = shown.partition(_SHELL_NOTE)  # which tells of a time limit, or of the person
        return ToolResult(call, output, interrupted=bool(note))
    output = "" if shown == "(no output)" else shown
    output_file = fields.folder(details, "outputPath") or None
    return ToolResult(call, output, exit_code != 0, exit_code, output_file=output_file)
