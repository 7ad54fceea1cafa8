"""Find commands whose output is a credential: from a keychain, a vault or the environment."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from metaygn_daemon.guard.catalogue import WORDS, built_in_rules
from metaygn_daemon.guard.patterns import CommandIndex
from metaygn_daemon.shell import Command, Script
from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import name_of
from metaygn_daemon.shell.reading import GREPS, grep_options, hides_values
from metaygn_daemon.shell.secret_variables import is_secret_variable

FEW_CHARACTERS = 12  # of a secret, which tell its kind and no more

_ALWAYS, _OFTEN, _SELDOM = "always", "often", "seldom"  # how often a command's output holds a secret
_ECHOES = ("echo", "printf")
_LISTS_VARIABLES = ("env", "printenv", "set", "export", "declare", "typeset")
_PASSING_ON = frozenset(
    {
        *GREPS,
        "jq",
        "yq",
        "head",
        "tail",
        "base64",
        "cat",
        "tee",
        "sort",
        "uniq",
        "tr",
        "cut",
        "column",
        "less",
    }
)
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
    for kind in _index().matching(command):
        if kind == _ALWAYS or _lets_secrets_through(command, if_unsearched=kind == _OFTEN):
            return True
    return False


def is_printed(command: Command) -> bool:
    """Whether its output reaches the agent, and not a variable, a file or another program."""
    if command.captured or command.output_file or command.piped_into:
        return False
    return all(map(_passes_on, command.filters))


def _is_substituted(command: Command, programs: set[str]) -> bool:
    first = (*command.fed_by, command.program)[0]
    return command.captured and first in programs and all(map(_passes_on, command.filters))


def _passes_on(argv: Sequence[str]) -> bool:
    program = name_of(argv[0])
    if program not in _PASSING_ON or hides_values(argv):
        return False
    options = Options(argv[1:], "-c -f -d -n")
    if program in ("head", "tail", "cut") and (count := options.value("-c")):
        last = count.rpartition("-")[2]
        return not (last.isdecimal() and len(last) < 3 and int(last) <= FEW_CHARACTERS)
    if program == "cut":
        return options.value("-f") != "1"
    return "keys" not in options.operands or program not in ("jq", "yq")


def _lists_secret(command: Command) -> bool:
    options = Options(command.argv[1:])
    if options.operands:
        shows_values = command.program == "printenv" or options.has("-p")
        return shows_values and any(map(is_secret_variable, options.operands))
    if any(name not in ("-p", "-x", "-0") for name, _ in options.given) or options.after_dashes is not None:
        return False
    return _lets_secrets_through(command, if_unsearched=True)


def _lets_secrets_through(command: Command, *, if_unsearched: bool) -> bool:
    """For a list of settings, only some of which are secret."""
    searches = [argv for argv in command.filters if name_of(argv[0]) in GREPS]
    if if_unsearched:
        return all(map(_keeps_secrets, searches))
    return any(_keeps_secrets(argv) and not grep_options(argv[1:]).has("-v") for argv in searches)


def _keeps_secrets(grep: Sequence[str]) -> bool:
    """Whether a search of settings is likely to let one through."""
    options = grep_options(grep[1:])
    patterns = options.values("-e", "--regexp") or options.operands[:1]
    names = [name.upper() for pattern in patterns for name in re.findall(r"[A-Za-z]\w*", pattern)]
    is_about_secrets = any(
        is_secret_variable(name) or name.strip("_") in WORDS.secret_searches for name in names
    )
    if options.has("-v", "--invert-match"):
        return not is_about_secrets
    return is_about_secrets or not names


@cache
def _index() -> CommandIndex:
    rules = built_in_rules()
    patterns = {
        _ALWAYS: rules["secret.print"].commands + rules["secret.read"].commands,
        _OFTEN: WORDS.environment_listers,
        _SELDOM: WORDS.settings_listers,
    }
    return CommandIndex((kind, pattern) for kind, some in patterns.items() for pattern in some)
