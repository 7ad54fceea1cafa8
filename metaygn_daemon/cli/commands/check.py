"""Show the guard's verdict on a shell command, and why. Runs nothing.

The verdict is the one that a new session in that folder would get, given the files as they are now.
Quote COMMAND as one argument, or give - to read it from standard input. The exit status is 1 if the guard
would stop it.
"""

import os
import sys
from pathlib import Path

import click
import msgspec

from metaygn_daemon.cli.api import find_daemon
from metaygn_daemon.cli.output import json_option, show, show_json
from metaygn_daemon.clients.claude_code import SHELL_TOOL
from metaygn_daemon.guard import Guard, GuardContext, losses_of
from metaygn_daemon.guard.stakes import name_files
from metaygn_daemon.model.events import Place, ToolCall
from metaygn_daemon.model.text import decode_file, one_line
from metaygn_daemon.model.verdicts import GuardVerdict, Permission
from metaygn_daemon.shell import Script, analyse
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.project_settings import load_project_settings
from metaygn_daemon.store.projects import project_root
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.workspace.call_files import with_files_on_disk
from metaygn_daemon.workspace.reach import foresee

MOST_STEPS_SHOWN = 20


@click.command()
@click.argument("line", metavar="COMMAND")
@click.option("--cwd", metavar="DIR", default=".", help="Judge it as if it ran in this folder.")
@click.option("--high-friction", is_flag=True, help="Include the rules that ask only in High-Friction mode.")
@json_option
def command(line: str, cwd: str, high_friction: bool, as_json: bool) -> None:
    line = decode_file(sys.stdin.buffer.read() if line == "-" else os.fsencode(line), "the command")
    home = Home.locate()
    settings = load_settings(home)
    context = _context(
        home, Path(os.path.abspath(os.path.expanduser(cwd))), settings.daemon.port, high_friction
    )
    call = with_files_on_disk(ToolCall.shell(line, name=SHELL_TOOL), context.place)
    stakes = foresee(losses_of(call, context.place), context.place.project, settings.snapshots)
    verdicts, saved = Guard(settings.guard).judgement(call, msgspec.structs.replace(context, stakes=stakes))
    script = analyse(line, context.place, call.files)
    if as_json:
        first = msgspec.to_builtins(verdicts[0]) if verdicts else dict.fromkeys(("verdict", "rule", "reason"))
        others = msgspec.to_builtins(verdicts[1:])
        show_json(
            first | {"also": others, "saved": saved, "commands": [step.argv for step in script.commands]}
        )
    else:
        _explain(verdicts, enabled=settings.guard.enabled)
        if saved and not verdicts:
            show(f"  A copy of {name_files(saved, context.place.project)} would be saved for `metaygn undo`.")
        _list_steps(script)
    sys.exit(1 if verdicts else 0)


def _context(home: Home, cwd: Path, port: int, high_friction: bool) -> GuardContext:
    project, daemon = project_root(cwd), find_daemon(home)
    return GuardContext(
        Place(str(cwd), str(project), str(Path.home())),
        high_friction,
        guarded_paths=home.guarded_paths(),
        own_port=daemon.port if daemon else port,
        own_pid=daemon.pid if daemon else None,
        project_rules=load_project_settings(project),
    )


def _explain(verdicts: list[GuardVerdict], *, enabled: bool) -> None:
    for verdict in verdicts:
        colour = "red" if verdict.verdict is Permission.DENY else "yellow"
        show(f"{verdict.verdict}: {verdict.rule}", fg=colour, bold=True)
        show(f"  {verdict.reason}")
    if not verdicts:
        why = "no rule matches" if enabled else "the guard is off in config.toml"
        show(f"no opinion: {why}, so the agent's own permissions decide", bold=True)


def _list_steps(script: Script) -> None:
    steps = [("run", " ".join(step.argv), step.remote) for step in script.commands]
    steps += [(effect.action, effect.path, effect.remote) for effect in script.effects]
    if steps:
        show("\nIt would:")
    for verb, subject, remote in steps[:MOST_STEPS_SHOWN]:
        show(f"  {verb:8}{one_line(subject, 100)}{'  (elsewhere)' * remote}")
    if len(steps) > MOST_STEPS_SHOWN:
        show(f"  and {len(steps) - MOST_STEPS_SHOWN:,} more")
