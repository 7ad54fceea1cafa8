"""The values that a project's credential files used to hold, which only its snapshots remember."""

import os
import sqlite3
from contextlib import closing, suppress
from functools import lru_cache

from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.privacy import known
from metaygn_daemon.store import credentials
from metaygn_daemon.store.database import open_reader
from metaygn_daemon.store.home import Home
from metaygn_daemon.workspace.contents import Contents
from metaygn_daemon.workspace.history import DATABASE_NAME, store_of

MOST_VERSIONS = 50
MOST_ROWS = 20_000
_VERSIONS = (
    f"SELECT path, content FROM entries WHERE ignored OR copied LIMIT {MOST_ROWS}",
    f"SELECT path, before FROM changes WHERE before NOT NULL ORDER BY snapshot DESC LIMIT {MOST_ROWS}",
)


def learn_credentials(home: Home, project: str) -> None:
    """Those of the past and of the present. Call it before showing anything from snapshots. It blocks."""
    credentials.learn(project)
    _learn_earlier_values(home, project)


@lru_cache(maxsize=256)  # from then on, the process sees each change for itself or is told of it
def _learn_earlier_values(home: Home, project: str) -> None:
    with suppress(OSError, ValueError, sqlite3.Error, MetaygnError):  # it has no snapshots that can be read
        known.add(_earlier_values(home, project))


def _earlier_values(home: Home, project: str) -> list[str]:
    with closing(open_reader(store_of(home, project) / DATABASE_NAME)) as connection:
        rows = (row for query in _VERSIONS for row in connection.execute(query))
        versions = ((content, os.fsdecode(path)) for path, content in rows)
        paths = {content: path for content, path in versions if credentials.is_followed(path)}
        saved = Contents(connection).read(list(paths)[:MOST_VERSIONS])
    found = (credentials.secrets_of(os.path.join(project, paths[each]), data) for each, data in saved.items())
    return [secret for secrets in found for secret in secrets]
