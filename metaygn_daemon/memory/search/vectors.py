"""Nearest vectors on LanceDB. Needs the `semantic` extra."""

import threading
from collections.abc import Collection, Sequence
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, cast

import lancedb
import numpy as np
import pyarrow
from lancedb.index import Bitmap, BTree, IvfSq
from lancedb.query import LanceVectorQueryBuilder
from lancedb.table import CompactionOptions
from numpy.typing import NDArray

from metaygn_daemon.memory.search.embedder import Embedder, Vector, unit
from metaygn_daemon.memory.search.indexes import Match, noticing_damage
from metaygn_daemon.memory.store.filters import SearchScope
from metaygn_daemon.memory.store.reading import Document
from metaygn_daemon.memory.text.chunks import own_heading, passages_of

# Raise it with any change to the columns or to what is embedded.
FORMAT = 1
_MOST_PASSAGES = 20_000  # of one entry: minutes of work, held in memory. The rest is found by its words.
_TABLE = "vectors"
_COLUMNS = ("entry", "project", "start", "stop")
_PLACE = ("entry", "start", "stop")
_INDEX_CACHE_BYTES, _METADATA_CACHE_BYTES = 128 << 20, 16 << 20
# Each write leaves a fragment and a version, and a few hundred of those slow a query fiftyfold.
_LOOSE_WRITES, _LOOSE_ROWS = 16, 2000
_ROWS_PER_FRAGMENT = 32_768
# A scope this small is read into memory and compared in full. That is exact and quick, while the index's
# nearest partitions might hold nothing of it.
_FEW_ROWS, _SCOPES_KEPT = 12_000, 3
_ROWS_PER_PARTITION, _PARTITIONS_PROBED = 2048, 12
_MOST_IDS_IN_FILTER = 1000
_AT_ONCE = timedelta(milliseconds=1)  # zero draws a warning about other readers, which the lock keeps out


class Embedded(NamedTuple):
    entry: int
    project: int
    start: int
    stop: int
    vector: Vector


def embed(embedder: Embedder, document: Document) -> list[Embedded]:
    """The summary, the context, each paragraph and each window. A search scores the best of them."""
    body = document.body
    passages = passages_of(body, document.chunks)
    made = [(passages[0], embedder.document(f"{document.title}\n{document.content}"))]
    if document.context:
        opening = next(passage for passage in passages if passage.start > len(document.content))
        made.append((opening, embedder.document(document.context)))
    if len(passages) > len(made):
        del passages[_MOST_PASSAGES:]
        texts = [f"{own_heading(p.heading)}\n{body[p.start : p.end]}".lstrip() for p in passages]
        vectors = [embedder.document(text) for text in texts]
        made += zip(passages, vectors, strict=True)
        # The mean of its paragraphs retrieves as well as embedding a window does, for half the work in all.
        weighted = np.array([vector * len(text) ** 0.5 for text, vector in zip(texts, vectors, strict=True)])
        made += [(p, unit(weighted[p.window].sum(axis=0))) for p in passages if len(weighted[p.window]) > 1]
    return [Embedded(document.id, document.project, p.start, p.end, vector) for p, vector in made]


class _Rows(NamedTuple):
    places: NDArray[np.int64]
    vectors: NDArray[np.float32]

    def nearest(self, vector: Vector, depth: int) -> list[Match]:
        cosines = self.vectors @ vector
        best = np.argsort(-cosines)[:depth]
        return list(map(Match, cosines[best].tolist(), *self.places[best].T.tolist()))


