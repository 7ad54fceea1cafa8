"""How a daemon shows that it serves a home: it holds the lock file, and then leaves its address beside it.

hooks/relay.py reads both too. server/home_watch.py is the daemon's side of `dismiss_stray`.
"""

import errno
import os
import socket
import time
from contextlib import suppress
from typing import NamedTuple

from metaygn_daemon.store.home import Home, private_folder, write_private
from metaygn_daemon.store.locks import is_locked

WATCH_SECONDS = 1  # how often a daemon looks whether its lock file is still there
_DISMISSAL_SECONDS = 4 * WATCH_SECONDS


class Address(NamedTuple):
    pid: int
    port: int
    version: str


def find_daemon(home: Home) -> Address | None:
    """The address file outlives a killed daemon, so it counts only while the lock is held."""
    if not is_locked(home.lock_file):
        return None
    path = home.address_file
    try:
        pid, port, version = (os.readlink(path) if path.is_symlink() else path.read_text()).split()[:3]
        return Address(int(pid), int(port), version)
    except (FileNotFoundError, ValueError):
        return None


def publish(home: Home, address: Address) -> None:
    """A full disk has no room for a file's content, but keeps a short link's target in the link itself."""
    line = " ".join(map(str, address))
    try:
        write_private(home.address_file, f"{line}\n".encode())
    except OSError:
        with suppress(OSError):  # the home is read-only; hooks that know the port still arrive
            home.address_file.symlink_to(line)


def withdraw(home: Home) -> None:
    for path in (home.address_file, home.socket_file):
        with suppress(OSError):
            path.unlink()


def may_have_stray(home: Home, port: int) -> bool:
    """A stray is a daemon whose data folder was deleted, with its lock and its address."""
    return not home.lock_file.exists() and is_taken(port)


def dismiss_stray(home: Home, port: int) -> bool:
    """Returns whether one has ended. It ends when it sees a new lock file, which only the owner can make."""
    if not may_have_stray(home, port):
        return False
    private_folder(home.data)
    home.lock_file.touch(mode=0o600)
    deadline = time.monotonic() + _DISMISSAL_SECONDS
    while is_taken(port):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def note_taken_port(home: Home) -> None:
    """Hooks may have sent their token to whoever has it."""
    if home.hook_token_file.exists():
        with suppress(OSError):
            home.exposure_marker.touch(mode=0o600)


def is_taken(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        return error.errno == errno.EADDRINUSE
    return False
