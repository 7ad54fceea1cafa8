"""The lessons of each project, with how they have fared and what has become of their code."""

import math
import sqlite3
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from metaygn_daemon.loop import old_lessons
from metaygn_daemon.model.errors import BadInputError, NotFoundError
from metaygn_daemon.model.learning import LESSON_SOURCE, FixCode, Lesson
from metaygn_daemon.model.recall import Note
from metaygn_daemon.model.text import one_line
from metaygn_daemon.privacy.rule import REDACTED
from metaygn_daemon.store import team_lessons, unfiled
from metaygn_daemon.store.checkouts import SAME_PROJECT
from metaygn_daemon.store.database import transaction
from metaygn_daemon.store.team_lessons import SAME_REPOSITORY

TRIES_BEFORE_RETIRING = 3
LEAST_HELPFUL_SHARE = 1 / 3
MOST_FILES_READ = 5
LARGEST_FILE = 1 << 20
_KEY = "project = :project AND signature = :signature AND fix = :fix"


class StoredLesson(Struct, kw_only=True):
    """All its text is untrusted."""

    id: str
    project: str
    subject: str
    message: str
    fix: str
    files: tuple[str, ...]
    commands: tuple[str, ...]
    added: tuple[str, ...]
    removed: tuple[str, ...]
    session_id: str
    told: int
    helped: int
    code: FixCode
    withheld: str  # why it is no longer told, if it is not
    author: str  # a teammate's role, or empty. The counts of a teammate's lesson are the whole team's
    told_elsewhere: int  # of one's own, on the team's other machines
    helped_elsewhere: int


class Lessons:
    def __init__(self, connection: sqlite3.Connection, *, reads_files: bool = True) -> None:
        """A replay may not read the files at the paths that it was given."""
        self._connection, self._execute = connection, connection.execute
        self._reads_files = reads_files

    def add(self, session_id: str, lesson: Lesson) -> None:
        """Learning an unaudited lesson again makes it an audited one."""
        self._execute(
            "INSERT INTO lessons (project, signature, fix, subject, session_id, details) "
            "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET details = excluded.details",
            (lesson.project, lesson.signature, lesson.fix, lesson.subject, session_id, _encoded(lesson)),
        )

    def count_telling(self, lesson: Lesson, *, helped: bool) -> None:
        if lesson.author:
            team_lessons.count_telling(self._connection, lesson, helped=helped)
            return
        self._execute(
            f"UPDATE lessons SET told = told + 1, helped = helped + :helped WHERE {_KEY}",
            _key_of(lesson) | {"helped": helped},
        )

    def best(self, project: str, signature: str) -> Lesson | None:
        """By UCB1, which gives an untried fix its turn. Ties go to the newest. Teammates' come last."""
        rows = self._execute(
            f"SELECT * FROM lessons WHERE project {SAME_PROJECT} AND signature = :signature "
            "ORDER BY rowid DESC",
            {"project": project, "signature": signature},
        )
        tellable = [row for row in rows if not _why_withheld(row)]
        if not tellable:
            rows = self._execute(
                f"SELECT * FROM teammates_lessons WHERE signature = :signature AND project {SAME_REPOSITORY}",
                {"project": project, "signature": signature},
            )
            tellable = [row for row in rows if not _why_withheld(row)]
        if not tellable:
            return None
        tries = sum(row["told"] for row in tellable)
        lesson = lesson_of(max(tellable, key=lambda row: _upper_bound(row["helped"], row["told"], tries)))
        return structs.replace(lesson, code=self._code_of(lesson, project))

    def of_project(self, project: str | None, *, limit: int = -1, skip: int = 0) -> list[StoredLesson]:
        """The newest first, and then teammates'. None gives those of all projects."""
        rows = self._execute(
            f"SELECT *, rowid AS age FROM lessons WHERE :project IS NULL OR project {SAME_PROJECT} UNION ALL "
            f"SELECT *, 0 FROM teammates_lessons WHERE :project IS NULL OR project {SAME_REPOSITORY} "
            "ORDER BY age DESC, signature, fix LIMIT :limit OFFSET :skip",
            {"project": project, "limit": limit, "skip": skip},
        )
        return [self._stored(row, project) for row in rows.fetchall()]

    def get(self, start: str) -> StoredLesson:
        return self._stored(self._find(start), None)

    def delete(self, start: str) -> StoredLesson:
        """With its entry in the memory. A teammate's is not ours to delete, so it is muted."""
        row = self._find(start)
        lesson = lesson_of(row)
        if lesson.author:
            team_lessons.mute(self._connection, lesson)
            return self._stored(row, None)
        source, session_id = LESSON_SOURCE + lesson.id, row["session_id"]
        removal = Note(source=source, project=lesson.project, session_id=session_id, title="", content="")
        with transaction(self._connection):
            self._execute(f"DELETE FROM lessons WHERE {_KEY}", _key_of(lesson))
            unfiled.add(self._connection, removal)
        return self._stored(row, None)

    def _find(self, start: str) -> sqlite3.Row:
        """By its id, or the start of it."""
        rows = [*self._execute("SELECT * FROM lessons"), *team_lessons.rows_near(self._connection, start)]
        found: list[sqlite3.Row] = [row for row in rows if start and lesson_of(row).id.startswith(start)]
        if not found:
            raise NotFoundError(f"no lesson has the id {one_line(start, 40)}. `metaygn lessons` lists them.")
        if len(found) > 1:
            raise BadInputError(
                f"several lessons' ids start with {one_line(start, 40)}. Give more of the id."
            )
        return found[0]

    def _stored(self, row: sqlite3.Row, checkout: str | None) -> StoredLesson:
        lesson = lesson_of(row)
        told_elsewhere, helped_elsewhere = team_lessons.tellings_elsewhere(self._connection, lesson)
        return StoredLesson(
            id=lesson.id,
            project=lesson.project,
            subject=lesson.subject,
            message=lesson.message,
            fix=lesson.fix,
            files=lesson.files,
            commands=lesson.commands,
            added=lesson.added,
            removed=lesson.removed,
            session_id=row["session_id"],
            told=row["told"],
            helped=row["helped"],
            code=self._code_of(lesson, checkout or lesson.project),
            withheld=_why_withheld(row),
            author=lesson.author,
            told_elsewhere=told_elsewhere,
            helped_elsewhere=helped_elsewhere,
        )

    def _code_of(self, lesson: Lesson, checkout: str) -> FixCode:
        if not (self._reads_files and lesson.files):
            return FixCode.UNKNOWN
        try:
            return _find_code(lesson, Path(checkout))
        except (OSError, ValueError):
            return FixCode.UNKNOWN


