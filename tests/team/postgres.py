"""A PostgreSQL server of our own, on a loopback port and with passwords."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from glob import glob
from pathlib import Path

import psycopg

from tests.support import eventually, free_port

PASSWORD = "loopback-only-1f4c"
# PostgreSQL refuses to run as root.
_AS_USER = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}


def find_programs():
    """The folder of a PostgreSQL that has pgvector, or None."""
    on_path = [os.path.join(folder, "pg_config") for folder in os.get_exec_path()]
    for pg_config in filter(os.path.exists, [*on_path, *glob("/usr/lib/postgresql/*/bin/pg_config")]):
        programs, shared = subprocess.check_output(
            [pg_config, "--bindir", "--sharedir"], text=True
        ).splitlines()
        if Path(programs, "initdb").exists() and Path(shared, "extension/vector.control").exists():
            return Path(programs)
    return None


class Postgres:
    """`folder` must be one that any user can reach. A cluster that is already there is used as it is."""

    def __init__(self, programs, folder, **settings):
        self.programs, self.folder, self.port = programs, Path(folder), free_port()
        self.settings = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", **settings}

    def __enter__(self):
        if not (self.folder / "data").exists():
            self._create()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        options = [f"--{name}={value}" for name, value in (self.settings | {"port": self.port}).items()]
        with open(self.folder / "log", "ab") as log:
            command = [self.programs / "postgres", "-D", "data", *options]
            self.process = subprocess.Popen(command, cwd=self.folder, stderr=log, **_AS_USER)
        eventually(self._answers, 600)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(600)

    def kill(self):
        """As in a crash: connections are cut, nothing is saved, and the next start recovers."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(60)

    def url(self, role, database):
        return f"postgresql://{role}@127.0.0.1:{self.port}/{database}"

    def connect(self, role="postgres", database="postgres"):
        url = self.url(role, database)
        return psycopg.connect(
            url, password=PASSWORD, autocommit=True, options="-c search_path=metaygn,public"
        )

    def add_roles(self, *roles):
        with self.connect() as connection:
            connection.execute(
                "SET scram_iterations = 16" if connection.info.server_version >= 160000 else ""
            )
            for role in roles:
                connection.execute(f"CREATE ROLE \"{role}\" LOGIN PASSWORD '{PASSWORD}'")

    def add_database(self, name, owner):
        """As a managed service gives it: pgvector is enabled, and its owner is no superuser."""
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name} OWNER {owner}")
        with self.connect(database=name) as connection:
            connection.execute("CREATE EXTENSION vector")

    def _create(self):
        (self.folder / "password").write_text(PASSWORD)
        if _AS_USER:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, _AS_USER["user"])
        options = ["-U", "postgres", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-locale"]
        command = [self.programs / "initdb", "--no-sync", *options, "data"]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **_AS_USER)

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]
        with suppress(psycopg.OperationalError), self.connect():
            return True
        return False


def write_password_file(user_home):
    path = Path(user_home, ".pgpass")
    path.write_text(f"127.0.0.1:*:*:*:{PASSWORD}\n")
    path.chmod(0o600)
