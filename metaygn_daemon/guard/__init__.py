"""Judge a tool call before it runs, to stop accidents."""

from metaygn_daemon.guard.chain import Guard, Judgement
from metaygn_daemon.guard.context import GuardContext
from metaygn_daemon.guard.losses import losses_of

__all__ = ["Guard", "GuardContext", "Judgement", "losses_of"]
