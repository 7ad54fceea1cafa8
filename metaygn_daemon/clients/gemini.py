"""Gemini CLI's hook payloads and replies."""

import re
from typing import Any

from msgspec.structs import replace

from metaygn_daemon.clients import fields
from metaygn_daemon.clients.abilities import ABILITIES
from metaygn_daemon.clients.asking import as_able
from metaygn_daemon.clients.edit_context import in_context
from metaygn_daemon.clients.todos import with_todos
from metaygn_daemon.clients.transcript_tail import newest_first
from metaygn_daemon.model.effects import Usage, UsageReport
from metaygn_daemon.model.events import EditKind, Event, EventKind, FileEdit, ToolCall, ToolKind, ToolResult
from metaygn_daemon.model.verdicts import REFUSALS, Verdict, labelled

NAME = "gemini"

_KINDS = {
    "SessionStart": EventKind.SESSION_START,
    "BeforeAgent": EventKind.PROMPT,
    "BeforeTool": EventKind.TOOL_CALL,
    "AfterTool": EventKind.TOOL_RESULT,
    "Notification": EventKind.WAITING,
    "AfterAgent": EventKind.STOP,
    "SessionEnd": EventKind.SESSION_END,
}
EVENTS = tuple(_KINDS)
_READERS = ("read_file", "read_many_files", "grep_search", "search_file_content")
_OUR_REFUSAL = tuple(labelled(kind, " ").text.rstrip() for kind in REFUSALS)
_LAST_LINE = re.compile(r"(Exit Code|Signal|Background PIDs|Process Group PGID): ([^\n]{1,200})")
_CANCELLED = ("Command was automatically cancelled", "Command was cancelled")
_IN_BACKGROUND = ("Command moved to background", "Command is running in background")


def parse(payload: dict[str, Any], time: float | None) -> Event:
    name = fields.required_name(payload, "hook_event_name")
    kind, cwd = _KINDS.get(name, EventKind.OTHER), fields.folder(payload, "cwd")
    text = _prompt(payload) if kind is EventKind.PROMPT else _last_message(payload)
    if kind is EventKind.PROMPT and any(line.startswith(_OUR_REFUSAL) for line in text.split("\n")):
        kind, text = EventKind.OTHER, ""  # taken for a person's prompt, it would reset the cap on refusals
    if payload.get("tool_name") == "run_shell_command":
        folder = fields.text(fields.table(payload, "tool_input"), "dir_path")
        cwd = fields.absolute(folder, cwd) if folder and cwd else cwd
    return Event(
        client=NAME,
        name=name,
        kind=kind,
        can_ask=ABILITIES[NAME].asks,
        takes_context=kind is not EventKind.TOOL_CALL,
        session_id=fields.required_name(payload, "session_id"),
        cwd=cwd,
        time=time,
        transcript=fields.folder(payload, "transcript_path") or None,
        text=text,
        skill=_skill(payload, kind, text),
        cleared=kind is EventKind.SESSION_START and payload.get("source") == "clear",
        resumed=kind is EventKind.SESSION_START and payload.get("source") == "resume",
        call=_call(payload, cwd) if kind is EventKind.TOOL_CALL else None,
        results=(_result(payload, cwd),) if kind is EventKind.TOOL_RESULT else (),
    )


def completed(event: Event) -> Event:
    """Only the transcript shows where the last message begins, and which model wrote it."""
    if event.kind is not EventKind.STOP:
        return event
    lines = (line for line in newest_first(event.transcript, '"gemini"') if line.get("type") == "gemini")
    last = next(lines, {})
    said, whole = fields.content_text(last.get("content")).strip(), event.text.strip()
    is_up_to_date = said and (whole.endswith(said) or (whole and said.endswith(whole)))
    return replace(
        event, text=said if is_up_to_date else event.text, model=fields.name(last, "model") or None
    )


def reply(event: Event, verdict: Verdict) -> dict[str, Any]:
    """Without a terminal, Gemini hangs on ask."""
    verdict = as_able(NAME, verdict)
    answer: dict[str, Any] = {}
    if verdict.guard:
        answer = denial(verdict.guard.message)
    elif verdict.refuses_stop:
        answer = denial(verdict.message)
    elif message := verdict.message:
        answer["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": message}
    if notice := f"{verdict.allow_once_notice}\n{verdict.notice}".strip():
        answer["systemMessage"] = notice
    return answer


def denial(reason: str) -> dict[str, Any]:
    return {"decision": "deny", "reason": reason}


def usage_in(transcript_line: dict[str, Any]) -> UsageReport | None:
    tokens, message_id = fields.table(transcript_line, "tokens"), fields.name(transcript_line, "id")
    if not (tokens and message_id):
        return None
    read, cached, output, thoughts = (
        fields.count(tokens, k) for k in ("input", "cached", "output", "thoughts")
    )
    usage = Usage(max(0, read - cached), output + thoughts, cached)
    return UsageReport(message_id, fields.timestamp(transcript_line), usage)


