"""Whose a file's uncommitted content is: one session's if it made all of it, and otherwise the person's."""

import os
from collections.abc import Sequence
from functools import cache

from metaygn_daemon.shell.paths import is_within
from metaygn_daemon.workspace import git
from metaygn_daemon.workspace.content_ids import blob_hash, hash_of, is_file
from metaygn_daemon.workspace.recorder import Workspace
from metaygn_daemon.workspace.records import Change, Moment


class Owners:
    """For one lookup, since it remembers what it has read."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._history = workspace, workspace.history
        self._deletions: dict[int, dict[str | None, Change]] = {}  # by moment, then by content
        self.of = cache(lambda path: self._owner(path, self._history.changes_to(path)))

    def _owner(self, path: str, changes: Sequence[Change]) -> str | None:
        """Go back through the file's changes to where it was committed or absent."""
        if not changes:
            return None
        committed = _committed_hash(self._workspace, path)
        owner = None
        for change in reversed(_without_round_trips(changes, committed)):
            moment = self._history.moment(change.moment)
            if moment is None or change.contested or owner not in (None, moment.session):
                return None
            owner = moment.session
            if is_file(change.before):
                if committed and _is_commit(self._workspace, change.before, committed):
                    return owner
            elif committed is None:
                return owner if self._created(moment, change) else None
        return None

    def _created(self, moment: Moment, change: Change) -> bool:
        """A file that an undo brought back, or that a call only moved, stays with whoever had it before."""
        if not moment.call:
            return False
        source = self._deletions_by(moment).get(change.after)
        if source is None or source.before is None:
            return True
        if hash_of(source.before) == _committed_hash(self._workspace, source.path):
            return True
        earlier = [each for each in self._history.changes_to(source.path) if each.snapshot < source.snapshot]
        return self._owner(source.path, earlier) == moment.session

    def _deletions_by(self, moment: Moment) -> dict[str | None, Change]:
        if moment.number not in self._deletions:
            changes = self._history.changes_by(moment)
            self._deletions[moment.number] = {each.before: each for each in changes if each.after is None}
        return self._deletions[moment.number]


def _without_round_trips(changes: Sequence[Change], committed: str | None) -> list[Change]:
    """Content that is put aside and brought back, as by a stash, belongs to whoever had it before."""
    kept: list[Change] = []
    for change in changes:
        kept.append(change)
        if change.after is None or hash_of(change.after) == committed:
            continue
        befores = [earlier.before for earlier in kept]
        if change.after in befores:
            del kept[befores.index(change.after) :]
    return kept


def _committed_hash(workspace: Workspace, path: str) -> str | None:
    if is_within(path, workspace.root):
        return workspace.committed_hash(path)
    root = git.checkout_of(os.path.dirname(path))
    if root is None:
        return None
    try:
        found = git.run(root, "rev-parse", "--verify", "--quiet", f"HEAD:{os.path.relpath(path, root)}")
    except git.GitError:
        return None
    return found.decode().strip() or None


def _is_commit(workspace: Workspace, content: str, committed: str) -> bool:
    if hash_of(content) == committed:
        return True
    data = workspace.history.contents.read([content]).get(content, b"")
    return b"\r\n" in data and blob_hash(data.replace(b"\r\n", b"\n")) == committed
