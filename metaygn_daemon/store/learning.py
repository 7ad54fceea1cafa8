"""The records behind `metaygn effects` and `metaygn policy`."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from msgspec import Struct, structs

from metaygn_daemon.coach.evolver import Population
from metaygn_daemon.coach.statistics import Experiment, Rate
from metaygn_daemon.model.learning import Arm, SkillRun, Trial
from metaygn_daemon.model.verdicts import Vector
from metaygn_daemon.store.database import transaction

LONG_CONTEXT_TOKENS = 100_000


class Group(Struct):
    name: str
    model: str | None
    cleared: Rate


class SkillGroup(Struct):
    skill: str
    context: str  # "short", "long" or "unknown"
    runs: int
    next_check_passed: Rate
    movement: dict[str, float]


class TeacherSpend(Struct):
    usd: float
    calls: int
    unused: int
    last_problem: str | None


class Report(Struct):
    interventions: list[Group]
    styles: list[Group]
    experiment: Experiment
    skills: list[SkillGroup]
    teacher: TeacherSpend


class Learning:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._execute = connection, connection.execute

    def add_trial(self, session_id: str, trial: Trial) -> None:
        outcome = (trial.withheld, trial.arm, trial.cleared, trial.passed_unchanged)
        self._execute(
            "INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (session_id, trial.kind, trial.style, trial.model, *outcome),
        )

    def add_skill_run(self, session_id: str, run: SkillRun) -> None:
        before, after = structs.asdict(run.before), structs.asdict(run.after or run.before)
        movement = msgspec.json.encode({name: after[name] - before[name] for name in before}).decode()
        self._execute(
            "INSERT INTO skill_runs VALUES (?, ?, ?, NULL, ?, ?)",
            (session_id, run.skill, run.time, movement, run.passed),
        )

    def measure_contexts(self, session_id: str) -> None:
        """A skill's context is what the model was sent in the request nearest to it in time."""
        self._execute(
            "UPDATE skill_runs SET context_tokens = (SELECT tokens FROM ("
            "SELECT input + cache_read + cache_write AS tokens, min(abs(usage.time - skill_runs.time)) "
            "FROM usage WHERE session_id = ?1)) WHERE session_id = ?1 AND context_tokens IS NULL",
            (session_id,),
        )

    def population(self) -> Population:
        row = self._execute("SELECT state FROM population").fetchone()
        return msgspec.json.decode(row[0], type=Population) if row else Population()

    @contextmanager
    def changing_population(self) -> Iterator[Population]:
        with transaction(self._connection):
            yield (population := self.population())
            self._execute(
                "REPLACE INTO population VALUES (1, ?)", (msgspec.json.encode(population).decode(),)
            )

    def teacher_spend(self, session_id: str) -> float:
        row = self._execute("SELECT usd FROM teacher_spend WHERE session_id = ?", (session_id,)).fetchone()
        return round(float(row[0]), 6) if row else 0

    def book_teacher_call(self, session_id: str, usd: float, limit: float) -> bool:
        """False if it would pass the limit, or if spending cannot be recorded."""
        try:
            if self.teacher_spend(session_id) + usd > limit:
                return False
            self._execute(
                "INSERT INTO teacher_spend (session_id, usd, calls) VALUES (?1, ?2, 1) "
                "ON CONFLICT DO UPDATE SET usd = usd + ?2, calls = calls + 1",
                (session_id, usd),
            )
        except sqlite3.Error:
            return False
        return True

    def settle_teacher_call(self, session_id: str, correction: float, problem: str | None) -> None:
        with suppress(sqlite3.Error):  # the booking then stands, which errs on the safe side
            self._execute(
                "UPDATE teacher_spend SET usd = usd + ?, unused = unused + (?2 IS NOT NULL), "
                "last_problem = coalesce(?2, last_problem) WHERE session_id = ?3",
                (correction, problem, session_id),
            )

    def report(self) -> Report:
        spend = self._execute(
            "SELECT round(total(usd), 6), coalesce(sum(calls), 0), coalesce(sum(unused), 0), "
            "(SELECT last_problem FROM teacher_spend WHERE unused ORDER BY rowid DESC LIMIT 1) "
            "FROM teacher_spend"
        ).fetchone()
        experiment = Experiment.of(self._arm(Arm.COACHED), self._arm(Arm.WITHHELD))
        return Report(
            self._groups("kind"), self._groups("style"), experiment, self._skills(), TeacherSpend(*spend)
        )

    def _groups(self, column: str) -> list[Group]:
        rows = self._execute(
            f"SELECT {column}, model, sum(cleared), count(*) FROM trials "
            f"WHERE NOT withheld AND cleared IS NOT NULL AND {column} IS NOT NULL GROUP BY 2, 1"
        )
        return [Group(name, model, Rate.of(cleared, count)) for name, model, cleared, count in rows]

    def _arm(self, arm: Arm) -> Rate:
        """Giving up counts as not clearing, and a pass on a bare re-run as clearing.

        Leaving either kind of episode out would bias the comparison, since coaching affects which they are.
        """
        query = (
            "SELECT count(*) FILTER (WHERE cleared OR passed_unchanged), count(*) FROM trials WHERE arm = ?"
        )
        return Rate.of(*self._execute(query, (arm,)).fetchone())

    def _skills(self) -> list[SkillGroup]:
        names = Vector.__struct_fields__
        means = ", ".join(f"round(avg(json_extract(movement, '$.{name}')), 3)" for name in names)
        rows = self._execute(
            "SELECT skill, "
            "CASE context_tokens >= ? WHEN 1 THEN 'long' WHEN 0 THEN 'short' ELSE 'unknown' END, "
            f"count(*), coalesce(sum(passed), 0), count(passed), {means} FROM skill_runs GROUP BY 1, 2",
            (LONG_CONTEXT_TOKENS,),
        )
        return [
            SkillGroup(
                skill, context, runs, Rate.of(passed, checked), dict(zip(names, movement, strict=True))
            )
            for skill, context, runs, passed, checked, *movement in rows
        ]
