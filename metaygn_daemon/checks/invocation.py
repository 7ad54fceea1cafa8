"""One check that a command line asks for, before its output is known."""

import posixpath
from enum import Enum, auto

from msgspec import Struct

from metaygn_daemon.checks.arguments import Arguments
from metaygn_daemon.checks.reading import Tool
from metaygn_daemon.model.checks import CheckKind, Scope
from metaygn_daemon.shell.script import Command

VIA = " via "  # joins a tool and the task that ran it in a Scope's runner: "vitest via npm test"


class Basis(Enum):
    """Why a command is taken for a check."""

    KNOWN = auto()
    ARGUMENTS = auto()  # an unknown program that is told to "test" may mean something else by it
    OUTPUT = auto()  # it is one only if its output shows a test run
    HOOKS = auto()  # it is one only if its output shows that hooks checked something


class Invocation(Struct, frozen=True):
    command: Command
    runner: str
    kinds: tuple[CheckKind, ...]  # several for `make lint test`
    arguments: Arguments
    tool: Tool | None = None  # None for a task or a script, where only the output tells what ran
    follows_others: bool = False  # stands for several runs, and the status of the earlier ones is lost
    runs_tools: bool = True  # false for a linter that we do not know: what it prints is its own
    basis: Basis = Basis.KNOWN
    failure_line: str = ""  # a sample of what its task runner always prints last when a task fails

    @property
    def decides_status(self) -> bool:
        return self.command.decides_status and not self.follows_others

    @property
    def is_task(self) -> bool:
        return self.tool is None and not self.is_script

    @property
    def is_script(self) -> bool:
        return self.kinds == (CheckKind.SCRIPT,)

    @property
    def scope(self) -> Scope:
        folder = self.command.cwd or ""
        if self.arguments.folder:
            folder = posixpath.normpath(posixpath.join(folder, self.arguments.folder))
        return Scope(self.runner, folder, self.arguments.targets, self.arguments.filters)
