"""The connection to the team's database. Every fault leaves here as a `ServerError` of one line."""

import os
import re
import socket
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import namedtuple_row

from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.model.text import one_line

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("[0-9]*.sql"))
PATIENCE_SECONDS = 60.0  # for one statement

Parameters = Sequence[object] | Mapping[str, object] | None

_ROWS_PER_FETCH = 100
_CONNECT_SECONDS = 5
_USUAL_PORT = 5432
_SECRET_OPTIONS = {"password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key"}
_FILE_OPTIONS = {"passfile", "sslrootcert", "sslcert", "sslkey", "sslcrl", "sslcrldir"}
_KEPT_OPTIONS = {"sslmode", *_FILE_OPTIONS}
# In a URL with a slip, libpq takes the password for a part of the port, role or database, and repeats it.
_PASSWORD_IN_URL = re.compile(r"^[^:]*+://[^/:]*+:[^?]*@|password=", re.IGNORECASE)
_URL_FORM = "Write postgresql://ROLE@HOST/DATABASE."
_ADDRESS_IN_ERROR = re.compile(r"^.*failed: +(?:FATAL: +)?")
# Settings last for one transaction only, since a pooler may give the next one to another backend.
_PREPARE = """
SELECT set_config('search_path', concat_ws(', ', 'metaygn',
        (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector')), true) AS path,
    set_config('statement_timeout', %(patience)s, true) AS patience,
    set_config('idle_in_transaction_session_timeout', %(idle)s, true) AS idle,
    set_config('jit', 'off', true) AS jit
"""


class ServerError(MetaygnError):
    code = "team_unavailable"


class ConnectionLostError(ServerError):
    pass


def check_url(url: str) -> None:
    """No message repeats the URL, since it may hold a password."""
    if _PASSWORD_IN_URL.search(unquote(url)):
        raise _has_password()
    try:
        options = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        raise BadInputError(
            f"that is not a PostgreSQL URL, or it has an option that libpq does not know. {_URL_FORM}"
        ) from None
    if _SECRET_OPTIONS.intersection(options):
        raise _has_password()
    if not options:  # as from a variable that is not set. libpq would choose a database by itself
        raise BadInputError(f"the URL is empty. {_URL_FORM}")
    if "@" in str(options.get("host", "")).removeprefix("@"):  # an abstract socket's name starts with one
        raise BadInputError("the URL has an @ in the role's name. Write that one as %40.")


def _has_password() -> BadInputError:
    return BadInputError(
        "the URL holds a password, and MetaYGN stores none. Take it out, and put it in ~/.pgpass."
    )


