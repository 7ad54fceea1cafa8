"""Follow a project's credential files, so that their values are hidden wherever else they turn up.

The files are read into `privacy.known`, and nothing of them is written anywhere.
"""

import json
import os
import stat
import threading
import time
from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from pathlib import Path

from metaygn_daemon.privacy import known
from metaygn_daemon.privacy.credential_values import MOST_CHARACTERS, secrets_in_file, secrets_in_output
from metaygn_daemon.privacy.files import is_credential_file, may_hold_credentials
from metaygn_daemon.privacy.values import word_set
from metaygn_daemon.shell.paths import is_within

DEEPEST = 3  # as in apps/web/config/.env
MOST_FOLDERS = 500
MOST_NAMES = 2000  # in one folder
MOST_FILES = 100
SEARCH_SECONDS = 10  # between two searches of all the folders
# A file system's clock ticks slowly, so what changed this recently may change again with no sign of it.
_UNSETTLED_NANOSECONDS = 20_000_000
_TEMPLATES = (".env.example", ".env.sample", ".env.template", ".env.dist")
# These hold other people's files, or made-up credentials that a patch must be able to show.
_SKIPPED = word_set(
    "__fixtures__ __pycache__ __tests__ build dist examples fixtures node_modules site-packages target test "
    "testdata tests vendor venv"
)
_HIDDEN_BUT_SEARCHED = frozenset({".devcontainer", ".docker", ".envs", ".secrets", ".streamlit"})

Stamp = tuple[int, int, int] | None  # None for a path that is not there
_UNREAD: Stamp = (0, 0, 0)


class CredentialFiles:
    """Only `is_stale` is quick. The others block, and any thread may call them."""

    def __init__(self, project: str) -> None:
        self._project = project
        self._watched: dict[str, Stamp] = {project: _UNREAD}  # the files, their folders, and the project's
        self._listed: dict[str, tuple[Stamp, list[str]]] = {}  # each folder that was searched, and its own
        self._searched_at = -float(SEARCH_SECONDS)
        self._lock = threading.Lock()

    @property
    def is_new(self) -> bool:
        return not self._listed

    def is_due_for_search(self) -> bool:
        return self.is_new or time.monotonic() - self._searched_at >= SEARCH_SECONDS

    def is_stale(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._watched.items())

    def watch(self, paths: Iterable[str]) -> bool:
        """Also follow the credential files among these. Returns whether it had not known one of them."""
        new = {path: _UNREAD for path in paths if path not in self._watched and self._is_wanted(path)}
        has_room = len(self._watched) < MOST_FILES
        if new and has_room:
            self._watched = self._watched | new
        return bool(new) and has_room

    def search(self) -> None:
        """Look for new files, the nearest first. A folder that has not changed is not listed again."""
        with self._lock:
            self._searched_at = time.monotonic()
            is_too_wide = is_within(str(Path.home()), self._project)
            queue = deque([(self._project, 0 if is_too_wide else DEEPEST)])
            for _ in range(MOST_FOLDERS):
                if not queue:
                    break
                folder, levels_left = queue.popleft()
                inner = self._list(folder)
                if levels_left:
                    queue.extend((each, levels_left - 1) for each in inner)
        self.refresh()

    def refresh(self) -> None:
        """Read what has changed."""
        with self._lock:
            for folder in self._watched.keys() & self._listed.keys():
                self._list(folder)
            found: list[str] = []
            stamps = {}
            for path, stamp in self._watched.items():
                if path in self._listed:
                    stamps[path] = self._listed[path][0]
                elif _stamp(path) != stamp:
                    stamps[path] = _settled_stamp(path)
                    found += secrets_of(path, _read(path))
            known.add(found)
            self._watched = self._watched | stamps

    def _list(self, folder: str) -> list[str]:
        """Watch its credential files, and return its folders."""
        stamp, inner = self._listed.get(folder, (_UNREAD, []))
        if _stamp(folder) == stamp:
            return inner
        stamp, inner, files = _settled_stamp(folder), [], []
        for entry in _entries(folder):
            if not entry.is_dir(follow_symlinks=False):
                files.append(entry.path)
            elif _is_searched(entry.name):
                inner.append(entry.path)
        self._listed[folder] = stamp, inner
        expects_one = any(os.path.basename(path) in _TEMPLATES for path in files)
        if (self.watch(files) or expects_one) and len(self._watched) < MOST_FILES:
            self._watched = {folder: _UNREAD} | self._watched
        return inner

    def _is_wanted(self, path: str) -> bool:
        return is_within(path, self._project) and is_followed(path.removeprefix(self._project))


@lru_cache(maxsize=256)
def files_of(project: str) -> CredentialFiles:
    return CredentialFiles(project)


def learn(project: str) -> None:
    """Have this process hide the values that the project's credential files now hold. It blocks."""
    if not os.path.isabs(project):
        return
    files = files_of(project)
    if files.is_due_for_search():
        files.search()
    elif files.is_stale():
        files.refresh()


def is_followed(relative_path: str) -> bool:
    holds_some = is_credential_file(relative_path) or may_hold_credentials(relative_path)
    return holds_some and _SKIPPED.isdisjoint(relative_path.split("/")[:-1])


def secrets_of(path: str, data: bytes) -> list[str]:
    """Those in this content of the file. A binary one, such as a key store, has none to give."""
    text = _decoded(data)
    if "\0" in text:
        return []
    if not is_credential_file(path):
        return secrets_in_output(text)
    templates = (os.path.join(os.path.dirname(path), name) for name in _TEMPLATES)
    public = "\n".join(_decoded(_read(template)) for template in templates)
    return [secret for secret in secrets_in_file(text, public) if secret not in path]


def _decoded(data: bytes) -> str:
    """A byte that is no Unicode spoils only its own value, and that one still matches."""
    text = data[:MOST_CHARACTERS].decode(json.detect_encoding(data), errors="replace")
    return "\n".join(text.splitlines())


def _is_searched(name: str) -> bool:
    return name in _HIDDEN_BUT_SEARCHED or not (name.startswith(".") or name in _SKIPPED)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(islice(entries, MOST_NAMES), key=lambda entry: entry.name)
    except (OSError, ValueError):
        return []


def _read(path: str) -> bytes:
    """Never a named pipe, as which password managers offer a .env file: opening it would ask the person."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return b""
        with open(path, "rb") as file:
            return file.read(MOST_CHARACTERS)
    except (OSError, ValueError):
        return b""


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ctime_ns, status.st_size, status.st_ino


def _settled_stamp(path: str) -> Stamp:
    stamp = _stamp(path)
    return _UNREAD if stamp and abs(time.time_ns() - stamp[0]) < _UNSETTLED_NANOSECONDS else stamp
