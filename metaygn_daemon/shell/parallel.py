"""The command lines that GNU parallel would run."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import product

from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import name_of

MOST_PLACEHOLDERS = 32

_VALUED = (
    "-j --jobs -P --max-procs -n --max-args -N -L -I -a --arg-file -d --delimiter -C --colsep -S --sshlogin "
    "--joblog --results --halt --timeout --delay --retries --tmpdir --workdir --wd --env --load --memfree "
    "--tagstring --header --block --nice"
)
_SEPARATORS = (":::", ":::+", "::::", "::::+")
_PLACEHOLDER = re.compile(r"\{(\d?)(\.|/|//|/\.)?\}")


def parallel_jobs(arguments: list[str], piped: list[str]) -> Iterator[str]:
    """`piped` holds the lines of its input. With no command, each item is one."""
    options = Options(arguments, _VALUED, in_order=True)
    if options.has("--dry-run", "--dryrun", "--help", "--version"):
        return
    words, sources = _command_and_sources(options.operands)
    template = shlex.join(words) if options.has("-q", "--quote") else " ".join(words)
    template = template.replace(options.value("-I") or "{}", "{}")
    if template and not _PLACEHOLDER.search(template):
        template += " {}"
    for items in product(*sources or [piped]):
        yield _filled(template, items) if template else " ".join(items)


def _command_and_sources(operands: list[str]) -> tuple[list[str], list[list[str]]]:
    groups: list[list[str]] = [[]]
    names_files = False
    for word in operands:
        if word in _SEPARATORS:
            names_files = word.startswith("::::")
            groups.append([])
        else:
            groups[-1].append("$(cat)" if names_files else word)
    return groups[0], groups[1:]


def _filled(template: str, items: tuple[str, ...]) -> str:
    def value(placeholder: re.Match[str]) -> str:
        position, part = placeholder.groups()
        chosen = items[int(position) - 1 : int(position)] if position else items
        return shlex.join(_part_of(item, part or "") for item in chosen)

    return _PLACEHOLDER.sub(value, template, MOST_PLACEHOLDERS)


def _part_of(path: str, part: str) -> str:
    if part == "//":
        return posixpath.dirname(path) or "."
    if part.startswith("/"):
        path = name_of(path)
    return posixpath.splitext(path)[0] if part.endswith(".") else path
