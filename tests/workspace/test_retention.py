import asyncio
import os
import time

import pytest

from metaygn_daemon.engine.snapshots import Snapshots
from metaygn_daemon.model.settings.snapshots import SnapshotSettings
from metaygn_daemon.workspace import retention
from tests.workspace.project import Folder

DAY = retention.DAY


@pytest.fixture
def days_ago(monkeypatch):
    real = time.time_ns
    return lambda days: monkeypatch.setattr(time, "time_ns", lambda: real() - int(days * DAY * 1e9))


def holds(home, data):
    """Random bytes do not compress, so they stand in the store as they are."""
    return any(data[:64] in path.read_bytes() for path in home.snapshots.glob("*/*"))


def test_old_history_goes_and_recent_history_still_works(home, start, folder, tmp_path, days_ago):
    old, kept = os.urandom(500), os.urandom(500)
    days_ago(20)
    agent, idle = start(folder), start(Folder(tmp_path / "idle"))
    agent.write("a.bin", old)
    agent.write("a.bin", kept)
    days_ago(0)
    agent.prompt()
    agent.write("a.bin", "new")
    assert holds(home, old)
    retention.sweep(home, SnapshotSettings(), time.time())
    assert not holds(home, old)
    assert not idle.workspace.store.exists()
    assert "expired" in agent.plan(to="start").gaps[0]
    assert agent.undo() == {}
    assert (folder.root / "a.bin").read_bytes() == kept
    idle.prompt()
    assert idle.news() == {}


def test_over_the_cap_the_oldest_history_goes_first(home, start, folder, days_ago):
    days_ago(5)
    agent = start(folder)
    for _ in range(5):
        agent.write("a.bin", os.urandom(1_000_000))
    agent.write("a.bin", "small")
    days_ago(2)
    call = agent.write("calc.py", "recent")
    days_ago(0)
    retention.sweep(home, SnapshotSettings(max_store_mb=3), time.time())
    assert retention.size(home) < 1_000_000
    assert agent.undo(call=call) == {}


def test_forgetting_one_session_leaves_the_others_undo(home, start, agent, folder, tmp_path):
    inside, outside = os.urandom(500), os.urandom(500)
    other = start(folder, "s2")
    other.write("calc.py", "other")
    agent.write("../outside.bin", outside)
    agent.write("a.bin", inside)
    agent.run("rm a.bin")
    assert holds(home, inside)
    assert retention.forget_session(home, agent.id)
    assert not holds(home, inside)
    assert not holds(home, outside)
    assert other.undo() == {}
    assert folder.text("calc.py").startswith("def")
    assert retention.forget_session(home, other.id)
    assert retention.size(home) == 0


def test_what_a_forgotten_session_wrote_is_not_kept_for_the_person_who_deleted_it(home, start, agent, folder):
    written = os.urandom(500)
    start(folder, "s2").write("calc.py", "other")
    agent.write("a.bin", written)
    (folder.root / "a.bin").unlink()

    assert asyncio.run(Snapshots(home, SnapshotSettings()).forget(agent.id, ""))

    assert not holds(home, written)
