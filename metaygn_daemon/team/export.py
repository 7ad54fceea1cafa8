"""Every member's trajectories, a machine at a time.

A log is verified whole before any of it is given out. It waits in a temporary file meanwhile, so memory
does not grow with it.
"""

import tempfile
from collections.abc import Callable, Iterator
from typing import NamedTuple

import orjson

from metaygn_daemon.model.errors import MetaygnError, NotFoundError
from metaygn_daemon.model.text import one_line
from metaygn_daemon.team import machines, verifying
from metaygn_daemon.team.client import Client
from metaygn_daemon.team.machines import Machine, Seen
from metaygn_daemon.team.verifying import BadLogError
from metaygn_daemon.trajectories import atif, entries, trl
from metaygn_daemon.trajectories.entries import Json

_REMEDY = (
    "A member restores its rows with `metaygn team sync --resend`. If it confirms that it lost its key or "
    "restored a backup, run `metaygn team trust MEMBER`."
)


class Record(NamedTuple):
    member: str
    repository: str
    body: Json
    hash: str
    line: bytes


class Wanted(NamedTuple):
    """Times are spelt as in records."""

    repository: str | None = None
    since: str | None = None
    until: str | None = None
    outcomes: tuple[str, ...] = ()

    def covers(self, record: Record) -> bool:
        timestamp = record.body["timestamp"]
        return (
            self.repository in (None, record.repository)
            and (self.since is None or timestamp >= self.since)
            and (self.until is None or timestamp <= self.until)
            and (not self.outcomes or record.body["outcome"]["ending"] in self.outcomes)
        )


class Log(NamedTuple):
    """One that has been verified. It can be read once, before the next is taken."""

    machine: Machine
    entries: Iterator[tuple[str | None, bytes]]


class Export:
    def __init__(self, client: Client, members: tuple[str, ...], wanted: Wanted) -> None:
        self._client, self._members, self._wanted = client, members, wanted
        self.records = self.rows = self.machines = 0  # so far

    def logs(self) -> Iterator[Log]:
        """As of one moment. Those that do not verify are left out, and named in an error at the end."""
        state, problems = self._client.state, []
        earlier = machines.last_seen(state)  # first, or a sync could make it newer than what is read next
        with self._client.connect() as server, server.transaction(read_only=True):
            _, everyone = machines.roll_call(server, state, self._client.log)
            machines.remember(state, everyone)
            present = {machine.id: machine for machine in everyone}
            for number, seen in self._chosen(earlier, everyone).items():
                with tempfile.TemporaryFile(dir=self._client.log.home.data) as spool:
                    try:
                        if number not in present:
                            raise BadLogError("it was dropped, with all its rows.")
                        verifying.copy_verified(server, present[number], seen, spool)
                    except BadLogError as error:
                        problems.append(f"{one_line(seen.role, 63)}, machine {number}: {error}")
                        continue
                    if spool.tell():
                        self.machines += 1
                        yield Log(present[number], verifying.read_spool(spool))
        if problems:
            raise MetaygnError("\n  ".join(["the team's trajectories do not verify.", *problems, _REMEDY]))

    def signed_lines(self, log: Log) -> Iterator[bytes]:
        """A whole rl2f export, which `metaygn verify` accepts."""
        for repository, line in log.entries:
            self.records += repository is not None
            yield line

    def rows_of(self, log: Log, make: Callable[[Record], list[Json]]) -> Iterator[Json]:
        for repository, line in log.entries:
            if repository is None:
                continue
            body, proof = entries.split(orjson.loads(line))
            record = Record(log.machine.role, repository, body, proof.leaf.hex(), line)
            try:
                if not self._wanted.covers(record):
                    continue
                rows = make(record)
            except (LookupError, TypeError, ValueError, AttributeError):  # a key signs whatever it is given
                raise MetaygnError(
                    f"{one_line(record.member, 63)}, machine {log.machine.id}: row {proof.index} is signed, "
                    "but is no trajectory. Leave that member out with --member."
                ) from None
            self.records += 1
            self.rows += len(rows)
            yield from rows

    def _chosen(self, earlier: dict[int, Seen], machines_now: list[Machine]) -> dict[int, Seen]:
        """A machine that has never been seen is taken as it is, and one that has left is let go."""
        seen = {each.id: Seen(each.role, each.key, each.checkpoint) for each in machines_now} | earlier
        for machine in machines_now:
            if machine.has_left:
                del seen[machine.id]
        if not self._members:
            return seen
        for member in set(self._members) - {each.role for each in seen.values()}:
            raise NotFoundError(f"{one_line(member, 63)} is no member. `metaygn team status` lists them.")
        return {number: each for number, each in seen.items() if each.role in self._members}


def training_rows(form: str, *, max_chars: int | None, tool_calls: bool) -> Callable[[Record], list[Json]]:
    """The rows of `metaygn export`, which also say whose they are."""

    def make(record: Record) -> list[Json]:
        origin = {"member": record.member, "repository": record.repository}
        if form == "atif":
            return [
                row | {"extra": row["extra"] | origin} for row in atif.atif_rows(record.body, record.hash)
            ]
        rows = trl.Rows(form, max_chars=max_chars, tool_calls=tool_calls)
        return [row | origin for row in rows(record.body, record.hash)]

    return make
