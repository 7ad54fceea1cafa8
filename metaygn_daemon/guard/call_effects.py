"""Describe what a call would do, in the same terms for every tool."""

import re
from functools import lru_cache

from msgspec import Struct

from metaygn_daemon.guard.context import RuleMatch
from metaygn_daemon.guard.dry_runs import is_dry_run
from metaygn_daemon.guard.mcp import read_request
from metaygn_daemon.model.events import Place, ToolCall, ToolKind, in_powershell
from metaygn_daemon.shell import Action, Command, Effect, Script, analyse

MOST_MCP_COMMANDS = 100

_CMDLET = re.compile(r"[A-Z][a-z]+-[A-Z][A-Za-z]+")


class CallEffects(Struct):
    commands: list[Command] = []  # without dry runs and requests for help
    effects: list[Effect] = []
    findings: list[RuleMatch] = []  # made while reading the call
    runs_git: bool = False

    def add_shell(self, line: str, place: Place) -> None:
        self.add(analyse(line, place))

    def add(self, script: Script) -> None:
        self.commands += [command for command in script.commands if not is_dry_run(command)]
        self.effects += script.effects
        self.runs_git |= "git" in script.programs
        if script.unread:
            self.findings.append(RuleMatch("shell.unreadable", script.unread))


def effects_of(call: ToolCall, place: Place) -> CallEffects:
    if call.kind is ToolKind.SHELL:
        return _of_command_line(call.command, place)
    actions = CallEffects()
    match call.kind:
        case ToolKind.READ:
            actions.effects = [Effect(Action.READ, path, recursive=True) for path in _shown(call, place)]
        case ToolKind.EDIT:
            actions.effects = [
                Effect(Action(e.kind), e.path, False, e.old, e.new, e.patch) for e in call.edits
            ]
        case ToolKind.MCP:
            request = read_request(call, place)
            actions.effects, actions.findings = request.effects, request.findings
            if len(request.commands) > MOST_MCP_COMMANDS:
                actions.findings.append(RuleMatch("shell.unreadable", "it holds too many commands"))
            for line in request.commands[:MOST_MCP_COMMANDS]:
                actions.add_shell(line, place)
    return actions


@lru_cache(maxsize=1)  # asked for what the call could lose, and then to judge it
def _of_command_line(line: str, place: Place) -> CallEffects:
    actions = CallEffects()
    actions.add_shell(line, place)
    if any(_CMDLET.fullmatch(command.program) for command in actions.commands):
        actions.add_shell(in_powershell(line), place)  # some clients call any shell "Bash"
    return actions


def effects_with_scripts(call: ToolCall, place: Place) -> CallEffects:
    """Like `effects_of`, but with all that its scripts and tasks do. Empty if none of them was read."""
    actions = CallEffects()
    if scripts_read(call, place):
        actions.add(analyse(call.command, place, call.files))
        actions.findings.clear()  # a script that is too intricate is judged as far as it was read
    return actions


def scripts_read(call: ToolCall, place: Place) -> list[str]:
    if not (call.files and call.kind is ToolKind.SHELL):
        return []
    runs = analyse(call.command, place, call.files).runs
    return [path for path, text in call.files if text and path in runs]


def _shown(call: ToolCall, place: Place) -> list[str]:
    """The files whose lines a reading or searching tool would return."""
    if call.names_only:
        return []
    if not call.file_filter:
        return list(call.reads)
    folders = call.reads or (place.cwd,)
    return [*call.reads, *(f"{folder}/{call.file_filter}" for folder in folders)]
