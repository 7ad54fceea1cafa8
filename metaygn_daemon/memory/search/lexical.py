"""Keeping the word index in step with SQLite.

Tantivy only marks what is deleted, and keeps its words until a merge that nothing can ask for. So after a
deletion a clean index is built beside the one in use, and then takes its place.
"""

import shutil
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import structlog

from metaygn_daemon.memory.background import Background
from metaygn_daemon.memory.search.indexes import DamagedIndexError, IndexFolder
from metaygn_daemon.memory.search.words import FORMAT, WordIndex
from metaygn_daemon.memory.shapes import Filters
from metaygn_daemon.memory.store import backlog, reading
from metaygn_daemon.memory.store.connections import Connections
from metaygn_daemon.memory.store.filters import matching

_BATCH_ENTRIES, _BATCH_CHARACTERS = 2000, 4_000_000
_PATIENCE_SECONDS = 15
_SCRUB_PATIENCE_SECONDS = 3


class _Scrub(NamedTuple):
    turn: int
    clean: WordIndex
    to_copy: list[int]


class Lexical:
    index: WordIndex

    def __init__(self, connections: Connections, folder: Path) -> None:
        self._connections = connections
        self._folder = IndexFolder(folder, f"{reading.identity(connections.current)} {FORMAT}")
        self._spare = self._folder._replace(path=folder.with_suffix(".new"))
        self._scrub: _Scrub | None = None
        self._changing = threading.RLock()
        if not self._open():
            self._start_afresh()
        self.background = Background("words", self._step)
        self.background.wake()

    def catch_up(self) -> bool:
        """Wait until all that is written by now can be found. False if that is taking too long."""
        db = self._connections.current
        last = backlog.last_turn(db, "words")
        return self.background.wait_until(
            lambda: all(turn > last for turn, _ in backlog.oldest(db, "words", 1)), _PATIENCE_SECONDS
        )

    def await_scrub(self) -> bool:
        """False for a large index, which takes longer and is scrubbed in the background."""
        db = self._connections.current
        return self.background.wait_until(lambda: not backlog.last_turn(db, "scrub"), _SCRUB_PATIENCE_SECONDS)

    def close(self) -> None:
        self._drop_scrub()
        self.index.close()

    def rebuild(self) -> None:
        with self._changing:
            self._drop_scrub()
            with suppress(DamagedIndexError):
                self.index.close()
            self._start_afresh()
        self.background.wake()

    def _open(self) -> bool:
        if not self._folder.is_current():
            return False
        try:
            self.index = WordIndex(self._folder.path)
        except DamagedIndexError as error:
            structlog.get_logger().warning("rebuilding the word index", cause=str(error.__cause__))
            return False
        db, (documents, passages) = self._connections.current, self.index.sizes
        unexplained = abs(documents - reading.count(db)) - backlog.size(db, "words")
        return unexplained <= 0 and passages >= documents - backlog.size(db, "words")

    def _start_afresh(self) -> None:
        # In this order, a crash in between leaves too much work queued rather than too little.
        with self._connections.writing() as db:
            backlog.queue_everything(db, "words")
        self._folder.empty()
        self.index = WordIndex(self._folder.path)

    def _step(self) -> bool:
        with self._changing:
            with self._connections.reading() as db:
                batch = backlog.take(db, "words", _BATCH_ENTRIES, _BATCH_CHARACTERS)
            try:
                if not batch.turns:
                    return self._scrub_some()
                self.index.replace(batch.entries, batch.documents)
                if self._scrub:
                    self._scrub.clean.replace(batch.entries, batch.documents)
            except DamagedIndexError:
                self.rebuild()
                raise
            with self._connections.writing() as db:
                backlog.finish(db, batch.turns)
            return True

    def _scrub_some(self) -> bool:
        with self._connections.reading() as db:
            turn = backlog.last_turn(db, "scrub")
            if not turn:
                return False
            if self._scrub is None or self._scrub.turn != turn:  # more was deleted meanwhile
                self._drop_scrub()
                self._spare.empty()
                self._scrub = _Scrub(turn, WordIndex(self._spare.path), matching(db, Filters()))
            scrub, documents, characters = self._scrub, [], 0
            while scrub.to_copy and characters < _BATCH_CHARACTERS // 4:
                if document := reading.document(db, scrub.to_copy.pop()):
                    documents.append(document)
                    characters += len(document.body)
        scrub.clean.replace([document.id for document in documents], documents)
        if not scrub.to_copy:
            self._switch_to(scrub)
        return True

    def _switch_to(self, scrub: _Scrub) -> None:
        """Searches go on in the old files, which stay readable while they are open."""
        self._scrub = None
        scrub.clean.close()
        self.index.close()
        shutil.rmtree(self._folder.path, ignore_errors=True)
        self._spare.path.rename(self._folder.path)
        self.index = WordIndex(self._folder.path)
        with self._connections.writing() as db:
            backlog.finish(db, [scrub.turn])

    def _drop_scrub(self) -> None:
        if scrub := self._scrub:
            self._scrub = None
            with suppress(DamagedIndexError):
                scrub.clean.close()
        shutil.rmtree(self._spare.path, ignore_errors=True)
