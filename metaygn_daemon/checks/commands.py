"""Which checks a command line runs."""

import re
from collections.abc import Sequence
from functools import lru_cache

from metaygn_daemon.checks.findings import base_name
from metaygn_daemon.checks.invocation import Invocation
from metaygn_daemon.checks.programs import INTERPRETERS, program_run
from metaygn_daemon.checks.readers import TOOLS
from metaygn_daemon.checks.reading import Tool
from metaygn_daemon.checks.tasks import TASK_RUNNERS, kind_of_file, task_run, task_script
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.shell.script import Command, Script


def _index(tools: Sequence[Tool]) -> dict[tuple[str, ...], list[tuple[str, Tool]]]:
    """Tools by their command's words. An option in those, as in "node --test", may stand anywhere."""
    index: dict[tuple[str, ...], list[tuple[str, Tool]]] = {}
    for tool in tools:
        for command in tool.commands:
            words, _, option = command.partition(" -")
            index.setdefault(tuple(words.split()), []).append((option and f"-{option}", tool))
    return index


_TOOLS = _index(TOOLS)
_PYTHON = re.compile(r"(?:python|pypy)[\d.]*")

# Words that only start another program, and their options that take a value.
_LAUNCHERS = {
    *((name,) for name in ("npx", "bunx", "pnpx", "uvx", "xvfb-run", "c8", "nyc", "cross-env")),
    *((name, "exec") for name in ("npm", "pnpm", "yarn", "bundle", "composer")),
    *((name, "run") for name in ("uv", "poetry", "pdm", "pipenv", "pipx", "coverage")),
    ("pnpm", "dlx"),
    ("yarn", "dlx"),
    ("bun", "x"),
}
_VALUED = frozenset({"-W", "-X", "-p", "--package", "--with", "--from", "--source", "--rcfile", "--python"})
_OF_INTEREST = frozenset({words[0] for words in (*_TOOLS, *_LAUNCHERS)} | TASK_RUNNERS | INTERPRETERS)


@lru_cache(maxsize=8)  # several stages ask, before the call and after it
def check_kinds(script: Script) -> frozenset[CheckKind]:
    """The kinds of check that a command line runs. Empty for anything else."""
    return frozenset(kind for invocation in invocations(script) for kind in invocation.kinds)


def invocations(script: Script) -> list[Invocation]:
    return [found for command in script.commands if (found := _recognise(command, command.argv, script))]


def _tool_started_by(words: Sequence[str]) -> tuple[Tool, Sequence[str]] | None:
    """The tool that these words start, and its arguments."""
    for length in (3, 2, 1):
        for option, tool in _TOOLS.get(tuple(words[:length]), ()):
            if not option or option in words:
                return tool, words[length:]
    return None


def _recognise(command: Command, argv: Sequence[str], script: Script) -> Invocation | None:
    if not argv:
        return None
    program = _program(argv[0])
    if program not in _OF_INTEREST:
        if kind := kind_of_file(argv[0]):
            return task_script(command, argv, kind)
        return program_run(command, argv, script) if "/" in argv[0] else None
    words = [program, *(word for word in argv[1:] if not (program == "cargo" and word.startswith("+")))]
    if started := _tool_started_by(words):
        tool, rest = started
        arguments = tool.options.parse(rest)
        return Invocation(command, tool.name, (tool.kind,), arguments, tool) if arguments else None
    inner = _launched(words)
    # A chain of launchers is short, and the limit keeps a made-up one from exhausting the stack.
    if inner and len(command.argv) - len(inner) < 40:
        return _recognise(command, inner, script)
    task = task_run(command, words) if program in TASK_RUNNERS else None
    return task or program_run(command, words, script)


def _program(word: str) -> str:
    name = base_name(word).partition("@")[0]
    if name.startswith("py") and _PYTHON.fullmatch(name):
        return "python"
    return name.removesuffix(".js") if "node_modules/" in word else name


def _launched(words: Sequence[str]) -> Sequence[str]:
    """The command that a launcher, an interpreter or a package manager hands over to."""
    if tuple(words[:2]) in _LAUNCHERS:
        return _past_options(words[2:])
    rest = _past_options(words[1:])
    if (words[0],) in _LAUNCHERS:
        return rest
    if words[0] in ("pnpm", "yarn", "bun"):
        rest = rest[1:] if rest and rest[0] == "run" else rest
        return rest if _tool_started_by(rest) or (rest and rest[0] in ("tsx", "turbo", "nx")) else ()
    if words[0] in INTERPRETERS and rest and not {"-c", "-e"} & set(words[: -len(rest)]):
        is_tool = _tool_started_by([_program(rest[0]), *rest[1:]]) or (
            "-m" in words and rest[0] in _OF_INTEREST
        )
        return rest if is_tool or kind_of_file(rest[0]) else ()
    return ()


def _past_options(words: Sequence[str]) -> Sequence[str]:
    index = 0
    while index < len(words) and (words[index].startswith("-") or "=" in words[index]):
        index += 2 if words[index] in _VALUED else 1
    return words[index:]
