"""Reading a machine's log from the server, and proving that it is what that machine signed.

The log is a chain whose checkpoint signs its length, its root and how many records are erased. An erasure
is itself signed, so it cannot be mistaken for a row that somebody took out.
"""

from collections.abc import Iterator
from typing import Any, BinaryIO

import orjson

from metaygn_daemon.model.text import one_line
from metaygn_daemon.team.labels import label_signer
from metaygn_daemon.team.machines import Machine, Seen, checkpoint_in
from metaygn_daemon.team.server import Server
from metaygn_daemon.trajectories import entries
from metaygn_daemon.trajectories.checkpoints import Checkpoint
from metaygn_daemon.trajectories.lines import Line
from metaygn_daemon.trajectories.signing import fingerprint
from metaygn_daemon.trajectories.verifier import verify

_ROWS = "SELECT position, repository, signature, line FROM trajectories WHERE machine = %s ORDER BY position"
_CHECKPOINT = -1  # for a line's number


class BadLogError(Exception):
    """The message completes "alice's machine 3: "."""


def copy_verified(server: Server, machine: Machine, seen: Seen, spool: BinaryIO) -> None:
    """Write each line to `spool`, after one with its repository. None is sound until this returns."""
    if machine.role != seen.role:
        raise BadLogError(f"it belonged to {one_line(seen.role, 63)} before.")
    if machine.key != seen.key:
        raise BadLogError(
            f"its registered key has changed from {fingerprint(seen.key)} to {fingerprint(machine.key)}."
        )
    checkpoint, earlier = checkpoint_in(machine.checkpoint), checkpoint_in(seen.checkpoint)
    rows = server.stream(_ROWS, (machine.id,))
    if checkpoint is None:
        if machine.checkpoint:
            raise BadLogError("its checkpoint was edited.")
        if earlier or next(rows, None):
            raise BadLogError("its checkpoint was dropped.")
        return
    if checkpoint.log != machine.log:
        raise BadLogError("its checkpoint is of another log.")
    if earlier and earlier.size > checkpoint.size:
        raise BadLogError(
            f"{_span(checkpoint.size, earlier.size)} dropped, and an older checkpoint put back."
        )
    labellers: dict[str, str] = {}  # the keys that have signed labels, each with its first row
    report = verify(_lines(rows, machine, checkpoint, spool, labellers), seen.key, earlier)
    problem = report.problem
    if problem:
        where = "its checkpoint" if problem.line == _CHECKPOINT else f"row {problem.line}{problem.file}"
        raise BadLogError(f"{where} does not verify: {problem.reason}.")
    for key, row in labellers.items():
        if fingerprint(key) not in (report.signer, *report.earlier_signers):
            raise BadLogError(
                f"{row} was edited: its repository is signed with a key that this log never had."
            )


def read_spool(spool: BinaryIO) -> Iterator[tuple[str | None, bytes]]:
    """Each line, with its repository if it is a record with content."""
    spool.seek(0)
    for label in spool:
        yield orjson.loads(label), next(spool)


def _lines(
    rows: Iterator[Any], machine: Machine, checkpoint: Checkpoint, spool: BinaryIO, labellers: dict[str, str]
) -> Iterator[Line]:
    """The verifier has passed a line by the time that it asks for the next."""
    expected = 0
    for row in rows:
        if not expected <= row.position < checkpoint.size:
            raise BadLogError(f"row {row.position} was forged: the checkpoint does not sign it.")
        if row.position > expected:
            raise BadLogError(f"{_span(expected, row.position)} dropped.")
        text = (row.line or b"").decode(errors="replace").strip()
        value = _parsed(text)
        name = f" (record {one_line(str(value['id']), 20)})" if "id" in value else ""
        yield Line(name, row.position, text)
        repository = row.repository if value["record"] == "trajectory" else None
        if value["record"] == "trajectory":
            labeller = label_signer(row.signature, entries.split(value)[1].leaf, repository)
            if labeller is None:
                raise BadLogError(
                    f"row {row.position}{name} was edited: its repository is not the signed one."
                )
            labellers.setdefault(labeller, f"row {row.position}{name}")
        _spool(spool, repository, value)
        expected += 1
    if expected < checkpoint.size:
        raise BadLogError(f"{_span(expected, checkpoint.size)} dropped.")
    text = (machine.checkpoint or b"").decode().strip()
    yield Line("", _CHECKPOINT, text)
    _spool(spool, None, _parsed(text))


def _spool(spool: BinaryIO, repository: str | None, value: entries.Json) -> None:
    spool.writelines(orjson.dumps(part, option=orjson.OPT_APPEND_NEWLINE) for part in (repository, value))


def _parsed(text: str) -> entries.Json:
    """Empty for what the verifier is about to refuse."""
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        return {}
    return value if isinstance(value, dict) else {}


def _span(start: int, stop: int) -> str:
    return f"row {start} was" if stop == start + 1 else f"rows {start} to {stop - 1} were"
