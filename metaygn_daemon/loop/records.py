"""The form in which a call may be kept: clipped, redacted, and without the contents of credential files.

Nothing from a call reaches the session's state or the journal except through `observe`.
"""

import difflib
from collections.abc import Iterator, Sequence
from functools import lru_cache

import msgspec

from metaygn_daemon.model.episodes import Action, Observation
from metaygn_daemon.model.events import EditKind, FileEdit, ToolCall, ToolKind, ToolResult
from metaygn_daemon.privacy.files import is_credential_file
from metaygn_daemon.privacy.redact import excerpt, redact, redact_value
from metaygn_daemon.shell.paths import relative
from metaygn_daemon.shell.script import Script

COMMAND_CHARACTERS = 2000
DIFF_CHARACTERS = 6000
EVIDENCE_CHARACTERS = 3000  # the output of a check or of a failed call
OUTPUT_CHARACTERS = 400
FILES_PER_ACTION = 20
MOST_LINES_COMPARED = 300  # difflib is quadratic
WITHHELD = "[withheld: a credential file]"


def observe(
    call: ToolCall, script: Script, result: ToolResult | None, project: str, *, check: bool
) -> Observation:
    edits = (call.edits or script.edits)[:FILES_PER_ACTION]
    paths: tuple[str, ...] = ()
    writes_secret, diff = False, None
    if edits:
        writes_secret = any(is_credential_file(edit.path) for edit in edits)
        paths = tuple(dict.fromkeys(redact(relative(edit.path, project)) for edit in edits))
        diff = excerpt("".join(_diff(edits, project)), DIFF_CHARACTERS) or None if result else None
    command = _command(call, script, project, writes_secret=writes_secret)
    action = Action(tool=call.name, command=command, paths=paths, diff=diff)
    if result is None:
        return Observation(action, call.id)
    limit = EVIDENCE_CHARACTERS if check or result.failed else OUTPUT_CHARACTERS
    secret = writes_secret or any(map(is_credential_file, _files_read(call, script)))
    output = WITHHELD if secret else excerpt(result.output, limit)
    return Observation(action, call.id, output, result.failed, result.exit_code)


def _command(call: ToolCall, script: Script, project: str, *, writes_secret: bool) -> str | None:
    if call.kind is ToolKind.EDIT:
        return None
    if call.kind is ToolKind.SHELL:
        if writes_secret and any(edit.new or edit.patch for edit in script.edits):
            return WITHHELD
        return _shell_command(call.command)
    if call.reads:
        return redact(
            " ".join((call.name, *(relative(path, project) for path in call.reads[:FILES_PER_ACTION])))
        )
    if secret := next(filter(is_credential_file, _files_read(call, script)), None):
        return redact(f"{call.name} {secret}")
    arguments = msgspec.json.encode(
        redact_value(call.arguments, OUTPUT_CHARACTERS, COMMAND_CHARACTERS)
    ).decode()
    return f"{call.name} {arguments[:COMMAND_CHARACTERS]}"


@lru_cache(maxsize=1)  # a call's result usually comes next, with the same command
def _shell_command(command: str) -> str:
    return excerpt(command, COMMAND_CHARACTERS)


def _files_read(call: ToolCall, script: Script) -> Sequence[str]:
    if call.kind in (ToolKind.MCP, ToolKind.OTHER):
        values = (
            item for value in call.arguments.values() for item in (value if type(value) is list else [value])
        )
        return [value for value in values if type(value) is str and len(value) < 1024 and "\n" not in value]
    return call.reads or script.reads


def _diff(edits: Sequence[FileEdit], project: str) -> Iterator[str]:
    for edit in edits:
        hunks = WITHHELD if is_credential_file(edit.path) else edit.patch or _hunks(edit)
        name = relative(edit.path, project).lstrip("/")
        if edit.kind is EditKind.DELETE:
            yield f"--- a/{name}\n+++ /dev/null\n"
        elif hunks:
            yield f"--- a/{name}\n+++ b/{name}\n{hunks.rstrip(chr(10))}\n"


def _hunks(edit: FileEdit) -> str:
    old, new = (excerpt(text or "", 4 * DIFF_CHARACTERS).splitlines() for text in (edit.old, edit.new))
    if old and new and len(old) + len(new) <= MOST_LINES_COMPARED:
        return "\n".join(list(difflib.unified_diff(old, new, lineterm="", n=2))[2:])
    return "\n".join([*(f"-{line}" for line in old), *(f"+{line}" for line in new)])
