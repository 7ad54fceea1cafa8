"""What a check needs besides a snapshot's code: ignored files, installed dependencies and data.

They are the same for every content that a proof runs on, and are taken as they are now. Build output and
caches are left behind, because they were made from other source.
"""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from metaygn_daemon.shell.paths import is_within, name_of
from metaygn_daemon.workspace import coverage
from metaygn_daemon.workspace.content_ids import is_folder, is_unread
from metaygn_daemon.workspace.history import History

NODE_MODULES = "node_modules"
_DEPENDENCY_FOLDER = re.compile(
    r"node_modules|vendor|deps|Pods|bower_components|site-packages|\.yarn|\.tox|\.nox|.*\.egg-info"
)
_LIBRARY = (".so", ".dylib", ".a")
_SITE_PACKAGES = "lib/python*/site-packages"
_MAPPED_PACKAGE = re.compile(r"""['"](\w+)['"]: ['"](/[^'"]*)/\1['"]""")


class Surroundings:
    """Paths are relative to the project."""

    def __init__(self, history: History) -> None:
        self.root = history.root
        self.ignored: dict[str, str] = {}  # saved files, with their content ids
        self.unsaved: dict[str, str] = {}  # files that only the working tree has
        self.dependencies: list[str] = []
        self.data: list[str] = []  # folders with too many files to save
        self.left_out = [
            os.path.relpath(path, self.root) for path in history.nested_checkouts(worktrees_only=True)
        ]
        prefix, worktrees = os.path.join(self.root, ""), tuple(f"{folder}/" for folder in self.left_out)
        folders, parents = set(), set()
        for absolute, entry in history.entries():
            path = absolute.removeprefix(prefix)
            if entry.named_only or path.startswith("/") or f"{path}/".startswith(worktrees):
                continue
            parents.add(path.rpartition("/")[0])
            if is_folder(entry.content) and is_unread(entry.content):
                self._add_left_out(path, ignored=entry.ignored)
            elif is_folder(entry.content):
                folders.add(path)
            elif entry.unsaved or is_unread(entry.content):
                if path.endswith(_LIBRARY) or not coverage.is_output(path, ignored=entry.ignored):
                    self.unsaved[path] = entry.content
            elif entry.ignored:
                self.ignored[path] = entry.content
        self.empty_folders = folders - parents

    def versions(self) -> list[object]:
        """Changes when the surroundings do. An install adds or renames something in a folder's top level."""
        folders = [f"{self.root}/{folder}" for folder in (*self.dependencies, *self.data)]
        listings = []
        for folder in (*folders, *self._site_packages()):
            with suppress(OSError), os.scandir(folder) as items:
                installed = [item for item in items if not item.name.startswith((".", "__pycache__"))]
                listings.append(sorted((item.name, item.inode()) for item in installed))
        return [sorted(self.ignored.items()), sorted(self.unsaved.items()), listings]

    def editable_installs(self) -> list[str]:
        """The project's folders from which Python imports, whatever folder it runs in."""
        folders = (os.path.realpath(path) for site in self._site_packages() for path in _import_paths(site))
        inside = (folder for folder in folders if is_within(folder, self.root))
        return list(dict.fromkeys(os.path.relpath(folder, self.root) for folder in inside))

    def _site_packages(self) -> list[str]:
        prefixes = [f"{self.root}/{folder}" for folder in self.dependencies]
        prefixes += [os.path.dirname(folder) for folder in os.get_exec_path() if os.path.isabs(folder)]
        patterns = (f"{glob.escape(prefix)}/{_SITE_PACKAGES}" for prefix in prefixes)
        return sorted({folder for pattern in patterns for folder in glob.glob(pattern)})

    def _add_left_out(self, path: str, *, ignored: bool) -> None:
        self.left_out.append(path)
        absolute = f"{self.root}/{path}"
        is_environment = any(os.path.exists(f"{absolute}/{mark}") for mark in ("pyvenv.cfg", "conda-meta"))
        if is_environment or _DEPENDENCY_FOLDER.fullmatch(name_of(path)):
            self.dependencies.append(path)
        elif not coverage.is_generated_folder(absolute, ignored=ignored):
            self.data.append(path)


def _import_paths(site_packages: str) -> Iterator[str]:
    """An editable install is a line in a .pth file, or an entry in setuptools' table of packages."""
    with suppress(OSError):
        for file in Path(site_packages).glob("*.pth"):
            yield from filter(os.path.isabs, file.read_text(errors="replace").splitlines())
        for file in Path(site_packages).glob("__editable__*_finder.py"):
            yield from (folder for _, folder in _MAPPED_PACKAGE.findall(file.read_text(errors="replace")))
