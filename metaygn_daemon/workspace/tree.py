"""A project's files as they were last seen, in memory."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping

from metaygn_daemon.workspace.content_ids import is_file, is_folder, is_unread
from metaygn_daemon.workspace.records import Entry

_NAME_BYTES = 16


class Tree:
    def __init__(self, root: str, entries: Iterable[tuple[str, Entry]]) -> None:
        self.root = root
        self.folders: dict[str, dict[str, Entry]] = {}  # each folder's entries, by name
        self.size = 0
        self.copied = 0  # bytes
        self.unsaved = 0  # files that git does not ignore
        self._prefix = os.path.join(root, "")
        self._digest = 0
        for path, entry in entries:
            self._put(path, entry)

    @property
    def name(self) -> str:
        """The sum of a hash for each file, which a change updates without looking at the others."""
        return f"{self._digest % (1 << 8 * _NAME_BYTES):0{2 * _NAME_BYTES}x}"

    def get(self, path: str) -> Entry | None:
        folder, _, name = path.rpartition("/")
        return self.folders.get(folder, {}).get(name)

    def below(self, top: str) -> Iterator[tuple[str, Entry]]:
        for name, entry in self.folders.get(top, {}).items():
            path = f"{top}/{name}"
            yield path, entry
            if is_folder(entry.content) and is_unread(entry.content):
                yield from self._named_inside(path)
            else:
                yield from self.below(path)

    def update(self, entries: Mapping[str, Entry | None]) -> None:
        for path, entry in entries.items():
            self._remove(path)
            if entry:
                self._put(path, entry)

    def _named_inside(self, top: str) -> Iterator[tuple[str, Entry]]:
        """A folder that was left out may have files that a call named, with no entries for those between."""
        for folder, entries in self.folders.items():
            if folder == top or folder.startswith(f"{top}/"):
                yield from ((f"{folder}/{name}", entry) for name, entry in entries.items())

    def _put(self, path: str, entry: Entry) -> None:
        folder, _, name = path.rpartition("/")
        self.folders.setdefault(folder, {})[name] = entry
        self._count(path, entry, +1)

    def _remove(self, path: str) -> None:
        folder, _, name = path.rpartition("/")
        entry = self.folders.get(folder, {}).pop(name, None)
        if entry is None:
            return
        self._count(path, entry, -1)
        if not self.folders[folder]:
            del self.folders[folder]

    def _count(self, path: str, entry: Entry, sign: int) -> None:
        self.size += sign
        self.copied += sign * entry.copied
        if entry.ignored or not is_file(entry.content) or not path.startswith(self._prefix):
            return
        self.unsaved += sign * bool(entry.unsaved)
        line = os.fsencode(f"{entry.content} {path.removeprefix(self._prefix)}")
        self._digest += sign * int.from_bytes(hashlib.blake2b(line, digest_size=_NAME_BYTES).digest())
