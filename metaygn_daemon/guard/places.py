"""Classify paths by owner and recoverability."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import islice

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.context import GuardContext
from metaygn_daemon.model.windows_paths import PROFILE, is_on_drive
from metaygn_daemon.shell.paths import is_glob, is_within, name_of

LONGEST_NAME = 255
MOST_VISITED = 8

_ANY_HOME = re.compile(r"(?:/home/[^/]+|/Users/(?!Shared)[^/]+|/root|/var/root)(?=/|$)")
_CLIENT_FOLDER = re.compile(r"~/\.(?:claude|codex|gemini)(?:-[\w-]+)?/")
_WINDOWS_TEMPORARY = re.compile(r"/[a-z]/(?:windows/)?te?mp/", re.IGNORECASE)
_WINDOWS_VITAL = re.compile(r"/[a-z](?:/(?:users|windows(?:/system32)?|program files[^/]*))?", re.IGNORECASE)
_WORKTREES = re.compile(r"/(?:\.claude/worktrees|\.worktrees)/[^/]+")
_NOT_PROJECTS = frozenset({"usr", "etc", "var", "mnt", "media", "Volumes"}) | WORDS.personal_folders
_ESSENTIALS = (
    *(f"~/{folder}" for folder in WORDS.personal_folders),
    *WORDS.credential_folders,
    *WORDS.startup_files,
    *WORDS.own_folders,
    *(path.replace("*/", "~/", 1) for path in WORDS.agent_settings),
)
_EVERYTHING = frozenset({"*", "**", ".*", "*.*", ".[!.]*", ".[^.]*", ".??*", ""})


def emptied(path: str) -> str:
    """The folder whose whole contents a glob such as `src/*` names; any other path as it is."""
    parts = path.split("/")
    while len(parts) > 1 and parts[-1] in _EVERYTHING:
        parts.pop()
    return "/".join(parts) or "/"


def covers(glob: str, path: str) -> bool:
    """Whether removing `glob` with all that is in it removes `path`."""
    patterns, names = glob.rstrip("/").split("/"), path.split("/")
    return len(patterns) <= len(names) and all(map(_name_matches, names, patterns))


def _name_matches(name: str, pattern: str) -> bool:
    if name == pattern:
        return True
    if not is_glob(pattern) or len(pattern) >= LONGEST_NAME:
        return False
    is_hidden = name.startswith(".") and not pattern.startswith(".")
    return not is_hidden and fnmatchcase(name, pattern)


def shortened(path: str, own_home: str) -> str:
    """Write a home folder as `~`, and drop the /private that macOS puts before /etc, /tmp and /var."""
    if own_home != "/" and is_within(path, own_home):
        return "~" + path[len(own_home) :]
    if path.startswith("/private/"):
        return path.removeprefix("/private")
    if path.startswith("/mnt/") and PROFILE.match(path, len("/mnt")):  # a Windows profile, seen from WSL
        path = path.removeprefix("/mnt")
    home = _ANY_HOME.match(path) or PROFILE.match(path)
    return "~" + path[home.end() :] if home else path


class Places:
    def __init__(
        self, context: GuardContext, workspaces: tuple[str, ...], visited: Iterable[str] = ()
    ) -> None:
        self.context = context
        self.home, self.project = context.place.home, context.place.project
        self._on_windows = is_on_drive(self.project)
        self._workspaces = workspaces
        self._visited = [context.place.cwd, *islice(visited, MOST_VISITED)]

    def short(self, path: str) -> str:
        return shortened(path, self.home)

    def _on_drive(self, path: str) -> str:
        """The path as /c/…, or nothing if it cannot be on one of Windows's drives."""
        if self._on_windows:
            return path
        return path.removeprefix("/mnt") if path.startswith("/mnt/") else ""

    def roots(self) -> list[str]:
        """The project, the repository of which it is a worktree, and the user's other workspaces."""
        extra = [
            (self.home + path[1:] if path[0] == "~" else path)
            for path in map(posixpath.normpath, self._workspaces)
        ]
        if worktree := _WORKTREES.search(self.project):
            extra.append(self.project[: worktree.start()])
        return [self.project, *extra]

    def in_workspace(self, path: str) -> bool:
        return any(is_within(path, root) and self._belongs(path, root) for root in self.roots())

    def _belongs(self, path: str, root: str) -> bool:
        """An agent started in the home folder, or in /, is not thereby given all that is in it."""
        if root != "/" and self.short(root) != "~":
            return True
        top, _, deeper = path[len(root) :].lstrip("/").partition("/")
        if root == "/":
            return f"/{top}" not in WORDS.system_folders
        if top.startswith(".") or top in WORDS.personal_folders:
            return False
        return bool(deeper) or "." in top

    def could_be_checkout(self, path: str) -> bool:
        """Whether it is below the home folder, but not among its settings or documents."""
        top, _, rest = self.short(path).partition("/")
        if self._on_windows and not top:  # projects are often kept at the top of a drive
            return is_on_drive(path) and not _WINDOWS_VITAL.fullmatch("/".join(path.split("/")[:3]))
        return top == "~" and rest[:1] not in ("", ".") and rest.split("/")[0] not in WORDS.personal_folders

    def is_beside_work(self, path: str) -> bool:
        """Whether it is in another checkout, or part of a monorepo, that the agent has moved into."""
        return any(is_within(path, folder) and self.could_be_checkout(folder) for folder in self._visited)

    def is_in_sibling(self, path: str) -> bool:
        """Whether it is in a folder beside the project that is likely to be another checkout."""
        parent, name = posixpath.split(_WORKTREES.split(self.project)[0])
        sibling, _, inner = path.removeprefix(f"{parent}/").partition("/")
        if not (is_within(path, parent) and sibling and inner) or sibling.startswith("."):
            return False
        if sibling.startswith((f"{name}-", f"{name}_", f"{name}.")):
            return True  # named as worktrees are
        return self.could_be_checkout(parent)

    def is_disposable(self, path: str) -> bool:
        return self.is_temporary(path) or self.is_regenerable(path) or self.is_agent_note(path)

    def is_temporary(self, path: str) -> bool:
        """Whether it is in a temporary folder. A project or a home that lies there does not count."""
        if self.project not in WORDS.temporary_folders and is_within(path, self.project):
            return False
        if _WINDOWS_TEMPORARY.match(self._on_drive(path)):
            return True
        path = self.short(path)
        return any(path.startswith(f"{folder}/") for folder in WORDS.temporary_folders)

    def is_generated(self, path: str) -> bool:
        """Like `is_regenerable`, but the folders above the project do not count."""
        if is_within(path, self.project):
            path = "/project" + path.removeprefix(self.project)
        return self.is_regenerable(path)

    def is_regenerable(self, path: str) -> bool:
        path = self.short(path)
        names = path.split("/")
        if path.endswith(WORDS.disposable_endings) or not WORDS.regenerable_names.isdisjoint(names):
            return True
        if any(is_within(path, cache) for cache in WORDS.caches):
            return True
        # Close to the top, `build` or `target` is as likely to be somebody's own folder.
        if len(names) < 2 or names[1] in _NOT_PROJECTS:
            return False
        below_top = names[1:] if path.startswith("$") else names[2:]
        return not WORDS.build_names.isdisjoint(below_top)

    def is_agent_note(self, path: str) -> bool:
        """Whether it is a plan, a memory or the like, which an agent keeps in its client's folder."""
        short = self.short(path)
        inner = [path[len(folder) + 1 :] for folder in self.context.guarded_paths if is_within(path, folder)]
        client = _CLIENT_FOLDER.match(short)
        if client:
            inner.append(short[client.end() :])
        if name_of(path) == "*":
            return False
        return any(rest.startswith(WORDS.agent_notes) or rest.endswith(".md") for rest in inner)

    def holds_essentials(self, glob: str) -> bool:
        """Whether it takes in a whole personal folder, credentials, start-up files or MetaYGN's own files."""
        guarded = map(self.short, self.context.guarded_paths)
        return any(covers(self.short(glob), path) for path in (*_ESSENTIALS, *guarded))

    def is_vital(self, folder: str) -> bool:
        """Whether it is the root, a home folder, or a folder that the system needs."""
        if _WINDOWS_VITAL.fullmatch(self._on_drive(folder)):
            return True
        folder = self.short(folder)
        return folder in ("/", "~") or folder in WORDS.system_folders or covers(folder, self.home)
