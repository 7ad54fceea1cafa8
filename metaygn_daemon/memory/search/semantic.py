"""The embedding model, and keeping the vector index in step with SQLite. Both are optional."""

import importlib.util
import time
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import structlog

from metaygn_daemon.memory.background import Background
from metaygn_daemon.memory.search import presets
from metaygn_daemon.memory.search.indexes import DamagedIndexError, IndexFolder, Match
from metaygn_daemon.memory.store import backlog, reading
from metaygn_daemon.memory.store.connections import Connections
from metaygn_daemon.memory.store.filters import SearchScope
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.settings.memory import MemorySettings
from metaygn_daemon.model.text import one_line

if TYPE_CHECKING:
    from metaygn_daemon.memory.search.embedder import Embedder
    from metaygn_daemon.memory.search.vectors import VectorIndex

# A few seconds of embedding: that much is done again after a crash.
_BATCH_ENTRIES, _BATCH_CHARACTERS = 500, 100_000
_EXTRA = ("huggingface_hub", "lancedb", "onnxruntime", "tokenizers")
_PATIENCE_SECONDS = 15
_SECONDS_BEFORE_RETRY = 600


class _Ready(NamedTuple):
    embedder: "Embedder"
    vectors: "VectorIndex"


class Semantic:
    def __init__(self, connections: Connections, folder: Path, settings: MemorySettings) -> None:
        self._connections, self._folder, self._settings = connections, folder, settings
        self._ready: _Ready | None = None
        self._failed_at: float | None = None
        self._settled = False  # the model is loaded, or will not be for a good while
        self._located = self._rebuild_wanted = self._lacked_extra = False
        self._reason = ""
        self.background = Background("vectors", self._step)

    @property
    def in_use(self) -> bool:
        return self._ready is not None

    @property
    def embedder(self) -> "Embedder | None":
        return self._ready.embedder if self._ready else None

    @property
    def expected(self) -> bool:
        """Whether entries are going to get vectors."""
        return self._failed_at is None

    @property
    def notice(self) -> str | None:
        return f"Searching by words only: {self._reason}" if self._reason and not self._ready else None

    @property
    def unrelated(self) -> float:
        return self._ready.embedder.preset.unrelated if self._ready else 0

    def unrelated_in(self, language: str) -> float:
        return self._ready.embedder.preset.unrelated_in.get(language, self.unrelated) if self._ready else 0

    def await_model(self) -> None:
        """Wait for a model that is on this machine, but never for a download."""
        if self._lacked_extra and has_extra():
            self._lacked_extra, self._settled, self._failed_at = False, False, None
        self.background.wake()  # a load that failed a while ago is tried again
        self.background.wait_until(lambda: self._settled, _PATIENCE_SECONDS)

    def await_notice(self) -> None:
        """Wait only to learn whether the model is here, so that a first write can tell of a download."""
        self.background.wait_until(lambda: self._located or self._settled, _PATIENCE_SECONDS)

    def nearest(self, text: str, scope: SearchScope, depth: int, *, is_query: bool = True) -> list[Match]:
        if not (ready := self._ready) or self._rebuild_wanted:
            return []
        vector = ready.embedder.query(text) if is_query else ready.embedder.document(text)
        try:
            matches = ready.vectors.nearest(vector, scope, depth)
        except DamagedIndexError as error:
            structlog.get_logger().warning("rebuilding the vector index", cause=str(error.__cause__))
            self.rebuild()
            return []
        outdated = backlog.waiting(self._connections.current, "vectors", {match.entry for match in matches})
        return [match for match in matches if match.entry not in outdated]

    def rebuild(self) -> None:
        """The folder is emptied by the thread that writes to it, or here if there is no model to wait for."""
        self._rebuild_wanted = True
        with self._connections.writing() as db:
            backlog.queue_everything(db, "vectors")
        if not self.expected:
            IndexFolder(self._folder, "").empty()
        self.background.wake()

    def _step(self) -> bool:
        if not (ready := self._ready or self._load()):
            return False
        from metaygn_daemon.memory.search.vectors import embed

        if self._rebuild_wanted:
            self._ready = ready = _Ready(ready.embedder, self._open(ready.embedder))
        with self._connections.reading() as db:
            batch = backlog.take(db, "vectors", _BATCH_ENTRIES, _BATCH_CHARACTERS)
        if not batch.turns:
            return False
        rows = [row for document in batch.documents for row in embed(ready.embedder, document)]
        try:
            ready.vectors.replace(batch.entries, rows)
            ready.vectors.tidy(more_to_come=backlog.last_turn(db, "vectors") > batch.turns[-1])
        except DamagedIndexError:
            self.rebuild()
            raise
        with self._connections.writing() as db:
            backlog.finish(db, batch.turns)
        return True

    def _load(self) -> _Ready | None:
        if self._failed_at is not None and time.monotonic() - self._failed_at < _SECONDS_BEFORE_RETRY:
            return None
        try:
            embedder = self._load_embedder()
            self._ready, self._failed_at = _Ready(embedder, self._open(embedder)), None
        except Exception as error:
            self._reason, self._failed_at = _explained(error), time.monotonic()
            structlog.get_logger().warning("no embedding model", reason=self._reason)
        self._settle()
        return self._ready

    def _settle(self) -> None:
        self._settled = True
        self.background.announce()

    def _load_embedder(self) -> "Embedder":
        if self._settings.model == presets.NO_MODEL:
            raise MetaygnError(f'`memory.model` is "{presets.NO_MODEL}".')
        preset, size = presets.chosen_preset(self._settings)
        if not has_extra():
            self._lacked_extra = True
            raise MetaygnError(
                "the `semantic` extra is missing. Install `metaygn[semantic]` to search by meaning too."
            )
        if folder := self._settings.model_folder:
            files = presets.files_in(Path(folder).expanduser(), preset)
        elif (cached := presets.cached_files(preset)) is not None:
            files = cached
        else:
            self._reason = f"the embedding model {preset.repository} is being downloaded from Hugging Face."
            structlog.get_logger().info("downloading the embedding model", repository=preset.repository)
            self._settle()
            files = presets.download_files(preset)
        self._located = True
        self.background.announce()
        from metaygn_daemon.memory.search.embedder import Embedder

        return Embedder(preset, size, files)

    def _open(self, embedder: "Embedder") -> "VectorIndex":
        from metaygn_daemon.memory.search.vectors import FORMAT, VectorIndex

        stamp = f"{reading.identity(self._connections.current)} {FORMAT} {embedder.identity}"
        folder = IndexFolder(self._folder, stamp)
        if folder.is_current() and not self._rebuild_wanted:
            try:
                return VectorIndex(folder.path, embedder.size, new=False)
            except DamagedIndexError as error:
                structlog.get_logger().warning("rebuilding the vector index", cause=str(error.__cause__))
        with self._connections.writing() as db:
            backlog.queue_everything(db, "vectors")
        folder.empty()
        index = VectorIndex(folder.path, embedder.size, new=True)
        self._rebuild_wanted = False
        return index


def has_extra() -> bool:
    """It may have been installed since the worker started, as `make run` does."""
    importlib.invalidate_caches()
    return all(map(importlib.util.find_spec, _EXTRA))


def _explained(error: Exception) -> str:
    if isinstance(error, MetaygnError):
        return str(error)
    return f"the embedding model did not load ({one_line(str(error), 160)}). Check `memory.model_folder`."
