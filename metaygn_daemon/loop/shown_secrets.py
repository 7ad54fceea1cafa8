"""The secrets that a call writes to a credential file or brings into the agent's sight."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from metaygn_daemon.guard import prints_secret
from metaygn_daemon.guard.printed_secrets import is_printed
from metaygn_daemon.model.events import Event, FileEdit, Place, ToolCall, ToolKind, ToolResult
from metaygn_daemon.privacy.credential_values import secrets_in_file, secrets_in_output
from metaygn_daemon.privacy.files import is_credential_file
from metaygn_daemon.privacy.names import Secrecy, is_variable, secrecy_of
from metaygn_daemon.shell import Command, Script, analyse

MOST_FILES = 20
MOST_SECRETS = 100
_NO_SCRIPT = Script()


def files_read(call: ToolCall, script: Script) -> Sequence[str]:
    if call.kind in (ToolKind.MCP, ToolKind.OTHER):
        values = (
            item for value in call.arguments.values() for item in (value if type(value) is list else [value])
        )
        return [value for value in values if type(value) is str and len(value) < 1024 and "\n" not in value]
    return call.reads or script.reads


@lru_cache(maxsize=8)  # both the survey and the record of a result ask
def shows_secret(script: Script) -> bool:
    """Withholding output troubles nobody, so any variable that may hold a secret is enough for it."""
    return prints_secret(script) or any(map(_prints_secret_variable, script.commands))


def secrets_of(event: Event, place: Place) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Also returns the credential files that its results have read or changed."""
    secrets: list[str] = []
    files: list[str] = []
    if event.call:
        secrets += _written(event.call.edits or _script(event.call, place).edits)
    for result in event.results:
        script = _script(result.call, place)
        read = list(filter(is_credential_file, files_read(result.call, script)))
        changed = (edit.path for edit in (result.call.edits or script.edits)[:MOST_FILES])
        files += [*read, *filter(is_credential_file, changed)]
        if read or shows_secret(script):
            secrets += secrets_in_result(result, script)
    return tuple(secrets[:MOST_SECRETS]), tuple(files[:MOST_FILES])


def secrets_in_result(result: ToolResult, script: Script) -> list[str]:
    """Of a call whose output is withheld. The agent may well type them into its next command."""
    is_one_word = len(result.output.split(maxsplit=1)) == 1
    if is_one_word and shows_secret(script) and not result.failed:
        return secrets_in_file(result.output.strip())
    return secrets_in_output(result.output)


def _prints_secret_variable(command: Command) -> bool:
    if command.program not in ("printenv", "echo", "printf") or not is_printed(command):
        return False
    words = command.argv[1:]
    names = words if command.program == "printenv" else [word[1:] for word in words if word.startswith("$")]
    return any(is_variable(name) and name != "PWD" and secrecy_of(name) >= Secrecy.POSSIBLE for name in names)


def _script(call: ToolCall, place: Place) -> Script:
    return analyse(call.command, place) if call.kind is ToolKind.SHELL else _NO_SCRIPT


def _written(edits: Sequence[FileEdit]) -> Iterator[str]:
    for edit in edits[:MOST_FILES]:
        if edit.new and is_credential_file(edit.path):
            yield from secrets_in_output(edit.new)
