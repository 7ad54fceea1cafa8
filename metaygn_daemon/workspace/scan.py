"""Comparing the disk with the tree as it was last seen.

A scan costs one `lstat` for each path. A folder is listed, and a file read, only if its stamp has changed. A
content id is always that of the file's own bytes, whatever line endings, LFS or other filters make of them.

A path that the tree lacks is either *new* or only *discovered*: it was there before, beyond what snapshots
covered. Undo deletes what is new, so whatever may have been there before counts as discovered, and is no
change.
"""

import os
import stat
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import islice

from msgspec import Struct, structs

from metaygn_daemon.model.settings.snapshots import MEGABYTE, SnapshotSettings
from metaygn_daemon.shell.paths import is_within
from metaygn_daemon.workspace import content_ids, coverage
from metaygn_daemon.workspace.checkouts import Checkouts
from metaygn_daemon.workspace.content_ids import hash_of, is_file, is_folder, is_unread, stamp_of
from metaygn_daemon.workspace.contents import Contents
from metaygn_daemon.workspace.git import Repository
from metaygn_daemon.workspace.records import Change, Entry
from metaygn_daemon.workspace.tree import Tree

# A file that is written again within one tick of the file system's clock keeps its stamp.
TICK_NANOSECONDS = 20_000_000
COARSE_TICK_NANOSECONDS = 2_000_000_000
# With more to read, as in a first snapshot, it is quicker to ask git which files are as committed.
MOST_FILES_READ_UNASKED = 1000
SHA1_CHARACTERS = 40


class TooManyFilesError(Exception):
    pass


class Reach(Struct, frozen=True):
    """How the scan came to a path."""

    discovering: bool = False
    named_only: bool = False
    named: bool = False  # a call names it, or a folder above it


class _Suspect(Struct):
    """A path that may have changed."""

    path: str
    status: os.stat_result
    reach: Reach
    copy: bool = False  # even if it is committed
    ignored: bool = False
    repository: Repository | None = None


