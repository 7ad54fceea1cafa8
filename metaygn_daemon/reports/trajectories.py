"""Signed records for a person to look through: real work and demos together, the newest first."""

import sqlite3

import orjson

from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.model.text import one_line
from metaygn_daemon.trajectories.entries import Json

_SUMMARY = (
    "id",
    "timestamp",
    "demo",
    "replayed",
    "session_id",
    "project",
    "client",
    "model",
    "task_type",
    "ladder_level",
)


def list_records(
    connection: sqlite3.Connection, condition: str, values: list[object], limit: int, before: int | None
) -> tuple[list[Json], int | None]:
    """A page of summaries, and the `before` of the next page."""
    query = f"""SELECT number, line FROM trajectories WHERE {condition} AND number < ?
        ORDER BY number DESC LIMIT ?"""
    rows = connection.execute(query, (*values, 2**62 if before is None else before, limit + 1))
    page = [(row["number"], _summary(orjson.loads(row["line"]))) for row in rows]
    return [summary for _, summary in page[:limit]], page[limit - 1][0] if len(page) > limit else None


def record_line(connection: sqlite3.Connection, record_id: str) -> bytes:
    """The record as it was signed, or what erasure left of it."""
    if row := connection.execute("SELECT line FROM trajectories WHERE id = ?", (record_id,)).fetchone():
        return bytes(row["line"])
    raise NotFoundError(f"No record has the id {one_line(record_id, 40)}.")


def _summary(record: Json) -> Json:
    error = record["rounds"][0]["error"]
    return {name: record[name] for name in _SUMMARY} | {
        "goal": one_line(record["goal"] or "", 200),
        "command": one_line(error["command"], 200),
        "error": one_line(error["failures"][0]["message"] if error["failures"] else error["output"], 200),
        "outcome": record["outcome"],
    }
