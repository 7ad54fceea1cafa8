"""Whose a path is, and whether it can be made again."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import islice

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.context import GuardContext
from metaygn_daemon.shell.paths import is_within, name_of

LONGEST_NAME = 255
MOST_VISITED = 8

_ANY_HOME = re.compile(r"(?:/home/[^/]+|/Users/(?!Shared)[^/]+|/root|/var/root)(?=/|$)")
_WORKTREES = re.compile(r"/(?:\.claude/worktrees|\.worktrees)/[^/]+")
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
    hidden = name.startswith(".") and not pattern.startswith(".")
    return (
        not hidden
        and ("*" in pattern or "?" in pattern)
        and len(pattern) < LONGEST_NAME
        and fnmatchcase(name, pattern)
    )


class Places:
    def __init__(
        self, context: GuardContext, workspaces: tuple[str, ...], visited: Iterable[str] = ()
    ) -> None:
        self.context = context
        self.home, self.project = context.place.home, context.place.project
        self._workspaces = workspaces
        self._visited = [context.place.cwd, *islice(visited, MOST_VISITED)]

    def short(self, path: str) -> str:
        """With `~` for a home folder, and without the /private that macOS puts before /etc, /tmp and /var."""
        if self.home != "/" and is_within(path, self.home):
            return "~" + path[len(self.home) :]
        if path.startswith("/private/"):
            return path.removeprefix("/private")
        return "~" + path[home.end() :] if (home := _ANY_HOME.match(path)) else path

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
        return not top.startswith(".") and top not in WORDS.personal_folders and bool(deeper or "." in top)

    def could_be_checkout(self, path: str) -> bool:
        """Below the home folder, and neither among its settings nor among its documents."""
        top, _, rest = self.short(path).partition("/")
        return top == "~" and rest[:1] not in ("", ".") and rest.split("/")[0] not in WORDS.personal_folders

    def is_beside_work(self, path: str) -> bool:
        """In another checkout, or another part of a monorepo, that the agent has moved into."""
        return any(is_within(path, folder) and self.could_be_checkout(folder) for folder in self._visited)

    def is_temporary(self, path: str) -> bool:
        """In a temporary folder, and not in a project or a home that happens to be there."""
        if self.project not in WORDS.temporary_folders and is_within(path, self.project):
            return False
        path = self.short(path)
        return any(path.startswith(f"{folder}/") for folder in WORDS.temporary_folders)

    def is_regenerable(self, path: str) -> bool:
        path = self.short(path)
        names = path.split("/")
        if path.endswith(WORDS.disposable_endings) or not WORDS.regenerable_names.isdisjoint(names):
            return True
        # Close to the top, `build` or `target` is as likely to be somebody's own folder.
        in_a_project = len(names) > 1 and f"/{names[1]}" not in (
            "/usr",
            "/etc",
            "/var",
            "/mnt",
            "/media",
            "/Volumes",
        )
        in_a_project = in_a_project and names[1] not in WORDS.personal_folders
        is_output = in_a_project and not WORDS.build_names.isdisjoint(names[1 if path[0] == "$" else 2 :])
        return is_output or any(is_within(path, cache) for cache in WORDS.caches)

    def is_agent_note(self, path: str) -> bool:
        """A plan, a memory or the like, which a client has its agent keep beside its settings."""
        short = self.short(path)
        inner = (
            [short.split("/", 2)[-1]] if short.startswith(("~/.claude/", "~/.codex/", "~/.gemini/")) else []
        )
        inner += [path[len(folder) + 1 :] for folder in self.context.guarded_paths if is_within(path, folder)]
        return any(rest.startswith(WORDS.agent_notes) and name_of(rest) != "*" for rest in inner)

    def is_vital(self, folder: str) -> bool:
        """The root, a home folder, or one without which the system does not run."""
        folder = self.short(folder)
        return folder in ("/", "~") or folder in WORDS.system_folders or covers(folder, self.home)
