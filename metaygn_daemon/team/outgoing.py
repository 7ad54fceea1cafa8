"""What leaves this machine. `share --dry-run` shows these same rows, so it cannot tell another story."""

import itertools
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from typing import Any, NamedTuple, Protocol

import msgspec
import orjson
from msgspec import Struct

from metaygn_daemon.loop.lessons import note_of
from metaygn_daemon.memory import notebook
from metaygn_daemon.memory.shapes import PRIVATE_TAG, TEAM_TAG
from metaygn_daemon.memory.store import backlog, reading
from metaygn_daemon.memory.store.connections import AMONG, listed
from metaygn_daemon.model.learning import LESSON_SOURCE, Lesson
from metaygn_daemon.model.settings import TrajectorySettings
from metaygn_daemon.model.text import plain
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.store.database import transaction
from metaygn_daemon.store.lessons import lesson_of, objection_to
from metaygn_daemon.store.projects import is_excluded
from metaygn_daemon.store.trajectories import TrajectoryLog
from metaygn_daemon.team.fixes import MOST_FIXES, Fix, tamed
from metaygn_daemon.team.state import Kind, State
from metaygn_daemon.trajectories.records import cleaned
from metaygn_daemon.workspace.credentials import learn_credentials

Folders = Mapping[str, list[str]]  # each shared repository's checkouts

_IS_FOR_THE_TEAM = f"""
    NOT EXISTS (SELECT 1 FROM tags WHERE entry = e.id AND tag = '{PRIVATE_TAG}')
    AND coalesce(source, '') NOT GLOB '{LESSON_SOURCE}*'
    AND (source IS NULL AND NOT by_agent
        OR EXISTS (SELECT 1 FROM tags WHERE entry = e.id AND tag = '{TEAM_TAG}'))
"""


class Document(Struct, kw_only=True):
    title: str
    content: str
    type: str
    tags: list[str]
    created_at: float | None = None  # a lesson has no date, and takes that of its sending
    lessons: list[str] = []


class Source(Protocol):
    """Rows of one kind. A key has a row in each shared repository that it belongs to."""

    kind: Kind
    scope: object  # while this stays equal, a row changes only if its key is queued

    def keys(self) -> list[str]: ...

    def rows(self, key: str) -> Mapping[str, Any]: ...


class Lessons:
    """By the failure's signature."""

    kind: Kind = "lesson"

    def __init__(self, db: sqlite3.Connection, folders: Folders, clean: Callable[[str], str]) -> None:
        self._db, self._folders, self._clean = db, folders, clean
        self.scope: object = folders

    def keys(self) -> list[str]:
        query = (
            f"SELECT signature FROM lessons WHERE project {AMONG} "
            f"UNION SELECT signature FROM team_tellings WHERE repository {AMONG}"
        )
        folders = [folder for checkouts in self._folders.values() for folder in checkouts]
        return [key for (key,) in self._db.execute(query, (listed(folders), listed(self._folders)))]

    def rows(self, key: str) -> dict[str, list[Fix]]:
        found = {repository: self._fixes(repository, key) for repository in self._folders}
        return {repository: fixes for repository, fixes in found.items() if fixes}

    def _fixes(self, repository: str, signature: str) -> list[Fix]:
        """Several checkouts may have learned the same one."""
        fixes: dict[str, Fix] = {}
        learned = f"SELECT * FROM lessons WHERE project {AMONG} AND signature = ? ORDER BY rowid DESC"
        for row in self._db.execute(learned, (listed(self._folders[repository]), signature)):
            if not objection_to(row):
                fields = cleaned(orjson.loads(msgspec.json.encode(lesson_of(row))), self._clean)
                lesson = tamed(msgspec.convert(fields, Lesson), repository, signature)
                _count(fixes.setdefault(lesson.id, Fix(lesson.id, lesson=lesson)), row)
        told = "SELECT * FROM team_tellings WHERE signature = ? AND repository = ?"
        for row in self._db.execute(told, (signature, repository)):
            _count(fixes.setdefault(row["id"], Fix(row["id"])), row)
        return list(fixes.values())[:MOST_FIXES]


