"""Runs of the project's own programs and of reproduction scripts."""

import re
import sys
from collections.abc import Sequence

from metaygn_daemon.checks.arguments import Arguments
from metaygn_daemon.checks.findings import base_name
from metaygn_daemon.checks.invocation import Invocation
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.shell.script import Command, Script

INTERPRETERS = frozenset(
    {"python", "node", "tsx", "ts-node", "bun", "deno", "ruby", "php", "java", "bash", "sh"}
)
INLINE = "import "  # starts each target of code that has no file: it is known by the modules that it tries

_SOURCE_FILE = re.compile(r"\.(?:py|[cm]?[jt]sx?|rb|php|java|sh)$")
_CHORE = re.compile(
    r"(?:^|[/_.-])(?:setup|install|deploy|release|publish|configure|activate|runserver|serve|server"
    r"|edit|patch|apply|replace|modify|update|fix|seeds?|seeder|migrate|generate|gen|codegen|bootstrap|backup"
    r"|clean|cleanup|bump|sync|populate|scaffold|start|stop|reset|upload|download)(?:$|[_.-])"
)
_MANAGERS = frozenset({"manage.py", "rails", "console"})  # of their commands, only a shell tries things out
_TRIAL = re.compile(r"test|repro|verify|check|debug")
_PYTHON_IMPORT = re.compile(r"(?:^|[;\n])[ \t]{0,40}(?:from (\w++)[\w.]*+ import|import ([\w., ]++))")
_NODE_IMPORT = re.compile(r"(?:require\(|import\(|from )['\"]([^'\"\n]{1,200})['\"]")
_ASSERTS = re.compile(r"\n[ \t]{0,40}assert\b|; ?assert\b")
_REWRITES_TEXT = re.compile(r"\.replace\(|re\.sub\(|readlines\(|splitlines\(|\.read\(\)|read_text\(")
_WRITES = re.compile(r"\.write(?:lines|_text)?\(|writeFileSync\(")
_NOT_THE_PROJECTS = sys.stdlib_module_names | {
    *("pip", "venv", "build", "twine", "yaml", "toml", "tomli", "requests", "black", "isort"),
    *("fs", "path", "util", "crypto", "child_process", "url", "readline"),
}
_LONGEST_CODE = 20_000


def program_run(command: Command, words: Sequence[str], script: Script) -> Invocation | None:
    if "--help" in words or "--version" in words:
        return None
    if _manages(words):
        return None
    runner, targets = words[0], None
    if runner in ("go", "cargo", "dotnet"):
        if list(words[1:2]) == ["run"]:
            runner, targets = f"{runner} run", _positional(words[2:])
            if any(map(_is_chore, targets[:1])):
                return None
    elif runner in INTERPRETERS:
        targets = _interpreted(command, words, script)
    elif _is_local(runner) and not _is_chore(runner):
        runner, targets = "python" if runner.endswith(".py") else "program", _positional(words)
    if targets is None:
        return None
    return Invocation(command, runner, (CheckKind.SCRIPT,), Arguments(targets))


def _manages(words: Sequence[str]) -> bool:
    is_manager = not _MANAGERS.isdisjoint(map(base_name, words[:3]))
    return is_manager and {"shell", "runner"}.isdisjoint(words)


def _is_local(path: str) -> bool:
    return "/" in path and not path.startswith(("/", "~", "$")) and not re.search(r"env/|node_modules/", path)


def _positional(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word.removeprefix("./")[:200] for word in words[:20] if not word.startswith("-"))


def _is_chore(path: str) -> bool:
    name = base_name(path)
    return bool(_CHORE.search(name)) and not _TRIAL.search(name)


def _interpreted(command: Command, words: Sequence[str], script: Script) -> tuple[str, ...] | None:
    """What an interpreter is asked to run, or None if that tries nothing out."""
    for index, word in enumerate(words[1:], 1):
        following = words[index + 1] if index + 1 < len(words) else ""
        if word in ("-c", "-e", "-p", "--eval"):
            return _inline(words[0], following)
        if word == "-m":
            return None if following.partition(".")[0] in _NOT_THE_PROJECTS else _positional(words[index:])
        if word in ("-", "-n", "-l", "--check"):
            break
        if _SOURCE_FILE.search(word) and not word.startswith("-"):
            skipped = _is_chore(word) or "runserver" in words or _only_edits(word, script)
            return None if skipped else _positional(words[index:])
    return _inline(words[0], command.stdin) if command.stdin else None


def _only_edits(path: str, script: Script) -> bool:
    """Whether the same line wrote this file, as a means of editing others."""
    name = base_name(path)
    code = next((edit.new for edit in script.edits if edit.new and base_name(edit.path) == name), "")
    return _rewrites_files(code[:_LONGEST_CODE]) and not _modules("python", code[:_LONGEST_CODE])


def _rewrites_files(code: str) -> bool:
    return bool(_WRITES.search(code) and _REWRITES_TEXT.search(code))


def _inline(interpreter: str, code: str) -> tuple[str, ...] | None:
    code = code[:_LONGEST_CODE]
    if _rewrites_files(code):
        return None
    modules = _modules(interpreter, code)
    if modules and not _only_looks_up(code):
        return tuple(INLINE + module for module in sorted(modules))
    return (INLINE.strip(),) if _ASSERTS.search("\n" + code) else None


def _only_looks_up(code: str) -> bool:
    """Whether the code only asks where a module is, or for its version or source."""
    return code.count("\n") < 4 and any(word in code for word in ("__version__", "__file__", "getsource"))


def _modules(interpreter: str, code: str) -> set[str]:
    if interpreter == "python":
        clauses = (clause for pair in _PYTHON_IMPORT.findall(code) for clause in "".join(pair).split(","))
        names = {clause.strip().partition(" ")[0].partition(".")[0] for clause in clauses}
    else:
        names = {name for name in _NODE_IMPORT.findall(code) if not re.search(r"^node:|^fs/|\.json$", name)}
    return names - _NOT_THE_PROJECTS - {""}
