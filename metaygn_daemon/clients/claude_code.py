"""Claude Code's hook payloads and replies."""

import re
from collections.abc import Iterator
from typing import Any

from metaygn_daemon.clients import fields
from metaygn_daemon.clients.edit_context import in_context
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
    in_powershell,
)
from metaygn_daemon.model.verdicts import Permission, Verdict

NAME = "claude-code"
SHELL_TOOL = "Bash"
MOST_GROWTH = 1 << 20  # characters, of a file in which an edit replaces every occurrence

_KINDS = {
    "SessionStart": EventKind.SESSION_START,
    "UserPromptSubmit": EventKind.PROMPT,
    "PreToolUse": EventKind.TOOL_CALL,
    "PostToolUse": EventKind.TOOL_RESULT,
    "PostToolUseFailure": EventKind.TOOL_RESULT,
    "PostToolBatch": EventKind.TOOL_BATCH,
    "PermissionRequest": EventKind.WAITING,
    "Interrupt": EventKind.WAITING,
    "StopFailure": EventKind.WAITING,
    "Stop": EventKind.STOP,
    "SubagentStop": EventKind.SUBAGENT_STOP,
    "SessionEnd": EventKind.SESSION_END,
}
EVENTS = tuple(_KINDS)
_PAUSES = {"PermissionRequest": Pause.PERMISSION, "Interrupt": Pause.INTERRUPT, "StopFailure": Pause.ERROR}
_EDITING_TOOLS = frozenset({"Edit", "MultiEdit", "NotebookEdit", "Write"})
_EXIT_CODE = re.compile(r"Exit code (-?\d{1,6})\b\n?")
_TOOL_ERROR = "<tool_use_error>"
_NOT_RUN = re.compile(
    r"(?:<tool_use_error>)?(?:Sibling tool call errored|Cancelled: parallel|The user doesn't want"
    r"|Permission (?:to use|for this)|PreToolUse:)"
)
_ANNOUNCED_TASK = re.compile(
    r"Command (?:running in background|was manually backgrounded by user) with ID: (\w+)"
)
_STREAM_TAG = re.compile(r"</?(?:output|stdout|stderr)>|<timestamp>[^<]*</timestamp>")
_NOTIFICATION = "<task-notification>"
_NOTIFIED_EXIT_CODE = re.compile(r"exit code (\d{1,6})\)?</summary>")


def parse(payload: dict[str, Any], time: float | None) -> Event:
    name = fields.required_name(payload, "hook_event_name")
    kind, cwd = _KINDS.get(name, EventKind.OTHER), fields.folder(payload, "cwd")
    text = fields.text(payload, "prompt" if kind is EventKind.PROMPT else "last_assistant_message")
    results: tuple[ToolResult, ...] = ()
    if kind is EventKind.TOOL_RESULT:
        results = (_failure(payload, cwd) if name == "PostToolUseFailure" else _success(payload, cwd),)
    elif kind is EventKind.TOOL_BATCH:
        calls = fields.tables(payload, "tool_calls")
        results = tuple(_batched(call, cwd) for call in calls if fields.text(call, "tool_name"))
    elif kind is EventKind.PROMPT and text.lstrip().startswith(_NOTIFICATION):
        kind, results = EventKind.BACKGROUND_DONE, tuple(map(_notified, text.split(_NOTIFICATION)[1:]))
        text = ""
    elif name == "StopFailure":
        text = text or fields.text(payload, "error")
    background_pending = bool(payload.get("background_tasks"))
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
        cleared=kind is EventKind.SESSION_START and payload.get("source") == "clear",
        resumed=kind is EventKind.SESSION_START and payload.get("source") in ("resume", "compact"),
        background_pending=background_pending,
        awaits_agents=background_pending and _awaits_agents(payload),
        batch_follows=kind is EventKind.TOOL_CALL,
        pause=_PAUSES.get(name),
        pending_call=_call(payload, cwd) if fields.asks_permission(payload) else None,
        call=_call(payload, cwd) if kind is EventKind.TOOL_CALL else None,
        results=results,
        skill=_skill(payload, name, text),
    )


