"""Take MetaYGN out of coding agents' settings.

AGENT is claude-code, codex, gemini, copilot or opencode; without one, all of them. Only what `install` added
is removed. Your history and memory stay.
"""

import click

from metaygn_daemon.cli import agent_setup, proxy_setup
from metaygn_daemon.cli.api import find_daemon
from metaygn_daemon.cli.output import show, tell
from metaygn_daemon.cli.service import service_for
from metaygn_daemon.clients.install import installations
from metaygn_daemon.clients.install.claude_code import ClaudeCode
from metaygn_daemon.clients.install.draft import Draft
from metaygn_daemon.store.home import Home


@click.command()
@agent_setup.agents_argument
@agent_setup.scope_option
@agent_setup.dry_run_option
def command(agents: tuple[str, ...], scope: str, dry_run: bool) -> None:
    home = Home.locate()
    draft = Draft(home)
    for installer in agent_setup.chosen(home, agents, scope):
        installer.uninstall(draft)
        if isinstance(installer, ClaudeCode):
            proxy_setup.put_back(draft, installer)
    if dry_run:
        agent_setup.preview(draft)
    elif not agent_setup.apply(draft):
        show("There was nothing to remove.")
    if not (dry_run or agents):
        _point_at_what_remains(home)


def _point_at_what_remains(home: Home) -> None:
    for installer in installations(home, agent_setup.current_project()):
        scope = "project" if installer.project else "user"
        tell(f"{installer.hooks_file} has hooks too. `metaygn uninstall --scope {scope}` removes them.")
    if ClaudeCode(home).has_plugin():
        tell("The Claude Code plugin is still on. `claude plugin uninstall metaygn` removes it.")
    if service_for(home).is_installed():
        tell("The service still starts the daemon at login. `metaygn service uninstall` removes it.")
    elif find_daemon(home):
        tell("The daemon is still running. `metaygn stop` ends it.")