def _prompt(payload: dict[str, Any]) -> str:
    """Without a terminal, what hooks said at the start of the session is put in front of it."""
    prompt = fields.text(payload, "prompt")
    return prompt.partition("</hook_context>")[2].lstrip() if prompt.startswith("<hook_context>") else prompt


def _last_message(payload: dict[str, Any]) -> str:
    """The turn's messages come joined by line breaks. After a refusal, the refused one is among them."""
    said = fields.text(payload, "prompt_response")
    return said.rstrip().rpartition("\n")[2] if payload.get("stop_hook_active") is True else said


def _skill(payload: dict[str, Any], kind: EventKind, text: str) -> str:
    if kind is EventKind.TOOL_RESULT and payload.get("tool_name") == "activate_skill":
        return fields.skill_named(fields.text(fields.table(payload, "tool_input"), "name"))
    return fields.skill_named(text, "/") if kind is EventKind.PROMPT else ""


def _call(payload: dict[str, Any], cwd: str) -> ToolCall:
    name, arguments = fields.required_name(payload, "tool_name"), fields.required_table(payload, "tool_input")
    if name == "run_shell_command":
        return ToolCall(name, ToolKind.SHELL, command=fields.text(arguments, "command"), arguments=arguments)
    if name in ("replace", "write_file"):
        return ToolCall(name, ToolKind.EDIT, edits=_edits(payload, cwd), arguments=arguments)
    if name in _READERS:
        return ToolCall(name, ToolKind.READ, reads=_paths_read(arguments, cwd), arguments=arguments)
    if name in ("glob", "list_directory"):
        return ToolCall(name, ToolKind.READ, arguments=arguments)
    if (context := fields.table(payload, "mcp_context")) or name.startswith("mcp_"):
        server, _, tool = name.removeprefix("mcp_").partition("_")
        server, tool = (
            fields.name(context, "server_name") or server,
            fields.name(context, "tool_name") or tool,
        )
        return ToolCall(f"mcp__{server}__{tool}", ToolKind.MCP, arguments=arguments)
    return with_todos(ToolCall(name, ToolKind.OTHER, arguments=arguments))


def _paths_read(arguments: dict[str, Any], cwd: str) -> tuple[str, ...]:
    several = arguments.get("include")
    paths = [
        arguments.get("file_path"),
        arguments.get("dir_path"),
        *(several if type(several) is list else ()),
    ]
    return tuple(fields.absolute(path, cwd) for path in paths if path and type(path) is str)


def _edits(payload: dict[str, Any], cwd: str) -> tuple[FileEdit, ...]:
    arguments, shown = (
        payload["tool_input"],
        fields.table(fields.table(payload, "tool_response"), "returnDisplay"),
    )
    if not (path := fields.text(arguments, "file_path")):
        return ()
    path = fields.absolute(path, cwd)
    _, first_hunk, rest = fields.text(shown, "fileDiff").partition("\n@@")
    patch = (first_hunk + rest).strip("\n") or None
    if old := fields.text(arguments, "old_string"):
        original = fields.text(shown, "originalContent") if patch else ""
        old, new = in_context(original, old, fields.text(arguments, "new_string"))
        return (FileEdit(path, EditKind.MODIFY, old, new, patch),)
    new = fields.text(arguments, "content") or fields.text(arguments, "new_string")
    return (FileEdit(path, EditKind.WRITE, fields.text(shown, "originalContent") or None, new, patch),)


def _result(payload: dict[str, Any], cwd: str) -> ToolResult:
    call, response = _call(payload, cwd), fields.table(payload, "tool_response")
    if error := fields.table(response, "error"):
        return ToolResult(call, fields.text(error, "message"), failed=True)
    output = fields.content_text(response.get("llmContent"))
    output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if call.kind is not ToolKind.SHELL:
        return ToolResult(call, "" if call.kind is ToolKind.EDIT else output)
    if not output.startswith("Output: "):
        interrupted, in_background = output.startswith(_CANCELLED), output.startswith(_IN_BACKGROUND)
        return ToolResult(call, output, interrupted=interrupted, in_background=in_background)
    output, status = _split_status(output.removeprefix("Output: "))
    if "Signal" in status and "Exit Code" not in status:
        return ToolResult(call, output, failed=True)
    code = status.get("Exit Code", "0")
    exit_code = int(code) if code.isdecimal() and len(code) <= 6 else None
    return ToolResult(call, "" if output == "(empty)" else output, code != "0", exit_code)


def _split_status(output: str) -> tuple[str, dict[str, str]]:
    """Gemini's own lines come last, each at most once. Any before them are the command's."""
    status: dict[str, str] = {}
    while True:
        rest, line_break, last = output.rpartition("\n")
        if not (line_break and (line := _LAST_LINE.fullmatch(last))) or line[1] in status:
            return output, status
        output, status[line[1]] = rest, line[2]
