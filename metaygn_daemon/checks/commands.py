"""Which checks a command line runs."""

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from metaygn_daemon.checks.findings import base_name
from metaygn_daemon.checks.invocation import Basis, Invocation
from metaygn_daemon.checks.programs import INTERPRETERS, program_run
from metaygn_daemon.checks.readers import TOOLS
from metaygn_daemon.checks.reading import Tool
from metaygn_daemon.checks.tasks import TASK_RUNNERS, kind_of_file, named_task, task_run, task_script
from metaygn_daemon.checks.unknown_programs import kind_by_arguments, kind_by_name
from metaygn_daemon.checks.utilities import UTILITIES
from metaygn_daemon.model.checks import NOTHING_DECLARED, CheckKind, DeclaredChecks
from metaygn_daemon.shell.script import Command, Script


def _index(tools: Sequence[Tool]) -> dict[tuple[str, ...], list[tuple[str, Tool]]]:
    """Tools by their command's first words. An option, or a word after "...", may stand anywhere."""
    index: dict[tuple[str, ...], list[tuple[str, Tool]]] = {}
    for tool in tools:
        for command in tool.commands:
            words, _, anywhere = command.replace(" -", " ... -").partition(" ... ")
            index.setdefault(tuple(words.split()), []).append((anywhere, tool))
    for choices in index.values():
        choices.sort(key=lambda choice: not choice[0])  # `go test -c` before `go test`
    return index


_TOOLS = _index(TOOLS)
_LINTER = re.compile(r"[a-z]{2,30}lint(?:-cli2?)?")
_DECLARED_WORDS = 6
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


def check_kinds(script: Script, declared: DeclaredChecks = NOTHING_DECLARED) -> frozenset[CheckKind]:
    """The kinds of check that a command line runs. Empty for anything else."""
    return frozenset([kind for invocation in invocations(script, declared) for kind in invocation.kinds])


def invocations(script: Script, declared: DeclaredChecks = NOTHING_DECLARED) -> tuple[Invocation, ...]:
    """Several stages ask, before the call and after it, so the answer is remembered."""
    return _remembered(script, declared if declared.commands or declared.tasks else NOTHING_DECLARED)


def find_invocations(script: Script, declared: DeclaredChecks) -> tuple[Invocation, ...]:
    """For use while `declared` is still being filled in."""
    return tuple(filter(None, [_invocation(command, script, declared) for command in script.commands]))


_remembered = lru_cache(maxsize=16)(find_invocations)


def starts_known_tool(command: Command) -> bool:
    words = [_program(command.argv[0]), *command.argv[1:]]
    return bool(_tool_started_by(words) or _tool_started_by(_launched(words)))


def declared_words(command: Command) -> tuple[str, ...]:
    """What a command is known by: its program, by its full path if it has one, and its first operands."""
    words = [word for word in command.argv if not word.startswith("-") and word != "run"][:_DECLARED_WORDS]
    if len(words) > 1 and command.program in ("sh", "bash"):
        words = [posixpath.join(".", words[1]), *words[2:]]
    if not words:
        return command.argv[:1]
    if "/" in words[0]:
        program = posixpath.normpath(posixpath.join(command.cwd or "", words[0]))
    else:
        program = "npm" if words[0] in ("pnpm", "yarn") else _program(words[0])
    return (program, *(word.removeprefix("./") for word in words[1:]))


def _invocation(command: Command, script: Script, declared: DeclaredChecks) -> Invocation | None:
    known = _recognise(command, command.argv, script, declared)
    if not declared.commands or (known and known.tool):
        return known
    words = declared_words(command)
    for length in range(len(words), 0, -1):
        kind = declared.commands.get(words[:length])
        if kind is None:
            continue
        if known and known.is_task:
            return replace(known, kinds=(kind,), basis=Basis.KNOWN)
        options = [word for word in command.argv if word.startswith("-")]
        runner = " ".join([base_name(words[0]), *words[1:length]])
        return named_task(command, runner, kind, [*words[length:], *options])
    return known


def _tool_started_by(words: Sequence[str]) -> tuple[Tool, Sequence[str]] | None:
    """The tool that these words start, and its arguments."""
    for length in (3, 2, 1):
        for option, tool in _TOOLS.get(tuple(words[:length]), ()):
            if not option or option in words:
                return tool, words[length:]
    return None


def _recognise(
    command: Command, argv: Sequence[str], script: Script, declared: DeclaredChecks
) -> Invocation | None:
    if not argv:
        return None
    program = _program(argv[0])
    if argv[0] == "test" and all(word.startswith("--") for word in argv[1:]):
        # What is left of `pixi run test`. The shell's own `test` is never called so.
        return named_task(command, "test", CheckKind.TEST, argv[1:])
    if program in UTILITIES and "/" not in argv[0]:
        return None
    if program not in _OF_INTEREST:
        return _unlisted(command, argv, script)
    words = [program, *(word for word in argv[1:] if not (program == "cargo" and word.startswith("+")))]
    if started := _tool_started_by(words):
        tool, rest = started
        arguments = tool.options.parse(rest)
        return Invocation(command, tool.name, (tool.kind,), arguments, tool) if arguments else None
    inner = _launched(words)
    # A chain of launchers is short, and the limit keeps a made-up one from exhausting the stack.
    if inner and len(command.argv) - len(inner) < 40:
        return _recognise(command, inner, script, declared)
    if program not in TASK_RUNNERS:
        return program_run(command, words, script) or _by_arguments(command, words)
    if task := task_run(command, words, declared):
        return task
    return program_run(command, words, script) or _formatter_check(command, words)


def _unlisted(command: Command, argv: Sequence[str], script: Script) -> Invocation | None:
    if kind := kind_of_file(argv[0]) or kind_by_name(argv[0]):
        task = task_script(command, argv, kind)
        is_a_linter = _LINTER.fullmatch(base_name(argv[0]))
        return replace(task, runs_tools=False) if task and is_a_linter else task
    if guessed := _by_arguments(command, [base_name(argv[0]), *argv[1:]]):
        return guessed
    return program_run(command, argv, script) if "/" in argv[0] else None


def _by_arguments(command: Command, words: Sequence[str]) -> Invocation | None:
    kind = kind_by_arguments(words)
    if kind is None or command.fed_by:  # what is piped in is not the project
        return None
    verbs = 1 if words[1].startswith("-") else 2
    task = named_task(command, " ".join(words[:verbs]), kind, words[verbs:])
    return replace(task, basis=Basis.ARGUMENTS) if task else None


def _formatter_check(command: Command, words: Sequence[str]) -> Invocation | None:
    """`deno fmt --check`, which no task's name gives away."""
    return _by_arguments(command, words) if words[1:2] in (["fmt"], ["format"]) else None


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
        return rest if is_tool or kind_of_file(rest[0]) or kind_by_name(rest[0]) else ()
    return ()


def _past_options(words: Sequence[str]) -> Sequence[str]:
    index = 0
    while index < len(words) and (words[index].startswith("-") or "=" in words[index]):
        index += 2 if words[index] in _VALUED else 1
    return words[index:]