class LessonNotes:
    """The same lessons as text, so that a search finds them."""

    kind: Kind = "lesson-note"

    def __init__(self, lessons: Lessons) -> None:
        self._lessons = lessons
        self.scope = lessons.scope

    def keys(self) -> list[str]:
        return self._lessons.keys()

    def rows(self, key: str) -> dict[str, Document]:
        documents = {}
        for repository, fixes in self._lessons.rows(key).items():
            lessons = [fix.lesson for fix in fixes if fix.lesson]
            notes = [note_of(lesson, "", None) for lesson in lessons]
            if notes:
                documents[repository] = Document(
                    title=notes[0].title,
                    content="\n\n".join(note.content for note in notes),
                    type=notes[0].type,
                    tags=list(notes[0].tags),
                    lessons=[lesson.id for lesson in lessons],
                )
        return documents


class Notes:
    """Entries of the memory that a person added or marked, by id."""

    kind: Kind = "note"

    def __init__(
        self, memory: sqlite3.Connection, folders: Folders, clean: Callable[[str], str], *, with_moved: bool
    ) -> None:
        self._memory, self._clean = memory, clean
        self._leaves = _IS_FOR_THE_TEAM if with_moved else f"{_IS_FOR_THE_TEAM} AND NOT moved"
        query = f"SELECT id, repository FROM projects WHERE repository {AMONG} ORDER BY id"
        self._repositories: dict[int, str] = dict(memory.execute(query, (listed(folders),)).fetchall())
        self.scope: object = (reading.identity(memory), self._repositories)

    def keys(self) -> list[str]:
        query = f"SELECT id FROM entries e WHERE project {AMONG} AND {self._leaves}"
        return [str(key) for (key,) in self._memory.execute(query, (listed(self._repositories),))]

    def rows(self, key: str) -> dict[str, Document]:
        self._memory.execute("BEGIN")
        with self._memory:
            query = f"SELECT project, type, created_at FROM entries e WHERE id = ? AND {self._leaves}"
            about = self._memory.execute(query, (key,)).fetchone()
            is_shared = about is not None and about["project"] in self._repositories
            entry = reading.document(self._memory, int(key)) if is_shared else None
        if entry is None:
            return {}
        document = Document(
            title=self._clean(entry.title),
            content=self._clean(entry.body),
            type=about["type"],
            tags=[self._clean(tag) for tag in entry.tags],
            created_at=max(0, about["created_at"]),
        )
        return {self._repositories[entry.project]: document}

    def count_moved(self) -> int:
        query = f"SELECT count(*) FROM entries e WHERE moved AND project {AMONG} AND {_IS_FOR_THE_TEAM}"
        return int(self._memory.execute(query, (listed(self._repositories),)).fetchone()[0])

    def release_moved(self) -> None:
        release = f"UPDATE entries SET moved = 0 WHERE moved AND project {AMONG} RETURNING id"
        with transaction(self._memory):
            for (entry,) in self._memory.execute(release, (listed(self._repositories),)).fetchall():
                backlog.queue(self._memory, entry, "team")

    def hand_over_changes(self, state: State) -> None:
        """From memory.db's queue to the outbox. Handing one over twice does no harm."""
        if not self._memory.execute("SELECT has_team FROM facts").fetchone()[0]:
            with transaction(self._memory):
                self._memory.execute("UPDATE facts SET has_team = 1")
                state.change_scope(self.kind, "", [])
        while changed := backlog.oldest(self._memory, "team", 500):
            state.queue(self.kind, [entry for _, entry in changed])
            backlog.finish(self._memory, [turn for turn, _ in changed])

    def stop_watching(self) -> None:
        with transaction(self._memory):
            self._memory.execute("UPDATE facts SET has_team = 0")
            self._memory.execute("DELETE FROM backlog WHERE job = 'team'")


