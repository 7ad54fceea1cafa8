"""Trajectories as Parquet, in folders named `project=…/month=…` as DuckDB, Spark and Arrow expect."""

from datetime import datetime
from pathlib import Path
from typing import get_args
from urllib.parse import quote

import msgspec
import pyarrow
import pyarrow.parquet
from msgspec import Struct

from metaygn_daemon.team.export import Export, Record
from metaygn_daemon.trajectories.entries import Json

_BUFFER_BYTES = 16 << 20


class _Row(Struct, kw_only=True):
    id: str
    member: str
    repository: str
    timestamp: datetime
    session_id: str
    client: str | None
    model: str | None
    task_type: str
    goal: str | None
    initial_attempt: str | None
    verifiable_error: str | None
    critique: str | None
    revised_attempt: str | None
    ending: str
    success: bool
    task_verified: bool | None
    replayed: bool
    tokens_consumed: int | None
    duration_ms: int | None
    errors_encountered: int
    record_hash: str
    record: str  # the signed line, with all the rest


_ARROW_TYPES = {
    str: pyarrow.string(),
    int: pyarrow.int64(),
    bool: pyarrow.bool_(),
    datetime: pyarrow.timestamp("ms", "UTC"),
}
_SCHEMA = pyarrow.schema(
    {name: _ARROW_TYPES[(get_args(hint) or [hint])[0]] for name, hint in _Row.__annotations__.items()}
)


def write(export: Export, folder: Path) -> None:
    """Rows wait until there are enough for files of a useful size, and no longer."""
    waiting: dict[tuple[str, str], list[Json]] = {}
    size = part = 0
    for log in export.logs():
        for row in export.rows_of(log, _rows):
            waiting.setdefault((row["repository"], f"{row['timestamp']:%Y-%m}"), []).append(row)
            size += len(row["record"])
            if size > _BUFFER_BYTES:
                _flush(waiting, folder, part)
                size, part = 0, part + 1
    _flush(waiting, folder, part)


def _rows(record: Record) -> list[Json]:
    known = record.body | record.body["outcome"]
    known |= {
        "member": record.member,
        "repository": record.repository,
        "record_hash": record.hash,
        "record": record.line.decode().rstrip("\n"),
    }
    return [msgspec.structs.asdict(msgspec.convert(known, _Row))]


def _flush(waiting: dict[tuple[str, str], list[Json]], folder: Path, part: int) -> None:
    while waiting:
        (repository, month), rows = waiting.popitem()
        partition = folder / f"project={quote(repository, safe='')}" / f"month={month}"
        partition.mkdir(parents=True, exist_ok=True)
        table = pyarrow.Table.from_pylist(rows, _SCHEMA)
        pyarrow.parquet.write_table(table, partition / f"part-{part:05}.parquet", compression="zstd")
