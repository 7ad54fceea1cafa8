"""Let one call that the guard stopped go through.

CODE is in the guard's message. The agent must then repeat the very same call within ten minutes.
"""

import os

import click

from metaygn_daemon.cli import api
from metaygn_daemon.cli.output import show
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.text import one_line
from metaygn_daemon.store.home import Home

# The guard denies this command too. These catch it inside a script, where the guard cannot see.
_SET_IN_AGENTS_SHELLS = (
    "CLAUDECODE",
    "CODEX_THREAD_ID",
    "CODEX_SANDBOX",
    "GEMINI_CLI",
    "COPILOT_CLI",
    "OPENCODE",
)


@click.command()
@click.argument("code")
def command(code: str) -> None:
    if any(os.environ.get(name) for name in _SET_IN_AGENTS_SHELLS):
        raise MetaygnError("only a person may allow a stopped call. Run this in a terminal of your own.")
    allowed = api.call(Home.locate(), "POST", "/api/guard/allow-once", {"code": code})
    show(f"Allowed once, for the next ten minutes: {one_line(allowed['call'], 300)}")
    show("Ask the agent to try the same call again.")
