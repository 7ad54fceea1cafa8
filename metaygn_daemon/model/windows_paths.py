"""Spell Windows paths as Git Bash does, so that `D:\\shop` and `/d/shop` are one folder.

MetaYGN does not run on Windows, but it replays sessions that did.
"""

import re

PROFILE = re.compile(r"/[a-z]/Users/(?!Public\b)[^/]+")

_DRIVE = re.compile(r"(?:\\\\\?\\)?([A-Za-z]):(?=[\\/])")
_MOUNTED_DRIVE = re.compile(r"(?:/cygdrive|/mnt)?/([A-Za-z])(?=/|$)")
_ON_A_DRIVE = re.compile(r"/[a-z](?:/|$)")


def is_on_drive(path: str) -> bool:
    return bool(_ON_A_DRIVE.match(path))


def as_posix(path: str, cwd: str = "") -> str:
    """A path that names no drive is changed only if `cwd` is on one, since POSIX names may hold `\\`."""
    drive = _DRIVE.match(path)
    if drive is None and not is_on_drive(cwd):
        return path
    drive = drive or _MOUNTED_DRIVE.match(path)
    if drive:
        path = f"/{drive[1].lower()}{path[drive.end() :]}"
    return _in_case_of(cwd, path.replace("\\", "/"))


def home_of(project: str, default: str) -> str:
    """What `~` means in a session: the user's profile, if the project lies in one."""
    profile = PROFILE.match(project)
    return profile[0] if profile else default


def _in_case_of(cwd: str, path: str) -> str:
    """Windows ignores case, so the folders that a path shares with `cwd` are spelled as they are there."""
    names = path.split("/")
    for index, (known, name) in enumerate(zip(cwd.split("/"), names, strict=False)):
        if known.lower() != name.lower():
            break
        names[index] = known
    return "/".join(names)
