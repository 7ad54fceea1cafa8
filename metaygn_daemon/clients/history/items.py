"""A session on disk, and what reading it yields."""

import contextlib
import heapq
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from metaygn_daemon.model.effects import UsageReport
from metaygn_daemon.model.events import Event


class Transcript(Struct, frozen=True):
    importer: str
    path: Path
    session_id: str = ""  # where it is known before the file is read
    parent_id: str = ""  # of the session that this one is a subagent of
    children: tuple[Path, ...] = ()  # its subagents' files
    remote: str = ""  # the URL of its repository, where the client noted it
    revision: str = ""  # changes with the session, for a file that holds others too

    @property
    def name(self) -> str:
        path = str(self.path.absolute()).encode(errors="replace").decode()
        return f"{path}#{self.session_id}"

    def stamp(self) -> str:
        """Differs once there is more to read."""
        return self.revision or " ".join(f"{size}@{changed}" for size, changed in self._measures())

    def size(self) -> int:
        return sum(size for size, _ in self._measures())

    def _measures(self) -> Iterator[tuple[int, int]]:
        for path in (self.path, *self.children):
            with contextlib.suppress(OSError):
                status = path.stat()
                yield status.st_size, status.st_mtime_ns


class Spent(NamedTuple):
    session_id: str
    report: UsageReport


class Damaged(NamedTuple):
    path: Path
    line: int  # 0 for the whole file
    problem: str

    def __str__(self) -> str:
        what = f"{self.path}: line {self.line}" if self.line else str(self.path)
        return f"{what} skipped: {self.problem}"


class Unknown(NamedTuple):
    """A record of a kind that this version cannot read."""

    client: str
    kind: str


Item = Event | Spent | Damaged | Unknown


def in_time_order(streams: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """Merge a session's items with its subagents'. Each stream keeps its own order."""
    return heapq.merge(*streams, key=_time)


def _time(item: Item) -> float:
    return (item.time or 0) if isinstance(item, Event) else 0
