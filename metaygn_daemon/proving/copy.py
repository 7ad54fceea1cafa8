"""The folder in which checks run. It is written once, and then changed only where contents differ."""

import os
import shutil
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable

from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.proving.surroundings import NODE_MODULES, Surroundings
from metaygn_daemon.proving.variants import Files
from metaygn_daemon.shell.paths import is_within, name_of
from metaygn_daemon.workspace.content_ids import mode_of, stamp_of
from metaygn_daemon.workspace.restore import create

_NODE_CACHES = (".cache", ".vite", ".vitest", ".tmp")  # the beginnings of names
_INSTALLED = f".installed/{NODE_MODULES}"

Reader = Callable[[Iterable[str]], Iterable[tuple[str, bytes]]]


class NotSavedError(MetaygnError):
    code = "not_saved"


class Copy:
    """An isolated copy is shown at the project's path, and leaves mount points for what it shares."""

    def __init__(self, folder: str, surroundings: Surroundings, read: Reader, *, isolated: bool) -> None:
        self.folder, self._root = folder, surroundings.root
        self.mounts: dict[str, str] = {}  # paths in the project, by where in the copy they are to be shown
        self._surroundings, self._read, self._isolated = surroundings, read, isolated
        self._written: dict[str, tuple[str, int]] = {}  # each file's content id and stamp
        self._shared: set[str] = set()
        os.makedirs(folder)

    def show(self, files: Files) -> None:
        """Whatever an earlier run wrote or changed is gone afterwards."""
        around = self._surroundings
        wanted = {**around.ignored, **around.unsaved, **files}
        shared = [path for path, content in around.unsaved.items() if wanted[path] == content]
        for path in shared:
            del wanted[path]
        shared += around.dependencies
        if self._isolated:  # nothing keeps a check from writing through a link
            shared += [*around.data, *filter(self._exists, [".git"])]
        folders = _with_parents(
            {path.rpartition("/")[0] for path in (*wanted, *shared)} | around.empty_folders
        )
        self._shared &= set(shared)
        intact = {""}
        self._remove_others("", wanted, folders, intact)
        for folder in sorted(folders - intact):
            os.makedirs(f"{self.folder}/{folder}", exist_ok=True)
        self._write({path: content for path, content in wanted.items() if path not in intact})
        self.mounts = {place: path for place, path in self.mounts.items() if path in self._shared}
        for path in shared:
            if not os.path.lexists(f"{self.folder}/{path}") and self._exists(path):
                self._share(path)

    def _exists(self, path: str) -> bool:
        return os.path.exists(f"{self._root}/{path}")

    def _remove_others(self, folder: str, wanted: Files, folders: set[str], intact: set[str]) -> None:
        """Adds the files and folders that are as they should be to `intact`."""
        with os.scandir(f"{self.folder}/{folder}") as listing:
            items = list(listing)
        for item in items:
            path = folder + item.name
            if path in self._shared:
                continue
            if not item.is_dir(follow_symlinks=False):
                if self._written.get(path) == (wanted.get(path), stamp_of(item.stat(follow_symlinks=False))):
                    intact.add(path)
                else:
                    os.unlink(item.path)
            elif path in folders:
                intact.add(path)
                self._remove_others(f"{path}/", wanted, folders, intact)
            else:
                shutil.rmtree(item.path)

    def _write(self, files: Files) -> None:
        paths = defaultdict(list)
        for path, content in files.items():
            paths[content].append(path)
        for content, data in self._read(list(paths)):
            mode = mode_of(content)
            if stat.S_ISLNK(mode):
                data = os.fsencode(self._turned_to_copy(os.fsdecode(data)))
            for path in paths.pop(content):
                create(f"{self.folder}/{path}", mode, data)
                self._written[path] = content, stamp_of(os.lstat(f"{self.folder}/{path}"))
        for missing, *_ in paths.values():
            raise NotSavedError(f"a version of {missing} was not saved")

    def _turned_to_copy(self, target: str) -> str:
        if self._isolated or not is_within(target, self._root):
            return target
        return self.folder + target.removeprefix(self._root)

    def _share(self, path: str) -> None:
        self._shared.add(path)
        original, place = f"{self._root}/{path}", f"{self.folder}/{path}"
        if name_of(path) == NODE_MODULES:
            self._share_packages(path)
        elif self._isolated:
            self.mounts[path] = path
        elif os.path.isdir(original):
            os.symlink(original, place)
        else:
            shutil.copy2(original, place)

    def _share_packages(self, path: str) -> None:
        """A folder of links, in which tools can write their caches and workspace links lead to the copy."""
        installed = f"{self._root}/{path}"
        if self._isolated:
            self.mounts[f"{path}/{_INSTALLED}"] = path
            installed += f"/{_INSTALLED}"
        self._link_each(f"{self._root}/{path}", f"{self.folder}/{path}", installed)

    def _link_each(self, original: str, place: str, installed: str) -> None:
        os.mkdir(place)
        for name in os.listdir(original):
            item = f"{original}/{name}"
            if os.path.islink(item):
                os.symlink(self._turned_to_copy(os.readlink(item)), f"{place}/{name}")
            elif os.path.isdir(item) and (name.startswith("@") or name == ".bin"):
                self._link_each(item, f"{place}/{name}", f"{installed}/{name}")
            elif name_of(original) == ".bin" and os.path.isfile(item):  # a script that looks beside itself
                shutil.copy2(item, place)
            elif not name.startswith(_NODE_CACHES):
                os.symlink(f"{installed}/{name}", f"{place}/{name}")


def _with_parents(folders: set[str]) -> set[str]:
    found: set[str] = set()
    while folders:
        found |= folders
        folders = set(map(os.path.dirname, folders)) - found
    return found
