"""Find the secrets that are already stored, by today's rules, and erase them."""

import gzip
import shutil
import sqlite3
import tarfile
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from itertools import chain
from pathlib import Path

from msgspec import Struct

from metaygn_daemon.loop.records import WITHHELD_OUTPUT
from metaygn_daemon.loop.shown_secrets import secrets_in_result, shows_secret
from metaygn_daemon.memory import notebook
from metaygn_daemon.memory.store import reading, writing
from metaygn_daemon.model.events import Place, ToolCall, ToolResult
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.privacy import known
from metaygn_daemon.privacy.files import is_credential_file
from metaygn_daemon.privacy.redact import redact, secrets_in
from metaygn_daemon.shell import analyse
from metaygn_daemon.store.database import empty_log, open_database, open_reader, transaction
from metaygn_daemon.store.home import Home, write_private
from metaygn_daemon.store.rewriting import Clean, cleaned_cell, drop_cards, rewrites
from metaygn_daemon.store.trajectories import TrajectoryLog
from metaygn_daemon.workspace.credentials import learn_credentials

# The tables that hold what agents and people wrote, and that no signature covers.
_TABLES = {
    "journal": (
        "events",
        "sessions",
        "ledgers",
        "open_episodes",
        "stopped_calls",
        "held_episodes",
        "unfiled_notes",
        "proxy_turns",
    ),
    "lessons": ("lessons", "flakes", "passed_commands"),
}
_PROJECTS = {"sessions": "project", "lessons": "project", "projects": "key"}
_REMEMBERED = 4096  # strings. Most of a row is the names of its fields
_OUTPUTS = """
SELECT DISTINCT json_extract(value, '$.action.command') AS command, json_extract(value, '$.output') AS output
FROM events, json_each(entry, '$.calls')
WHERE command NOT NULL AND length(output) >= 8 AND output NOT LIKE '[withheld%' AND output != '[REDACTED]'
AND NOT coalesce(json_extract(value, '$.failed'), 0)
"""
_ANYWHERE = Place("/project", "/project", "/home/user")
UNREADABLE = (OSError, EOFError, sqlite3.DatabaseError, tarfile.TarError, zlib.error)


class Found(Struct):
    """It holds no secret."""

    places: Counter[str]  # how many rows, records, entries or lines of each hold one
    kinds: Counter[str]  # how many different secrets there are of each


class _Search:
    def __init__(self) -> None:
        self._places: Counter[str] = Counter()
        self._kinds: dict[str, str] = {}  # by secret
        self._printed: set[str] = set()
        self.clean = lru_cache(_REMEMBERED)(self._clean)

    def _clean(self, text: str) -> str:
        if text in self._printed:
            self._kinds[text] = "output of a command that prints one"
            return WITHHELD_OUTPUT
        found = {secret: kind for kind, secret in secrets_in(text)}
        self._kinds |= found
        return redact(text) if found else text

    def note_outputs(self, db: sqlite3.Connection) -> None:
        """Those that would be withheld today. They have no shape of their own to be known by."""
        if "events" not in _tables(db):
            return
        for command, output in db.execute(_OUTPUTS):
            script = analyse(command, _ANYWHERE)
            if shows_secret(script) or any(map(is_credential_file, script.reads)):
                self._printed.add(output)
                known.add(secrets_in_result(ToolResult(ToolCall.shell(command), output), script))
        self.clean.cache_clear()

    def in_database(self, path: Path) -> None:
        """The journal or the memory, of any version."""
        with closing(open_reader(path)) as db:
            self.note_outputs(db)
            for place, tables in _TABLES.items():
                for table in _tables(db).intersection(tables):
                    self._places[place] += sum(1 for _ in rewrites(db, table, self.clean))
            self._places["trajectories"] += len(_records(db, self.clean)) + len(_fixes(db, self.clean))
            self._places["memory"] += len(_entries(db, self.clean))

    def in_lines(self, path: Path, place: str) -> None:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            self._places[place] += sum(_cleaned_line(line, self.clean) != line for line in file)

    def in_backup(self, path: Path, scratch: Path) -> None:
        with tarfile.open(path, "r:gz") as tar, tempfile.TemporaryDirectory(dir=scratch) as folder:
            for number, member in enumerate(tar):
                content = tar.extractfile(member) if member.name.endswith(".db") else None
                if content:
                    copy = Path(folder, f"{number}.db")
                    with copy.open("wb") as file:
                        shutil.copyfileobj(content, file)
                    self.in_database(copy)

    def found(self) -> Found:
        return Found(+self._places, Counter(self._kinds.values()))


