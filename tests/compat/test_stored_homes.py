"""What each release stored opens, whole, in this one."""

import json
import shutil

import pytest

from metaygn_daemon.trajectories.entries import TRAJECTORY_VERSION
from tests.agent import Agent
from tests.compat.record_home import HOMES
from tests.support import Daemon, eventually, metaygn


@pytest.fixture(params=sorted(folder.name for folder in HOMES.iterdir()))
def stored(request):
    return HOMES / request.param


@pytest.fixture
def daemon(stored, home):
    shutil.copytree(stored, home.data)
    with Daemon(home) as running:
        yield running


def test_its_export_verifies_with_its_key(stored):
    done = metaygn("verify", stored / "export.jsonl", "--key", stored / "signing.pub")
    assert done.returncode == 0, done.stderr


def test_its_sessions_settings_lessons_and_memories_are_all_there(daemon):
    assert daemon.get("/api/sessions/solved")["event_count"] == 18
    entries = [event["entry"] for event in daemon.get("/api/sessions/solved/events")["events"]]
    said = [item["kind"] for entry in entries for item in entry["verdict"].get("interventions", ())]
    assert said == ["critique", "critique", "lock-in"]
    assert daemon.get("/api/sessions/unfinished")["goal"] == "Make division safe."
    rates = {group["name"]: group["cleared"] for group in daemon.get("/api/learning")["interventions"]}
    assert rates["lock-in"]["successes"] == 1

    agent = Agent(daemon.hook, "today")
    assert "Deploys go through CI." in str(agent.propose("make deploy"))
    assert agent.propose("git stash clear") == {}
    assert "[MetaYGN lesson]" in str(agent.test("test_add"))
    (found,) = daemon.get("/api/memory/search?q=locking")["results"]
    assert found["title"] == "Import deadlock"


def test_its_open_episodes_are_signed_with_its_key_into_a_log_that_extends_its_export(
    daemon, stored, tmp_path
):
    Agent(daemon.hook, "unfinished").send("SessionEnd")
    eventually(lambda: len(daemon.get("/api/trajectories")["trajectories"]) == 3)
    export = tmp_path / "today.jsonl"
    metaygn("export", "-o", export)
    done = metaygn("verify", export, "--key", stored / "signing.pub", "--extends", stored / "export.jsonl")
    assert done.returncode == 0, done.stderr
    records = [json.loads(line) for line in export.read_text().splitlines()]
    endings = [record["outcome"]["ending"] for record in records if record["record"] == "trajectory"]
    assert endings == ["fixed", "abandoned", "abandoned"]
    versions = [record["format_version"] for record in records if record["record"] == "trajectory"]
    first = json.loads((stored / "export.jsonl").read_text().splitlines()[0])
    assert (versions[0], versions[-1]) == (first["format_version"], TRAJECTORY_VERSION)
    assert len(metaygn("export", "--format", "dpo").stdout.splitlines()) == 2


def test_its_exported_memories_import(stored, home):
    home.data.mkdir()
    shutil.copy(stored / "config.toml", home.data)
    with Daemon(home) as daemon:
        metaygn("memory", "import", stored / "memory.jsonl").check_returncode()
        (entry,) = daemon.get("/api/memory")["entries"]
    assert (entry["title"], entry["type"], entry["tags"]) == ("Import deadlock", "bug", ["keep"])
