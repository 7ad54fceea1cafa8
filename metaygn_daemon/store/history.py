"""What outlasts a session: how tasks ended, what they cost, lessons, and calls that the guard stopped."""

import math
import sqlite3
from collections.abc import Iterable

from msgspec.structs import astuple

from metaygn_daemon.model.effects import AllowanceUsed, Effect, Spending, StoppedCall, Usage, UsageReport
from metaygn_daemon.model.episodes import TaskOutcome, TaskType
from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.model.learning import Lesson, Trial
from metaygn_daemon.model.recall import Note
from metaygn_daemon.model.text import one_line
from metaygn_daemon.store import unfiled
from metaygn_daemon.store.checkouts import SAME_PROJECT

ALLOWANCE_SECONDS = 10 * 60
TRIES_BEFORE_RETIRING = 3
LEAST_HELPFUL_SHARE = 1 / 3
_TOTAL_USAGE = (
    "SELECT sum(input), sum(output), sum(cache_read), sum(cache_write), sum(cache_write_hour) FROM usage "
    "WHERE session_id = ?"
)


class StoredHistory:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._execute = connection.execute

    def track_record(self, project: str, task_type: TaskType) -> tuple[int, int]:
        verified, ended = self._execute(
            f"SELECT coalesce(sum(verified), 0), count(*) FROM tasks WHERE project {SAME_PROJECT} "
            "AND type = :type",
            {"project": project, "type": task_type},
        ).fetchone()
        return verified, ended

    def lesson(self, project: str, signature: str) -> Lesson | None:
        """The best by UCB1, which gives an untried fix its turn. Ties go to the newest."""
        rows = self._execute(
            f"SELECT project, subject, fix, told, helped FROM lessons WHERE project {SAME_PROJECT} "
            "AND signature = :signature AND (told < :tries OR helped >= told * :share) ORDER BY rowid DESC",
            {
                "project": project,
                "signature": signature,
                "tries": TRIES_BEFORE_RETIRING,
                "share": LEAST_HELPFUL_SHARE,
            },
        ).fetchall()
        if not rows:
            return None
        tries = sum(row["told"] for row in rows)
        best = max(rows, key=lambda row: _upper_bound(row["helped"], row["told"], tries))
        return Lesson(best["project"], signature, best["subject"], best["fix"])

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
            "UPDATE stopped_calls SET allowed_until = ? WHERE code = ? RETURNING *",
            (now + ALLOWANCE_SECONDS, code.strip().lower()),
        ).fetchall()
        if not rows:
            raise NotFoundError(
                f"No stopped call has the code {one_line(code, 40)}. Copy it from the guard's message."
            )
        return dict(rows[0])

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
                self._execute(
                    "INSERT OR IGNORE INTO lessons VALUES (?, ?, ?, ?, ?, 0, 0)",
                    (effect.project, effect.signature, effect.fix, effect.subject, session_id),
                )
            case Trial(lesson=Lesson() as lesson, cleared=bool(helped), withheld=False):
                self._execute(
                    "UPDATE lessons SET told = told + 1, helped = helped + ? "
                    "WHERE project = ? AND signature = ? AND fix = ?",
                    (helped, lesson.project, lesson.signature, lesson.fix),
                )
            case StoppedCall(code, _, call, verdict, time):
                self._execute(
                    "REPLACE INTO stopped_calls VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
                    (code, session_id, time, verdict.verdict, verdict.rule, verdict.reason, call),
                )
            case Note():
                unfiled.add(self._connection, effect)
            case AllowanceUsed(code):
                self._execute("UPDATE stopped_calls SET allowed_until = NULL WHERE code = ?", (code,))


def _upper_bound(helped: int, told: int, tries: int) -> float:
    return helped / told + math.sqrt(2 * math.log(tries) / told) if told else math.inf
