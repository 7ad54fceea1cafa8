"""What outlasts a session: how tasks ended, what they cost, lessons, and calls that the guard stopped."""

import sqlite3
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import astuple

from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.effects import (
    AllowanceUsed,
    Effect,
    Spending,
    StoppedCall,
    StoppedCallRan,
    Usage,
    UsageReport,
)
from metaygn_daemon.model.episodes import TaskOutcome, TaskType
from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.model.learning import CommandPassed, Flake, KnownChecks, Lesson, Trial
from metaygn_daemon.model.recall import Note
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.text import one_line
from metaygn_daemon.store import unfiled
from metaygn_daemon.store.checkouts import SAME_PROJECT
from metaygn_daemon.store.journal import Journal
from metaygn_daemon.store.lessons import Lessons

ALLOWANCE_SECONDS = 10 * 60
MOST_FLAKY = 200
_TOTAL_USAGE = (
    "SELECT sum(input), sum(output), sum(cache_read), sum(cache_write), sum(cache_write_hour) FROM usage "
    "WHERE session_id = ?"
)


class StoredHistory:
    def __init__(self, connection: sqlite3.Connection, *, reads_files: bool = False) -> None:
        self._lessons = Lessons(connection, reads_files=reads_files)
        self._connection = connection
        self._execute = connection.execute

    def track_record(self, project: str, task_type: TaskType) -> tuple[int, int]:
        verified, ended = self._execute(
            f"SELECT coalesce(sum(verified), 0), count(*) FROM tasks WHERE project {SAME_PROJECT} "
            "AND type = :type",
            {"project": project, "type": task_type},
        ).fetchone()
        return verified, ended

    def known_checks(self, project: str) -> KnownChecks:
        commands = self._execute(
            f"SELECT kind, line FROM passed_commands WHERE project {SAME_PROJECT} ORDER BY rowid",
            {"project": project},
        ).fetchall()
        flaky = self._execute(
            f"SELECT test, count(*) FROM flakes WHERE project {SAME_PROJECT} "
            "GROUP BY test ORDER BY max(rowid) DESC LIMIT :most",
            {"project": project, "most": MOST_FLAKY},
        ).fetchall()
        return KnownChecks({CheckKind(kind): line for kind, line in commands}, dict(flaky))

    def beside(self, session: Session) -> Iterator[Session]:
        return Journal(self._connection).beside(session)

    def lesson(self, project: str, signature: str) -> Lesson | None:
        return self._lessons.best(project, signature)

    def usage(self, session_id: str, since: float | None, until: float | None = None) -> Usage | None:
        row = self._execute(
            f"{_TOTAL_USAGE} AND time BETWEEN coalesce(?, 0) AND coalesce(?, 1e18)",
            (session_id, since, until),
        ).fetchone()
        return None if row[0] is None else Usage(*row)

    def spending(self, session_id: str, since: float | None) -> Spending:
        usd, began, ended = self._execute(
            "SELECT total(usd), min(began), max(ended) FROM costs WHERE session_id = ? AND ended >= ?",
            (session_id, since or 0),
        ).fetchone()
        row = self._execute(
            f"{_TOTAL_USAGE} AND time >= ? AND time NOT BETWEEN ? AND ?",
            (session_id, since or 0, began or 0, ended or 0),
        ).fetchone()
        return Spending(usd, Usage() if row[0] is None else Usage(*row))

    def is_allowed(self, code: str, now: float | None) -> bool:
        query = "SELECT 1 FROM stopped_calls WHERE code = ? AND allowed_until - ? BETWEEN 0 AND ?"
        return self._execute(query, (code, now, ALLOWANCE_SECONDS + 1)).fetchone() is not None

    def allow_once(self, code: str, now: float) -> dict[str, object]:
        rows = self._execute(
            "UPDATE stopped_calls SET allowed_until = ? WHERE code = ? "
            "RETURNING code, session_id, time, verdict, rule, reason, call, allowed_until",
            (now + ALLOWANCE_SECONDS, code.strip().lower()),
        ).fetchall()
        if not rows:
            raise NotFoundError(
                f"No stopped call has the code {one_line(code, 40)}. Copy it from the guard's message."
            )
        return dict(rows[0])

    def withdraw_allowance(self, code: str) -> bool:
        """False if there is none: the call may have used it."""
        query = "UPDATE stopped_calls SET allowed_until = NULL WHERE code = ? AND allowed_until IS NOT NULL"
        return self._execute(query, (code,)).rowcount > 0

    def add_usage(self, session_id: str, reports: Iterable[UsageReport]) -> None:
        """A message that is reported again, as its output grows, counts once."""
        for report in reports:
            self._execute(
                "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT DO UPDATE SET output = max(output, excluded.output)",
                (session_id, report.message_id, report.time, *astuple(report.usage)),
            )
            if report.cost_usd and report.time:
                self.add_cost(session_id, report.time, report.time, report.cost_usd)

    def add_cost(self, session_id: str, began: float, ended: float, usd: float) -> None:
        self._execute("INSERT INTO costs VALUES (?, ?, ?, ?)", (session_id, began, ended, usd))

    def remember(self, session_id: str, effect: Effect) -> None:
        match effect:
            case TaskOutcome(edited=True, demo=False):
                self._execute(
                    "REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?)",
                    (effect.id, session_id, effect.project, effect.type, effect.verified, effect.ended_at),
                )
            case Lesson():
                self._lessons.add(session_id, effect)
            case Trial(lesson=Lesson() as lesson, cleared=bool(cleared), withheld=False):
                self._lessons.count_telling(lesson, helped=cleared and effect.followed)
            case Flake(project, test):
                self._execute("INSERT INTO flakes VALUES (?, ?, ?)", (project, test, session_id))
            case CommandPassed(project, kind, line):
                self._execute(
                    "REPLACE INTO passed_commands VALUES (?, ?, ?, ?)", (project, kind, line, session_id)
                )
            case StoppedCall(code, _, call, verdict, time, details):
                stored = msgspec.json.encode(details).decode()
                self._execute(
                    "REPLACE INTO stopped_calls VALUES (?, ?, ?, ?, ?, ?, ?, NULL, ?, 0)",
                    (code, session_id, time, verdict.verdict, verdict.rule, verdict.reason, call, stored),
                )
            case StoppedCallRan(code):
                self._execute(
                    "UPDATE stopped_calls SET ran = 1, allowed_until = NULL WHERE code = ?", (code,)
                )
            case Note():
                unfiled.add(self._connection, effect)
            case AllowanceUsed(code):
                self.withdraw_allowance(code)