class Trajectories:
    """Lines of the signed log, by position."""

    kind: Kind = "trajectory"

    def __init__(
        self, db: sqlite3.Connection, log: TrajectoryLog, folders: Folders, redacted: Callable[[str], str]
    ) -> None:
        self._db, self._redacted = db, redacted
        self._repositories = {
            log.hide_home(folder): repository for repository in folders for folder in folders[repository]
        }
        self.scope: object = self._repositories

    def keys(self, start: int = 0) -> list[str]:
        query = (
            f"SELECT position FROM trajectories WHERE demo = 0 AND position >= ? AND project {AMONG} "
            "ORDER BY position"
        )
        if not self._repositories:
            return []
        return [str(key) for (key,) in self._db.execute(query, (start, listed(self._repositories)))]

    def repository_of(self, key: str) -> str | None:
        """Without reading the line, which `rows` may yet hold back."""
        query = "SELECT project FROM trajectories WHERE demo = 0 AND position = ?"
        row = self._db.execute(query, (key,)).fetchone()
        return self._repositories.get(row["project"]) if row else None

    def rows(self, key: str) -> dict[str, bytes]:
        """A signed line cannot be redacted again, so one in which today's rules find a secret stays here."""
        query = "SELECT project, CAST(line AS BLOB) FROM trajectories WHERE demo = 0 AND position = ?"
        project, line = self._db.execute(query, (key,)).fetchone()
        if project not in self._repositories:
            return {}
        body = orjson.loads(line)
        del body["proof"]
        return {self._repositories[project]: line} if cleaned(body, self._redacted) == body else {}


class Outgoing(NamedTuple):
    lessons: Lessons
    lesson_notes: LessonNotes
    notes: Notes
    trajectories: Trajectories


@contextmanager
def open_outgoing(
    db: sqlite3.Connection,
    log: TrajectoryLog,
    settings: TrajectorySettings,
    projects: Mapping[str, bool],
    *,
    with_moved: bool,
) -> Iterator[Outgoing]:
    """`projects` are as `State.projects` gives them.

    A folder that gets another remote brings its past along. Only a person can tell a repository that was
    renamed from a folder that was used again, so what has moved stays here until `share` has shown it.
    """
    folders = {name: _folders_of(db, name) for name in projects if not is_kept_private(db, name, settings)}
    every_folder = list(itertools.chain(*folders.values()))
    if not with_moved:
        folders = {name: sorted(set(folders[name]) - set(State(db).moved_folders(name))) for name in folders}

    @cache  # so that a sync with nothing to send reads no file
    def learn_secrets() -> None:
        for folder in every_folder:
            learn_credentials(log.home, folder)

    def redacted(text: str) -> str:
        learn_secrets()
        return redact(text)

    def clean(text: str) -> str:
        return redacted(log.hide_home(plain(text)))

    with closing(notebook.open_notebook(log.home.memory_database)) as memory:
        lessons = Lessons(db, folders, clean)
        with_trajectories = {
            repository: folders[repository] for repository in folders if projects[repository]
        }
        yield Outgoing(
            lessons,
            LessonNotes(lessons),
            Notes(memory, folders, clean, with_moved=with_moved),
            Trajectories(db, log, with_trajectories, redacted),
        )


def is_kept_private(db: sqlite3.Connection, repository: str, settings: TrajectorySettings) -> bool:
    return any(is_excluded(folder, settings.exclude_projects) for folder in _folders_of(db, repository))


def _folders_of(db: sqlite3.Connection, repository: str) -> list[str]:
    query = "SELECT folder FROM checkouts WHERE repository = ? ORDER BY folder"
    return [folder for (folder,) in db.execute(query, (repository,))]


def _count(fix: Fix, row: sqlite3.Row) -> None:
    fix.told += row["told"]
    fix.helped += row["helped"]
