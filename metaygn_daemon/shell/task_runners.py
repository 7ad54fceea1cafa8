"""Which of a project's tasks a call of make, just or a package manager runs."""

import posixpath
import shlex
from collections.abc import Callable, Iterator
from typing import NamedTuple

from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import is_within
from metaygn_daemon.shell.task_files import Tasks, just_recipes, make_rules, package_scripts

MOST_FOLDERS = 4  # that are searched, going up, for a file of tasks

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
JUSTFILES = ("justfile", "Justfile", ".justfile")
PACKAGE_FILES = ("package.json",)

_MAKE_VALUED = "-C --directory -f --file --makefile -I -o -W"
_NPM_FOLDER = ("--prefix", "-C", "--dir", "--cwd")
_NPM_ELSEWHERE = ("--filter", "-F", "--workspace", "--workspaces", "-r", "--recursive", "-g", "--global")
_NPM_SHORTHANDS = {"t": "test", "tst": "test", "test": "test", "start": "start", "stop": "stop"}
_INSTALLS = ("install", "i", "ci")


class TaskCall(NamedTuple):
    files: tuple[str, ...]  # the names that the file of tasks may have, in order of preference
    folder: str
    looks_upwards: bool
    lines_in: Callable[[str], Iterator[str]]  # from the file's text, the shell code that would run

    def paths(self, folder: str, project: str) -> Iterator[str]:
        for _ in range(MOST_FOLDERS):
            yield from (posixpath.normpath(posixpath.join(folder, name)) for name in self.files)
            if not self.looks_upwards or folder == project or not is_within(folder, project):
                return
            folder = posixpath.dirname(folder)


def task_call(program: str, arguments: list[str]) -> TaskCall | None:
    if program in ("make", "gmake"):
        return _make(arguments)
    if program == "just":
        return _just(arguments)
    if program in ("npm", "pnpm", "yarn", "bun"):
        return _package_manager(program, arguments)
    return None


def _make(arguments: list[str]) -> TaskCall | None:
    options = Options(arguments, _MAKE_VALUED)
    if options.has(
        "-n", "--dry-run", "--just-print", "--recon", "-q", "-t", "-v", "--version", "-h", "--help"
    ):
        return None
    overrides = dict(word.split("=", 1) for word in options.operands if "=" in word)
    goals = [word for word in options.operands if "=" not in word and not word.isdigit()]  # not 4 in `-j 4`
    files = tuple(options.values("-f", "--file", "--makefile")) or MAKEFILES
    folder = options.value("-C", "--directory") or "."
    return TaskCall(files, folder, False, lambda text: _in_order(make_rules(text, overrides), goals))


def _just(arguments: list[str]) -> TaskCall | None:
    options = Options(arguments, "-f --justfile", in_order=True)
    if options.has("-n", "--dry-run", "-l", "--list", "-s", "--show", "--summary", "--dump", "--help"):
        return None
    files = tuple(options.values("-f", "--justfile")) or JUSTFILES
    return TaskCall(files, ".", True, lambda text: _in_order(just_recipes(text), options.operands))


def _package_manager(program: str, arguments: list[str]) -> TaskCall | None:
    valued = " ".join([*_NPM_FOLDER, "--filter -F --workspace", "-w" if program == "npm" else ""])
    options = Options(arguments, valued)
    if options.has(*_NPM_ELSEWHERE, "--help", "--dry-run") or any(options.values("-w")):
        return None  # which package is meant cannot be told from here
    match options.operands:
        case ["run" | "run-script", name, *_]:
            names = [name]
        case [verb] if verb in _INSTALLS:
            names = [] if options.has("--ignore-scripts") else ["install", "prepare"]
        case [verb, *_] if program == "npm":
            names = [_NPM_SHORTHANDS[verb]] if verb in _NPM_SHORTHANDS else []
        case [name, *_] if (program, name) not in (("bun", "test"), ("bun", "build")):
            names = [name]
        case _:
            names = []
    handed_on = options.after_dashes or []
    if program != "npm" and names and names[0] in arguments and not handed_on:
        handed_on = arguments[arguments.index(names[0]) + 1 :]

    def lines_in(text: str) -> Iterator[str]:
        scripts = package_scripts(text)
        for name in names:
            for each in (f"pre{name}", name, f"post{name}"):
                for line in scripts[each].lines if each in scripts else ():
                    yield f"{line} {shlex.join(handed_on)}" if each == name else line

    return TaskCall(PACKAGE_FILES, options.value(*_NPM_FOLDER) or ".", True, lines_in) if names else None


def _in_order(tasks: Tasks, goals: list[str]) -> Iterator[str]:
    """Each task once, after those that it needs."""
    waiting = dict(tasks)

    def lines_of(name: str) -> Iterator[str]:
        if task := waiting.pop(name, None):
            for needed in task.needs:
                yield from lines_of(needed)
            yield from task.lines

    for goal in goals or list(tasks)[:1]:
        yield from lines_of(goal)
