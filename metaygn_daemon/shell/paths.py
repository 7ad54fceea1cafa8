"""Paths as text. Nothing here looks at the disk."""

import posixpath
import re

from metaygn_daemon.model.windows_paths import as_posix

UNKNOWN_FOLDER = "$PWD"

_WINDOWS_PROGRAM = re.compile(
    r".+\.exe|(?:.*[/\\])?(?:npm|npx|pnpm|yarn|az|gcloud|gsutil)\.cmd|format\.com", re.I
)


def resolve(path: str, cwd: str | None, home: str) -> str:
    """A normal absolute path, or one that starts with `$` because its beginning is unknown."""
    if path.startswith("$"):
        return path
    path = as_posix(path, cwd or "")
    if path.startswith("~/"):
        path = home + path[1:]
    elif not path.startswith("/"):
        path = f"{cwd or UNKNOWN_FOLDER}/{path}"
        if cwd is None:
            return path
    return "/" + posixpath.normpath(path).lstrip("/")


def is_within(path: str, folder: str) -> bool:
    """The folder itself counts."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def name_of(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def posix_program(word: str) -> str:
    """`Git.exe` is `git`, and `npm.cmd` is `npm`."""
    if word[-4:-3] != "." or not _WINDOWS_PROGRAM.fullmatch(word):
        return word
    folder, slash, name = word[:-4].replace("\\", "/").rpartition("/")
    return folder + slash + name.lower()


def is_glob(path: str) -> bool:
    return "*" in path or "?" in path


def relative(path: str, project: str) -> str:
    """A path outside the project stays as it is."""
    return path.removeprefix(project.rstrip("/") + "/")
