"""Run the session's checks on snapshots, before and after its work.

It shows which tests the work fixed or broke, which call broke them, what failed before, what is flaky, and
which new tests pass without the change to the source. Nothing runs in your working tree. SESSION is a
session's id, or the start of one. The exit status is 0 for `proven`. No daemon is needed.
"""

import os
import sys
from contextlib import closing, suppress
from pathlib import Path

import click
import msgspec

from metaygn_daemon.cli import proof_text
from metaygn_daemon.cli.output import json_option, show, show_json, tell
from metaygn_daemon.cli.stored_sessions import find_session, open_journal
from metaygn_daemon.engine.proving import prove_session, usual_commands
from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.model.proof import CheckCommand, ProofResult
from metaygn_daemon.proving import approvals, sandbox
from metaygn_daemon.proving.request import USUAL_OPTIONS, Options
from metaygn_daemon.shell.paths import is_within
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.projects import project_root
from metaygn_daemon.store.settings_file import load_settings

A_DAY = 86_400


@click.command()
@click.argument("session", required=False)
@click.option("--command", "lines", metavar="CMD", multiple=True, help="Run this instead, in this folder.")
@json_option
@click.option(
    "--allow", is_flag=True, help="Let the daemon run these commands when an agent stops. Runs nothing."
)
@click.option("--revoke", is_flag=True, help="Take that back.")
@click.option("--network", is_flag=True, help="Let the checks use the network.")
@click.option(
    "--timeout",
    type=click.IntRange(1, A_DAY),
    default=USUAL_OPTIONS.time_limit,
    show_default=True,
    metavar="SECONDS",
    help="The time limit of each run.",
)
@click.option(
    "--runs",
    type=click.IntRange(1, 1000),
    default=USUAL_OPTIONS.runs,
    show_default=True,
    metavar="N",
    help="How often the present code is run, to find flaky tests.",
)
@click.option("--fresh", is_flag=True, help="Use no cached run.")
@click.option(
    "--no-sandbox", is_flag=True, help="Use a plain copy, for checks that need services or sockets."
)
def command(
    session: str | None,
    lines: tuple[str, ...],
    *,
    as_json: bool,
    allow: bool,
    revoke: bool,
    network: bool,
    timeout: int,
    runs: int,
    fresh: bool,
    no_sandbox: bool,
) -> None:
    if allow and revoke:
        raise click.UsageError("Give either --allow or --revoke.")
    if allow and (no_sandbox or fresh):
        raise click.UsageError("The daemon's runs are always isolated and cached.")
    if not all(line.strip() for line in lines):
        raise click.UsageError("--command is empty.")
    home = Home.locate()
    options = Options(network=network, time_limit=timeout, runs=runs, isolate=not no_sandbox, fresh=fresh)
    if allow:
        _allow(home, session, lines, options, as_json=as_json)
    elif revoke:
        was_allowed = approvals.revoke(home, _project(home, session))
        tell("The daemon no longer runs checks here." if was_allowed else "Nothing was allowed here.")
    else:
        _prove(home, session, lines, options, as_json=as_json)


def _prove(home: Home, start: str | None, lines: tuple[str, ...], options: Options, *, as_json: bool) -> None:
    with closing(open_journal(home)) as connection:
        session, settings = find_session(connection, start, Path.cwd()), load_settings(home)
        if options.isolate and sandbox.why_unavailable():
            tell(f"The checks run in a plain copy, without isolation: {sandbox.why_unavailable()}.")
        with proof_text.progress() as progress:
            commands = _commands(lines, session.project)
            proof = prove_session(
                home, settings, connection, session, commands, options=options, progress=progress
            )
    if as_json:
        show_json(msgspec.to_builtins(proof))
    else:
        proof_text.print_proof(proof)
    sys.exit(0 if proof.result is ProofResult.PROVEN else 1)


def _allow(home: Home, start: str | None, lines: tuple[str, ...], options: Options, *, as_json: bool) -> None:
    project = _project(home, start)
    commands = _commands(lines, project) or _usual_commands(home, start, project)
    approvals.approve(home, project, commands, options)
    if as_json:
        show_json({"project": project, "allowed": msgspec.to_builtins(commands), "network": options.network})
    else:
        show(f"When an agent stops without evidence in {project}, the daemon may run:")
        for each in commands:
            show(f"  {each.line}" + (f"  (in {each.folder})" if each.folder else ""))
        show(
            f"The network is {'on' if options.network else 'off'}. `metaygn prove --revoke` takes this back."
        )
    if sandbox.why_unavailable():
        tell(f"It runs nothing until it can isolate it: {sandbox.why_unavailable()}.")


def _usual_commands(home: Home, start: str | None, project: str) -> list[CheckCommand]:
    """A project can be approved before any session has worked in it."""
    with suppress(NotFoundError), closing(open_journal(home)) as connection:
        return usual_commands(home, connection, project, find_session(connection, start, Path.cwd()))
    return usual_commands(home, None, project, None)


def _project(home: Home, start: str | None) -> str:
    if not start:
        return str(project_root(Path.cwd()))
    with closing(open_journal(home)) as connection:
        return find_session(connection, start, Path.cwd()).project


def _commands(lines: tuple[str, ...], project: str) -> list[CheckCommand]:
    root, here = os.path.realpath(project), os.getcwd()
    folder = here[len(root) + 1 :] if is_within(here, root) else ""
    return [CheckCommand(line.strip(), folder) for line in dict.fromkeys(lines)]
