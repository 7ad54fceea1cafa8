"""Stop the daemon.

An agent's next prompt starts it again. `metaygn uninstall` turns it off for good.
"""

import shlex

import click

from metaygn_daemon.cli import lifecycle, proxy_setup
from metaygn_daemon.cli.output import show, tell
from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.locks import is_locked
from metaygn_daemon.store.presence import dismiss_stray
from metaygn_daemon.store.settings_file import load_settings


@click.command()
def command() -> None:
    home = Home.locate()
    has_stopped = lifecycle.stop(home) is not None
    try:
        settings = load_settings(home)
    except BadInputError:  # a mistake in the settings must not make this fail
        settings = Settings()
    if has_stopped or dismiss_stray(home, settings.daemon.port):
        show("MetaYGN has stopped.")
        if settings.proxy.enabled:
            tell(proxy_setup.WARNING, fg="yellow")
    elif is_locked(home.lock_file):
        raise MetaygnError(
            "a daemon is running, but has left no address: it is starting, or cannot write to its home. "
            f"Try again, or end the process that `lsof {shlex.quote(str(home.lock_file))}` names."
        )
    else:
        show("MetaYGN was not running.")
