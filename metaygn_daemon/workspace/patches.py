"""Changes between snapshots as patches for `git apply`. They hold the files' bytes, unredacted."""

import os
import re
import stat
import tempfile
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path

from metaygn_daemon.model.workspace import FileChange, GitState
from metaygn_daemon.workspace import git
from metaygn_daemon.workspace.content_ids import hash_of, mode_of
from metaygn_daemon.workspace.history import History

_NO_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.devnull}
_SECTION_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
# After a hunk's numbers, git quotes a line from anywhere above it, cut at any byte.
_HUNK_TITLE = re.compile(rb"^(@@ [-+\d, ]+ @@).*", re.MULTILINE)
_GLOB_CHARACTER = re.compile(rb"[][*?\\]")


def changes_from_commit(history: History, commit: str, snapshot: str) -> list[FileChange]:
    """What turns a checkout of this commit of the project's repository into the snapshot."""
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
    return [FileChange(path, before.get(path), after.get(path)) for path in sorted(differing)]


def diffs_of(history: History, changes: Sequence[FileChange], blobs: Mapping[str, bytes]) -> dict[str, str]:
    """Each file's part of the patch, by its relative path. `blobs` holds both sides of every change.

    Git compares the sides as two commits in a scratch repository. A file that is not plain UTF-8 gets a
    binary diff, so that the patch is text and still gives the very same bytes.
    """
    by_name = {
        os.fsencode(os.path.relpath(change.path, history.root)): change
        for change in changes
        if _in_git(change.before) != _in_git(change.after)
    }
    if not by_name:
        return {}
    before = {name: change.before for name, change in by_name.items() if change.before}
    after = {name: change.after for name, change in by_name.items() if change.after}
    binary = [name for name, content in (*before.items(), *after.items()) if not is_text(blobs[content])]
    commits = _commit(b"before", before, blobs) + _commit(b"after", after, blobs)
    with tempfile.TemporaryDirectory(dir=history.store) as scratch:
        git.run(scratch, "init", "--quiet", "--bare", "--template=", variables=_NO_SETTINGS)
        Path(scratch, "info").mkdir()
        Path(scratch, "info", "attributes").write_bytes(b"".join(map(_binary_attribute, binary)))
        git.run(scratch, "fast-import", "--quiet", stdin=commits, variables=_NO_SETTINGS)
        patch = git.run(
            scratch, "diff-tree", "-r", "-p", "--binary", "before", "after", variables=_NO_SETTINGS
        )
    sections = _SECTION_START.split(_HUNK_TITLE.sub(rb"\1", patch).decode())[1:]
    # Git goes by the order of the names. A file that becomes a link has two sections, with one header.
    diffs = ("".join(same) for _, same in groupby(sections, key=lambda text: text.partition("\n")[0]))
    return dict(zip(map(os.fsdecode, sorted(by_name)), diffs, strict=True))


def is_text(data: bytes) -> bool:
    try:
        return "\0" not in data.decode()
    except UnicodeDecodeError:
        return False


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


def _commit(branch: bytes, files: Mapping[bytes, str], blobs: Mapping[str, bytes]) -> bytes:
    """As `git fast-import` reads one."""
    parts = [b"commit refs/heads/%b\ncommitter <> 0 +0000\ndata 0\n" % branch]
    for name, content in files.items():
        data = blobs[content]
        parts.append(b"M %o inline %b\ndata %d\n%b\n" % (_git_mode(content), _quoted(name), len(data), data))
    return b"".join(parts)


def _binary_attribute(name: bytes) -> bytes:
    return _quoted(b"/" + _GLOB_CHARACTER.sub(rb"\\\g<0>", name)) + b" -diff\n"


def _quoted(name: bytes) -> bytes:
    return b'"%b"' % b"".join(b"\\%03o" % byte for byte in name)


def _git_mode(content: str) -> int:
    mode = mode_of(content)
    if stat.S_ISLNK(mode):
        return 0o120000
    return 0o100755 if mode & stat.S_IXUSR else 0o100644


def _in_git(content: str | None) -> tuple[int, str] | None:
    return (_git_mode(content), hash_of(content)) if content else None
