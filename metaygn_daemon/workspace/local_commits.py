"""Find repositories whose history would go with a folder. No snapshot holds a `.git`."""

import os
from collections.abc import Iterator

from metaygn_daemon.model.workspace import FileAtRisk, GitState
from metaygn_daemon.workspace import coverage, git

MOST_FOLDERS = 2000
ONLY_COPY = "it holds commits that are on no remote"


def histories_at_risk(top: str) -> Iterator[FileAtRisk]:
    for count, (folder, names, _) in enumerate(os.walk(top)):
        if count == MOST_FOLDERS:
            return
        if ".git" in names and _has_local_commits(folder):
            yield FileAtRisk(f"{folder}/.git", GitState.UNTRACKED, unsaved=ONLY_COPY)
        names[:] = [name for name in names if _may_hold_work(f"{folder}/{name}")]


def _may_hold_work(folder: str) -> bool:
    if os.path.basename(folder) in coverage.NEVER_SEEN:
        return False
    return not coverage.is_generated_folder(folder, ignored=False)


def _has_local_commits(root: str) -> bool:
    try:
        return bool(git.run(root, "rev-list", "-1", "--branches", "--glob=refs/stash*", "--not", "--remotes"))
    except git.GitError:
        return True
