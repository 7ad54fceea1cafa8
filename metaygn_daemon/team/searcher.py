"""Searches in the worker, which has the model loaded and keeps one connection open between them."""

import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from msgspec import structs

from metaygn_daemon.memory.search.ranking import Search
from metaygn_daemon.memory.search.semantic import Semantic
from metaygn_daemon.memory.text.tokens import STOPWORDS
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.text import counted, one_line
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.store import credentials
from metaygn_daemon.store.database import open_reader
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.projects import is_portable, repository_of, typed_address
from metaygn_daemon.team import machines, search
from metaygn_daemon.team.embedding import halfvec, model_name
from metaygn_daemon.team.search import Audience, Meaning, WholeNote
from metaygn_daemon.team.server import ConnectionLostError, Server
from metaygn_daemon.team.state import State

T = TypeVar("T")

_PATIENCE_SECONDS = 10


class Searcher:
    def __init__(self, home: Home, semantic: Semantic) -> None:
        self._home, self._semantic = home, semantic
        self._server: Server | None = None
        self._lock = threading.Lock()

    def search(self, wanted: Search) -> dict[str, Any]:
        url, audience = self._audience(wanted.project)
        credentials.learn(wanted.project)
        wanted = structs.replace(wanted, q=redact(wanted.q))  # a server may log its queries
        meaning = self._meaning_of(wanted.q)
        hits = self._ask(url, lambda server: search.search(server, wanted, audience, meaning))
        return {"results": hits, "semantic": meaning is not None, "notice": self._semantic.notice}

    def read(self, document: int) -> WholeNote:
        url, audience = self._audience("")
        return self._ask(url, lambda server: search.read(server, document, audience))

    def close(self) -> None:
        if self._server:
            self._server.close()

    def _audience(self, project: str) -> tuple[str, Audience]:
        """With the server's URL."""
        with closing(open_reader(self._home.database)) as db:
            state = State(db)
            url = state.membership().url
            repository = _repository(state, project) if project else None
            return url, Audience(repository, state.muted("author"), state.muted("lesson"))

    def _meaning_of(self, text: str) -> Meaning | None:
        if not self._semantic.in_use:
            self._semantic.await_model()
        embedder = self._semantic.embedder
        if embedder is None:
            return None
        unrelated = {language: self._semantic.unrelated_in(language) for language in STOPWORDS}
        name = model_name(embedder.fingerprint, embedder.wanted_size)
        return Meaning(name, embedder.size, halfvec(embedder.query(text)), unrelated)

    def _ask(self, url: str, question: Callable[[Server], T]) -> T:
        with self._lock:
            if self._server and self._server.url == url:
                try:
                    return _answer(self._server, question)
                except ConnectionLostError:
                    pass  # servers and poolers close idle connections
            self.close()
            self._server = Server(url, _PATIENCE_SECONDS)
            return _answer(self._server, question)


def _answer(server: Server, question: Callable[[Server], T]) -> T:
    with server.transaction(read_only=True):
        server.check_schema()
        machines.require_membership(server)
        return question(server)


def _repository(state: State, project: str) -> str:
    """From a folder, an address such as example.com/acme/shop, or the last part of a known one."""
    if project.startswith("/"):
        repository = repository_of(Path(project)) if "\0" not in project else None
        if repository is None or not is_portable(repository):
            raise BadInputError(
                f"{one_line(project, 200)} has no remote for the team to know it by. Search all projects."
            )
        return repository
    if "/" in project:
        return one_line(typed_address(project) or project.lower(), 500)
    named = [repository for repository in state.repositories() if repository.endswith(f"/{project.lower()}")]
    if len(named) != 1:
        raise BadInputError(
            f"this machine knows {counted(len(named), 'repository', 'repositories')} called "
            f"{one_line(project, 200)}. Give a folder, or an address such as example.com/acme/shop."
        )
    return named[0]
