"""Start the daemon, set up the agents that are found, and print the dashboard's link.

The first time, it runs the demo too, and offers to replay your agents' past sessions and to remember their
tasks. Without a terminal or --yes, it changes no agent's settings and reads none of their sessions.
"""

import sys

import click

from metaygn_daemon.cli import agent_setup, api, lifecycle
from metaygn_daemon.cli.commands.dashboard import launch_link
from metaygn_daemon.cli.commands.replay import show_replay
from metaygn_daemon.cli.demo import run_demo
from metaygn_daemon.cli.memory.history import describe, ingest_history
from metaygn_daemon.cli.on_path import path_advice
from metaygn_daemon.cli.output import show, tell
from metaygn_daemon.clients.history import find_transcripts, usual_places
from metaygn_daemon.clients.history.items import Transcript
from metaygn_daemon.clients.install.installer import Installer
from metaygn_daemon.clients.install.launchers import write_launchers
from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.model.text import counted
from metaygn_daemon.store.home import Home, write_private
from metaygn_daemon.store.settings_file import load_settings


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Say yes to all that it offers.")
def command(yes: bool) -> None:
    home = Home.locate()
    write_launchers(home)
    show(f"MetaYGN is running on 127.0.0.1:{lifecycle.ensure_running(home, reload=True).port}.\n")
    if not api.call(home, "GET", "/api/status")["sessions"]:
        run_demo(home)
        show()
    found = [installer for installer in agent_setup.chosen(home, ()) if installer.is_present()]
    if not found:
        show("No coding agent was found. Once you have one: metaygn install")
    all_well = True
    for installer in found:
        try:
            _offer(installer, yes=yes)
        except BadInputError as error:  # one agent's broken settings need not hold up the others
            tell(f"{installer.title}: {error}", fg="red")
            all_well = False
    _offer_history(home, yes=yes)
    if advice := path_advice(home):
        tell(f"\n{advice}", fg="yellow")
    show(f"\nDashboard: {launch_link(home)}")
    sys.exit(1 if yes and not all_well else 0)


def _offer(installer: Installer, *, yes: bool) -> None:
    if installer.has_plugin() and not installer.installed_hooks():
        show(f"{installer.title}: supervised through the plugin.", fg="green")
        return
    draft = agent_setup.plan(installer.home, [installer])
    if yes or not draft.changes:
        agent_setup.install(draft, [installer])
        return
    verb = "update MetaYGN in" if installer.installed_hooks() else "add MetaYGN to"
    question = f"{verb[0].upper()}{verb[1:]} {installer.title} ({installer.hooks_file})?"
    if _agrees(question):
        agent_setup.install(agent_setup.plan(installer.home, [installer]), [installer])  # time has passed
    else:
        show(f"To {verb} {installer.title}: {agent_setup.command_for([installer])}")


def _offer_history(home: Home, *, yes: bool) -> None:
    """Until it has had an answer."""
    answered = home.data / "history-offered"
    transcripts = [] if answered.exists() else find_transcripts(usual_places())
    if not transcripts:
        return
    show(f"\nYour agents have left {counted(len(transcripts), 'past session')} on this machine.")
    try:
        if yes or _agrees("See what MetaYGN would have caught in them?"):
            show_replay(transcripts)
        else:
            show("To see what MetaYGN would have caught in them: metaygn replay")
        if load_settings(home).memory.tasks:
            _offer_to_remember(transcripts, yes=yes)
    except MetaygnError as error:  # MetaYGN is set up all the same
        tell(str(error), fg="yellow")
    if yes or _can_ask():
        write_private(answered, b"")


def _offer_to_remember(transcripts: list[Transcript], *, yes: bool) -> None:
    if yes or _agrees("\nRemember their tasks, for your agents to recall? It all stays on this machine."):
        show(describe(ingest_history(transcripts), len(transcripts)))
    else:
        show("To remember their tasks: metaygn memory ingest --history")


def _can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _agrees(question: str) -> bool:
    return _can_ask() and click.confirm(question, default=True, err=True)
