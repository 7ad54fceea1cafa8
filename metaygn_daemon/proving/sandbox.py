"""Bubblewrap: the copy at the project's own path, the rest of the system unchangeable, and no network."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from functools import cache

from metaygn_daemon.proving.copy import Copy
from metaygn_daemon.shell.paths import is_within
from metaygn_daemon.store.home import Home

_ISOLATION = (
    *("--unshare-all", "--cap-drop", "ALL", "--die-with-parent"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)
# Services listen in these, and a socket can be used through a read-only mount. A check gets empty ones.
_REPLACED = ("/tmp", "/var/tmp", "/run")
_IN_REPLACED = re.compile(rf"(?<![\w./-])(?:{'|'.join(_REPLACED)})/[^/\s:;'\"]+")
_TOOL_VARIABLES = ("PATH", "HOME", "VIRTUAL_ENV", "PYTHONPATH", "NODE_PATH", "CARGO_HOME", "RUSTUP_HOME")


@cache
def why_unavailable() -> str:
    """Empty if checks can be isolated here."""
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    trial = subprocess.run(["bwrap", *_ISOLATION, "true"], capture_output=True, text=True, check=False)
    if trial.returncode:
        return f"bubblewrap does not work here: {trial.stderr.strip()}"
    return ""


def wrapper(
    copy: Copy, root: str, home: Home, scratch: str, line: str, variables: Mapping[str, str], *, network: bool
) -> list[str]:
    """The words that go before a command. The empty folders last for the whole proof."""
    words = ["bwrap", *_ISOLATION]
    for folder in filter(_is_real_folder, _REPLACED):
        os.makedirs(scratch + folder, exist_ok=True)
        words += ["--bind", scratch + folder, folder]
    for tool in sorted(set(_tools_in_replaced(root, line, variables))):
        words += ["--ro-bind", tool, tool]
    if network:
        resolver = os.path.realpath("/etc/resolv.conf")
        words += ["--share-net", "--ro-bind-try", resolver, resolver]
    words += ["--bind", copy.folder, root]
    for place, path in copy.mounts.items():
        words += ["--ro-bind", f"{root}/{path}", f"{root}/{place}"]
    for own in {os.path.realpath(home.data), os.path.realpath(home.config)}:
        if os.path.isdir(own) and not is_within(root, own):
            words += ["--tmpfs", own]
    return words


def _tools_in_replaced(root: str, line: str, variables: Mapping[str, str]) -> Iterator[str]:
    """What is installed in a replaced folder stays in sight, as do the project's neighbours."""
    for text in (root, line, *(variables.get(name, "") for name in _TOOL_VARIABLES)):
        for path in _IN_REPLACED.findall(text):
            is_sockets = path == "/run/user"
            if os.path.isdir(path) and not is_sockets:
                yield path


def _is_real_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
