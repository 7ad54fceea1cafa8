"""Judge a tool call before it runs, to stop accidents."""

from metaygn_daemon.guard.chain import Guard
from metaygn_daemon.guard.context import GuardContext
from metaygn_daemon.guard.losses import losses_of
from metaygn_daemon.guard.printed_secrets import prints_secret
from metaygn_daemon.guard.scripts import wanted_files, with_files

__all__ = ["Guard", "GuardContext", "losses_of", "prints_secret", "wanted_files", "with_files"]
