"""What snapshots leave out, and why. Each reason follows "it was not saved, as"."""

import os
import tempfile
from collections.abc import Iterator
from itertools import islice

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.model.settings.snapshots import MEGABYTE, SnapshotSettings
from metaygn_daemon.shell.paths import is_within, name_of

# Of a folder that git ignores, or that a call names outside the project. More is a data set or a cache.
MOST_FILES_IN_FOLDER = 2000
UNDO_DRAFT = ".metaygn-undo"
NEVER_SEEN = frozenset({".git", ".hg", ".jj", ".svn", UNDO_DRAFT})

GENERATED = "tools make it again"
CROWDED = f"it holds more than {MOST_FILES_IN_FOLDER:,} files"
UNREADABLE = "it could not be read"
SNAPSHOT_FULL = "the project's uncommitted files are over snapshots.max_snapshot_mb"
STORE_FULL = "there is no room in the store or on its disk"

_DEPENDENCY_NAMES = frozenset(
    {"vendor", "deps", "Pods", "bower_components", "site-packages", "obj", ".gradle", ".dart_tool", ".yarn"}
)
_MARKS_OF_TOOLS = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "conda-meta")
_OUTPUT_ENDINGS = (*WORDS.disposable_endings, ".log", ".so", ".dylib", ".a", ".coverage")
_NOT_FILES = ("/dev", "/proc", "/sys")


def is_too_wide(root: str) -> bool:
    """Whether a session's folder holds far more than a project."""
    if is_within(os.path.realpath(os.path.expanduser("~")), root):
        return True
    shared = (*WORDS.system_folders, *WORDS.temporary_folders, tempfile.gettempdir())
    return root in {os.path.realpath(os.path.expanduser(folder)) for folder in shared}


def is_out_of_bounds(path: str) -> bool:
    if not NEVER_SEEN.isdisjoint(path.split("/")):
        return True
    return any(is_within(path, folder) for folder in _NOT_FILES) and not path.startswith("/dev/shm/")


def is_generated_folder(path: str, *, ignored: bool) -> bool:
    """For a folder with no committed file. `build` may be somebody's own, unless git is told to ignore it."""
    name = name_of(path)
    if name in WORDS.regenerable_names or name.endswith(".egg-info"):
        return True
    if ignored and (name in WORDS.build_names or name in _DEPENDENCY_NAMES):
        return True
    return any(os.path.lexists(f"{path}/{mark}") for mark in _MARKS_OF_TOOLS)


def is_output(path: str, *, ignored: bool) -> bool:
    return path.endswith(_OUTPUT_ENDINGS if ignored else ".pyc")


def is_crowded(folder: str) -> bool:
    """A checkout inside it is not counted: it follows its own rules."""
    beyond = islice(files_in(folder, checkouts=False), MOST_FILES_IN_FOLDER, None)
    return next(beyond, None) is not None


def files_in(top: str, *, checkouts: bool = True) -> Iterator[str]:
    """Files and links at any depth, without generated folders."""
    folders = [top]
    while folders:
        folder = folders.pop()
        if not checkouts and os.path.lexists(f"{folder}/.git"):
            continue
        try:
            with os.scandir(folder) as listing:
                found = [item for item in listing if item.name not in NEVER_SEEN]
        except OSError:
            continue
        for item in found:
            if not item.is_dir(follow_symlinks=False):
                yield item.path
            elif not is_generated_folder(item.path, ignored=False):
                folders.append(item.path)


def why_not_saved(path: str, size: int, settings: SnapshotSettings, *, ignored: bool, named: bool) -> str:
    """For a file. Empty if it is to be saved."""
    limit = settings.max_file_mb
    if is_output(path, ignored=ignored) and not named:
        return GENERATED
    if ignored and not named:
        limit = min(limit, settings.max_ignored_file_mb)
    if size > limit * MEGABYTE:
        return f"it is larger than {limit:g} MB"
    return ""
