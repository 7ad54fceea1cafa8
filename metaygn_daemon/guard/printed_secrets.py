"""Find commands whose output is a credential."""

from functools import cache

from metaygn_daemon.guard.catalogue import built_in_rules
from metaygn_daemon.guard.patterns import CommandIndex
from metaygn_daemon.guard.secrets import is_printed
from metaygn_daemon.shell import Script

RULE = "secret.print"


def prints_secret(script: Script) -> bool:
    """Whether the line's output holds a credential, whatever the settings say of asking about it."""
    return any(is_printed(command) and any(_index().matching(command)) for command in script.commands)


@cache
def _index() -> CommandIndex:
    return CommandIndex((RULE, pattern) for pattern in built_in_rules()[RULE].commands)
