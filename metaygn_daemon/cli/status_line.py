"""Fetching the status line. Its time goes on imports, and the relay's socket needs next to none."""

import _socket
import os
import sys

WAIT_SECONDS = 1
NOT_ANSWERING = b"MetaYGN is not answering: run `metaygn doctor`\n"


def print_status_line() -> None:
    """It never fails: a client would show the error, or nothing, in place of the line."""
    payload = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    plain = bool(os.environ.get("NO_COLOR"))
    try:
        line = _through_socket(payload, plain=plain)
    except TimeoutError:
        line = NOT_ANSWERING
    except OSError:
        line = _through_port(payload, plain=plain)
    sys.stdout.buffer.write(line)


def _through_socket(payload: bytes, *, plain: bool) -> bytes:
    """server/hook_socket.py describes what goes through it."""
    connection, previous = _socket.socket(_socket.AF_UNIX), os.getcwd()
    try:
        os.chdir(_data_folder())  # a socket's path may have only about 100 bytes
        connection.settimeout(WAIT_SECONDS)
        connection.connect("daemon.sock")
        connection.sendall((b"statusline plain\n" if plain else b"statusline\n") + payload)
        connection.shutdown(_socket.SHUT_WR)
        answer = b"".join(iter(lambda: connection.recv(65536), b""))
    finally:
        connection.close()
        os.chdir(previous)
    status, _, line = answer.partition(b"\n")
    return line if status == b"ok" else NOT_ANSWERING


def _data_folder() -> str:
    """The usual place, since importing what knows them all takes longer than the rest."""
    if folder := os.environ.get("METAYGN_HOME"):
        return os.path.expanduser(folder)
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    return os.path.join(os.environ.get("XDG_DATA_HOME") or os.path.expanduser(usual), "metaygn")


def _through_port(payload: bytes, *, plain: bool) -> bytes:
    """The daemon is down, it is from before an upgrade, or its home cannot hold a socket."""
    from metaygn_daemon.cli import api
    from metaygn_daemon.model.errors import MetaygnError
    from metaygn_daemon.store.home import Home

    path = "/api/dashboard/statusline" + "?plain" * plain
    try:
        status, line = api.exchange(Home.locate(), "POST", path, payload, WAIT_SECONDS)
    except api.DaemonDownError:
        return b"MetaYGN is not running: run `metaygn start`\n"
    except (OSError, MetaygnError):
        return NOT_ANSWERING
    return line if status == 200 else NOT_ANSWERING