class VectorIndex:
    def __init__(self, folder: Path, size: int, *, new: bool) -> None:
        vector = ("vector", pyarrow.list_(pyarrow.float16(), size))
        self._schema = pyarrow.schema([*((name, pyarrow.int64()) for name in _COLUMNS), vector])
        self._size = size
        self._loose_rows = 0
        self._few_rows = lru_cache(_SCOPES_KEPT)(self._load_if_few)
        self._reading = threading.Lock()  # old versions cannot be removed under a reader
        with noticing_damage():
            session = lancedb.Session(_INDEX_CACHE_BYTES, _METADATA_CACHE_BYTES)
            store = lancedb.connect(folder, session=session)
            self._table = store.create_table(_TABLE, schema=self._schema) if new else store.open_table(_TABLE)
            self._writes = len(self._table.list_versions())

    def replace(self, entries: Collection[int], rows: Sequence[Embedded]) -> None:
        with noticing_damage():
            outdated = _among(entries)
            if removing := self._table.count_rows(outdated):
                self._table.delete(outdated)
            if rows:
                *numbers, vectors = zip(*rows, strict=True)
                packed = pyarrow.FixedSizeListArray.from_arrays(
                    np.array(vectors, np.float16).ravel(), self._size
                )
                self._table.add(pyarrow.table([*map(list, numbers), packed], schema=self._schema))
            with self._reading:
                self._few_rows.cache_clear()
            self._writes += bool(removing) + bool(rows)
            self._loose_rows += len(rows)

    def tidy(self, *, more_to_come: bool) -> None:
        """Compaction slows as the table grows, so in the midst of a large write it is put off longer."""
        with noticing_damage():
            if more_to_come:
                due = self._writes >= _LOOSE_WRITES + self._table.count_rows() // _ROWS_PER_FRAGMENT
            else:
                due = self._writes >= _LOOSE_WRITES or self._loose_rows >= _LOOSE_ROWS
            if due:
                self._compact()

    def nearest(self, vector: Vector, scope: SearchScope, depth: int) -> list[Match]:
        """The score is the cosine."""
        where = "" if scope.project is None else f"project = {scope.project:d}"
        if scope.entries is not None and len(scope.entries) <= _MOST_IDS_IN_FILTER:
            where = _among(scope.entries)
        with self._reading, noticing_damage():
            few = self._few_rows(where)
            matches = few.nearest(vector, depth) if few else self._ask_index(vector, where, depth)
        return [match for match in matches if scope.entries is None or match.entry in scope.entries]

    def _ask_index(self, vector: Vector, where: str, depth: int) -> list[Match]:
        query = cast(LanceVectorQueryBuilder, self._table.search(vector)).nprobes(_PARTITIONS_PROBED)
        query = query.select([*_PLACE, "_distance"]).limit(depth)
        found = (query.where(where) if where else query).to_arrow().to_pydict()
        cosines = (1 - distance / 2 for distance in found["_distance"])
        return list(map(Match, cosines, *(found[name] for name in _PLACE)))

    def _load_if_few(self, where: str) -> _Rows | None:
        if self._table.count_rows(where or None) > _FEW_ROWS:
            return None
        found = self._table.search().where(where or "true").limit(None).to_arrow()
        places = np.column_stack([found[name].to_numpy() for name in _PLACE])
        vectors = found["vector"].combine_chunks().flatten().to_numpy().astype(np.float32)
        return _Rows(places, vectors.reshape(-1, self._size))

    def _compact(self) -> None:
        options: CompactionOptions = {"target_rows_per_fragment": _ROWS_PER_FRAGMENT}
        # First, or a large table would spend minutes splitting partitions that are about to be replaced.
        self._build_indexes()
        self._table.optimize(compaction_options=options)
        with self._reading:
            self._table.optimize(
                cleanup_older_than=_AT_ONCE, delete_unverified=True, compaction_options=options
            )
        self._writes = self._loose_rows = 0

    def _build_indexes(self) -> None:
        """The partitions are trained again each time that the table has grown fourfold.

        The old ones serve until then, since a search without any would read every vector.
        """
        rows = self._table.count_rows()
        indexes = list(self._table.list_indices())
        for column, config in ("entry", BTree()), ("project", Bitmap()):
            if rows and not any(column in index.columns for index in indexes):
                self._table.create_index(column, config=config)
        trained = sorted(
            int(index.name.removeprefix("trained_on_")) for index in indexes if "vector" in index.columns
        )
        if rows > _FEW_ROWS and rows >= 4 * max(trained, default=0):
            partitions = IvfSq(target_partition_size=_ROWS_PER_PARTITION, max_iterations=10, sample_rate=64)
            self._table.create_index("vector", config=partitions, name=f"trained_on_{rows}")
            trained.append(rows)
        for former in trained[:-1]:
            self._table.drop_index(f"trained_on_{former}")


def _among(entries: Collection[int]) -> str:
    return f"entry IN ({', '.join(f'{entry:d}' for entry in entries) or 0})"
