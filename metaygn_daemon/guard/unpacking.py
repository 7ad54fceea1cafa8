"""Find commands that pour an archive or a folder over the files of a home folder or of the system."""

import re
from collections.abc import Iterator

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.context import RuleMatch
from metaygn_daemon.guard.places import Places
from metaygn_daemon.shell import Command
from metaygn_daemon.shell.archives import unpacks_into
from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import name_of, resolve

_KEEPS = ("-n", "--no-clobber", "--ignore-existing", "-b", "--backup", "--list-only")
_RELEASE = re.compile(
    r"(?:[-_]v?\d{1,3}\.\d|x86_64|x64|amd64|arm64|aarch64)[\w.-]{0,60}\.(?:tar|t[gx]z|zip)\b"
)


def unpacking_findings(command: Command, places: Places) -> Iterator[RuleMatch]:
    arguments = list(command.argv[1:])
    written = unpacks_into(command.program, arguments) or _merges_into(command.program, arguments)
    if written is None or command.remote:
        return
    folder = places.short(resolve("~/" if written == "~" else written, command.cwd, places.home))
    if folder == "~" and _makes_own_folder(arguments):
        return
    if folder in WORDS.settings_folders or folder in WORDS.credential_folders:
        yield RuleMatch("fs.overwrite-many", " ".join(command.argv))


def _makes_own_folder(arguments: list[str]) -> bool:
    """A program's release does, and its name has a version or a processor in it."""
    is_flattened = any(word.startswith("--strip") or word in ("-j", "e") for word in arguments)
    return not is_flattened and any(map(_RELEASE.search, arguments))


def _merges_into(program: str, arguments: list[str]) -> str | None:
    """The folder that would receive all of another's contents, hidden files included."""
    if program not in ("cp", "rsync"):
        return None
    options = Options(arguments, "--exclude --include -e")
    if len(options.operands) < 2 or options.has(*_KEEPS):
        return None
    *sources, target = options.operands
    takes_contents = options.has("-T") or any(name_of(source) in (".", ".*", ".[!.]*") for source in sources)
    if program == "rsync":
        takes_contents |= any(source.endswith("/") for source in sources)
    return target if takes_contents else None
