"""Removed text is gone from the disk, or else the person is told where it still is."""

import json
import shlex
import sqlite3
from contextlib import ExitStack, closing

import pytest

from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.store.database import open_database
from tests.agent import Agent
from tests.store.test_keeping import solve
from tests.support import eventually

MARKER = "marker_of_it"


def holders(home):
    files = [path for path in home.data.rglob("*") if path.is_file()]
    return [path for path in files if MARKER.encode() in path.read_bytes()]


def record(run, tmp_path, *sessions):
    """Returns what `replay --record` printed."""
    payloads = []
    for session_id, project, fix in sessions:
        solve(Agent(payloads.append, session_id, project), fix)
    path = tmp_path / f"{sessions[0][0]}.jsonl"
    path.write_text("\n".join(map(json.dumps, payloads)))
    return run("replay", str(path), "--record")


def record_ids(run, tmp_path):
    run("export", "-o", str(tmp_path / "export.jsonl"))
    lines = map(json.loads, (tmp_path / "export.jsonl").read_text().splitlines())
    return {line["session_id"]: line["id"] for line in lines if line["record"] == "trajectory"}


def test_text_that_readers_keep_on_the_disk_is_reported_and_wiped_later(run, daemon, home, tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    Agent(daemon.hook, "other", project).prompt()
    agent = Agent(daemon.hook, "secret", project)
    agent.prompt(f"Fix {MARKER}.")
    solve(agent, f"return {MARKER}")
    eventually(lambda: daemon.get("/api/memory")["entries"])
    databases = [home.memory_database, home.database, *home.snapshots.glob("*/history.db")]

    with ExitStack() as stack:
        readers = [stack.enter_context(closing(sqlite3.connect(each))) for each in databases]
        for reader in readers:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM sqlite_schema").fetchone()

        said = run("forget", "secret", "--yes", status=1)

        assert "Forgot" not in said
        assert f"another program is reading {' and '.join(map(str, databases))}," in said
        assert Agent(daemon.hook, "next").prompt() == {}
        daemon.kill()
        for reader in readers:  # they stay open, or the last to leave would do the wiping
            reader.rollback()
        daemon.start()
        eventually(lambda: not any(home.data.rglob("*.unwiped")))
        assert holders(home) == []


def test_an_old_sqlite_is_named_before_anything_is_written(home, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))

    with pytest.raises(MetaygnError, match=r"needs 3\.35 or later"):
        open_database(home.database)
    assert not home.database.exists()


def test_a_restore_names_what_it_revives_and_a_removal_names_the_copies_that_it_left(
    run, daemon, home, tmp_path
):
    record(run, tmp_path, ("a", "/p/one", "1"), ("b", "/p/it's two", "2"), ("c", "/p/three", "3"))
    archive = str(tmp_path / "backup.tar.gz")
    run("backup", archive)
    record(run, tmp_path, ("later", "/p/one", f"return {MARKER}"))
    erased = record_ids(run, tmp_path)["c"]
    removals = [["forget", "--project", "/p/it's two"], ["forget", "a"], ["erase", erased]]
    for words in removals:
        assert "earlier copies" not in run(*words, "--yes")
    daemon.stop()

    advice = run("restore", archive).partition("To remove it again, run:\n")[2]

    assert [shlex.split(line)[1:] for line in advice.splitlines()] == removals
    daemon.start()
    eventually(lambda: list(home.data.glob("trajectories/diverged-*")))
    said = run("forget", "later", "--yes")
    assert holders(home)
    for path in holders(home):
        assert f"  {path}\n" in said or f"  {path.parent}\n" in said
    assert "metaygn.db.replaced-" in run("erase", erased)
    assert "Run: metaygn forget later" in record(run, tmp_path, ("later", "/p/one", "again"))

    run("backup", archive + ".new")
    daemon.stop()
    assert "brought back" not in run("restore", archive + ".new")