def completed(event: Event) -> Event:
    return event


def reply(event: Event, verdict: Verdict) -> dict[str, Any]:
    answer: dict[str, Any] = {}
    notice = verdict.notice
    if guard := verdict.guard:
        answer = permission(guard.verdict, guard.message)
        if guard.verdict is Permission.DENY:
            notice = f"{verdict.allow_once_notice}\n{notice}".strip()
    elif verdict.refuses_stop:
        answer = {"decision": "block", "reason": verdict.message}
    elif message := verdict.message:
        answer["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": message}
    if notice:
        answer["systemMessage"] = notice
    return answer


def permission(decision: str, reason: str) -> dict[str, Any]:
    output = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **output}}


def usage_in(transcript_line: dict[str, Any]) -> UsageReport | None:
    message = fields.table(transcript_line, "message")
    usage, message_id = fields.table(message, "usage"), fields.name(message, "id")
    if not (usage and message_id):
        return None
    keys = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    for_an_hour = fields.count(fields.table(usage, "cache_creation"), "ephemeral_1h_input_tokens")
    read, output, cache_read, cache_write = (fields.count(usage, key) for key in keys)
    spent = Usage(read, output, cache_read, cache_write, min(for_an_hour, cache_write))
    return UsageReport(message_id, fields.timestamp(transcript_line), spent)


def total_cost_in(status_line_payload: dict[str, Any]) -> float:
    """No hook is told, and the transcript is told only at the exit."""
    return fields.amount(fields.table(status_line_payload, "cost"), "total_cost_usd")


def _awaits_agents(payload: dict[str, Any]) -> bool:
    return any("command" not in task for task in fields.tables(payload, "background_tasks"))


def _skill(payload: dict[str, Any], event: str, text: str) -> str:
    if event == "PostToolUse" and payload.get("tool_name") == "Skill":
        return fields.skill_named(fields.text(payload["tool_input"], "skill").removeprefix("/"))
    return fields.skill_named(text, "/") if event == "UserPromptSubmit" else ""


def _call(payload: dict[str, Any], cwd: str, response: dict[str, Any] | None = None) -> ToolCall:
    name, arguments = fields.required_name(payload, "tool_name"), fields.required_table(payload, "tool_input")
    call_id = fields.name(payload, "tool_use_id") or None
    if name == SHELL_TOOL or (name == "Monitor" and "command" in arguments):
        return ToolCall(name, ToolKind.SHELL, call_id, fields.text(arguments, "command"), arguments=arguments)
    if name == "PowerShell":
        command = in_powershell(fields.text(arguments, "command"))
        return ToolCall(name, ToolKind.SHELL, call_id, command, arguments=arguments)
    path = next(
        filter(None, (fields.text(arguments, key) for key in ("file_path", "notebook_path", "path"))), ""
    )
    path = path and fields.absolute(path, cwd)
    if name in _EDITING_TOOLS:
        edits = _edits(name, path, arguments, response or {}) if path else ()
        return ToolCall(name, ToolKind.EDIT, call_id, edits=edits, arguments=arguments)
    if name in ("Read", "Grep", "Glob", "LS"):
        reads = (path,) if path and name in ("Read", "Grep") else ()
        glob = fields.text(arguments, "glob")
        return ToolCall(
            name,
            ToolKind.READ,
            call_id,
            reads=reads,
            arguments=arguments,
            file_filter="" if glob.startswith("!") else glob,
            reads_whole=name == "Read" and "limit" not in arguments and "offset" not in arguments,
            names_only=arguments.get("output_mode") in ("files_with_matches", "count"),
        )
    if name.startswith("mcp__"):
        return ToolCall(name, ToolKind.MCP, call_id, arguments=arguments)
    if name in ("AskUserQuestion", "ExitPlanMode"):
        question = fields.questions(arguments) if name == "AskUserQuestion" else "Do you approve its plan?"
        return ToolCall(name, ToolKind.OTHER, call_id, arguments=arguments, question=question)
    if name == "ExitWorktree":
        discards = arguments.get("action") != "keep" and arguments.get("discard_changes") is True
        return ToolCall(name, ToolKind.OTHER, call_id, arguments=arguments, discards_worktree=discards)
    call = ToolCall(name, ToolKind.OTHER, call_id, arguments=arguments, delegates=name in ("Agent", "Task"))
    return with_todos(call, response)


