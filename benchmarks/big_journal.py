"""A home with two months of heavy use behind it, for other benchmarks.

    python benchmarks/big_journal.py FOLDER [--events 1000000]

The latest sessions, `session-0` first, are a scripted agent's events judged by the real loop. Judging them
all would take many minutes, so each earlier session is a copy of one of those, moved back in time, with its
episodes signed anew. A million events take about 600 MB.
"""

import argparse
import itertools
import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from metaygn_daemon.clients import claude_code
from metaygn_daemon.engine.engine import Engine
from metaygn_daemon.engine.world import build_world
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.effects import Usage, UsageReport
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.store.database import open_database, transaction
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.trajectories import TrajectoryLog
from tests.agent import Agent

SESSION_EVENTS = 1000
JUDGED_SESSIONS = 24  # as many as the overview shows
SECONDS_PER_EVENT = 4
HISTORY_SECONDS = 60 * 86400
# What a copy takes from each table that names its session by id.
COPIED = {
    "tasks": "id || :id, :id, project, type, verified, ended_at - :back",
    "usage": ":id, message_id, time - :back, input, output, cache_read, cache_write, cache_write_hour",
    "stopped_calls": "code || :id, :id, time - :back, verdict, rule, reason, call, NULL, details, ran",
    "trials": ":id, kind, style, model, withheld, arm, cleared, passed_unchanged",
}


class RememberingLog(TrajectoryLog):
    def __init__(self, *arguments) -> None:
        super().__init__(*arguments)
        self.tasks = {}  # by session: each ended task with its episodes

    def release(self, task) -> None:
        self.tasks.setdefault(task.session_id, []).append((task, self.held(task.id)))
        super().release(task)


def fill(home_folder: Path, events: int) -> None:
    """Make the journal of a new home hold this many events. No daemon may be using it."""
    home, settings, now = Home.at(Path(home_folder)), Settings(), time.time()
    sizes = [min(SESSION_EVENTS, events - start) for start in range(0, events, SESSION_EVENTS)]
    with closing(open_database(home.database)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        log = RememberingLog(connection, home, settings.trajectories)
        engine = Engine(build_world(home, settings, connection, port=1, pid=1), connection, log)
        for number, size in enumerate(sizes):
            with transaction(connection):
                if number < JUDGED_SESSIONS or size < SESSION_EVENTS:
                    judge_session(engine, number, size, ending_at=now - number * 60)
                else:
                    back = HISTORY_SECONDS * number / len(sizes)
                    copy_session(engine, connection, number, back)
                    copy_episodes(log, number, back)
            while log.seal(100):
                pass
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def fill_with_short_sessions(home_folder: Path, count: int) -> None:
    """For searching. Each has twelve prompts of 400 characters, twelve changed files and twelve failures."""
    home, settings, now = Home.at(Path(home_folder)), Settings(), time.time()
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(3, 9))) for _ in range(5000)]

    def deliver(payload):
        event = claude_code.parse(payload, now - 86400)
        engine.judge(claude_code, engine.session_of(event, str), event, Facts(local_hour=12))

    with closing(open_database(home.database)) as connection, transaction(connection):
        log = TrajectoryLog(connection, home, settings.trajectories)
        engine = Engine(build_world(home, settings, connection, port=1, pid=1), connection, log)
        for number in range(JUDGED_SESSIONS):
            agent = Agent(deliver, f"session-{number}", f"/home/dev/project-{number % 6}")
            for task in range(12):
                agent.prompt(" ".join(chance.choices(words, k=57)))
                agent.edit(f"src/module_{number}_{task}.py")
                agent.test(f"test_total_{number}_{task}")
            agent.send("SessionEnd")
        for number in range(JUDGED_SESSIONS, count):
            copy_session(engine, connection, number, HISTORY_SECONDS / 3 * number / count)


def payloads(number: int):
    """Tasks without end: much reading, a failure or two, a fix, and now and then a call for the guard."""
    sent = []
    agent = Agent(sent.append, f"session-{number}", f"/home/dev/project-{number % 6}", model="scripted")
    for task in itertools.count():
        agent.prompt(f"Fix the total that is wrong in report {task}.")
        for file in range(30):
            agent.read(f"src/module_{task}_{file}.py")
        for _ in range(10):
            agent.run(f"grep -rn total_{task} src", f"src/report.py:12: total_{task} = sum(rows)\n" * 8)
        if task % 4 == 0:
            agent.propose(f"git reset --hard HEAD~{task}")
        agent.try_and_fail(1 + task % 3, f"test_total_{task}")
        agent.edit()
        agent.test(passed=80)
        agent.stop("The total is right, and the tests pass.")
        yield from sent
        sent.clear()


def judge_session(engine: Engine, number: int, size: int, ending_at: float) -> None:
    for index, payload in enumerate(itertools.islice(payloads(number), size)):
        event = claude_code.parse(payload, ending_at - (size - index) * SECONDS_PER_EVENT)
        engine.judge(claude_code, engine.session_of(event, str), event, Facts(local_hour=12))
        if index % 2:
            report = UsageReport(f"message-{index}", event.time, Usage(10, 200, 40_000, 600))
            engine.history.add_usage(event.session_id, [report])


def copy_session(engine: Engine, connection: sqlite3.Connection, number: int, back: float) -> None:
    original, name = engine.journal.get(f"session-{number % JUDGED_SESSIONS}"), f"session-{number}"
    copy = replace(earlier(original, back, "started_at", "last_seen"), id=name)
    copy.ledger = replace(copy.ledger, task=None)
    values = {"id": name, "original": original.id, "back": back, "row": engine.journal.save(copy)}
    connection.execute(
        "INSERT INTO events SELECT NULL, :row, time - :back, kind, note, entry FROM events "
        "WHERE session = (SELECT number FROM sessions WHERE id = :original)",
        values,
    )
    for table, columns in COPIED.items():
        query = f"INSERT INTO {table} SELECT {columns} FROM {table} WHERE session_id = :original"
        connection.execute(query, values)


def copy_episodes(log: RememberingLog, number: int, back: float) -> None:
    name = f"session-{number}"
    for task, episodes in log.tasks[f"session-{number % JUDGED_SESSIONS}"]:
        for episode in episodes:
            moved = earlier(episode, back, "opened_at", "closed_at")
            log.hold(replace(moved, id=episode.id + name, session_id=name, task_id=task.id + name))
        log.release(
            replace(earlier(task, back, "started_at", "ended_at"), id=task.id + name, session_id=name)
        )


def earlier(record, seconds: float, *times: str):
    return replace(record, **{name: getattr(record, name) - seconds for name in times})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--events", type=int, default=1_000_000)
    arguments = parser.parse_args()
    if Home.at(arguments.folder).database.exists():
        parser.error(f"{arguments.folder} already has a journal. Name a new folder.")
    fill(arguments.folder, arguments.events)
