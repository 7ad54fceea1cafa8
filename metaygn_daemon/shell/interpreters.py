"""Programs that run code, and where each finds it."""

import re
from enum import Enum, auto
from typing import NamedTuple

from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import name_of
from metaygn_daemon.shell.windows.launching import cmd_code, powershell_code


class Language(Enum):
    SHELL = auto()
    POWERSHELL = auto()
    CMD = auto()
    PYTHON = auto()
    JAVASCRIPT = auto()
    SCRIPTING = auto()  # Ruby, Perl and PHP, where backticks run a command


class Source(NamedTuple):
    """Code comes from the command line, from a file, or, with neither, from standard input."""

    language: Language
    code: str | None
    file: str | None
    arguments: list[str]
    options: Options


_PYTHON = re.compile(r"(?:python|pypy)[\d.]*")
_INTERPRETERS = {  # the language, the options that give code, and the other options that take a value
    **dict.fromkeys(
        ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish"), (Language.SHELL, "", "-o -O --rcfile")
    ),
    **dict.fromkeys(
        ("node", "nodejs", "bun", "tsx", "ts-node"),
        (Language.JAVASCRIPT, "-e --eval -p --print -pe", "-r --require --import --loader"),
    ),
    "python": (Language.PYTHON, "-c", "-m -W -X"),
    "ruby": (Language.SCRIPTING, "-e", "-r -I"),
    "perl": (Language.SCRIPTING, "-e -E", "-M -I"),
    "php": (Language.SCRIPTING, "-r", "-d"),
}
_STANDARD_INPUT = ("-", "/dev/stdin")
_BY_ENDING = {".ps1": Language.POWERSHELL, ".bat": Language.CMD, ".cmd": Language.CMD}
_NO_OPTIONS = Options(())


def source_of(program: str, arguments: list[str]) -> Source | None:
    if program in ("pwsh", "powershell"):
        return Source(Language.POWERSHELL, powershell_code(arguments), None, [], _NO_OPTIONS)
    if program == "cmd":
        return Source(Language.CMD, cmd_code(arguments), None, [], _NO_OPTIONS)
    if program == "deno" and arguments[:1] == ["eval"]:
        program, arguments = "node", ["-e", *arguments[1:]]
    known = _INTERPRETERS.get("python" if _PYTHON.fullmatch(program) else program)
    if known is None:
        return None
    language, giving, valued = known
    if program == "perl":  # what follows -i is a suffix, not more options
        arguments = [re.sub(r"^(-[\dpnlaw]*i)[.~].*", r"\1", word) for word in arguments]
    options = Options(arguments, f"{giving} {valued}", in_order=True)
    operands = options.operands
    if language is Language.SHELL and options.has("-n", "--version"):
        return None
    if language is Language.SHELL and options.has("-c"):
        return Source(language, "".join(operands[:1]), None, operands[2:], options)
    if code := options.values(*giving.split()):
        return Source(language, "\n".join(code), None, operands, options)
    if language is Language.PYTHON and options.has("-m"):
        return None
    if not operands or operands[0] in _STANDARD_INPUT or (language is Language.SHELL and options.has("-s")):
        return Source(language, None, None, operands, options)
    return Source(language, None, operands[0], operands[1:], options)


def source_in_file(argv: list[str], text: str) -> Source | None:
    """For a script that is run by its own name, whose ending or first line tells its language."""
    if language := _BY_ENDING.get(argv[0][-4:].lower()):
        return Source(language, None, argv[0], argv[1:], _NO_OPTIONS)
    return source_of(interpreter_of(text), argv)


def interpreter_of(script: str) -> str:
    """The program that a script's first line names."""
    line = script[:200].partition("\n")[0]
    programs = [name_of(word) for word in line[2:].split() if not word.startswith("-")]
    return next((name for name in programs if name != "env"), "sh") if line.startswith("#!") else "sh"


def may_name_script(word: str) -> bool:
    return "/" in word or word[-4:].lower() in _BY_ENDING