def _edits(tool: str, path: str, arguments: dict[str, Any], response: dict[str, Any]) -> tuple[FileEdit, ...]:
    patch = _patch(arguments, response)
    if tool == "Write":
        old = fields.text(response, "originalFile") or None
        return (FileEdit(path, EditKind.WRITE, old, fields.text(arguments, "content"), patch),)
    if tool == "NotebookEdit":
        return (FileEdit(path, EditKind.MODIFY, new=fields.text(arguments, "new_source")),)
    changes = fields.tables(arguments, "edits") or [arguments]
    old, new = (
        "\n".join(fields.text(change, key) for change in changes) for key in ("old_string", "new_string")
    )
    if patch:
        old, new = in_context(fields.text(response, "originalFile"), old, new)
    return (FileEdit(path, EditKind.MODIFY, old, new, patch),)


def _patch(arguments: dict[str, Any], response: dict[str, Any]) -> str | None:
    hunks = fields.tables(response, "structuredPatch")
    if not hunks:
        return None
    before = fields.text(response, "originalFile")
    after = fields.text(arguments, "content") or _edited(before, arguments)
    sides = (before.split("\n"), after.split("\n")) if "\t" in before or "\t" in after else ([], [])
    return "\n".join(line for hunk in hunks for line in _hunk(hunk, *sides))


def _edited(text: str, arguments: dict[str, Any]) -> str:
    old = fields.text(arguments, "old_string")
    new = fields.text(arguments, "new_string")
    grows_by = text.count(old) * len(new)
    return text.replace(old, new) if old and grows_by <= MOST_GROWTH else ""


def _hunk(hunk: dict[str, Any], before: list[str], after: list[str]) -> Iterator[str]:
    """The client writes leading tabs as spaces, so a line is taken from the file where that is known."""
    numbers = [fields.count(hunk, key) for key in ("oldStart", "oldLines", "newStart", "newLines")]
    yield "@@ -{},{} +{},{} @@".format(*numbers)
    old_number, new_number = numbers[0], numbers[2]
    lines = hunk.get("lines")
    for line in map(str, lines if type(lines) is list else ()):
        sign = line[:1]
        file, number = (after, new_number) if sign == "+" else (before, old_number)
        written = file[number - 1] if 0 < number <= len(file) else None
        if written is not None and written.lstrip() == line[1:].lstrip():
            line = sign + written
        yield line
        old_number += sign in (" ", "-")
        new_number += sign in (" ", "+")


def _success(payload: dict[str, Any], cwd: str) -> ToolResult:
    response = fields.table(payload, "tool_response")
    call = _call(payload, cwd, response)
    if call.name in ("TaskOutput", "BashOutput"):
        return _collected(call, payload.get("tool_response"))
    if call.kind is not ToolKind.SHELL:
        shown = payload.get("tool_response") if not response else fields.table(response, "file") or response
        content = shown.get("content") if isinstance(shown, dict) else shown
        return ToolResult(call, "" if call.kind is ToolKind.EDIT else fields.content_text(content))
    if not _has_output(payload.get("tool_response")):
        return ToolResult(call, unconfirmed=True)  # only in Claude Code does this event mean exit status 0
    streams = (
        fields.text(response, "stdout"),
        fields.text(response, "stderr"),
        fields.text(payload, "tool_response"),
    )
    # A command that times out is moved to the background and reported as a success.
    in_background = "backgroundTaskId" in response or call.name == "Monitor"
    in_background = in_background or call.arguments.get("run_in_background") is True
    announced = _ANNOUNCED_TASK.match(streams[0] or streams[2])
    task_id = fields.text(response, "backgroundTaskId") or (announced[1] if announced else "")
    in_background = in_background or bool(announced)
    interrupted = response.get("interrupted") is True
    return ToolResult(
        call,
        "\n".join(filter(None, streams)),
        exit_code=None if in_background or interrupted else int("returnCodeInterpretation" in response),
        interrupted=interrupted,
        in_background=in_background,
        output_file=fields.folder(response, "persistedOutputPath") or None,
        known_as=(task_id, f"{task_id}.output") if task_id else (),
    )


