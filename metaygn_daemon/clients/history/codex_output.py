"""What Codex showed its model of a command, and the commands in a script for its `exec` tool."""

import contextlib
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from metaygn_daemon.clients import fields

_OUTPUT_FOLLOWS = re.compile(r"^Output:\n?", re.MULTILINE)
_HEADS = ("Chunk ID: ", "Command: ", "Exit code: ", "Wall time", "Script ")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,6})$", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^(?:Process|Script) running with (?:session|cell) ID (\S{1,64})$", re.MULTILINE)
_SHELL_FLAGS = ("-c", "-lc", "-Command")

_TOOL_CALL = re.compile(r"\btools\.(\w+)\(")
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\$]|\\.|\$(?!\{))*+`"""
_ARGUMENT = re.compile(
    rf"""\b(cmd|command|workdir|session_id)["']?\s{{0,9}}:\s{{0,9}}({_STRING}|\d{{1,12}})(?=\s{{0,99}}[,}}])""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


class Output(NamedTuple):
    text: str
    exit_code: int | None = None
    running: str = ""  # the id of a process or a script that has yet to end
    has_status: bool = True  # False for bare text, as when a call was refused


class ScriptCall(NamedTuple):
    tool: str
    arguments: dict[str, str]  # those that are written out


def read_output(shown: str) -> Output:
    if shown.startswith("{"):
        return next(_receipts(shown), Output(shown, has_status=False))
    divide = _OUTPUT_FOLLOWS.search(shown) if shown.startswith(_HEADS) else None
    if divide is None:
        return Output(shown, has_status=False)
    head = shown[: divide.start()]
    status, running = _EXIT_CODE.search(head), _STILL_RUNNING.search(head)
    return Output(shown[divide.end() :], int(status[1]) if status else None, running[1] if running else "")


def script_outputs(printed: list[str]) -> list[Output]:
    """A script prints what it likes of each command: the whole result as JSON, or just the text."""
    outputs = []
    for text in printed:
        outputs += list(_receipts(text)) or [read_output(text)._replace(has_status=True)]
    return outputs


def script_calls(script: str) -> list[ScriptCall]:
    calls = []
    _, *pieces = _TOOL_CALL.split(script)
    for tool, rest in zip(pieces[::2], pieces[1::2], strict=True):
        written = reversed(_ARGUMENT.findall(rest))
        calls.append(ScriptCall(tool, {name: _literal(value) for name, value in written}))
    return calls


def command_line(command: object) -> str:
    """Of a string, or of an argument list such as `bash -lc LINE`."""
    if type(command) is not list:
        return command if type(command) is str else ""
    words = [str(word) for word in command]
    return words[-1] if len(words) > 2 and words[-2] in _SHELL_FLAGS else shlex.join(words)


def _receipts(text: str) -> Iterator[Output]:
    with contextlib.suppress(orjson.JSONDecodeError):
        value = orjson.loads(text)
        for each in value if type(value) is list else [value]:
            if type(each) is dict and (output := _receipt(fields.table(each, "value") or each)):
                yield output


def _receipt(result: dict[str, Any]) -> Output | None:
    if type(result.get("output")) is not str:
        return None
    status = (fields.table(result, "metadata") or result).get("exit_code")
    if type(status) is int:
        return Output(result["output"], status)
    return Output(result["output"], running=str(result.get("session_id") or ""))


def _literal(source: str) -> str:
    if source.isdecimal():
        return source
    with contextlib.suppress(orjson.JSONDecodeError):
        return str(orjson.loads(source))
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), source[1:-1])
