"""What a checkout holds that an earlier commit did not, uncommitted work included. It needs no snapshots."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.text import one_line
from metaygn_daemon.model.workspace import GitState
from metaygn_daemon.workspace import git
from metaygn_daemon.workspace.texts import LARGEST_TEXT, as_text, is_text

_SUBMODULE = "160000"


class Branch:
    def __init__(self, root: str, revision: str) -> None:
        self._root = root
        self.base = _fork_point(root, revision)
        self._hashes = {
            path: sha for mode, sha, path in git.list_commit(root, self.base) if mode != _SUBMODULE
        }
        committed = git.run(root, "diff-tree", "-r", "--name-only", "--no-renames", "-z", self.base, "HEAD")
        paths = set(os.fsdecode(committed).split("\0")[:-1])
        for path, state in git.uncommitted(root).items():
            if state is not GitState.IGNORED:
                paths.add(os.path.relpath(path, root))
        self.changes = {path: status for path in sorted(paths) if (status := self._status(path))}

    @property
    def paths(self) -> list[str]:
        """Of the files at the base."""
        return list(self._hashes)

    def changed_texts(self) -> Iterator[tuple[str, str | None, str | None]]:
        """Each changed text file, with what it held before and holds now. None stands for no file."""
        earlier = self._read_at_base([path for path in self.changes if path in self._hashes])
        for path, status in self.changes.items():
            before, after = earlier.get(path), None
            if status != "deleted":
                file = Path(self._root, path)
                if file.is_symlink() or not file.is_file() or file.stat().st_size > LARGEST_TEXT:
                    continue
                after = file.read_bytes()
            if all(is_text(side) for side in (before, after) if side):
                yield path, _text(before), _text(after)

    def texts_at_base(self, paths: Sequence[str]) -> list[str]:
        return [as_text(data) for data in self._read_at_base(paths).values() if is_text(data)]

    def _status(self, path: str) -> str | None:
        was_there, is_there = path in self._hashes, os.path.lexists(os.path.join(self._root, path))
        if was_there:
            return "modified" if is_there else "deleted"
        return "added" if is_there else None

    def _read_at_base(self, paths: Sequence[str]) -> dict[str, bytes]:
        git_folder = git.rev_parse(self._root, "--absolute-git-dir")
        blobs = git.read_blobs(git_folder, {self._hashes[path] for path in paths})
        return {path: blobs[self._hashes[path]] for path in paths if self._hashes[path] in blobs}


def _fork_point(root: str, revision: str) -> str:
    name = one_line(revision, 80)
    commit = git.run(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if not commit:
        raise BadInputError(f"this repository has no commit or branch {name}. Fetch it, or name another.")
    fork = git.run(root, "merge-base", commit.decode().strip(), "HEAD")
    if not fork:
        raise BadInputError(f"{name} shares no history with HEAD. In a shallow clone, fetch more of it.")
    return fork.decode().strip()


def _text(data: bytes | None) -> str | None:
    return None if data is None else as_text(data)
