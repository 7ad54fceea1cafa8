"""What an unknown agent's tool did, told from the shape of its arguments and of its result."""

import posixpath
import re
import shlex

from metaygn_daemon.model.events import EditKind, FileEdit, ToolCall, ToolKind, ToolResult
from metaygn_daemon.model.text import well_formed
from metaygn_daemon.proxy.conversation import Conversation, Exchange, Json, decode

NEW_TEXT = ("new_string", "new_str", "newString", "new_text", "newText", "new_source")
OLD_TEXT = ("old_string", "old_str", "oldString", "old_text", "oldText")
WHOLE_TEXT = ("content", "file_text", "contents")
_PATH = ("file_path", "filePath", "path", "notebook_path", "filename", "file")
_PATCH = ("diff", "patch", "edits")
_EXIT_CODE = ("exit_code", "exitCode", "returncode", "return_code", "exit_status")
_STREAMS = ("output", "stdout", "stderr")

_READING_TOOL = re.compile(r"read|view|grep|glob|search|list|find|^ls$", re.IGNORECASE)
_STATUS = r"(?:exit(?:ed with)?[ _](?:code|status)|return ?code)[:=>]? ?(-?\d{1,3})\b"
_OPENING_STATUS = re.compile(rf"[\[(<]?(?:(?:process|command) )?{_STATUS}.{{0,20}}\n?", re.IGNORECASE)
_CLOSING_STATUS = re.compile(
    rf"\n[\[(<]?(?:(?:process|command) (?:\w+ with )?)?{_STATUS}.{{0,20}}\s*\Z", re.I
)
# A hook's words may follow this one.
_TAGGED_STATUS = re.compile(r"(?:\A|\n)<[^\n<>]{0,120} completed with exit code (-?\d{1,3})>(?=\n|\Z)")
_FAILED_EDIT = re.compile(
    r"no match found|could not find|(?:found )?multiple matches|failed to|no changes to apply", re.IGNORECASE
)
_APPLIED = re.compile(
    r"\b(?:applied|created|done|edited|modified|ok|replaced|saved|success\w*|updated|written|wrote)\b"
)
_DOUBT = re.compile(
    r"n't|\b(?:0|already|cannot|denied|error\w*|fail\w*|false|must|never|no|not|nothing|reject\w*|unable)\b"
)
_FILE_NAME = re.compile(r"(?<!\S)\S*(?:/|\w\.\w)\S*")
_UNFINISHED = ("Command timed out", "[Request interrupted", "Command running in background")
_REFUSED = ("The user doesn't want", "PreToolUse:", "Permission ")


def read_call(conversation: Conversation, exchange: Exchange, cwd: str) -> ToolCall:
    """Its id is its position, because some local models give every call the same one."""
    arguments, name = conversation.arguments(exchange), well_formed(exchange.name)
    call_id = str(exchange.position)
    if path := _first(arguments, _PATH):
        path = posixpath.normpath(posixpath.join(cwd, path))
        if edit := _edit(path, arguments):
            return ToolCall(name, ToolKind.EDIT, call_id, edits=(edit,))
    elif command := _command(arguments):
        return ToolCall(name, ToolKind.SHELL, call_id, command)
    if _READING_TOOL.search(name) or arguments.get("command") == "view":
        return ToolCall(name, ToolKind.READ, call_id, reads=(path,) if path else ())
    return ToolCall(name, ToolKind.OTHER, call_id)


def read_result(call: ToolCall, exchange: Exchange, *, flags_failures: bool) -> ToolResult:
    """Only with `flags_failures` does a result without the error flag mean that a command exited 0."""
    output, flagged = well_formed(exchange.output), exchange.result.get("is_error") is True
    if flagged and output.startswith(_REFUSED):
        return ToolResult(call, output, unconfirmed=True)
    if call.kind is not ToolKind.SHELL:
        edit_failed = call.kind is ToolKind.EDIT and bool(_FAILED_EDIT.match(output))
        return ToolResult(call, output, failed=flagged or edit_failed or output[:6].lower() == "error:")
    exit_code = None
    if flagged or not flags_failures:
        output, exit_code = _unwrapped(output)
    unfinished = output.startswith(_UNFINISHED)
    if flags_failures and not (flagged or unfinished):
        exit_code = 0
    return ToolResult(call, output, flagged or bool(exit_code), exit_code, interrupted=unfinished)


def surely_applied(result: ToolResult) -> bool:
    """Most agents flag no error, and each words its own, so an edit counts only if its result says so."""
    first_line = result.output.lstrip()[:500].partition("\n")[0]
    first_sentence = _FILE_NAME.sub("", first_line.lower()).partition(". ")[0].partition(" (")[0]
    if result.failed or result.unconfirmed or _DOUBT.search(first_sentence):
        return False
    return bool(_APPLIED.search(first_sentence))


def _first(arguments: Json, names: tuple[str, ...]) -> str | None:
    return next((well_formed(value) for name in names if type(value := arguments.get(name)) is str), None)


def _command(arguments: Json) -> str | None:
    words = arguments.get("command")
    if type(words) is list:
        return well_formed(shlex.join(map(str, words)))
    return _first(arguments, ("command", "cmd"))


def _edit(path: str, arguments: Json) -> FileEdit | None:
    if (new := _first(arguments, NEW_TEXT)) is not None:
        return FileEdit(path, EditKind.MODIFY, _first(arguments, OLD_TEXT), new)
    if (new := _first(arguments, WHOLE_TEXT)) is not None:
        return FileEdit(path, EditKind.WRITE, new=new)
    return FileEdit(path, EditKind.MODIFY) if any(name in arguments for name in _PATCH) else None


def _unwrapped(output: str) -> tuple[str, int | None]:
    """A command's own output, and its exit code where the agent's wrapping gives one."""
    if output.startswith("{") and (wrapped := _from_json(output)):
        return wrapped
    if status := _OPENING_STATUS.match(output):
        inner = output[status.end() :].removeprefix("<output>\n").removesuffix("</output>")
        return inner, int(status[1])
    if " completed with exit code " in output and (tags := list(_TAGGED_STATUS.finditer(output))):
        return output[: tags[-1].start()], int(tags[-1][1])
    if status := _CLOSING_STATUS.search(output, max(0, len(output) - 200)):
        return output[: status.start()], int(status[1])
    return output, None


def _from_json(output: str) -> tuple[str, int | None] | None:
    try:
        fields = decode(output)
    except (ValueError, RecursionError):
        return None
    if not (streams := [fields[name] for name in _STREAMS if type(fields.get(name)) is str]):
        return None
    codes = (fields[name] for name in _EXIT_CODE if type(fields.get(name)) is int)
    return well_formed("\n".join(filter(None, streams))), next(codes, None)
