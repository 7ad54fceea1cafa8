"""The checks behind `metaygn doctor`, in order."""

import sqlite3
from collections.abc import Callable, Iterator
from functools import partial

from metaygn_daemon.cli.doctor import agents, daemon, files, team
from metaygn_daemon.cli.doctor.finding import Finding, Level, Remark
from metaygn_daemon.clients.install import INSTALLERS
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.store.home import Home

_CHECKS: dict[str, Callable[[Home], Iterator[Remark]]] = {
    "program": files.program,
    "settings": files.settings,
    "permissions": files.permissions,
    "database": files.database,
    "signed log": files.signed_log,
    "daemon": daemon.daemon,
    "service": daemon.service,
    "proxy": daemon.proxy,
    "team": team.team,
    **{name: partial(agents.agent, name) for name in INSTALLERS},
    "agents": agents.any_agent,
}


def examine(home: Home) -> Iterator[Finding]:
    """An error that stops several checks, as broken settings do, is reported by the first."""
    errors = set()
    for name, check in _CHECKS.items():
        try:
            for level, text in check(home):
                yield Finding(name, level, text)
        except (MetaygnError, OSError, sqlite3.Error) as error:
            if str(error) in errors:
                yield Finding(name, Level.NOTE, "not checked. Mend the fault above first.")
            else:
                errors.add(str(error))
                yield Finding(name, Level.FAULT, str(error))
