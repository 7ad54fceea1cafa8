"""Calling this home's daemon."""

import http.client
from contextlib import closing
from typing import Any
from urllib.parse import urlencode

import orjson

from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.presence import find_daemon as find_daemon


class DaemonDownError(MetaygnError):
    def __init__(self) -> None:
        super().__init__("the daemon is not running. Start it with `metaygn start`.")


def call(
    home: Home, method: str, path: str, body: object = None, *, timeout: float = 30, **query: Any
) -> Any:
    """The route's JSON answer. A body of bytes is sent as it is. Query values that are None are left out."""
    if (address := find_daemon(home)) is None:
        raise DaemonDownError
    if query := {name: value for name, value in query.items() if value is not None}:
        path += "?" + urlencode(query, doseq=True)
    headers = {"Authorization": f"Bearer {home.token()}", "Content-Type": "application/json"}
    if not isinstance(body, bytes | None):
        body = orjson.dumps(body)
    with closing(http.client.HTTPConnection("127.0.0.1", address.port, timeout=timeout)) as connection:
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            answer = orjson.loads(response.read())
        except (OSError, http.client.HTTPException, orjson.JSONDecodeError) as error:
            raise MetaygnError(f"the daemon did not answer ({error}). Run `metaygn doctor`.") from None
    if response.status >= 400:
        raise MetaygnError(answer["error"]["message"])
    return answer
