"""Where text can outlast its removal, in files that MetaYGN made."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from metaygn_daemon.store.database import UNWIPED_SUFFIX, empty_log, open_reader
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.trajectory_files import files_set_aside

_SET_ASIDE = ("*.db.replaced-*", "*.db.damaged-*", ".restoring-*")


def finish_wiping(home: Home) -> list[Path]:
    """Try again where a reader kept `empty_log` from its work. Returns the databases where one still does."""
    markers = [*home.data.glob(f"*{UNWIPED_SUFFIX}"), *home.snapshots.glob(f"*/*{UNWIPED_SUFFIX}")]
    databases = sorted(marker.with_suffix("") for marker in markers)
    return [database for database in databases if database.exists() and not empty_log(database)]


def earlier_copies(home: Home) -> list[Path]:
    """What was set aside, after a restore or damage. Each may be the only copy, so none is ever changed."""
    copies = [path for pattern in _SET_ASIDE for path in home.data.glob(pattern)]
    with suppress(sqlite3.DatabaseError), closing(open_reader(home.database)) as connection:
        copies += _trajectory_files(connection, home)
    return sorted(copies)


def _trajectory_files(connection: sqlite3.Connection, home: Home) -> list[Path]:
    (log_id,) = connection.execute("SELECT id FROM trajectory_logs WHERE NOT demo").fetchone()
    folders = {Path(path) for (path,) in connection.execute("SELECT path FROM trajectory_folders")}
    folders.add(home.data / "trajectories")
    return [path for folder in folders for path in files_set_aside(folder, log_id)]
