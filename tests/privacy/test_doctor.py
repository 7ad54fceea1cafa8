"""`doctor --secrets`, on a home that was written before its secrets could be known."""

import json
import shutil

import pytest

from metaygn_daemon.model.settings import TrajectorySettings
from metaygn_daemon.store.backup import back_up
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.trajectories import open_trajectories
from tests.agent import Agent
from tests.privacy.ordinary_places import token, words
from tests.support import Daemon, eventually
from tests.trajectories.episodes import checked, exported, key_of, rows

SECRET = words()
LOGGED = token()
PRINTED = words()


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder, project = tmp_path_factory.mktemp("earlier"), tmp_path_factory.mktemp("shop")
    (folder / "config.toml").write_text('[memory]\nmodel = "none"\n')
    with Daemon(Home.at(folder)) as daemon:
        for session, word in (("leaky", SECRET), ("clean", "nothing")):
            agent = Agent(daemon.hook, session, project)
            agent.prompt(f"Fix the login, which refuses {word}.")
            agent.test("test_add", error=f"ValueError: {word}")
            agent.propose(f"git push --force origin main -o {word}")
            agent.run("./safe kv get db", f"login   {PRINTED}")
            agent.edit(new=f"return login('{word}')")
            agent.test()
            agent.stop()
            agent.send("SessionEnd")
        note = {
            "project": str(project),
            "title": "Login",
            "content": f"Use {SECRET}.",
            "tags": [SECRET, "db"],
        }
        daemon.post("/api/memory", note)
        assert daemon.get("/api/memory/search?q=login")["results"]
    with open_trajectories(daemon.home, TrajectorySettings()) as log:
        eventually(lambda: not log.waiting())
        log._connection.execute("UPDATE events SET entry = replace(entry, './safe', 'vault')")
    with daemon.home.log_file.open("a") as file:
        print(json.dumps({"event": f"DB_PW={LOGGED}"}), file=file)
    (project / ".env").write_text(f"COLOUR={SECRET}\n")
    return folder


@pytest.fixture
def earlier(written, tmp_path, monkeypatch):
    """The copy has trajectory files of its own, and erasure must not reach those of the original."""
    home = Home.at(shutil.copytree(written, tmp_path / "home"))
    with open_trajectories(home, TrajectorySettings()) as log:
        log._connection.execute("UPDATE trajectory_folders SET path = ?", (str(log.folder),))
    monkeypatch.setenv("METAYGN_HOME", str(home.data))
    monkeypatch.chdir(tmp_path)
    return home


def files_with_secrets(home):
    files = (path for path in home.data.rglob("*") if path.is_file() and home.snapshots not in path.parents)
    return {
        path.name
        for path in files
        if any(each.encode() in path.read_bytes() for each in (SECRET, LOGGED, PRINTED))
    }


def test_it_tells_where_they_are_and_changes_nothing(earlier, run):
    before = files_with_secrets(earlier)
    printed = run("doctor", "--secrets", status=1)
    assert "Found 3 secrets" in printed
    assert "Nothing was changed" in printed
    answer = run("doctor", "--secrets", "--json", status=1)
    assert json.loads(answer)["places"].keys() == {"journal", "lessons", "memory", "trajectories", "logs"}
    assert SECRET not in printed + answer
    assert LOGGED not in printed + answer
    assert files_with_secrets(earlier) == before >= {"metaygn.db", "daemon.log"}


def test_erasing_leaves_all_else_and_a_log_that_verifies(earlier, run):
    assert "Erased them" in run("doctor", "--secrets", "--yes")
    assert files_with_secrets(earlier) == set()
    assert "No secret was found" in run("doctor", "--secrets")
    with open_trajectories(earlier, TrajectorySettings()) as log:
        assert checked(exported(log), key_of(log)).ok
        assert {row["session_id"] for row in rows(log) if "session_id" in row} == {"clean"}
    with Daemon(earlier) as daemon:
        assert "refuses [REDACTED]" in run("show", "leaky")
        found = eventually(lambda: daemon.get("/api/memory/search?q=login&tag=db")["results"])
        assert daemon.get(f"/api/memory/{found[0]['id']}")["content"] == "Use [REDACTED]."


def test_copies_are_searched_and_left_alone(earlier, run, tmp_path):
    backup, export = tmp_path / "metaygn-20260101-000000.tar.gz", tmp_path / "export.jsonl"
    back_up(earlier, backup)
    with open_trajectories(earlier, TrajectorySettings()) as log:
        export.write_bytes(b"".join(exported(log)))
    replaced = shutil.copy(earlier.database, earlier.data / "metaygn.db.replaced-1")
    damaged = earlier.data / "metaygn.db.damaged-1"
    damaged.write_text("no database")
    before = backup.read_bytes()
    answer = json.loads(run("doctor", "--secrets", "--yes", "--json", str(export), status=1))
    places = {copy["path"]: copy["places"] for copy in answer["copies"]}
    assert places[str(backup)].keys() == {"journal", "lessons", "memory", "trajectories"}
    assert places[str(export)].keys() == {"trajectories"}
    assert places[str(replaced)]["journal"]
    assert places[str(damaged)] is None
    assert backup.read_bytes() == before


def test_a_new_home_is_clean(run):
    assert "No secret was found" in run("doctor", "--secrets")
