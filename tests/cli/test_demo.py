from metaygn_daemon.store.database import open_database
from tests.support import eventually, metaygn


def test_the_demo_shows_each_kind_of_verdict_and_leaves_only_marked_records(daemon):
    text = metaygn("demo").stdout
    for part in (
        "hidden-failure",
        "stop refused",
        "git.discard",
        "[MetaYGN critique]",
        "lock-in",
        "no objection",
        "NOTES.md is gone",
        "NOTES.md is there",
    ):
        assert part in text
    assert not list(daemon.home.snapshots.iterdir())
    eventually(lambda: daemon.get("/api/trajectories")["trajectories"])

    assert metaygn("verify", "-", stdin=metaygn("export", "--demo").stdout).returncode == 0
    assert '"record":"trajectory"' not in metaygn("export").stdout
    assert metaygn("export", "--format", "sft").stdout == ""
    assert daemon.get("/api/status")["sessions"] == 0
    assert daemon.get("/api/learning")["interventions"] == []
    connection = open_database(daemon.home.database)
    for table in ("lessons", "tasks", "stopped_calls"):
        assert connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0] == 0
    connection.close()
