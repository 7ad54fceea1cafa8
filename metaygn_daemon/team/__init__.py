"""Sharing lessons, notes and signed trajectories through a PostgreSQL database.

`state` is all that the daemon imports. The other modules may need the `team` extra.
"""

import importlib.util

from metaygn_daemon.model.errors import MetaygnError


def require_extra(package: str = "psycopg") -> None:
    importlib.invalidate_caches()  # it may have been installed since this process started
    if not importlib.util.find_spec(package):
        raise MetaygnError("teams need the `team` extra. Install `metaygn[team]`.")
