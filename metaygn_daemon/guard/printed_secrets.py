"""Find commands whose output is a credential: from a keychain, a vault or the environment."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from metaygn_daemon.guard.catalogue import WORDS, built_in_rules
from metaygn_daemon.guard.filters import Search, passes_on, search_of
from metaygn_daemon.guard.patterns import CommandIndex
from metaygn_daemon.shell import Command, Script
from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.secret_variables import is_secret_variable

_ALWAYS, _OFTEN, _SELDOM = "always", "often", "seldom"  # how often a command's output holds a secret
_ECHOES = ("echo", "printf")
_LISTS_VARIABLES = ("env", "printenv", "set", "export", "declare", "typeset")
_SUBSTITUTION = re.compile(r"\$\(([\w.-]++)\)")
_PRINTING_CODE = re.compile(
    r"""\b(?:p?print|console\.log)\( (?:dict\(|JSON\.stringify\()? (?:os\.environ|os\.getenv|process\.env)
    (?: (?:\.get\(|[(\[]) ['"](\w{1,80})['"] [\])] | \.(\w{1,80}) )? \)""",
    re.VERBOSE,
)


def prints_secret(script: Script) -> bool:
    """Whether the line's output holds a credential, whatever the settings say of asking about it."""
    return bool(secret_printers(script.commands))


def secret_printers(commands: Sequence[Command]) -> list[Command]:
    sources = list(filter(outputs_secret, commands))
    if not sources:
        return []
    # As in `echo $(gh auth token)`. A substitution is known only by its first program, so that must be clear.
    echoed = substituted_in(each for each in commands if each.program in _ECHOES and is_printed(each))
    programs = {source.program for source in sources}
    for command in commands:
        is_harmless = not outputs_secret(command) and programs.isdisjoint(command.piped_to)
        if command.captured and not command.fed_by and is_harmless:
            echoed.discard(command.program)
    return [each for each in sources if is_printed(each) or _is_substituted(each, echoed)]


def substituted_in(commands: Iterable[Command]) -> set[str]:
    """The programs whose output is among these commands' words."""
    return {name for each in commands for word in each.argv for name in _SUBSTITUTION.findall(word)}


def outputs_secret(command: Command) -> bool:
    """Wherever that output goes."""
    arguments = command.argv[1:]
    if command.program in _ECHOES:
        return any(
            f"${name}" in word or f"${{{name}}}" in word for name in command.secrets for word in arguments
        )
    if command.program in _LISTS_VARIABLES:
        return _lists_secret(command)
    if command.code:
        names = map("".join, _PRINTING_CODE.findall(command.code))
        return any(not name or is_secret_variable(name) for name in names)
    kinds = set(_index().matching(command))
    if _ALWAYS in kinds:
        return True
    if _OFTEN in kinds:
        return _lets_secrets_through(command)
    return _SELDOM in kinds and any(map(_asks_for_secret, _searches(command)))


def is_printed(command: Command) -> bool:
    """Whether its output reaches the agent, and not a variable, a file or another program."""
    if command.captured or command.output_file or command.piped_into:
        return False
    return all(map(passes_on, command.filters))


def _is_substituted(command: Command, programs: set[str]) -> bool:
    first = (*command.fed_by, command.program)[0]
    return command.captured and first in programs and all(map(passes_on, command.filters))


def _lists_secret(command: Command) -> bool:
    if command.program == "set" and command.argv[1:]:  # it lists only when it is given nothing to set
        return False
    options = Options(command.argv[1:])
    if options.operands:
        shows_values = command.program == "printenv" or options.has("-p")
        return shows_values and any(map(is_secret_variable, options.operands))
    if any(name not in ("-p", "-x", "-0") for name, _ in options.given) or options.after_dashes is not None:
        return False
    return _lets_secrets_through(command)


def _searches(command: Command) -> Iterator[Search]:
    return filter(None, map(search_of, command.filters))


def _lets_secrets_through(command: Command) -> bool:
    """For a list of variables, some of which are likely to be secret."""
    return all(map(_keeps_secrets, _searches(command)))


def _keeps_secrets(search: Search) -> bool:
    is_about_secrets = any(
        is_secret_variable(word) or word.strip("_") in WORDS.secret_searches for word in search.words
    )
    if search.is_inverted:
        return not is_about_secrets
    return is_about_secrets or not search.words


def _asks_for_secret(search: Search) -> bool:
    """Among other settings, `api` or `aws` is far more often a part of a service's name."""
    return not search.is_inverted and any(map(is_secret_variable, search.words))


@cache
def _index() -> CommandIndex:
    rules = built_in_rules()
    patterns = {
        _ALWAYS: rules["secret.print"].commands + rules["secret.read"].commands,
        _OFTEN: WORDS.environment_listers,
        _SELDOM: WORDS.settings_listers,
    }
    return CommandIndex((kind, pattern) for kind, some in patterns.items() for pattern in some)
