"""Tell commands that only show what they would do."""

import re
from functools import cache

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.patterns import CommandIndex
from metaygn_daemon.shell import Command

_FOR_ANY_PROGRAM = re.compile(
    r"--help|-help|/\?|--dry-?run(?:=(?!none|false).*)?|--what-if|--preview-only|--pretend|--simulate"
    r"|--no-act(?:ion)?|--no-?op|--list-only"
)


def is_dry_run(command: Command) -> bool:
    """Whether it is a dry run or a request for help."""
    argv = command.argv
    if command.code_from or command.code:  # the options are for code that runs anyway
        return False
    if argv[-1] in ("-h", "help") or argv[1:2] == ("help",) or any(map(_FOR_ANY_PROGRAM.fullmatch, argv)):
        return True
    return any(_index().matching(command))


@cache
def _index() -> CommandIndex:
    return CommandIndex(("dry run", pattern) for pattern in WORDS.dry_runs)
