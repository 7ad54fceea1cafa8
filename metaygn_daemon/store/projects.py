"""Which project a folder belongs to.

A checkout is one folder of files: a clone or a worktree. All the checkouts of a repository are one project.
"""

import configparser
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

_HELPER = re.compile(r"^[\w+.-]+::")  # as in gcrypt::https://…
_URL = re.compile(
    r"[a-z][\w+.-]*://(?:[^/]*@)?(?P<host>[^/:@]+|\[[^/@]+\])(?::\d*)?/+(?P<path>.+)",
    re.IGNORECASE | re.DOTALL,
)
_SCP_ADDRESS = re.compile(r"(?:[^/]*@)?(?P<host>[^/:@]+):(?!//)/*(?P<path>.+)", re.DOTALL)
_HOST_NAME = re.compile(r"[\w-]++(?:\.[\w-]++)+")
_MOST_CLONES_FOLLOWED = 8
_LARGEST_GIT_FILE = 1 << 20


def project_root(folder: Path) -> Path:
    """The enclosing git work tree, else the folder itself. A home folder kept in git is nobody's project."""
    home = Path.home()
    for candidate in (folder, *folder.parents):
        if candidate == home:
            break
        if os.path.exists(candidate / ".git"):
            return candidate
    return folder


def repository_of(folder: Path) -> str | None:
    """The name that a repository's worktrees and clones share. None for a folder that is in no repository.

    It is the remote's address, as `example.com/acme/shop`, which is the same on every machine. A repository
    without one is known by the absolute path of its first checkout.
    """
    git_folder = _git_folder(project_root(folder))
    if git_folder is None:
        return None
    for _ in range(_MOST_CLONES_FOLLOWED):
        checkout = git_folder.parent if git_folder.name == ".git" else git_folder
        url = _remote_url(git_folder)
        if not url:
            break
        if address := remote_address(url):
            return address
        if "://" in url.removeprefix("file://"):  # malformed, and it may hold a password
            break
        source = Path(os.path.realpath(checkout / url.removeprefix("file://")))
        git_folder = _git_folder(source) or source  # a bare repository is its own git folder
    return str(checkout)


def is_portable(repository: str) -> bool:
    """Whether this name from `repository_of` means the same on another machine."""
    return not repository.startswith("/")


def remote_address(url: str) -> str | None:
    """The same for the https and ssh forms of a URL, and without credentials. None for a local path."""
    url = _HELPER.sub("", url)
    parts = None if url.startswith("file://") else _URL.fullmatch(url) or _SCP_ADDRESS.fullmatch(url)
    if parts is None:
        return None
    path = parts["path"].partition("?")[0].partition("#")[0].rstrip("/").removesuffix(".git")
    return f"{parts['host']}/{path}".lower()


def typed_address(text: str) -> str | None:
    """From a remote's URL, or from an address such as example.com/acme/shop. None for a path or a name."""
    host, _, path = text.partition("/")
    if _HOST_NAME.fullmatch(host):
        return remote_address(f"https://{host}/{path}")
    return remote_address(text) if path else None


def is_excluded(project: str, patterns: Sequence[str]) -> bool:
    """Each pattern is a folder with all inside it, a folder's name, or a glob. It covers their worktrees."""
    wanted = [each for pattern in filter(None, patterns) for each in _spellings(os.path.expanduser(pattern))]
    if not wanted:
        return False
    paths = _spellings(project)
    if git_folder := _git_folder(Path(project)):
        paths.add(str(git_folder.parent))
    folders = [str(folder) for path in paths for folder in (path, *PurePath(path).parents)]
    return any(folder == pattern or fnmatchcase(folder, pattern) for folder in folders for pattern in wanted)


def _spellings(path: str) -> set[str]:
    """As written and with links followed. A relative one may lie anywhere."""
    if not os.path.isabs(path) or "\0" in path:
        return {"*/" + os.path.normpath(path)}
    return {os.path.normpath(path), os.path.realpath(path)}


def _git_folder(checkout: Path) -> Path | None:
    """The one that worktrees have in common."""
    folder = checkout / ".git"
    if os.path.isfile(folder):
        folder = checkout / _read(folder).removeprefix("gitdir:").strip()
    if not os.path.isdir(folder):
        return None
    return Path(os.path.realpath(folder / _read(folder / "commondir").strip()))


def _remote_url(git_folder: Path) -> str:
    """Of `origin`, else of the first remote. Asking git itself would hold up a hook for a process."""
    config = configparser.RawConfigParser(
        strict=False, allow_no_value=True, inline_comment_prefixes=("#", ";")
    )
    try:
        config.read_file(line.strip() for line in _read(git_folder / "config").splitlines())
    except configparser.Error:
        return ""
    remotes = [section for section in config.sections() if section.startswith("remote ")]
    for remote in ('remote "origin"', *remotes):
        if url := config.get(remote, "url", fallback=None):
            return url.strip('"')
    return ""


def _read(path: Path) -> str:
    try:
        if not os.path.isfile(path):
            return ""
        with path.open("rb") as file:
            return file.read(_LARGEST_GIT_FILE).decode(errors="replace").replace("\0", "")
    except OSError:
        return ""
