import tempfile

import pytest

from metaygn_daemon.team import admin
from metaygn_daemon.team.server import Server
from tests.support import unavailable
from tests.team.members import Member
from tests.team.postgres import Postgres, find_programs, write_password_file


@pytest.fixture(scope="session")
def postgres(clean_environment):
    programs = find_programs()
    if programs is None:
        unavailable("needs PostgreSQL with pgvector 0.8, and its pg_config on PATH")
    with (
        tempfile.TemporaryDirectory(prefix="metaygn-postgres-") as folder,
        Postgres(programs, folder, fsync="off", shared_buffers="32MB") as running,
    ):
        running.add_roles("admin", "alice", "bob", "carol")
        running.add_database("team", owner="admin")
        yield running


class Team:
    def __init__(self, postgres, folder, run, monkeypatch):
        self.postgres, self.database = postgres, "team"
        self._member = lambda role, name: Member(self.url(role), folder / name, run, monkeypatch)
        self.sql("DROP SCHEMA IF EXISTS metaygn CASCADE")
        with Server(self.url("admin")) as server:
            admin.migrate(server)

    def url(self, role):
        return self.postgres.url(role, self.database)

    def sql(self, statement, parameters=None, role="admin"):
        with self.postgres.connect(role, self.database) as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else cursor.rowcount

    def copy(self, source, target):
        with self.postgres.connect() as connection:
            ended = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = %s"
            connection.execute(ended, (source,))
            connection.execute(f"DROP DATABASE IF EXISTS {target} WITH (FORCE)")
            connection.execute(f"CREATE DATABASE {target} TEMPLATE {source} OWNER admin")

    def outsider(self, role, name=None):
        return self._member(role, name or role)

    def member(self, role, name=None):
        member = self.outsider(role, name)
        member.run("team", "join", member.url)
        return member

    def text(self):
        """All that is stored."""
        tables = ("machines", "lessons", "documents", "passages")
        rows = [self.sql(f"SELECT row::text FROM {table} row") for table in tables]
        return str([*rows, self.sql("SELECT repository, convert_from(line, 'UTF8') FROM trajectories")])


@pytest.fixture
def team(postgres, tmp_path, user_home, run, monkeypatch):
    write_password_file(user_home)
    return Team(postgres, tmp_path.resolve(), run, monkeypatch)


@pytest.fixture
def alice(team):
    member = team.member("alice")
    member.run("team", "share", "--trajectories", "--yes")
    return member


@pytest.fixture
def bob(team):
    return team.member("bob")
