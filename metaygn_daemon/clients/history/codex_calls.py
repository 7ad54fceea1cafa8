"""The tool calls in a Codex rollout, each paired with its result.

Depending on the version, a result is in the output that the model saw, in an event that reports the call's
end, or in both. The first to come counts. A slow command's result comes with a later call that polls it.
"""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from msgspec.structs import replace

from metaygn_daemon.clients import fields
from metaygn_daemon.clients.apply_patch import patch_edits
from metaygn_daemon.clients.history.codex_output import (
    Output,
    ScriptCall,
    command_line,
    read_output,
    script_calls,
    script_outputs,
)
from metaygn_daemon.clients.history.lines import Json
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.events import ToolCall, ToolKind, ToolResult
from metaygn_daemon.model.payloads import parse_object

_SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_POLLS = {"write_stdin": "session_id", "wait": "cell_id"}
_DELEGATING = ("spawn_agent", "wait_agent")
_NOT_THE_AGENTS_OWN = ("user_shell", "unified_exec_interaction")


class Step(NamedTuple):
    """A call that is about to run, or its result."""

    what: ToolCall | ToolResult
    cwd: str


class _Open(NamedTuple):
    call: ToolCall
    cwd: str
    printed: list[str]


class Calls:
    def __init__(self) -> None:
        self.cwd = ""
        self.reports_nested_commands = False  # those that a script runs have events of their own
        self._open: dict[str, _Open] = {}
        self._scripts: dict[str, _Open] = {}
        self._running: dict[str, str] = {}  # by process or cell: the call that started it
        self._polls: dict[str, str] = {}  # by call: the call whose output it fetches
        self._seen: set[str] = set()

    def begin(self, item: Json) -> Iterator[Step]:
        call_id = fields.name(item, "call_id") or fields.name(item, "id")
        name, arguments = fields.name(item, "name") or "local_shell", _arguments(item)
        if name == "exec":
            script = ToolCall(name, ToolKind.OTHER, call_id, arguments=arguments, delegates=True)
            self._scripts[call_id] = _Open(script, self.cwd, [])
        elif name in _POLLS and _POLLS[name] in arguments:
            self._polls[call_id] = self._running.get(str(arguments[_POLLS[name]]), "")
        else:
            yield self._announce(name, call_id, arguments, fields.name(item, "namespace"))

    def answer(self, item: Json) -> Iterator[Step]:
        call_id, shown = fields.name(item, "call_id"), item.get("output")
        call_id = self._polls.pop(call_id, call_id)
        if call_id in self._scripts:
            parts = [fields.text(part, "text") for part in fields.tables(item, "output")]
            yield from self._script_printed(call_id, parts or [fields.content_text(shown)])
            return
        if type(shown) is dict:
            shown = shown.get("content")
        yield from self._printed(call_id, read_output(fields.content_text(shown)))

    def command_ended(self, report: Json) -> Iterator[Step]:
        call_id = fields.name(report, "call_id") or fields.name(report, "id")
        if report.get("source") in _NOT_THE_AGENTS_OWN:
            return
        if call_id not in self._seen:
            self.reports_nested_commands = True
            folder = fields.text(report, "cwd")
            if folder.startswith("file://"):
                folder = unquote(folder.removeprefix("file://"))
            yield self._announce("shell", call_id, {"command": report.get("command"), "workdir": folder})
        status = report.get("exit_code")
        text = fields.text(report, "aggregated_output") or fields.text(report, "formatted_output")
        text = text or fields.text(report, "stdout") + fields.text(report, "stderr")
        ran = report.get("status") != "declined"
        yield from self._end(call_id, Output(text, status if type(status) is int else None, has_status=ran))

    def patch_ended(self, report: Json) -> Iterator[Step]:
        call_id = fields.name(report, "call_id") or fields.name(report, "id")
        if call_id not in self._seen:
            yield self._announce(
                "apply_patch", call_id, {"input": _patch_of(fields.table(report, "changes"))}
            )
        if call_id in self._open and self._open[call_id].call.kind is ToolKind.EDIT:
            applied = report.get("success") is True or report.get("status") == "completed"
            yield from self._end(call_id, Output(fields.text(report, "stderr"), int(not applied)))

    def abandon(self) -> Iterator[Step]:
        """The turn is over, so a command that is still running proves nothing."""
        for call_id in self._running.values():
            if begun := self._open.pop(call_id, None):
                yield Step(ToolResult(begun.call, "".join(begun.printed), interrupted=True), begun.cwd)
        self._running.clear()

    def _announce(self, name: str, call_id: str, arguments: Json, namespace: str = "") -> Step:
        folder = fields.text(arguments, "workdir")
        cwd = fields.absolute(folder, self.cwd) if folder and self.cwd else self.cwd
        call = _tool_call(name, call_id, arguments, namespace, cwd)
        self._seen.add(call_id)
        self._open[call_id] = _Open(call, cwd, [])
        return Step(call, cwd)

    def _printed(self, call_id: str, output: Output) -> Iterator[Step]:
        if call_id not in self._open:
            return
        printed = self._open[call_id].printed
        if printed and not output.has_status:  # the poll failed, and not the command
            return
        printed.append(output.text)
        if output.running:
            self._running[output.running] = call_id
        else:
            yield from self._end(call_id, output._replace(text="".join(printed)))

    def _end(self, call_id: str, output: Output) -> Iterator[Step]:
        if call_id not in self._open:
            return
        call, cwd, _ = self._open.pop(call_id)
        failed = bool(output.exit_code)
        if call.kind is ToolKind.EDIT and not output.has_status:
            failed = not output.text.startswith("Success")
        refused = call.kind is ToolKind.SHELL and not output.has_status
        yield Step(ToolResult(call, output.text, failed, output.exit_code, unconfirmed=refused), cwd)

    def _script_printed(self, script_id: str, parts: list[str]) -> Iterator[Step]:
        head, script = read_output(parts[0]), self._scripts[script_id]
        script.printed.extend(filter(None, [head.text]))
        script.printed.extend(parts[1:])
        if head.running:
            self._running[head.running] = script_id
            return
        del self._scripts[script_id]
        if not self.reports_nested_commands:
            yield from self._commands_of(script)

    def _commands_of(self, script: _Open) -> Iterator[Step]:
        calls = script_calls(fields.text(script.call.arguments, "input"))
        commands = [call for call in calls if call.tool in (*_SHELLS, "write_stdin")]
        if not commands:
            return
        outputs = script_outputs(script.printed)
        everything = Output("\n".join(output.text for output in outputs))
        lines = [call.arguments.get("cmd") or call.arguments.get("command") or "" for call in commands]
        if len(outputs) == len(calls):
            pairs = [pair for pair in zip(calls, outputs, strict=True) if pair[0] in commands]
        elif all(lines):  # nothing says which output is whose, as with several commands on one line
            pairs = [(ScriptCall("shell", commands[0].arguments | {"cmd": "\n".join(lines)}), everything)]
        else:
            pairs = [(commands[0], everything)]
        for number, (call, output) in enumerate(pairs):
            yield from self._nested(script, f"{script.call.id}.{number}", call, output)

    def _nested(self, script: _Open, call_id: str, call: ScriptCall, output: Output) -> Iterator[Step]:
        polled = self._running.get(call.arguments.get("session_id", ""))
        if polled:
            yield from self._printed(polled, output)
        elif call.arguments.keys() & {"cmd", "command"}:
            yield self._announce("shell", call_id, call.arguments)
            yield from self._printed(call_id, output)
        else:  # the script computed its command, so all there is to go by is what it reported
            unseen = replace(script.call, id=call_id)
            yield Step(unseen, script.cwd)
            yield Step(ToolResult(unseen, output.text), script.cwd)


