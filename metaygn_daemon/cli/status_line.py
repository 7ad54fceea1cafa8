"""Fetching the status line. Its time goes on imports, so this does by hand what `cli.api` does in comfort."""

import _socket
import os
import sys

from metaygn_daemon.store.locks import is_locked

WAIT_SECONDS = 1


def print_status_line() -> None:
    """It never fails: a client would show the error, or nothing, in place of the line."""
    payload = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    try:
        line = _ask(_data_folder(), payload)
    except (OSError, ValueError, IndexError):
        line = b"MetaYGN is not answering: run `metaygn doctor`\n"
    sys.stdout.buffer.write(line)


def _data_folder() -> str:
    """The usual places first, since importing what knows them all takes longer than the rest."""
    if folder := os.environ.get("METAYGN_HOME"):
        return os.path.expanduser(folder)
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    folder = os.path.join(os.environ.get("XDG_DATA_HOME") or os.path.expanduser(usual), "metaygn")
    if os.path.exists(f"{folder}/daemon.lock"):
        return folder
    from metaygn_daemon.store.home import Home

    return str(Home.locate().data)


def _ask(data: str, payload: bytes) -> bytes:
    # A killed daemon leaves its address behind, and whoever has that port now must not get the token.
    if not is_locked(f"{data}/daemon.lock"):
        return b"MetaYGN is not running: run `metaygn start`\n"
    with open(f"{data}/daemon.address", "rb") as address, open(f"{data}/token", "rb") as secret:
        port, token = int(address.read().split()[1]), secret.read().strip()
    head = (
        b"POST /api/dashboard/statusline%s HTTP/1.0\r\nHost: 127.0.0.1:%d\r\n"
        b"Authorization: Bearer %s\r\nContent-Length: %d\r\n\r\n"
    ) % (b"?plain" if os.environ.get("NO_COLOR") else b"", port, token, len(payload))
    connection = _socket.socket()
    try:
        connection.settimeout(WAIT_SECONDS)
        connection.connect((b"127.0.0.1", port))  # as text, the address would import the idna codec
        connection.sendall(head + payload)
        response = b"".join(iter(lambda: connection.recv(65536), b""))
    finally:
        connection.close()
    head, _, body = response.partition(b"\r\n\r\n")
    if (status := head.split()[1]) == b"400":
        return b"MetaYGN expects the client's JSON on standard input\n"
    if status != b"200":
        raise ValueError(status)
    return body