class Server:
    """Statements run inside `transaction`."""

    def __init__(self, url: str, patience: float = PATIENCE_SECONDS) -> None:
        self.url, self._patience = url, patience
        self._gave_up = False
        options: dict[str, Any] = {"connect_timeout": _CONNECT_SECONDS, "application_name": "metaygn"}
        try:
            options |= conninfo_to_dict(url)
            self._connection = psycopg.connect(
                make_conninfo(**options),
                autocommit=True,
                prepare_threshold=None,
                row_factory=namedtuple_row,
                client_encoding="utf8",
            )
        except psycopg.Error as error:
            raise ServerError(_why_not_connected(error)) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    @property
    def whole_url(self) -> str:
        """With what came from the environment and the current folder, which the daemon does not share."""
        info = self._connection.info
        found = {name: value for name, value in info.get_parameters().items() if name in _KEPT_OPTIONS}
        found |= {"host": info.host, "port": str(info.port), "user": info.user, "dbname": info.dbname}
        options: dict[str, Any] = found | conninfo_to_dict(self.url)
        for name in _FILE_OPTIONS.intersection(options):
            if options[name] not in ("", "system"):
                options[name] = os.path.abspath(options[name])
        return make_conninfo(**options)

    @property
    def name(self) -> str:
        info = self._connection.info
        port = "" if info.port == _USUAL_PORT else f":{info.port}"
        return f"{info.host}{port}/{info.dbname}"

    @property
    def is_exposed(self) -> bool:
        """Whether it crosses a network without TLS."""
        address = self._connection.info.hostaddr
        is_local = not address or address == "::1" or address.startswith("127.")
        return not (is_local or self._connection.pgconn.ssl_in_use)

    @contextmanager
    def transaction(self, *, read_only: bool = False) -> Iterator[None]:
        """One that only reads sees the database as it was at one moment."""
        self.rows("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if read_only else "BEGIN")
        try:
            # A writer that has vanished must not keep its machine's lock. A reader may wait on a slow pipe.
            idle = "0" if read_only else f"{2 * self._patience}s"
            self.rows(_PREPARE, {"patience": f"{self._patience}s", "idle": idle})
            yield
        except BaseException:
            with suppress(ServerError):
                self.rows("ROLLBACK")
            raise
        self.rows("COMMIT")

    def rows(self, statement: str, parameters: Parameters = None) -> list[Any]:
        with self._watched():
            cursor = self._connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else []

    def row(self, statement: str, parameters: Parameters = None) -> Any:
        """The first, or None."""
        return next(iter(self.rows(statement, parameters)), None)

    def stream(self, query: str, parameters: Parameters = None) -> Iterator[Any]:
        """Any number of rows, a few at a time. The caller reads one stream at a time."""
        self.rows("CLOSE ALL")
        self.rows(f"DECLARE stream BINARY NO SCROLL CURSOR FOR {query}", parameters)
        while True:
            with self._watched():
                page = self._connection.execute(
                    f"FETCH {_ROWS_PER_FETCH} FROM stream", binary=True
                ).fetchall()
            if not page:
                return
            yield from page

    def for_each(self, statement: str, parameters: Iterable[Sequence[object]]) -> None:
        """In one round trip."""
        with self._watched():
            self._connection.cursor().executemany(statement, parameters)

    def schema_version(self) -> int:
        if not self.row("SELECT to_regclass('metaygn.migrations') AS found").found:
            return 0
        return int(self.row("SELECT count(*) AS applied FROM migrations").applied)

    def check_schema(self) -> None:
        found, known = self.schema_version(), len(MIGRATIONS)
        if found > known:
            raise ServerError(
                f"the team's database is too new (schema {found}; this MetaYGN knows {known}). "
                "Upgrade MetaYGN."
            )
        if found < known:
            state = "is out of date" if found else "has not been set up"
            raise ServerError(f"the team's database {state}. Its admin must run `metaygn team init URL`.")

    @contextmanager
    def _watched(self) -> Iterator[None]:
        """The server's own timeout is no help when the server or the network has frozen."""
        watchdog = threading.Timer(self._patience * 1.2, self._hang_up)
        watchdog.daemon = True
        watchdog.start()
        try:
            yield
        except psycopg.Error as error:
            raise self._explained(error) from None
        finally:
            watchdog.cancel()

    def _hang_up(self) -> None:
        self._gave_up = True
        with suppress(OSError, psycopg.Error), socket.socket(fileno=os.dup(self._connection.fileno())) as end:
            end.shutdown(socket.SHUT_RDWR)

    def _explained(self, error: psycopg.Error) -> ServerError:
        if self._gave_up or isinstance(error, errors.QueryCanceled):
            return ServerError(
                f"the team's server is too slow: it did not answer in {self._patience:g} seconds. "
                "Try again later."
            )
        if self._connection.closed:
            return ConnectionLostError("the connection to the team's server was lost. Try again later.")
        reason = one_line(error.diag.message_primary or str(error), 200)
        return ServerError(f"the team's server refused ({reason}). Ask its admin.")


def _why_not_connected(error: psycopg.Error) -> str:
    if isinstance(error, errors.ConnectionTimeout):
        return "the team's server is down or too slow: it did not answer. Check the network and the URL."
    first_line = str(error).partition("\n")[0]
    reason = one_line(_ADDRESS_IN_ERROR.sub("", first_line), 200)
    if error.pgconn and (error.pgconn.needs_password or "password" in reason):
        return (
            f"the team's server refused the login ({reason}). "
            "Check the role in the URL, and put its password in ~/.pgpass, with mode 0600."
        )
    if "FATAL" in first_line:
        return f"the team's server refused the connection ({reason}). Check the URL, or ask its admin."
    if "ssl" in reason.lower() or "certificate" in reason:
        return (
            f"the team's server was not reached over TLS ({reason}). Check the URL's sslmode and sslrootcert."
        )
    return f"the team's server is down or out of reach ({reason}). Check the network and the URL."
