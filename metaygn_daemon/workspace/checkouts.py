"""The git checkouts in a project: its own, nested clones, submodules and worktrees."""

import os

from metaygn_daemon.shell.paths import is_within
from metaygn_daemon.workspace.git import Repository

# A nested clone keeps its objects among the project's files, so one `rm -rf` takes both. A small one is
# copied.
MOST_FILES_IN_COPIED_CLONE = 2000


class Checkouts:
    def __init__(self, root: str) -> None:
        self.root = root
        self.found: list[Repository] = []  # since the last refresh
        self._by_root: dict[str, Repository] = {}
        self._by_folder: dict[str, Repository | None] = {}

    @property
    def head(self) -> str | None:
        repository = self.of_folder(self.root)
        return repository.head if repository else None

    def refresh(self) -> bool:
        """Call it before each scan.

        Returns whether any of them has another commit checked out, or has gone.
        """
        self._by_folder.clear()
        self.found = [repository for repository in self._by_root.values() if repository.refresh()]
        gone = [root for root in self._by_root if not os.path.lexists(f"{root}/.git")]
        for root in gone:
            del self._by_root[root]
        return bool(self.found or gone)

    def around(self, path: str) -> Repository | None:
        return self.of_folder(os.path.dirname(path))

    def borrowable(self, repository: Repository, path: str) -> str | None:
        """The hash of the committed file, if the repository can be relied on to keep it."""
        is_nested_clone = repository.root != self.root and is_within(repository.git_folder, repository.root)
        if is_nested_clone and len(repository.hashes) <= MOST_FILES_IN_COPIED_CLONE:
            return None
        return repository.hashes.get(path)

    def of_folder(self, folder: str) -> Repository | None:
        if folder not in self._by_folder:
            self._by_folder[folder] = self._find(folder)
        return self._by_folder[folder]

    def _find(self, folder: str) -> Repository | None:
        if not is_within(folder, self.root):
            return None
        if not os.path.lexists(f"{folder}/.git"):
            return None if folder == self.root else self.of_folder(os.path.dirname(folder))
        if folder not in self._by_root:
            repository = self._by_root[folder] = Repository(folder)
            repository.refresh()
            self.found.append(repository)
        return self._by_root[folder]
