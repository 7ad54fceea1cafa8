"""The form in which a call may be kept: clipped, redacted, and without the contents of credential files.

Nothing from a call reaches the session's state or the journal except through `observe`.
"""

import difflib
import operator
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile

import msgspec

from metaygn_daemon.loop.shown_secrets import files_read, shows_secret
from metaygn_daemon.model.episodes import Action, Observation
from metaygn_daemon.model.events import EditKind, FileEdit, ToolCall, ToolKind, ToolResult
from metaygn_daemon.privacy import known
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
CONTEXT_LINES = 2
WITHHELD = "[withheld: a credential file]"
WITHHELD_OUTPUT = "[withheld: it prints a credential]"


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
    if result.unconfirmed:  # it may have been refused, so it is no edit
        action = Action(call.name, Observation(action).call)
    limit = EVIDENCE_CHARACTERS if check or result.failed else OUTPUT_CHARACTERS
    if writes_secret or any(map(is_credential_file, files_read(call, script))):
        output = WITHHELD
    elif shows_secret(script):
        output = WITHHELD_OUTPUT
    else:
        output = excerpt(result.output, limit)
    return Observation(action, call.id, output, result.failed, result.exit_code, result.unconfirmed)


def with_edits(action: Action, edits: Sequence[FileEdit], project: str) -> Action:
    """The action, with what it turned out to change."""
    edits = edits[:FILES_PER_ACTION]
    paths = tuple(dict.fromkeys(relative(edit.path, project) for edit in edits))
    diff = excerpt("".join(_diff(edits, project)), DIFF_CHARACTERS)
    return msgspec.structs.replace(action, paths=paths, diff=diff or None)


def _command(call: ToolCall, script: Script, project: str, *, writes_secret: bool) -> str | None:
    if call.kind is ToolKind.EDIT:
        return None
    if call.kind is ToolKind.SHELL:
        if writes_secret and any(edit.new or edit.patch for edit in script.edits):
            return WITHHELD
        return _shell_command(call.command, known.version())
    if call.question:
        return f"{call.name}: {excerpt(call.question, COMMAND_CHARACTERS)}"
    if call.reads:
        return redact(
            " ".join((call.name, *(relative(path, project) for path in call.reads[:FILES_PER_ACTION])))
        )
    if secret := next(filter(is_credential_file, files_read(call, script)), None):
        return redact(f"{call.name} {secret}")
    arguments = msgspec.json.encode(
        redact_value(call.arguments, OUTPUT_CHARACTERS, COMMAND_CHARACTERS)
    ).decode()
    return f"{call.name} {arguments[:COMMAND_CHARACTERS]}"


@lru_cache(maxsize=1)  # a call's result usually comes next, with the same command
def _shell_command(command: str, _known_version: int) -> str:
    return excerpt(command, COMMAND_CHARACTERS)


def _diff(edits: Sequence[FileEdit], project: str) -> Iterator[str]:
    for edit in edits:
        hunks = WITHHELD if is_credential_file(edit.path) else edit.patch or _hunks(edit)
        name = relative(edit.path, project)
        old, new = f"a/{name}", f"b/{name}"
        if name.startswith("/"):  # outside the project
            old = new = name
        if edit.kind is EditKind.DELETE:
            yield f"--- {old}\n+++ /dev/null\n"
        elif hunks:
            yield f"--- {old}\n+++ {new}\n{hunks.rstrip(chr(10))}\n"


def _hunks(edit: FileEdit) -> str:
    texts = [edit.old or "", edit.new or ""]
    if edit.change:
        texts = _around_the_difference(*texts)
    old, new = (excerpt(text, 4 * DIFF_CHARACTERS).splitlines() for text in texts)
    if old and new and len(old) + len(new) <= MOST_LINES_COMPARED:
        return "\n".join(list(difflib.unified_diff(old, new, lineterm="", n=CONTEXT_LINES))[2:])
    return "\n".join([*(f"-{line}" for line in old), *(f"+{line}" for line in new)])


def _around_the_difference(old: str, new: str) -> list[str]:
    """Two whole files, less most of the lines with which both begin and end."""
    sides = [old.splitlines(), new.splitlines()]
    head = _common_start(*sides)
    tail = _common_start(*(lines[head:][::-1] for lines in sides))
    start, dropped = max(0, head - CONTEXT_LINES), max(0, tail - CONTEXT_LINES)
    return ["\n".join(lines[start : len(lines) - dropped]) for lines in sides]


def _common_start(first: list[str], second: list[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(operator.eq, first, second)))
