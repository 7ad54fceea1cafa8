"""What the role that owns the schema can do: create it, upgrade it, and remove a member."""

from metaygn_daemon.model.errors import BadInputError, NotFoundError
from metaygn_daemon.model.text import one_line
from metaygn_daemon.team.server import MIGRATIONS, Server, ServerError

_OLDEST_POSTGRESQL = 14
_OLDEST_PGVECTOR = [0, 8]  # the first whose index scans go on until enough rows have passed a filter
_ENCODINGS_FOR_ANY_TEXT = ("UTF8", "SQL_ASCII")
_FOUNDATION = """
CREATE SCHEMA IF NOT EXISTS metaygn;
CREATE TABLE metaygn.migrations (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());
GRANT USAGE ON SCHEMA metaygn TO PUBLIC;
GRANT SELECT ON metaygn.migrations TO PUBLIC;
"""


def migrate(server: Server) -> int:
    """All or nothing. Returns how many migrations it applied."""
    with server.transaction():
        _require_fit_database(server)
    with server.transaction():
        server.rows("SELECT pg_advisory_xact_lock(hashtext('metaygn'))")
        applied = server.schema_version()
        if not applied:
            server.rows(_FOUNDATION)
        for script in MIGRATIONS[applied:]:
            server.rows(script.read_text())
            server.rows("INSERT INTO migrations (name) VALUES (%s)", (script.stem,))
        server.check_schema()
    return len(MIGRATIONS) - applied


def is_open_to_every_role(server: Server) -> bool:
    query = "SELECT has_database_privilege('public', current_database(), 'CONNECT') AS is_open"
    with server.transaction(read_only=True):
        return bool(server.row(query).is_open)


def remove(server: Server, role: str) -> int:
    """It can no longer read, write or join, and all that it shared goes. Returns how many machines it had."""
    with server.transaction():
        _require_admin(server)
        machines = server.rows("SELECT id, left_at FROM machines WHERE role = %s", (role,))
        if not machines:
            raise NotFoundError(
                f"{one_line(role, 63)} has never joined. `metaygn team status` lists who has."
            )
        server.rows("INSERT INTO removed_roles VALUES (%s) ON CONFLICT DO NOTHING", (role,))
        present = [machine.id for machine in machines if machine.left_at is None]
        for machine in present:
            retire(server, machine)
    return len(present)


def readmit(server: Server, role: str) -> None:
    with server.transaction():
        _require_admin(server)
        if not server.row("DELETE FROM removed_roles WHERE role = %s RETURNING role", (role,)):
            raise NotFoundError(f"{one_line(role, 63)} has not been removed.")


def retire(server: Server, machine: int) -> None:
    """Delete all that a machine has shared, in the caller's transaction."""
    server.rows("SELECT id FROM machines WHERE id = %s FOR UPDATE", (machine,))
    for table in ("lessons", "documents", "trajectories"):
        server.rows(f"DELETE FROM {table} WHERE machine = %s", (machine,))
    server.rows("UPDATE machines SET left_at = now(), checkpoint = NULL WHERE id = %s", (machine,))


def _require_admin(server: Server) -> None:
    server.check_schema()
    owner = server.row(
        "SELECT relowner::regrole::text AS name, pg_has_role(relowner, 'USAGE') AS is_us "
        "FROM pg_class WHERE oid = 'machines'::regclass"
    )
    if not owner.is_us:
        raise BadInputError(f"only the team's admin, {owner.name}, can do that. Give its URL with --url.")


def _require_fit_database(server: Server) -> None:
    found = server.row(
        "SELECT current_setting('server_version_num')::integer / 10000 AS postgresql, "
        "current_setting('server_encoding') AS encoding, "
        "(SELECT coalesce(installed_version, default_version) FROM pg_available_extensions "
        "WHERE name = 'vector') AS pgvector"
    )
    if found.postgresql < _OLDEST_POSTGRESQL:
        raise ServerError(
            f"this is PostgreSQL {found.postgresql}. A team needs {_OLDEST_POSTGRESQL} or later."
        )
    if found.encoding not in _ENCODINGS_FOR_ANY_TEXT:
        raise ServerError(
            f"this database is in {found.encoding}, which cannot hold every note. "
            "Create one with ENCODING 'UTF8' TEMPLATE template0."
        )
    if not found.pgvector or [int(part) for part in found.pgvector.split(".")[:2]] < _OLDEST_PGVECTOR:
        has = f"pgvector {found.pgvector}" if found.pgvector else "no pgvector"
        raise ServerError(f"this server has {has}. Install pgvector 0.8 or later.")
    try:
        server.rows("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
    except ServerError:
        raise ServerError(
            "this role may not enable pgvector. Have a superuser run `CREATE EXTENSION vector` there."
        ) from None
