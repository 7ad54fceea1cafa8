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
    """The route's JSON answer. Query values that are None are left out."""
    if query := {name: value for name, value in query.items() if value is not None}:
        path += "?" + urlencode(query, doseq=True)
    status, content = exchange(home, method, path, None if body is None else orjson.dumps(body), timeout)
    try:
        answer = orjson.loads(content)
    except orjson.JSONDecodeError as error:
        raise _no_answer(error) from None
    if status >= 400:
        raise MetaygnError(answer["error"]["message"])
    return answer


def exchange(home: Home, method: str, path: str, body: bytes | None, timeout: float) -> tuple[int, bytes]:
    if (address := find_daemon(home)) is None:
        raise DaemonDownError
    headers = {"Authorization": f"Bearer {home.token()}", "Content-Type": "application/json"}
    with closing(http.client.HTTPConnection("127.0.0.1", address.port, timeout=timeout)) as connection:
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()
        except (OSError, http.client.HTTPException) as error:
            raise _no_answer(error) from None


def _no_answer(error: Exception) -> MetaygnError:
    return MetaygnError(f"the daemon did not answer ({error}). Run `metaygn doctor`.")