def _arguments(item: Json) -> Json:
    if "input" in item:
        return {"input": fields.text(item, "input")}
    with contextlib.suppress(BadInputError):  # a model's slip, which Codex answered with an error
        return fields.table(item, "action") or parse_object(fields.text(item, "arguments").encode())
    return {}


def _tool_call(name: str, call_id: str, arguments: Json, namespace: str, cwd: str) -> ToolCall:
    """Named as in Codex's hooks."""
    command = arguments.get("cmd") or arguments.get("command")
    if name in _SHELLS and type(command) is list and command[:1] == ["apply_patch"]:
        name, arguments = "apply_patch", {"input": command[-1]}
    if name in _SHELLS:
        line = command_line(command)
        return ToolCall("Bash", ToolKind.SHELL, call_id, line, arguments={"command": line})
    if name == "apply_patch":
        patch = fields.text(arguments, "input")
        return ToolCall(
            name, ToolKind.EDIT, call_id, edits=patch_edits(patch, cwd), arguments={"command": patch}
        )
    if namespace.startswith("mcp__"):
        name = f"{namespace.rstrip('_')}__{name.lstrip('_')}"
    kind = ToolKind.MCP if name.startswith("mcp__") else ToolKind.OTHER
    return ToolCall(name, kind, call_id, arguments=arguments, delegates=name in _DELEGATING)


def _patch_of(changes: Json) -> str:
    """The patch that would make the changes which Codex reported."""
    lines = ["*** Begin Patch"]
    for path in changes:
        change = fields.table(changes, path)
        if change.get("type") == "add":
            lines.append(f"*** Add File: {path}")
            lines += [f"+{line}" for line in fields.text(change, "content").splitlines()]
        elif change.get("type") == "delete":
            lines.append(f"*** Delete File: {path}")
        else:
            lines.append(f"*** Update File: {path}")
            if target := fields.text(change, "move_path"):
                lines.append(f"*** Move to: {target}")
            lines += fields.text(change, "unified_diff").splitlines()
    return "\n".join([*lines, "*** End Patch\n"])
