"""A large synthetic team: how fast a search is, what a sync costs, and how much memory an export takes.

    python -m benchmarks.team FOLDER [search] [sync] [export]

It starts a PostgreSQL of its own in FOLDER, so one with pgvector must be on PATH. The first run fills it,
which takes a quarter of an hour, and later runs use it as it is. team_data.py says how the data is made.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from benchmarks import team_data
from benchmarks.team_data import REPOSITORIES, TOPICS, Language
from metaygn_daemon.memory.shapes import Record
from metaygn_daemon.memory.store import writing
from metaygn_daemon.model.settings import TrajectorySettings
from metaygn_daemon.store.lessons import Lessons
from metaygn_daemon.team import admin, search
from metaygn_daemon.team.client import open_client
from metaygn_daemon.team.embedding import halfvec
from metaygn_daemon.team.server import Server
from tests.support import METAYGN, Daemon, eventually
from tests.team.members import SHOP, Member
from tests.team.postgres import PASSWORD, Postgres, find_programs

ROLES = [f"member{number}" for number in range(1, 51)]
SETTINGS = {"shared_buffers": "3GB", "maintenance_work_mem": "3GB", "max_wal_size": "4GB"}


def build(postgres, language, passages, trajectories):
    postgres.add_roles("admin", *ROLES)
    postgres.add_database("team", owner="admin")
    with Server(postgres.url("admin", "team")) as server:
        admin.migrate(server)
    with postgres.connect("admin", "team") as db:
        team_data.add_machines(db, ROLES)
        team_data.add_documents(db, language, len(ROLES), passages)
        team_data.add_lessons(db, language, len(ROLES))
        team_data.add_trajectories(db, language, ROLES, trajectories)
        db.execute("VACUUM ANALYZE")


@contextmanager
def joined(postgres, role):
    """A real home, which has read the team's lessons and leaves afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        member = Member(postgres.url(role, "team"), Path(folder), None, None)
        member.home.settings_file.write_text("team.sync_seconds = 0")
        with open_client(member.home, TrajectorySettings()) as client:
            with Server(member.url) as server:
                client.join(server)
            try:
                member.first_sync = timed(client.sync, None)
                yield member, client
            finally:
                client.leave()


def timed(action, *arguments):
    """Milliseconds, and the result."""
    began = time.perf_counter()
    result = action(*arguments)
    return 1000 * (time.perf_counter() - began), result


def time_search(postgres, language, queries):
    """Through the daemon and its worker, with the real model embedding each query."""

    def query():
        return language.text(language.chance.randrange(TOPICS), 3, 3)

    def ask(daemon, project):
        return daemon.get("/api/team/search?" + urlencode({"q": query(), "project": project}))

    scopes = {
        "a project, in proportion to its size": language.repository,
        "the largest project (28%)": lambda: REPOSITORIES[0],
        "a middling project (5.6%)": lambda: REPOSITORIES[4],
        "the smallest project (1.4%)": lambda: REPOSITORIES[-1],
        "all projects": lambda: "",
    }
    with postgres.connect(database="team") as db:
        db.execute("CREATE EXTENSION IF NOT EXISTS pg_prewarm SCHEMA public")
        db.execute(
            "SELECT pg_prewarm(oid) FROM pg_class WHERE relkind IN ('r', 'i') "
            "AND relnamespace = 'metaygn'::regnamespace AND relname ~ '^(documents|passages)'"
        )
    with joined(postgres, ROLES[0]) as (member, _), Daemon(member.home) as daemon:
        eventually(lambda: ask(daemon, "")["semantic"])
        for name, project in scopes.items():
            answers = [timed(ask, daemon, project()) for _ in range(queries)]
            assert all(answer["semantic"] and len(answer["results"]) == 10 for _, answer in answers)
            cuts = statistics.quantiles([spent for spent, _ in answers], n=100)
            recall = _recall(member.url, language, [(query(), project() or None) for _ in range(20)])
            print(
                f"search, {name}: p50 {cuts[49]:.0f} ms, p95 {cuts[94]:.0f} ms; recall of HNSW {recall:.2f}"
            )


