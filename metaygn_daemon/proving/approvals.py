"""The commands that a person has let the daemon run in a project. They are kept in MetaYGN's own home."""

import hashlib
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from metaygn_daemon.checks.commands import starts_known_tool
from metaygn_daemon.checks.file_roles import is_named_as_test
from metaygn_daemon.checks.findings import safe
from metaygn_daemon.checks.project_files import TASK_FILES, definitions_in
from metaygn_daemon.model.events import Place
from metaygn_daemon.model.proof import CheckCommand
from metaygn_daemon.model.text import quote
from metaygn_daemon.proving.commands import TOOL_VARIABLES
from metaygn_daemon.proving.request import Options
from metaygn_daemon.shell import analyse
from metaygn_daemon.store.home import Home, write_private
from metaygn_daemon.workspace.history import store_of

# Their variables and includes can change any recipe.
_READ_WHOLE = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile", ".justfile")}
_WORD = re.compile(r"[\w:.-]+")
_INSTALLED = re.compile(r"(?:^|/)(?:node_modules|(?=[^/]*env)[^/]*+/bin|\.tox|\.nox|vendor)/")
_LONGEST_PATH = 255
_LONGEST_CHAIN = 200

ReadFile = Callable[[str], bytes | None]  # by path relative to the project


class Approval(Struct, frozen=True):
    commands: list[tuple[CheckCommand, str]]  # each with its fingerprint
    options: Options
    variables: dict[str, str]


def approval_file(home: Home, project: str) -> Path:
    return home.approvals / store_of(home, project).name


def approval_of(home: Home, project: str) -> Approval | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(approval_file(home, project).read_bytes(), type=Approval)
    return None


def approve(home: Home, project: str, commands: Sequence[CheckCommand], options: Options) -> None:
    """In place of any earlier approval."""

    def read(path: str) -> bytes | None:
        file = Path(project, path)
        if file.is_symlink():
            return os.fsencode(os.readlink(file))
        return file.read_bytes() if file.is_file() else None

    variables = {name: os.environ[name] for name in TOOL_VARIABLES if name in os.environ}
    approved = [(command, fingerprint(command, project, read)) for command in commands]
    write_private(approval_file(home, project), msgspec.json.encode(Approval(approved, options, variables)))


def revoke(home: Home, project: str) -> bool:
    """Returns whether there was an approval."""
    try:
        approval_file(home, project).unlink()
    except FileNotFoundError:
        return False
    return True


def why_not_approved(home: Home, project: str, command: CheckCommand, read: ReadFile) -> str:
    approval = approval_of(home, project)
    if approval and (command, fingerprint(command, project, read)) in approval.commands:
        return ""
    return (
        f"What {quote(safe(command.line), 70)} runs has changed since it was approved, so it was not run. "
        "`metaygn prove --allow` approves it again."
    )


def fingerprint(command: CheckCommand, project: str, read: ReadFile) -> str:
    """Of the line, the tasks that it names, and the project's scripts that it runs, at any depth."""
    digest = hashlib.sha256()
    pending = [(command.line, posixpath.normpath(posixpath.join(project, command.folder)))]
    done: set[tuple[str, str]] = set()
    while pending and len(done) < _LONGEST_CHAIN:
        step = pending.pop()
        if step not in done:
            done.add(step)
            digest.update(ascii(step).encode())
            pending += _called_by(*step, project, read)
    return digest.hexdigest()


def _called_by(code: str, folder: str, project: str, read: ReadFile) -> Iterator[tuple[str, str]]:
    """More code, each with the folder that it runs in."""

    def text_of(cwd: str, name: str) -> str:
        path = posixpath.relpath(posixpath.join(cwd, name), project)
        if path.startswith("..") or _INSTALLED.search(path) or len(path) > _LONGEST_PATH or "\0" in path:
            return ""
        return (read(path) or b"").decode(errors="replace")

    for command in analyse(code, Place(folder, project, os.path.expanduser("~"))).commands:
        if starts_known_tool(command) and "/" not in command.argv[0]:
            continue
        cwd = command.cwd or folder
        operands = [word for word in command.argv[1:] if not word.startswith("-")]
        scripts = [command.argv[0]] if "/" in command.argv[0] else operands[:1]
        for name in (*scripts, *_READ_WHOLE.get(command.program, ())):
            text = "" if is_named_as_test(name) and not name.endswith(".sh") else text_of(cwd, name)
            if text:
                yield text, cwd
        names = {
            prefix + word for word in _WORD.findall(" ".join(operands)) for prefix in ("", "pre", "post")
        }
        for place in dict.fromkeys([cwd, project]):
            for file in TASK_FILES:
                for task in definitions_in(f"{place}/{file}", text_of(place, file), project):
                    if task.family and (task.name in names or task.family == command.program == "tox"):
                        yield task.body, task.folder
