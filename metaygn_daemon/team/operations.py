"""What the memory's worker does for the team, besides its own work. It all happens off the daemon's loop."""

import threading
from contextlib import closing
from typing import TYPE_CHECKING

from metaygn_daemon.memory.operations import Answer, Numbered, Operations
from metaygn_daemon.memory.search.ranking import Search
from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.model.settings import TrajectorySettings
from metaygn_daemon.model.settings.memory import MemorySettings
from metaygn_daemon.store.database import open_database
from metaygn_daemon.store.home import Home
from metaygn_daemon.team import require_extra
from metaygn_daemon.team.state import State

if TYPE_CHECKING:
    from metaygn_daemon.team.searcher import Searcher


class TeamOperations(Operations):
    """Each imports what needs the extra only when it is asked for."""

    def __init__(self, home: Home, settings: MemorySettings) -> None:
        super().__init__(home, settings)
        self._home = home
        self._searcher: Searcher | None = None
        self._opening = threading.Lock()

    def close(self) -> None:
        super().close()
        if self._searcher:
            self._searcher.close()

    def sync_team(self, body: TrajectorySettings) -> Answer:
        try:
            require_extra()
        except MetaygnError as error:
            with closing(open_database(self._home.database)) as db:
                State(db).note_sync(str(error))
            raise
        from metaygn_daemon.team.client import open_client
        from metaygn_daemon.team.embedding import local_model

        with open_client(self._home, body) as client:
            return client.sync(local_model(self._settings))._asdict()

    def search_team(self, query: Search) -> Answer:
        if not query.q.strip():
            raise BadInputError("there is nothing to search for. Give a few words.")
        return self._open_searcher().search(query)

    def read_team_note(self, query: Numbered) -> object:
        return self._open_searcher().read(query.id)

    def _open_searcher(self) -> "Searcher":
        with self._opening:
            if self._searcher is None:
                require_extra()
                from metaygn_daemon.team.searcher import Searcher

                self._searcher = Searcher(self._home, self._semantic)
            return self._searcher