def _recall(url, language, questions):
    """The share of the ten nearest passages' documents that the index finds."""
    exact = (
        "SELECT document FROM passages WHERE repository = coalesce(%s, repository) "
        "ORDER BY embedding <#> %s::halfvec LIMIT 10"
    )
    shares, model = [], language.model
    with Server(url) as server:
        for text, repository in questions:
            meaning = search.Meaning(model.name, model.embedder.size, halfvec(model.embedder.query(text)), {})
            with server.transaction(read_only=True):
                best = {row.document for row in server.rows(exact, (repository, meaning.vector))}
                search.prefer_indexes(server)
                found = {row.id for row in search.nearest(server, meaning, repository, [], {})}
            shares.append(len(best & found) / len(best))
    return statistics.mean(shares)


def time_sync(postgres, language):
    """Each change is a lesson, a note of ten passages or a trajectory, in equal parts. None is embedded."""
    with joined(postgres, ROLES[0]) as (member, client), joined(postgres, ROLES[1]) as (_, teammate):
        spent, synced = member.first_sync
        print(f"first sync: {synced.received:,} lessons received in {spent:,.0f} ms")
        lookups = [timed(Lessons(client.state.db).best, str(member.project), "0" * 12)[0] for _ in range(101)]
        print(f"a hook's look among them: {statistics.median(lookups):.2f} ms")
        client.state.share(SHOP, trajectories=True)
        made = 0

        def sync_after(count):
            nonlocal made
            numbers, made = range(made, made + count), made + count
            member.record(*numbers)
            with member.database() as db, member.memory() as memory:
                for number in numbers:
                    Lessons(db).add("session", language.lesson(str(member.project), f"{number:012}"))
                    content = "\n\n".join(language.text(0, 2, 28) for _ in range(10))
                    note = Record(title=f"Note {number}", content=content, project=str(member.project))
                    writing.add(memory, writing.prepare(note), time.time())
            (sending, sent), (receiving, received) = timed(client.sync, None), timed(teammate.sync, None)
            assert (sent.sent, received.received) == (3 * count, count)
            return sending, receiving

        for bulk in 1, 1000:
            print(f"with {3 * bulk:,} more rows of its own, sent in {sync_after(bulk)[0]:,.0f} ms:")
            for count in 0, 1, 10:
                sending, receiving = map(
                    statistics.median, zip(*(sync_after(count) for _ in range(5)), strict=True)
                )
                print(f"  {3 * count} changes: {sending:,.0f} ms to send, {receiving:,.0f} ms to receive")


def measure_export(postgres):
    with joined(postgres, ROLES[0]) as (member, _):
        for form in "rl2f", "sft", "parquet":
            for roles in ROLES[:5], ROLES:
                with tempfile.TemporaryDirectory() as folder:
                    command = [METAYGN, "team", "export", "--format", form, "-o", f"{folder}/export"]
                    command += [f"--member={role}" for role in roles]
                    said, seconds, megabytes = _run_measured(command, member.home)
                print(f"export, {form}: {said} {seconds:.0f} s, at most {megabytes:.0f} MB")


def _run_measured(command, home):
    """In a small parent of its own, since a child's peak memory starts at its parent's."""
    parent = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    environment, began = os.environ | {"METAYGN_HOME": str(home.data)}, time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", parent, *command], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stderr.splitlines()[0], time.perf_counter() - began, int(done.stdout) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["search", "sync", "export"])
    parser.add_argument("--passages", type=int, default=500_000)
    parser.add_argument("--trajectories", type=int, default=200_000)
    parser.add_argument("--queries", type=int, default=200)
    options = parser.parse_args()
    programs = find_programs() or sys.exit("Put a PostgreSQL with pgvector on PATH.")
    os.environ["PGPASSWORD"] = PASSWORD
    options.folder.mkdir(exist_ok=True)
    is_new, language = not (options.folder / "data").exists(), Language()
    with Postgres(programs, options.folder, **SETTINGS) as postgres:
        if is_new:
            build(postgres, language, options.passages, options.trajectories)
        with postgres.connect("admin", "team") as db:
            for table in "documents", "passages", "lessons", "trajectories":
                query = f"SELECT count(*), pg_size_pretty(pg_total_relation_size('{table}')) FROM {table}"
                print("{1:,} {0}: {2}".format(table, *db.execute(query).fetchone()))
        language.chance.seed(2)
        if "search" in options.parts:
            time_search(postgres, language, options.queries)
        if "sync" in options.parts:
            time_sync(postgres, language)
        if "export" in options.parts:
            measure_export(postgres)


if __name__ == "__main__":
    main()
