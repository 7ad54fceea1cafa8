"""Add MetaYGN's hooks, MCP server, subagents and skills to coding agents.

AGENT is claude-code, codex, gemini, copilot or opencode; without one, every agent that is found. Your own
hooks and settings stay, and each file is backed up first. Run it again after changing `daemon.port` or
`daemon.fail_closed`.
"""

import click

from metaygn_daemon.cli import agent_setup, api, lifecycle, proxy_setup
from metaygn_daemon.clients.install.claude_code import ClaudeCode
from metaygn_daemon.clients.install.installer import Transport
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.store.home import Home


@click.command()
@agent_setup.agents_argument
@agent_setup.scope_option
@click.option(
    "--transport",
    type=click.Choice(["http", "script"]),
    help="How Claude Code sends tool events: by http (the faster), or through the relay script.",
)
@click.option(
    "--proxy", is_flag=True, help="Also send Claude Code's model requests through the context pruner."
)
@agent_setup.dry_run_option
def command(
    agents: tuple[str, ...], scope: str, transport: Transport | None, proxy: bool, dry_run: bool
) -> None:
    home = Home.locate()
    installers = [each for each in agent_setup.chosen(home, agents, scope) if agents or each.is_present()]
    if not installers:
        raise MetaygnError("no coding agent was found. Name one, as in `metaygn install claude-code`.")
    claude = next((installer for installer in installers if isinstance(installer, ClaudeCode)), None)
    if claude is None and (proxy or transport == "http"):
        raise click.UsageError(f"{'--proxy' if proxy else '--transport http'} is for claude-code only.")
    draft = agent_setup.plan(home, installers, transport)
    if claude and not proxy:
        proxy_setup.mend(draft, claude)
    if claude and proxy:
        proxy_setup.set_up(draft, claude)
        proxy_setup.require_port(home)
    if dry_run:
        agent_setup.preview(draft)
        return
    agent_setup.install(draft, installers)
    if proxy or api.find_daemon(home):
        lifecycle.ensure_running(home, reload=True)
    if proxy and (problems := proxy_setup.problems(home, api.call(home, "GET", "/api/proxy"))):
        raise MetaygnError(" ".join(problems))
