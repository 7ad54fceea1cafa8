"""The bytes behind content ids: copies in the store, or else blobs borrowed from the user's repositories.

Git never prunes the commit that is checked out, so a file that matches it needs no copy. Once such a file
changes or goes, a rebase and a `git gc` could take its blob. It is then displaced, and is copied soon after.
"""

import os
import sqlite3
import sys
from collections.abc import Collection, Iterable

from metaygn_daemon.store.database import transaction
from metaygn_daemon.workspace import git
from metaygn_daemon.workspace.content_ids import hash_of, is_file, is_unread

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

RESCUED_AT_ONCE = 200


class Contents:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def read(self, content_ids: Iterable[str | None]) -> dict[str, bytes]:
        """Unredacted. What was not saved is left out."""
        hashes = {
            content: hash_of(content)
            for content in content_ids
            if is_file(content) and not is_unread(content)
        }
        wanted, blobs = set(hashes.values()), {}
        for blob_hash in wanted:
            row = self._connection.execute(
                "SELECT compressed FROM blobs WHERE hash = ?", (blob_hash,)
            ).fetchone()
            if row:
                blobs[blob_hash] = zstd.decompress(row[0])
        blobs |= self._borrow(wanted - blobs.keys())
        return {content: blobs[blob_hash] for content, blob_hash in hashes.items() if blob_hash in blobs}

    def read_each(self, content_ids: Iterable[str]) -> Iterable[tuple[str, bytes]]:
        """The same for more than would fit in memory."""
        distinct = list(dict.fromkeys(content_ids))
        for start in range(0, len(distinct), 1000):
            yield from self.read(distinct[start : start + 1000]).items()

    def has_copy(self, blob_hash: str) -> bool:
        return bool(self._connection.execute("SELECT 1 FROM blobs WHERE hash = ?", (blob_hash,)).fetchone())

    def add(self, blob_hash: str, data: bytes) -> int:
        """Returns the room that it took."""
        if self.has_copy(blob_hash):
            return 0
        compressed = zstd.compress(data, 1)
        self._connection.execute("INSERT INTO blobs VALUES (?, ?)", (blob_hash, compressed))
        return len(compressed)

    def displace(self, hashes: Iterable[str]) -> None:
        self._connection.executemany("INSERT OR IGNORE INTO displaced VALUES (?)", zip(hashes))

    def has_displaced(self) -> bool:
        return bool(self._connection.execute("SELECT 1 FROM displaced").fetchone())

    def rescue(self, room: int) -> bool:
        """Copy some of the displaced blobs. Returns whether to go on."""
        rows = self._connection.execute("SELECT hash FROM displaced LIMIT ?", (RESCUED_AT_ONCE,))
        hashes = [row[0] for row in rows]
        blobs = self._borrow([blob_hash for blob_hash in hashes if not self.has_copy(blob_hash)])
        if sum(map(len, blobs.values())) > room:
            return False
        with transaction(self._connection):
            for blob_hash, data in blobs.items():
                self.add(blob_hash, data)
            self._connection.executemany("DELETE FROM displaced WHERE hash = ?", zip(hashes))
        return len(hashes) == RESCUED_AT_ONCE

    def remove_unused(self) -> None:
        """A hash follows the seven characters of a file's mode.

        Moment 0 marks a forgotten session's change. What it wrote stays only while it is in the project, or
        another session's undo needs it: a change that no call made, as when the person deletes the file,
        does not keep it.
        """
        used = (
            "SELECT substr(before, 8) FROM changes WHERE before NOT NULL AND moment IS NULL "
            "UNION SELECT substr(after, 8) FROM changes WHERE after NOT NULL AND moment IS NULL "
            "EXCEPT SELECT substr(after, 8) FROM changes WHERE moment = 0 "
            "UNION SELECT substr(before, 8) FROM changes WHERE before NOT NULL AND moment > 0 "
            "UNION SELECT substr(after, 8) FROM changes WHERE after NOT NULL AND moment > 0 "
            "UNION SELECT substr(content, 8) FROM entries"
        )
        self._connection.execute(f"DELETE FROM blobs WHERE hash NOT IN ({used})")
        self._connection.execute(f"DELETE FROM displaced WHERE hash NOT IN ({used})")

    def _borrow(self, hashes: Collection[str]) -> dict[str, bytes]:
        blobs: dict[str, bytes] = {}
        for (git_folder,) in self._connection.execute(
            "SELECT DISTINCT git_folder FROM repositories"
        ).fetchall():
            missing = [blob_hash for blob_hash in hashes if blob_hash not in blobs]
            if missing:
                blobs |= git.read_blobs(os.fsdecode(git_folder), missing)
        return blobs