def _has_output(response: object) -> bool:
    if isinstance(response, dict):
        return not response.keys().isdisjoint(("stdout", "stderr", "backgroundTaskId", "taskId"))
    return isinstance(response, str)


def _collected(call: ToolCall, response: object) -> ToolResult:
    """A background task's state, as a table in a hook's payload and as tagged text in a transcript."""
    table = response if isinstance(response, dict) else {"content": response}
    task = fields.table(table, "task") or table
    text = fields.content_text(table.get("content"))
    if text:
        head, _, rest = text.partition("<output>" if "<output>" in text else "<stdout>")
        status, exit_code = _tag(head, "status"), _tag(head, "exit_code")
        output = _STREAM_TAG.sub("", rest)
    else:
        status, exit_code = fields.text(task, "status"), str(task.get("exitCode"))
        output = "\n".join(filter(None, (fields.text(task, key) for key in ("output", "stdout", "stderr"))))
    task_id = fields.text(call.arguments, "task_id") or fields.text(call.arguments, "bash_id")
    if status not in ("completed", "failed") or not re.fullmatch(r"[0-9]{1,6}", exit_code):
        return ToolResult(call, text or output)
    return ToolResult(call, output.strip("\n"), exit_code=int(exit_code), ends=(task_id,))


def _tag(text: str, name: str) -> str:
    return text.partition(f"<{name}>")[2].partition("<")[0]


def _failure(payload: dict[str, Any], cwd: str) -> ToolResult:
    return _failed(_call(payload, cwd), fields.text(payload, "error"), payload.get("is_interrupt") is True)


def _failed(call: ToolCall, error: str, interrupted: bool = False) -> ToolResult:
    status = _EXIT_CODE.match(error)
    output = error[status.end() :] if status else error
    interrupted = interrupted or output.startswith(("Command timed out", "[Request interrupted"))
    not_run = bool(_NOT_RUN.match(error)) or (call.kind is ToolKind.SHELL and error.startswith(_TOOL_ERROR))
    return ToolResult(call, output, True, int(status[1]) if status else None, interrupted, not_run)


def _batched(entry: dict[str, Any], cwd: str) -> ToolResult:
    """A batch has no error flag, and a call that was refused looks like any other."""
    call = _call(entry | {"tool_input": fields.table(entry, "tool_input")}, cwd)
    shown = fields.content_text(entry.get("tool_response"))
    if shown.startswith(_TOOL_ERROR):
        error = shown.removeprefix(_TOOL_ERROR).removesuffix("</tool_use_error>")
        not_run = call.kind is ToolKind.SHELL or bool(_NOT_RUN.match(error))
        return ToolResult(call, error, failed=True, unconfirmed=not_run)
    if call.kind is ToolKind.SHELL and _EXIT_CODE.match(shown):
        return _failed(call, shown)
    edited = call.kind is ToolKind.EDIT and shown.startswith(("The file ", "File created"))
    return ToolResult(call, shown, unconfirmed=not edited)


def _notified(notification: str) -> ToolResult:
    def tag(name: str) -> str:
        return _tag(notification, name)

    status = _NOTIFIED_EXIT_CODE.search(notification)
    return ToolResult(
        ToolCall(SHELL_TOOL, ToolKind.SHELL, tag("tool-use-id")),
        failed=tag("status") == "failed",
        exit_code=int(status[1]) if status else None,
        interrupted=tag("status") not in ("completed", "failed"),
        output_file=tag("output-file") or None,
        ends=(tag("tool-use-id"), tag("task-id")),
    )
