"""Judge a tool call before it runs, to stop accidents."""

from metaygn_daemon.guard.chain import Guard
from metaygn_daemon.guard.context import GuardContext

__all__ = ["DISCARD_RULES", "Guard", "GuardContext"]

# For these, `git status` can name what would be lost.
DISCARD_RULES = frozenset({"git.discard", "git.clean"})
