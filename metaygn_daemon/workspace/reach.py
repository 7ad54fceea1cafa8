"""Work out which files on the disk a loss reaches: expand its globs, and follow its links and copies."""

import glob
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path, PurePath
from typing import NamedTuple

from metaygn_daemon.model.settings.snapshots import SnapshotSettings
from metaygn_daemon.model.stakes import Loss, LossKind, Stakes
from metaygn_daemon.model.workspace import FileAtRisk, GitState
from metaygn_daemon.shell.paths import is_glob, is_within
from metaygn_daemon.store.projects import project_root
from metaygn_daemon.workspace.at_risk import would_be_at_risk
from metaygn_daemon.workspace.local_commits import histories_at_risk
from metaygn_daemon.workspace.targets import expand, written

# Lists the uncommitted files at or below some paths, that are in one of some states.
Finder = Callable[[Sequence[str], Collection[GitState]], Iterable[FileAtRisk]]


class _Reach(NamedTuple):
    """A file or a folder that exists, and which of the files in it are meant."""

    root: str
    patterns: tuple[str, ...] = ()  # with none, all of them

    def takes(self, path: str) -> bool:
        return not self.patterns or any(fnmatchcase(path, pattern) for pattern in self.patterns)


def foresee(losses: Sequence[Loss], project: str, settings: SnapshotSettings) -> Stakes:
    """As a new session would find it. Nothing is saved."""
    if not settings.enabled:
        # Nobody then knows whose a file is, and asking about every uncommitted one would stop ordinary work.
        losses = [loss for loss in losses if loss.kind is LossKind.DISCARD]
    return look_up(losses, project, lambda paths, states: would_be_at_risk(paths, settings, states))


def look_up(losses: Sequence[Loss], project: str, find: Finder) -> Stakes:
    reaches = {loss: list(_reaches(loss, project)) for loss in losses if _can_be_known(loss)}
    roots = {reach.root for found in reaches.values() for reach in found}
    states = {state for loss in reaches for state in loss.states}
    files_below = _by_root(find(sorted(roots), states) if roots else (), roots)
    stakes = {}
    for loss, found in reaches.items():
        files = [file for reach in found for file in files_below[reach.root] if reach.takes(file.path)]
        if loss.checkout and any(file.state is GitState.NO_REPOSITORY for file in files):
            continue  # git could not be asked
        if loss.checkout:
            files = _taken_by_git(loss, files)
        elif loss.kind is LossKind.DELETE:
            files += _histories(found)
        stakes[loss] = tuple(dict.fromkeys(files))
    return stakes


def _can_be_known(loss: Loss) -> bool:
    """A `cd` that fails leaves the command running elsewhere, so a missing folder is not an empty one."""
    if loss.checkout:
        return os.path.isdir(loss.checkout) and os.path.lexists(project_root(Path(loss.checkout)) / ".git")
    for path in loss.paths:
        folder = os.path.dirname(path)
        if is_glob(path) and not is_glob(folder) and not os.path.isdir(folder):
            return False
    return all(map(_is_within_our_rights, loss.paths))


def _is_within_our_rights(path: str) -> bool:
    """With sudo, a call reaches files that the daemon can neither see nor put back."""
    folder = os.path.dirname(path)
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    return os.access(folder, os.R_OK | os.W_OK | os.X_OK)


def _taken_by_git(loss: Loss, files: Iterable[FileAtRisk]) -> list[FileAtRisk]:
    checkout_of = cache(lambda folder: project_root(Path(folder)))
    checkout = checkout_of(loss.checkout)
    taken = (file for file in files if file.state in loss.states)
    return [file for file in taken if checkout_of(os.path.dirname(file.path)) == checkout]


def _histories(reaches: Iterable[_Reach]) -> Iterator[FileAtRisk]:
    for reach in reaches:
        if not reach.patterns and _is_folder(reach.root):
            yield from histories_at_risk(reach.root)


def _by_root(files: Iterable[FileAtRisk], roots: set[str]) -> dict[str, list[FileAtRisk]]:
    below = defaultdict(list)
    for file in sorted(files, key=lambda file: file.path):
        for root in roots.intersection([file.path, *map(str, PurePath(file.path).parents)]):
            below[root].append(file)
    return below


def _reaches(loss: Loss, project: str) -> Iterator[_Reach]:
    if not loss.paths:
        yield _Reach(str(project_root(Path(loss.checkout))))
    for path in loss.paths:
        if loss.kind is LossKind.OVERWRITE:
            replaced = (_followed(target, project) for target in written(path, loss.source))
            yield from (_Reach(target) for target in replaced if os.path.isfile(target))
        elif "/**/" in path or (loss.checkout and is_glob(path)):
            yield _search(path, recursive=loss.recursive)
        else:
            yield from (_Reach(match) for match in expand(path) if loss.recursive or not _is_folder(match))


def _search(pattern: str, *, recursive: bool) -> _Reach:
    """For `find` and for git, a star also matches across folders."""
    root = pattern
    while is_glob(root):
        root = os.path.dirname(root)
    below = pattern.removeprefix(root)
    patterns = [glob.escape(root) + below.replace("/**/", between) for between in ("/", "/*/")]
    if recursive:
        patterns += [f"{pattern}/*" for pattern in patterns]
    return _Reach(root, tuple(patterns))


def _followed(path: str, project: str) -> str:
    """Writing goes through links. The project keeps the name that the session knows it by."""
    real, real_project = os.path.realpath(path), os.path.realpath(project)
    return project + real.removeprefix(real_project) if is_within(real, real_project) else real


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