def _find_code(lesson: Lesson, checkout: Path) -> FixCode:
    if not (checkout.is_absolute() and checkout.is_dir()):
        return FixCode.UNKNOWN
    files = [checkout / path for path in lesson.files if (checkout / path).is_file()]
    if not files:
        return FixCode.GONE
    if len(files) > MOST_FILES_READ or any(file.stat().st_size > LARGEST_FILE for file in files):
        return FixCode.UNKNOWN
    lines = [line for line in lesson.added if REDACTED not in line and "…" not in line]
    if not lines:
        return FixCode.UNKNOWN
    text = "\n".join(file.read_text(errors="replace") for file in files)
    found = [line in text for line in lines]
    if all(found):
        return FixCode.PRESENT
    return FixCode.UNKNOWN if any(found) else FixCode.UNDONE


def _why_withheld(row: sqlite3.Row) -> str:
    if row["told"] >= TRIES_BEFORE_RETIRING and row["helped"] < row["told"] * LEAST_HELPFUL_SHARE:
        return "it has seldom helped"
    return objection_to(row)


def objection_to(row: sqlite3.Row) -> str:
    """To a lesson whose change was not audited here."""
    lesson = lesson_of(row)
    if lesson.author:
        return team_lessons.objection(lesson)
    return old_lessons.objection(lesson) if row["details"] is None else ""


def lesson_of(row: sqlite3.Row) -> Lesson:
    if row["details"] is None:
        return old_lessons.with_parts(Lesson(row["project"], row["signature"], row["subject"], row["fix"]))
    return msgspec.json.decode(row["details"], type=Lesson)


def _encoded(lesson: Lesson) -> str:
    return msgspec.json.encode(lesson).decode()


def _key_of(lesson: Lesson) -> dict[str, object]:
    return {"project": lesson.project, "signature": lesson.signature, "fix": lesson.fix}


def _upper_bound(helped: int, told: int, tries: int) -> float:
    return helped / told + math.sqrt(2 * math.log(tries) / told) if told else math.inf
