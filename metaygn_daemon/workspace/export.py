"""A snapshot as a folder, or as a patch. Both hold the files' bytes, unredacted."""

import os
import stat
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.workspace import GitState
from metaygn_daemon.shell.paths import is_within
from metaygn_daemon.workspace import git
from metaygn_daemon.workspace.content_ids import hash_of, mode_of
from metaygn_daemon.workspace.history import History


class NotSavedError(MetaygnError):
    code = "not_saved"
    http_status = 404


def write_out(history: History, snapshot: str, folder: Path, *, ignored: bool = True) -> list[str]:
    """Fill an empty folder. Returns the files that are missing from it, because they were not saved."""
    paths: dict[str, list[str]] = defaultdict(list)
    for path, content in history.files(snapshot, ignored=ignored).items():
        paths[content].append(path)
    start = len(os.path.join(history.root, ""))
    for parent in {os.path.dirname(path[start:]) for same in paths.values() for path in same}:
        os.makedirs(folder / parent, exist_ok=True)
    for content, data in history.contents.read_each(list(paths)):
        for path in paths.pop(content):
            create(f"{folder}/{path[start:]}", mode_of(content), data)
    return sorted(path for same in paths.values() for path in same)


def create(path: str, mode: int, data: bytes, *, durable: bool = False) -> None:
    """Make a file or a link where there is none."""
    if stat.S_ISLNK(mode):
        os.symlink(data, path)
        return
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(data)
        file.flush()
        os.fchmod(file.fileno(), stat.S_IMODE(mode))
        if durable:
            os.fsync(file.fileno())


def patch(history: History, first: str, second: str) -> bytes:
    """For `git apply`, binary files included. Ignored files and nested repositories are left out."""
    changes = [change for change in history.difference(first, second) if not change.ignored]
    before = {change.path: change.before for change in changes if change.before}
    after = {change.path: change.after for change in changes if change.after}
    return _patch(history, before, after)


def patch_from_commit(history: History, commit: str, snapshot: str) -> bytes:
    """The same, for a checkout of this commit of the project's repository."""
    before = {
        os.path.join(history.root, path): f"{mode}:{object_hash}"
        for mode, object_hash, path in git.list_commit(history.root, commit)
        if mode != git.SUBMODULE_MODE
    }
    after = history.files(snapshot)
    differing = {
        path for path in before.keys() | after.keys() if _in_git(before.get(path)) != _in_git(after.get(path))
    }
    differing -= _as_checked_out(history, before, after, differing & before.keys())
    return _patch(
        history,
        {path: before[path] for path in differing if path in before},
        {path: after[path] for path in differing if path in after},
    )


def _as_checked_out(
    history: History, committed: Mapping[str, str], files: Mapping[str, str], paths: set[str]
) -> set[str]:
    """The paths that differ from the commit only through a filter, line endings or a sparse checkout."""
    if not paths:
        return set()
    present = history.files(history.latest()[0])
    head = git.Repository(history.root)
    head.refresh()
    states = git.uncommitted(history.root)
    return {
        path
        for path in paths
        if files.get(path) == present.get(path)
        and head.hashes.get(path) == hash_of(committed[path])
        and states.get(path) is not GitState.CHANGED
    }


def _patch(history: History, *sides: Mapping[str, str]) -> bytes:
    """Git compares the two sides, as commits in a scratch repository."""
    nested = history.nested_checkouts()
    blobs = history.contents.read(content for side in sides for content in side.values())
    stream = []
    for branch, side in zip((b"before", b"after"), sides, strict=True):
        stream.append(b"commit refs/heads/%b\ncommitter <> 0 +0000\ndata 0\n" % branch)
        for path, content in side.items():
            if not is_within(path, history.root) or any(is_within(path, root) for root in nested):
                continue
            name = os.path.relpath(path, history.root)
            if content not in blobs:
                raise NotSavedError(f"{name} was not saved, so no patch can be made.")
            quoted = b"".join(b"\\%03o" % byte for byte in os.fsencode(name))
            data = blobs[content]
            stream.append(b'M %o inline "%b"\ndata %d\n%b\n' % (_git_mode(content), quoted, len(data), data))
    plain = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.devnull}
    with tempfile.TemporaryDirectory(dir=history.store) as scratch:
        git.run(scratch, "init", "--quiet", "--bare", "--template=", variables=plain)
        git.run(scratch, "fast-import", "--quiet", stdin=b"".join(stream), variables=plain)
        return git.run(scratch, "diff-tree", "-r", "-p", "--binary", "before", "after", variables=plain)


def _git_mode(content: str) -> int:
    mode = mode_of(content)
    if stat.S_ISLNK(mode):
        return 0o120000
    return 0o100755 if mode & stat.S_IXUSR else 0o100644


def _in_git(content: str | None) -> tuple[int, str] | None:
    return (_git_mode(content), hash_of(content)) if content else None
