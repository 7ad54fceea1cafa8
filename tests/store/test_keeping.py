"""Retention, forgetting, backing up and restoring."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from metaygn_daemon.store.database import checkpoint, open_database
from tests.agent import Agent
from tests.support import Daemon, eventually, metaygn


def solve(agent, fix="return a + b"):
    agent.prompt()
    agent.test("test_add")
    agent.edit(new=fix)
    agent.test()
    agent.stop()


def session_ids(daemon):
    return {session["id"] for session in daemon.get("/api/sessions")["sessions"]}


def test_retention_removes_old_sessions_but_not_their_trajectories_or_lessons(home, tmp_path):
    payloads = []
    for number in range(25):
        days_ago = 10 if number == 1 else 100
        solve(Agent(payloads.append, f"old{number}", timestamp=time.time() - days_ago * 86_400))
    (tmp_path / "old.jsonl").write_text("\n".join(map(json.dumps, payloads)))
    metaygn("replay", tmp_path / "old.jsonl", "--record")
    with Daemon(home) as daemon:
        eventually(lambda: len(session_ids(daemon)) == 21)
        assert {"old0", "old1", "old4", "old5"} & session_ids(daemon) == {"old1", "old5"}
        assert "lesson" in str(Agent(daemon.hook, "new").test("test_add"))
    assert metaygn("export").stdout.count('"record":"trajectory"') == 25


def test_forgetting_a_session_or_a_project_leaves_no_byte_of_it_and_the_log_still_verifies(daemon):
    for name, project in [("a", "/p/one"), ("b", "/p/one"), ("c", "/p/two"), ("d", "/p/three")]:
        solve(Agent(daemon.hook, name, project), f"return marker_of_{name}")
    eventually(lambda: len(daemon.get("/api/trajectories")["trajectories"]) == 4)
    assert metaygn("forget", "c", stdin="n\n").returncode == 1
    assert metaygn("forget", "c", "--yes").stdout == "Forgot 1 session, 1 trajectory and 2 memories.\n"
    assert json.loads(metaygn("forget", "--project", "/p/one", "--yes", "--json").stdout)["sessions"] == 2
    assert session_ids(daemon) == {"d"}
    stored = b"".join(path.read_bytes() for path in daemon.home.data.rglob("*") if path.is_file())
    assert [name for name in "abcd" if f"marker_of_{name}".encode() in stored] == ["d"]
    assert metaygn("verify", "-", stdin=metaygn("export").stdout).returncode == 0
    assert "gives whole ids" in metaygn("forget", "c", "--yes").stderr
    assert metaygn("forget", "--project", "/p/one", "--yes").stderr.endswith("the project /p/one.\n")


def test_a_backup_taken_under_load_restores_into_another_home(daemon, tmp_path):
    solve(Agent(daemon.hook, "kept"))
    daemon.home.settings_file.write_text("[budget]\nminutes = 30\n")
    key, done = metaygn("key").stdout.strip(), threading.Event()

    def keep_busy():
        agent = Agent(daemon.hook, "busy")
        while not done.wait(0.005):
            agent.read()

    writer = threading.Thread(target=keep_busy)
    writer.start()
    archive = metaygn("backup", tmp_path).stdout.strip()
    done.set()
    writer.join()

    elsewhere = {"METAYGN_HOME": str(tmp_path / "restored")}
    assert metaygn("restore", archive, **elsewhere).returncode == 0
    export = metaygn("export", **elsewhere).stdout
    assert '"session_id":"kept"' in export
    assert metaygn("verify", "-", "--key", key, stdin=export).returncode == 0
    assert (tmp_path / "restored/config.toml").read_text() == "[budget]\nminutes = 30\n"
    assert "metaygn.db.replaced-" in metaygn("restore", archive, **elsewhere).stdout


def test_a_cut_off_backup_changes_nothing(home, tmp_path):
    metaygn("policy", "freeze")
    archive = tmp_path / "backup.tar.gz"
    metaygn("backup", archive)
    assert "exists" in metaygn("backup", archive).stderr
    archive.write_bytes(archive.read_bytes()[:-600])
    before = home.database.read_bytes()
    done = metaygn("restore", archive)
    assert (done.returncode, "Nothing was changed" in done.stderr) == (1, True)
    assert home.database.read_bytes() == before


def test_a_checkpoint_from_another_thread_puts_the_log_into_the_database(home):
    with closing(open_database(home.database)) as connection:
        connection.execute("INSERT INTO tasks VALUES ('checkpointed-task', 's', 'p', 'bugfix', 1, 0)")
        assert b"checkpointed-task" not in home.database.read_bytes()
        with ThreadPoolExecutor() as pool:
            pool.submit(checkpoint, home.database).result()
        assert b"checkpointed-task" in home.database.read_bytes()
