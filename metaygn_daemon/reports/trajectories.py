"""Signed records for a person to look through: real work and demos together, the newest first."""

import sqlite3

import orjson

from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.model.text import one_line
from metaygn_daemon.store.signed_log import SignedLog
from metaygn_daemon.trajectories.entries import BadLineError, Json, check_entry, split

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
    query = f"""SELECT * FROM trajectories WHERE {condition} AND number < ?
        ORDER BY number DESC LIMIT ?"""
    rows = connection.execute(query, (*values, 2**62 if before is None else before, limit + 1))
    page = [(row["number"], _listed(connection, row)) for row in rows.fetchall()]
    return [summary for _, summary in page[:limit]], page[limit - 1][0] if len(page) > limit else None


def record_line(connection: sqlite3.Connection, record_id: str) -> bytes:
    """The record as it was signed, or what erasure left of it."""
    return bytes(_row(connection, record_id)["line"])


def checked_record(connection: sqlite3.Connection, record_id: str) -> Json:
    """The stored text of a record, and what is wrong with it, if anything."""
    row = _row(connection, record_id)
    return {"text": _line(row).decode(errors="replace"), "problem": _problem(connection, row)}


def _row(connection: sqlite3.Connection, record_id: str) -> sqlite3.Row:
    row: sqlite3.Row | None = connection.execute(
        "SELECT * FROM trajectories WHERE id = ?", (record_id,)
    ).fetchone()
    if row is None:
        raise NotFoundError(f"No record has the id {one_line(record_id, 40)}.")
    return row


def _line(row: sqlite3.Row) -> bytes:
    """Whoever edits the database by hand is likely to leave text there."""
    line = row["line"]
    return line if isinstance(line, bytes) else str(line).encode()


def _problem(connection: sqlite3.Connection, row: sqlite3.Row) -> str | None:
    try:
        body, proof = split(orjson.loads(_line(row)))
        check_entry(body, proof)
    except BadLineError as error:
        return str(error)
    except (ValueError, TypeError):
        return "it is damaged, and cannot be read"
    if proof.leaf != SignedLog(connection, demo=row["demo"]).leaf(row["position"]):
        return "it is not the record that the log signed in this place"
    return None


def _listed(connection: sqlite3.Connection, row: sqlite3.Row) -> Json:
    """Nothing is taken from a record that does not verify. Its columns still say where it belongs."""
    problem = _problem(connection, row)
    if problem is None:
        return _summary(orjson.loads(row["line"])) | {"problem": None}
    known = {name: row[name] for name in ("id", "timestamp", "session_id", "project")}
    return (
        dict.fromkeys((*_SUMMARY, "goal", "command", "error", "outcome"))
        | known
        | {
            "demo": bool(row["demo"]),
            "problem": problem,
        }
    )


def _summary(record: Json) -> Json:
    error = record["rounds"][0]["error"]
    return {name: record[name] for name in _SUMMARY} | {
        "goal": one_line(record["goal"] or "", 200),
        "command": one_line(error["command"], 200),
        "error": one_line(error["failures"][0]["message"] if error["failures"] else error["output"], 200),
        "outcome": record["outcome"],
    }
