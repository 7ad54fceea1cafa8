"""Sending many entries to the daemon in requests of a sensible size."""

from typing import Any

import orjson

from metaygn_daemon.cli.memory.asking import ask

Json = dict[str, Any]

_MOST_ENTRIES, _MOST_BYTES = 200, 500_000


class Batch:
    def __init__(self, *, force: bool = False) -> None:
        self._force = force
        self.entries: list[Json] = []
        self._bytes = 0

    def add(self, entry: Json) -> None:
        self.entries.append(entry)
        self._bytes += len(orjson.dumps(entry))

    @property
    def full(self) -> bool:
        return len(self.entries) >= _MOST_ENTRIES or self._bytes >= _MOST_BYTES

    def send(self) -> list[Json]:
        """What became of each entry."""
        if not self.entries:
            return []
        return list(ask("POST", "/batch", {"entries": self.entries, "force": self._force})["entries"])
