"""What would be lost with some files or folders: the content there that is not committed, and whose it is."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

from metaygn_daemon.model.settings.snapshots import SnapshotSettings
from metaygn_daemon.model.workspace import FileAtRisk, GitState
from metaygn_daemon.shell.paths import is_within
from metaygn_daemon.workspace import coverage, git
from metaygn_daemon.workspace.content_ids import hash_of, is_file
from metaygn_daemon.workspace.owners import Owners
from metaygn_daemon.workspace.recorder import LATE, MISSED, Workspace
from metaygn_daemon.workspace.targets import locate

MOST_PATHS_ASKED = 200  # beyond it, git is asked about the whole checkout
NOT_COVERED = "snapshots do not cover it"
_ANY_STATE = frozenset(GitState)


def at_risk(
    workspace: Workspace,
    session_id: str,
    paths: Sequence[str],
    call: str | None = None,
    wanted: Collection[GitState] = _ANY_STATE,
) -> list[FileAtRisk]:
    """Given a call that has just begun, whatever is not saved yet is saved now, so that undo covers it."""
    spelling = {locate(path): path for path in paths}
    with workspace.locked():
        differing = [path for path in spelling if not _is_as_committed(workspace, path)]
        owners = Owners(workspace)
        own = _known_states(workspace, [path for path in differing if owners.of(path) == session_id])
        states = own | _uncommitted([path for path in differing if path not in own], wanted)
        moment = workspace.history.call(session_id, call) if call else None
        lacking = [path for path in states if _may_lack_copy(workspace, path) and not os.path.isdir(path)]
        if call and lacking:
            workspace.watch(session_id, call, lacking)
        files = []
        for path, state in states.items():
            entry = workspace.tree.get(path)
            unsaved = entry.unsaved if entry else NOT_COVERED
            if _is_folder(path):
                unsaved = coverage.CROWDED
            elif call and moment is None:
                unsaved = MISSED
            elif moment and moment.gap == LATE:
                unsaved = LATE
            files.append(FileAtRisk(_as_spelt(path, spelling), state, owners.of(path), unsaved))
    return files


def would_be_at_risk(
    paths: Sequence[str], settings: SnapshotSettings, wanted: Collection[GitState] = _ANY_STATE
) -> list[FileAtRisk]:
    """As a new session would find it. Nothing is saved."""
    spelling = {locate(path): path for path in paths}
    files = []
    for path, state in _uncommitted(list(spelling), wanted).items():
        unsaved = coverage.why_not_saved(path, os.lstat(path).st_size, settings, ignored=False, named=True)
        if not settings.enabled:
            unsaved = "snapshots are turned off"
        elif _is_folder(path):
            unsaved = coverage.CROWDED
        files.append(FileAtRisk(_as_spelt(path, spelling), state, None, unsaved))
    return files


def _known_states(workspace: Workspace, paths: Sequence[str]) -> dict[str, GitState]:
    """Agents rewrite their own files all the time, and for those git need not be asked."""
    states = {}
    for path in paths:
        entry = workspace.tree.get(path)
        if entry is None or entry.ignored or entry.named_only or not is_file(entry.content):
            continue
        states[path] = GitState.CHANGED if workspace.committed_hash(path) else GitState.UNTRACKED
    return states


def _uncommitted(paths: Sequence[str], wanted: Collection[GitState] = _ANY_STATE) -> dict[str, GitState]:
    by_checkout: dict[str | None, list[str]] = defaultdict(list)
    for path in filter(os.path.lexists, paths):
        by_checkout[git.checkout_of(path if _is_folder(path) else os.path.dirname(path))].append(path)
    states: dict[str, GitState] = {}
    for root, inside in by_checkout.items():
        for path, state in _ask_git(root, inside):
            if state in wanted or state is GitState.NO_REPOSITORY:
                states |= _files_of(path, state, root)
    return states


def _ask_git(root: str | None, paths: list[str]) -> Iterator[tuple[str, GitState]]:
    try:
        states = git.uncommitted(root, paths if len(paths) <= MOST_PATHS_ASKED else ()) if root else None
    except git.GitError:
        states = None
    if root is None or states is None:
        yield from ((path, GitState.NO_REPOSITORY) for path in paths)
        return
    # Git says nothing of the work inside a submodule.
    states |= dict.fromkeys(git.submodules(root), GitState.CHANGED)
    for found, state in states.items():
        if any(is_within(found, path) for path in paths):
            inside = [found]
        else:  # git names an ignored folder, and not the paths in it
            inside = [path for path in paths if state is GitState.IGNORED and is_within(path, found)]
        yield from ((path, state) for path in inside if not _is_generated(path, state, root))


def _files_of(path: str, state: GitState, root: str | None) -> dict[str, GitState]:
    ignored = state is GitState.IGNORED
    if not _is_folder(path):
        return (
            {path: state} if os.path.lexists(path) and not coverage.is_output(path, ignored=ignored) else {}
        )
    if path != root and os.path.lexists(f"{path}/.git"):
        return _uncommitted([path])
    if coverage.is_generated_folder(path, ignored=ignored):
        return {}
    if coverage.is_crowded(path):
        return {path: state}
    states: dict[str, GitState] = {}
    try:
        for name in set(os.listdir(path)) - coverage.NEVER_SEEN:
            states |= _files_of(f"{path}/{name}", state, root)
    except OSError:
        return {path: state}
    return states


def _is_generated(path: str, state: GitState, root: str) -> bool:
    """Whether it is in a dependency or build folder."""
    if state is GitState.CHANGED:
        return False
    folders = [str(folder) for folder in PurePosixPath(path).parents if str(folder).startswith(f"{root}/")]
    return any(coverage.is_generated_folder(folder, ignored=state is GitState.IGNORED) for folder in folders)


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _is_as_committed(workspace: Workspace, path: str) -> bool:
    """Most edits are to such a file, and then git need not be asked."""
    entry = workspace.tree.get(path)
    return entry is not None and hash_of(entry.content) == workspace.committed_hash(path)


def _may_lack_copy(workspace: Workspace, path: str) -> bool:
    entry = workspace.tree.get(path)
    return entry is None or entry.named_only or bool(entry.unsaved)


def _as_spelt(path: str, spelling: dict[str, str]) -> str:
    """As the caller wrote it, perhaps through a link."""
    top = path
    while top not in spelling and top != "/":
        top = os.path.dirname(top)
    return spelling.get(top, top).rstrip("/") + path.removeprefix(top.rstrip("/"))
