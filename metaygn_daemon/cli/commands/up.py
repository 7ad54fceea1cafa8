"""Start the daemon, set up the agents that are found, and print the dashboard's link.

With no history yet, it runs the demo too. Without a terminal or --yes, it changes no agent's settings.
"""

import sys

import click

from metaygn_daemon.cli import agent_setup, api, lifecycle
from metaygn_daemon.cli.commands.dashboard import launch_link
from metaygn_daemon.cli.demo import run_demo
from metaygn_daemon.cli.on_path import path_advice
from metaygn_daemon.cli.output import show, tell
from metaygn_daemon.clients.install.installer import Installer
from metaygn_daemon.clients.install.launchers import write_launchers
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.store.home import Home


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Install into the agents that are found, without asking.")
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
    if sys.stdin.isatty() and sys.stderr.isatty() and click.confirm(question, default=True, err=True):
        agent_setup.install(agent_setup.plan(installer.home, [installer]), [installer])  # time has passed
    else:
        show(f"To {verb} {installer.title}: {agent_setup.command_for([installer])}")
