"""Checks of what is on disk."""

import os
import shlex
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from metaygn_daemon.cli.agent_setup import current_project
from metaygn_daemon.cli.doctor.finding import Level, Remark
from metaygn_daemon.cli.on_path import path_advice
from metaygn_daemon.clients.install.launchers import find_perl
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.text import counted
from metaygn_daemon.store.database import open_database, require_sqlite
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.keys import key_file
from metaygn_daemon.store.project_settings import load_project_settings
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.store.trajectories import open_trajectories
from metaygn_daemon.store.trajectory_export import verify_log

LEAST_FREE_BYTES = 50 << 20


def program(home: Home) -> Iterator[Remark]:
    require_sqlite()
    if advice := path_advice(home):
        yield Level.NOTE, advice
    if find_perl() is None:
        yield (
            Level.NOTE,
            "Perl was not found, so relayed hooks are slower. Install it, then run `metaygn start`.",
        )


def settings(home: Home) -> Iterator[Remark]:
    load_settings(home)
    yield Level.OK, str(home.settings_file) if home.settings_file.exists() else "the defaults"
    load_project_settings(current_project())


def permissions(home: Home) -> Iterator[Remark]:
    if not home.data.exists():
        return
    if not os.access(home.data, os.R_OK | os.W_OK | os.X_OK):
        raise MetaygnError(f"you cannot write to {home.data}. Take it back with chown, or set METAYGN_HOME.")
    secrets = (home.data / "token", home.hook_token_file, key_file(home), home.database)
    if exposed := [str(path) for path in secrets if path.exists() and path.stat().st_mode & 0o077]:
        yield Level.FAULT, f"secrets are open to other users. Run: chmod 600 {shlex.join(exposed)}"
    elif home.data.stat().st_mode & 0o077:
        yield Level.NOTE, f"other users can list the home. Run: chmod 700 {shlex.quote(str(home.data))}"
    else:
        yield Level.OK, f"{home.data} is private"


def database(home: Home) -> Iterator[Remark]:
    if not home.database.exists():
        return
    _check_integrity(home)
    if (free := shutil.disk_usage(home.data).free) < LEAST_FREE_BYTES:
        yield Level.FAULT, f"the disk has only {free >> 20} MiB left. Free some, or events will be lost."
    else:
        yield Level.OK, "sound"


def signed_log(home: Home) -> Iterator[Remark]:
    if not home.database.exists():
        return
    try:
        with open_trajectories(home, load_settings(home).trajectories) as trajectories:
            report = verify_log(trajectories)
    except sqlite3.DatabaseError:
        raise _damaged(home) from None
    if problem := report.problem:
        yield Level.FAULT, f"line {problem.line}: {problem.reason}. Restore {home.database} from a backup."
    else:
        yield Level.OK, f"{counted(report.records, 'trajectory', 'trajectories')}, verified"


def _check_integrity(home: Home) -> None:
    try:
        with closing(open_database(home.database)) as connection:
            if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise _damaged(home)
    except sqlite3.DatabaseError:
        raise _damaged(home) from None


def _damaged(home: Home) -> MetaygnError:
    return MetaygnError(
        f"{home.database} is damaged. Run `metaygn stop`, then restore it from a backup or move it aside."
    )
