"""Choose the files that the guard needs to read to judge a call: scripts, tasks and SQL that it would run.

The caller reads them, from the disk or from what the session remembers, and they travel with the call.
"""

import posixpath
from collections.abc import Callable, Container

from msgspec import structs

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.databases import statement_files
from metaygn_daemon.guard.elisions import elided_files
from metaygn_daemon.model.events import Place, ToolCall, ToolKind
from metaygn_daemon.privacy.files import is_credential_file
from metaygn_daemon.shell import analyse
from metaygn_daemon.shell.findings import DEEPEST_SCRIPT
from metaygn_daemon.shell.interpreters import Language, source_in_file
from metaygn_daemon.shell.paths import is_glob, is_within, name_of
from metaygn_daemon.shell.task_runners import JUSTFILES, MAKEFILES, PACKAGE_FILES

MOST_FILES = 24

_TASK_FILES = (*MAKEFILES, *JUSTFILES, *PACKAGE_FILES)
_SHELL_ENDINGS = (".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd", ".mk")
_STATEMENT_ENDINGS = (".sql", ".psql", ".cql", ".redis")
_PROGRAM_ENDINGS = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php")
_SHELLS = (Language.SHELL, Language.POWERSHELL, Language.CMD)


def with_files(
    call: ToolCall, place: Place, created: Container[str], text_of: Callable[[str], str | None]
) -> ToolCall:
    """`created` holds the files that this session made. `text_of` gives None for one that it cannot read."""
    files = dict(call.files)
    tried = set(files)
    for _ in range(DEEPEST_SCRIPT):
        wanted = [path for path in wanted_files(call, place, created) if path not in tried]
        known = len(files)
        for path in wanted[: max(0, MOST_FILES - len(tried))]:
            tried.add(path)
            text = text_of(path)
            if text is not None and (path in created or not _is_other_program(path, text)):
                files[path] = text
        if len(files) == known:
            break
        call = structs.replace(call, files=tuple(files.items()))
    return call


def wanted_files(call: ToolCall, place: Place, created: Container[str]) -> list[str]:
    if call.kind is ToolKind.EDIT:
        return elided_files(call.edits)
    if call.kind is not ToolKind.SHELL:
        return []
    script = analyse(call.command, place, call.files)
    paths = [path for path in script.runs if _is_followed(path, place, created)]
    if script.edits:
        paths += elided_files(script.edits)
    for command in script.commands:
        paths += statement_files(command, place.home)
    return [path for path in dict.fromkeys(paths) if _can_be_read(path)]


def may_be_run(path: str, text: str) -> bool:
    """Whether a file is shell code, tasks or SQL."""
    return (
        name_of(path) in _TASK_FILES or path.endswith(_SHELL_ENDINGS + _STATEMENT_ENDINGS) or text[:2] == "#!"
    )


def is_program(path: str) -> bool:
    """Whether it is code in a language of which only a few calls are understood."""
    return path.endswith(_PROGRAM_ENDINGS)


def _is_followed(path: str, place: Place, created: Container[str]) -> bool:
    """What the session wrote is read as if it were typed. Of other code, only the project's own shell is."""
    if path in created:
        return True
    if not is_within(path, place.project) or is_program(path):
        return False
    return WORDS.regenerable_names.isdisjoint(path.removeprefix(place.project).split("/"))


def _is_other_program(path: str, text: str) -> bool:
    """Without an ending, only a script's first line tells."""
    if posixpath.splitext(path)[1] or not text.startswith("#!"):
        return False
    source = source_in_file([path], text)
    return source is None or source.language not in _SHELLS


def _can_be_read(path: str) -> bool:
    return path.startswith("/") and not ("$" in path or is_glob(path) or is_credential_file(path))
