"""A stopped call as a person must see it before allowing it: all of it, with its secrets masked."""

import re
from collections.abc import Iterator

import msgspec

from metaygn_daemon.model.events import FileEdit, ToolCall, ToolKind
from metaygn_daemon.privacy.files import is_credential_file
from metaygn_daemon.privacy.redact import redact, redact_value
from metaygn_daemon.privacy.rule import REDACTED
from metaygn_daemon.shell.script import Script

MOST_CHARACTERS = 200_000  # nobody reads more, and so nobody is offered more to approve
_NAME = re.compile(r"""[ \t]{0,40}(?:export )?["']?[A-Za-z_][\w.-]{0,60}["']? ?(?:=(?=[^=])|: )""")
_WORD = re.compile(r"""[^\s'"\\`$;|&<>()]+""")
_ESCAPED_SPACE = re.compile(r"(\\[nrt])")
_PLAIN_WORD = re.compile(r"-{0,2}[A-Za-z-]{1,12}")
_SHORTEST_PIECE = 4
_WRITERS = frozenset({"cat", "echo", "printf", "sed", "tee"})


def whole_call(call: ToolCall, script: Script) -> str | None:
    """None for one that is too long to read."""
    if call.kind is ToolKind.SHELL:
        if len(call.command) > MOST_CHARACTERS:
            return None
        return redact(_without_credentials(call.command, script))
    if len(msgspec.json.encode(call.arguments)) > MOST_CHARACTERS:
        return None
    if call.edits:
        return redact("\n".join(line for edit in call.edits for line in _edit_lines(call.name, edit)))
    return f"{call.name} {msgspec.json.format(msgspec.json.encode(_arguments(call))).decode()}"


def _arguments(call: ToolCall) -> object:
    """Any text beside the name of a credential file may be its content."""
    texts = {name: value for name, value in call.arguments.items() if isinstance(value, str)}
    files = {name for name, value in texts.items() if "\n" not in value and is_credential_file(value)}
    arguments = dict(call.arguments)
    if files:
        others = arguments.keys() - files
        arguments |= dict.fromkeys(others, REDACTED)
        arguments |= {
            name: "\n".join(map(_masked, texts[name].splitlines())) for name in others & texts.keys()
        }
    return redact_value(arguments, MOST_CHARACTERS)


def _edit_lines(tool: str, edit: FileEdit) -> Iterator[str]:
    yield f"{tool} {edit.path} ({edit.kind})"
    if edit.patch and not (edit.old or edit.new):
        signed = [(line[:1], line[1:]) for line in edit.patch.splitlines()]
    else:
        signed = [("-", line) for line in (edit.old or "").splitlines()]
        signed += [("+", line) for line in (edit.new or "").splitlines()]
    is_secret = is_credential_file(edit.path)
    for sign, line in signed:
        yield sign + (_masked(line) if is_secret else line)


def _masked(line: str) -> str:
    """In a credential file, all but a setting's name is secret, whatever it looks like."""
    name, value = _split(line)
    return name + REDACTED if value.strip() else line


def _split(line: str) -> tuple[str, str]:
    name = _NAME.match(line)
    end = name.end() if name else 0
    return line[:end], line[end:]


def _without_credentials(command: str, script: Script) -> str:
    """Mask each word that goes into a credential file, unless that would hide what else the line does."""
    edits = [edit for edit in script.edits if is_credential_file(edit.path)]
    written = "\n".join(filter(None, (text for edit in edits for text in (edit.old, edit.new, edit.patch))))
    values = "\n".join(_split(line)[1] for line in written.splitlines())
    secrets = set(_WORD.findall(values))
    if not secrets:
        return command
    others = (each.argv for each in script.commands if each.program not in _WRITERS)
    needed = _WRITERS.union(word for argv in others for word in argv if _PLAIN_WORD.fullmatch(word))

    def is_secret(word: str) -> bool:
        """A value may be put together from pieces."""
        return word in secrets or (len(word) >= _SHORTEST_PIECE and word in values)

    def mask(found: re.Match[str]) -> str:
        word = found[0]
        if word not in needed and is_secret(word):
            return REDACTED
        name, _, value = word.partition("=")
        return f"{name}={REDACTED}" if is_secret(value) else word

    pieces = _ESCAPED_SPACE.split(command)
    return "".join(piece if index % 2 else _WORD.sub(mask, piece) for index, piece in enumerate(pieces))