class Scan:
    """Collects `entries` and `changes`, and saves the bytes. The tree itself is left as it is."""

    def __init__(
        self,
        tree: Tree,
        checkouts: Checkouts,
        contents: Contents,
        settings: SnapshotSettings,
        *,
        room: Callable[[], int],
        own: str,
    ) -> None:
        self.entries: dict[str, Entry | None] = {}
        self.changes: list[Change] = []
        self.changed_at: dict[str, float] = {}
        self.displaced: set[str] = set()
        self.unreadable: list[str] = []  # folders
        self._tree, self._checkouts, self._contents, self._settings = tree, checkouts, contents, settings
        self._room = cache(room)
        self._stored = 0
        self._allowance = settings.max_snapshot_mb * MEGABYTE - tree.copied
        self._own = own  # MetaYGN's data folder
        self._walking = self._thorough = False
        self._files: dict[str, _Suspect] = {}
        self._untouched: dict[str, int] = {}  # sizes, by path
        self._unknown = 0
        self._named_files_left = coverage.MOST_FILES_IN_FOLDER
        self._began = time.time_ns()

    def walk(self, *, first: bool, thorough: bool) -> None:
        """Look at the whole project.

        A thorough scan also asks git again what is committed and what is ignored.
        """
        self._walking, self._thorough = True, thorough
        self._descend(self._look_in(self._tree.root.rstrip("/"), Reach(discovering=first)))
        self._walking = self._thorough = False

    def look_at(self, path: str, *, whole: bool, discovering: bool) -> None:
        """Look at a path that a call names. `whole` says whether the project's own files are all known."""
        if coverage.is_out_of_bounds(path) or is_within(path, self._own) or is_within(self._tree.root, path):
            return
        covered = whole and is_within(path, self._tree.root) and self._cover_folders_above(path)
        status = _status_of(path)
        if status is None:
            self._remove(path)
            return
        reach = Reach(discovering=discovering and not covered, named_only=not covered, named=True)
        if covered and path in self._files:
            reach = structs.replace(self._files[path].reach, named=True)
        if not (stat.S_ISDIR(status.st_mode) and path in self.entries):
            self._descend([_Suspect(path, status, reach, copy=True)])

    def finish(self) -> None:
        """Read the files that may have changed. If not all can be kept, the smallest are."""
        counts = Counter(suspect.repository for suspect in self._files.values())
        for repository, count in counts.items():
            if repository and count > MOST_FILES_READ_UNASKED:
                self._untouched |= repository.untouched()
        for suspect in sorted(self._files.values(), key=lambda suspect: suspect.status.st_size):
            self._record(suspect, self._entry_for(suspect))

    def _cover_folders_above(self, path: str) -> bool:
        """Enter the new folders that lead to a path. Returns whether snapshots cover what is in them."""
        folder = self._tree.root
        for name in path[len(folder) + 1 :].split("/")[:-1]:
            folder = f"{folder}/{name}"
            if folder not in self.entries and not _is_any_folder(self._tree.get(folder)):
                status = _status_of(folder)
                if status is None:
                    return True
                self._descend([_Suspect(folder, status, Reach())])
            entry = self.entries.get(folder) or self._tree.get(folder)
            if entry and is_unread(entry.content):
                return False
        return True

    def _descend(self, suspects: list[_Suspect]) -> None:
        """Level by level, so that git is asked what it ignores once for each."""
        while suspects:
            self._ask_git(suspects)
            below = []
            for suspect in suspects:
                mode = suspect.status.st_mode
                if stat.S_ISDIR(mode):
                    below += self._enter(suspect)
                elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
                    self._files[suspect.path] = suspect
                else:
                    self._remove(suspect.path)
            suspects = below

    def _look_in(self, top: str, reach: Reach) -> list[_Suspect]:
        """The suspects in a folder that may have changed, and in the unchanged folders below it."""
        suspects: list[_Suspect] = []
        folders = [top]
        while folders:
            folder = folders.pop()
            try:
                descriptor = os.open(folder or "/", os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
                try:
                    names = self._list(folder, descriptor) if folder == top else None
                    changed, unchanged_folders = self._compare(folder, descriptor, names, reach)
                finally:
                    os.close(descriptor)
            except (FileNotFoundError, NotADirectoryError):
                self._remove_below(folder)
            except OSError:
                self.unreadable.append(folder)
            else:
                suspects += changed
                folders += unchanged_folders
        return suspects

    def _compare(
        self, folder: str, descriptor: int, names: Iterable[str] | None, reach: Reach
    ) -> tuple[list[_Suspect], list[str]]:
        """This is the loop that a hook waits for. Without `names`, the folder holds what it held before."""
        known = self._tree.folders.get(folder, {})
        doubts_all = self._thorough or reach.named
        suspects, folders = [], []
        for name in known if names is None else names:
            try:
                status = os.lstat(name, dir_fd=descriptor)
            except FileNotFoundError:
                self._remove(f"{folder}/{name}")
                continue
            entry = known.get(name)
            if entry is None or entry.stamp != stamp_of(status):
                suspects.append(_Suspect(f"{folder}/{name}", status, reach))
            elif doubts_all:
                if not self._is_still_borrowed(folder, name, entry):
                    suspects.append(_Suspect(f"{folder}/{name}", status, reach))
            elif entry.content[-1] == ":":  # a folder that is not left out
                folders.append(f"{folder}/{name}")
        return suspects, folders

    def _is_still_borrowed(self, folder: str, name: str, entry: Entry) -> bool:
        repository = self._checkouts.of_folder(folder)
        if repository is None or entry.ignored or entry.named_only:
            return False
        return repository.hashes.get(f"{folder}/{name}") == hash_of(entry.content)

    def _list(self, folder: str, descriptor: int) -> set[str]:
        names = set(os.listdir(descriptor)) - coverage.NEVER_SEEN
        parent, _, own_name = self._own.rpartition("/")
        if folder == parent:
            names.discard(own_name)
        known = self._tree.folders.get(folder, {}).keys()
        for name in known - names:
            self._remove(f"{folder}/{name}")
        self._unknown += len(names - known)
        if self._walking and self._unknown and self._tree.size + self._unknown > self._settings.max_files:
            raise TooManyFilesError
        return names

    def _ask_git(self, suspects: list[_Suspect]) -> None:
        unsure: dict[Repository, dict[str, _Suspect]] = defaultdict(dict)
        for suspect in suspects:
            path = suspect.path
            repository = suspect.repository = self._checkouts.around(path)
            if repository is None or path in repository.hashes or path in repository.folders:
                continue
            known = self._tree.get(path)
            if (
                known
                and not self._thorough
                and is_folder(known.content) == stat.S_ISDIR(suspect.status.st_mode)
            ):
                suspect.ignored = known.ignored
            else:
                unsure[repository][path] = suspect
        for repository, by_path in unsure.items():
            for path in repository.ignored(by_path):
                by_path[path].ignored = True

    def _enter(self, suspect: _Suspect) -> list[_Suspect]:
        path, status, reach = suspect.path, suspect.status, suspect.reach
        known = self._tree.get(path)
        reason = self._why_left_out(suspect, known)
        if reason:
            content = content_ids.of_unread(status)
            self._record(
                suspect, Entry(content, self._trusted_stamp(status), 0, True, reach.named_only, reason)
            )
            if not _is_left_out(known):
                self.entries |= {inner: None for inner, _ in self._tree.below(path)}
            return []
        content = content_ids.of_folder(status.st_mode)
        self._record(
            suspect, Entry(content, self._trusted_stamp(status), 0, suspect.ignored, reach.named_only)
        )
        if _is_left_out(known):
            reach = structs.replace(reach, discovering=True)
        return self._look_in(path, reach)

    def _why_left_out(self, suspect: _Suspect, known: Entry | None) -> str:
        path, repository = suspect.path, suspect.repository
        if repository and path in repository.folders:
            return ""
        if known and known.unsaved == coverage.GENERATED and is_folder(known.content):
            return known.unsaved
        is_entered = _is_any_folder(known) and not _is_left_out(known)
        if not (is_entered or os.access(path, os.R_OK | os.X_OK)):
            return coverage.UNREADABLE
        has_no_rules = repository is None and not suspect.reach.named_only
        if coverage.is_generated_folder(path, ignored=suspect.ignored):
            return coverage.GENERATED
        may_be_bulk = suspect.ignored or (has_no_rules and coverage.is_generated_folder(path, ignored=True))
        if suspect.reach.named_only and suspect.copy:
            return "" if self._admit(path) else coverage.CROWDED
        if may_be_bulk and coverage.is_crowded(path):
            return coverage.CROWDED
        return ""

    def _admit(self, folder: str) -> bool:
        """The named folders beyond the project share one limit."""
        count = len(list(islice(coverage.files_in(folder), self._named_files_left + 1)))
        if count > self._named_files_left:
            return False
        self._named_files_left -= count
        return True

    def _entry_for(self, suspect: _Suspect) -> Entry:
        path, status, reach = suspect.path, suspect.status, suspect.reach
        known = self._tree.get(path)
        committed = None
        if suspect.repository and not (suspect.copy or reach.named_only):
            committed = self._checkouts.borrowable(suspect.repository, path)
        if (
            known
            and known.stamp == stamp_of(status)
            and (known.copied or hash_of(known.content) == committed)
        ):
            return structs.replace(known, ignored=suspect.ignored, named_only=reach.named_only)
        reason = coverage.why_not_saved(
            path, status.st_size, self._settings, ignored=suspect.ignored, named=reach.named
        )
        if known and not reason and _is_confirmed(known, suspect):
            return Entry(
                known.content, self._trusted_stamp(status), known.copied, suspect.ignored, reach.named_only
            )
        self._allowance += known.copied if known else 0
        lack = self._lack_of_room(status.st_size, named=reach.named)
        if reason or (lack and committed is None):
            return _unsaved(suspect, content_ids.of_unread(status), reason or lack)
        if committed and len(committed) == SHA1_CHARACTERS and self._untouched.get(path) == status.st_size:
            return Entry(content_ids.of_hash(status.st_mode, committed), self._trusted_stamp(status))
        try:
            data = read_file(path, status)
        except OSError:
            return _unsaved(suspect, content_ids.of_unread(status), coverage.UNREADABLE)
        content, copied = content_ids.of_bytes(status.st_mode, data), 0
        if hash_of(content) != committed:
            if lack:
                return _unsaved(suspect, content, lack)
            copied = max(len(data), 1)
            self._stored += self._contents.add(hash_of(content), data)
            self._allowance -= copied
        return Entry(content, self._trusted_stamp(status), copied, suspect.ignored, reach.named_only)

    def _trusted_stamp(self, status: os.stat_result) -> int:
        has_fine_times = status.st_ctime_ns % 1_000_000_000
        tick = TICK_NANOSECONDS if has_fine_times else COARSE_TICK_NANOSECONDS
        return stamp_of(status) if self._began - status.st_ctime_ns > tick else 0

    def _lack_of_room(self, size: int, *, named: bool) -> str:
        if size > self._room() - self._stored:
            return coverage.STORE_FULL
        # What a call is about to change is worth more than the rest, and may go as far again past the cap.
        extra = self._settings.max_snapshot_mb * MEGABYTE if named else 0
        return coverage.SNAPSHOT_FULL if size > self._allowance + extra else ""

    def _record(self, suspect: _Suspect, entry: Entry) -> None:
        path, known = suspect.path, self._tree.get(suspect.path)
        if known and is_folder(known.content) and is_file(entry.content):
            self._remove_below(path)
        if entry != known or is_folder(entry.content):
            self.entries[path] = entry
        if known is None and suspect.reach.discovering:
            return
        if known is None or not _is_same(known, entry, suspect.status):
            self.changed_at[path] = suspect.status.st_ctime
            self._note_change(path, known, entry)

    def _remove(self, path: str) -> None:
        known = self._tree.get(path)
        if known and is_folder(known.content):
            self._remove_below(path)
        self._forget([(path, known)] if known else [])

    def _remove_below(self, folder: str) -> None:
        self._forget(self._tree.below(folder))

    def _forget(self, entries: Iterable[tuple[str, Entry]]) -> None:
        for path, known in entries:
            if path not in self.entries:
                self.entries[path] = None
                self._note_change(path, known, None)

    def _note_change(self, path: str, old: Entry | None, new: Entry | None) -> None:
        sides = [entry for entry in (old, new) if entry]
        if all(entry.unsaved == coverage.GENERATED for entry in sides):
            return
        if old and is_file(old.content) and not (old.copied or old.unsaved):
            self.displaced.add(hash_of(old.content))
        before, after = old.content if old else None, new.content if new else None
        self.changes.append(Change(0, path, before, after, sides[-1].ignored, old.unsaved if old else ""))


def read_file(path: str, status: os.stat_result) -> bytes:
    """A file's bytes or a link's target. It never waits on a pipe that has taken the file's place."""
    if stat.S_ISLNK(status.st_mode):
        return os.fsencode(os.readlink(path))
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(status.st_size) or b""


def is_reached_directly(path: str) -> bool:
    folder = os.path.dirname(path)
    return os.path.realpath(folder) == folder


def _status_of(path: str) -> os.stat_result | None:
    """None also if a link has taken the place of a folder above it."""
    try:
        return os.lstat(path) if is_reached_directly(path) else None
    except (OSError, ValueError):
        return None


def _is_confirmed(known: Entry, suspect: _Suspect) -> bool:
    """Whether a copy that was too fresh for a stamp is still right. It then needs no room."""
    if known.stamp or known.copied != suspect.status.st_size:
        return False
    try:
        data = read_file(suspect.path, suspect.status)
    except OSError:
        return False
    return known.content == content_ids.of_bytes(suspect.status.st_mode, data)


def _unsaved(suspect: _Suspect, content: str, reason: str) -> Entry:
    # With no stamp, it is tried again by each scan, since room may come back.
    stamp = 0 if reason == coverage.STORE_FULL else stamp_of(suspect.status)
    return Entry(content, stamp, 0, suspect.ignored, suspect.reach.named_only, reason)


def _is_same(known: Entry, entry: Entry, status: os.stat_result) -> bool:
    """A path has not changed by being read for the first time, or by being left out from now on."""
    if known.content == entry.content:
        return True
    if is_folder(known.content) and is_folder(entry.content):
        return is_unread(known.content) or is_unread(entry.content)
    if is_unread(known.content):
        return known.content == content_ids.of_unread(status)
    return is_unread(entry.content) and known.stamp == stamp_of(status)


def _is_any_folder(entry: Entry | None) -> bool:
    return entry is not None and is_folder(entry.content)


def _is_left_out(entry: Entry | None) -> bool:
    return entry is not None and is_folder(entry.content) and is_unread(entry.content)
