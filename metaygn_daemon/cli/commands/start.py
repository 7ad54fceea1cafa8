"""Start the daemon in the background.

A daemon that runs older code or older settings, or has no database, is replaced.
"""

from contextlib import suppress

import click

from metaygn_daemon.cli import agent_setup, api, lifecycle, proxy_setup
from metaygn_daemon.cli.api import find_daemon
from metaygn_daemon.cli.output import show, tell
from metaygn_daemon.clients.install import installations
from metaygn_daemon.clients.install.launchers import write_launchers
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.store.home import Home


@click.command()
def command() -> None:
    home = Home.locate()
    try:
        write_launchers(home)
    except OSError as error:  # on a full disk, those from before will have to do
        tell(f"The launchers in {home.data / 'bin'} could not be written: {error.strerror}")
    before = find_daemon(home)
    address = lifecycle.ensure_running(home, reload=True)
    state = "is already running" if address == before else "was restarted" if before else "is running"
    show(f"MetaYGN {state} on 127.0.0.1:{address.port} (process {address.pid}).")
    with suppress(OSError, MetaygnError):  # `status` and `doctor` say if it does not answer
        if notice := api.call(home, "GET", "/api/status", timeout=lifecycle.ANSWER_SECONDS)["notice"]:
            tell(notice, fg="yellow")
    try:
        for path in proxy_setup.mend_all(home):
            tell(f"Added loopback to NO_PROXY in {path}. Restart Claude Code if you are behind HTTPS_PROXY.")
    except MetaygnError as error:
        tell(f"The proxy's setup could not be checked: {error}")
    for installer in installations(home):
        if agent_setup.has_stale_hooks(installer):
            tell(f"{installer.title}'s hooks are out of date. Run `{agent_setup.command_for([installer])}`.")