def learn_projects(home: Home) -> None:
    """Read the credential files of every project that something is stored for."""
    projects: set[str] = set()
    for path in _databases(home):
        with closing(open_reader(path)) as db:
            for table in _tables(db) & _PROJECTS.keys():
                projects.update(str(row[0]) for row in db.execute(f"SELECT {_PROJECTS[table]} FROM {table}"))
    for project in sorted(projects):
        learn_credentials(home, project)


def find(home: Home) -> Found:
    """In all that `erase` reaches. The trajectory files hold what the database does."""
    search = _Search()
    for path in _databases(home):
        search.in_database(path)
    for path in _logs(home):
        search.in_lines(path, "logs")
    return search.found()


def find_in_copy(home: Home, path: Path) -> Found:
    """A backup, an export, or a database or folder that was set aside. It may raise one of `UNREADABLE`."""
    search = _Search()
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_dir() or file.name.endswith(("-wal", "-shm")):
            continue
        if tarfile.is_tarfile(file):
            search.in_backup(file, home.data)
        elif ".db" in file.name:
            search.in_database(file)
        else:
            search.in_lines(file, "trajectories")
    return search.found()


def erase(home: Home, settings: Settings) -> None:
    """With the daemon stopped. A signed record cannot be changed, so it is erased; the rest is redacted."""
    search = _Search()
    clean = search.clean
    if home.database.exists():
        with closing(open_reader(home.database)) as db:
            search.note_outputs(db)
        _erase_from_journal(home, settings, clean)
    if home.memory_database.exists():
        _erase_from_memory(home, clean)
    for path in _logs(home):
        lines = path.read_bytes().splitlines(keepends=True)
        write_private(path, b"".join(_cleaned_line(line, clean) for line in lines))


def _erase_from_journal(home: Home, settings: Settings, clean: Clean) -> None:
    with closing(open_database(home.database)) as db:
        log = TrajectoryLog(db, home, settings.trajectories)
        with transaction(db):
            for table in chain.from_iterable(_TABLES.values()):
                for change in list(rewrites(db, table, clean)):
                    change.apply(db)
            drop_cards(db)
            for session_id in _fixes(db, clean):
                log.fixes.erase_session(session_id)
        if records := _records(db, clean):
            log.erase_records(records)
        _compact(db, home.database)


def _erase_from_memory(home: Home, clean: Clean) -> None:
    with closing(notebook.open_notebook(home.memory_database)) as db:
        entries = _entries(db, clean)
        if not entries:
            return
        with transaction(db):
            for entry in entries:
                writing.redact_again(db, entry)
        _compact(db, home.memory_database)
    shutil.rmtree(home.data / "index" / "words", ignore_errors=True)  # the next search builds it again


def _compact(db: sqlite3.Connection, path: Path) -> None:
    """Moving rows between pages can leave copies of them in the unused part of a page."""
    db.execute("VACUUM")
    empty_log(path)


def _cleaned_line(line: bytes, clean: Clean) -> bytes:
    text = line.decode(errors="replace").rstrip("\n")
    new = cleaned_cell(text, clean)
    return line if new == text else f"{new!s}\n".encode()


def _records(db: sqlite3.Connection, clean: Clean) -> list[str]:
    return list(_holding(db, "trajectories", "id, line", clean))


def _fixes(db: sqlite3.Connection, clean: Clean) -> list[str]:
    return list(_holding(db, "proven_fixes", "session_id, coalesce(instance, problem)", clean))


def _holding(db: sqlite3.Connection, table: str, columns: str, clean: Clean) -> Iterator[str]:
    if table in _tables(db):
        for key, cell in db.execute(f"SELECT {columns} FROM {table}"):
            if key and cell and cleaned_cell(cell, clean) != cell:
                yield key


def _entries(db: sqlite3.Connection, clean: Clean) -> list[int]:
    if "texts" not in _tables(db):
        return []
    query = "SELECT id, title, (SELECT group_concat(tag, ' ') FROM tags WHERE entry = id) FROM entries"
    found = []
    for entry, title, tags in db.execute(query).fetchall():
        texts = [title, tags or "", *reading.texts(db, entry)]
        if list(map(clean, texts)) != texts:
            found.append(entry)
    return found


def _tables(db: sqlite3.Connection) -> set[str]:
    return {row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _databases(home: Home) -> list[Path]:
    return [path for path in (home.database, home.memory_database) if path.exists()]


def _logs(home: Home) -> list[Path]:
    return sorted(path for path in home.log_file.parent.glob("*") if path.is_file())
