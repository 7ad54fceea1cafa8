"""What each release stored opens, whole, in this one."""

import json
import shutil

import pytest

from metaygn_daemon.trajectories.entries import TRAJECTORY_VERSION
from tests.agent import Agent
from tests.compat.record_home import DISK, HOMES, NOTES, NOTES_AFTER, NOTES_BEFORE, answers
from tests.own_disk import with_own_disk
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


def members(value, path=""):
    """The path of each member of a JSON value."""
    if isinstance(value, list):
        return {member for item in value for member in members(item, f"{path}[]")}
    if isinstance(value, dict):
        return {path}.union(*(members(item, f"{path}.{name}") for name, item in value.items()))
    return {path}


def messages(answers):
    verdicts = [event["entry"]["verdict"] for event in answers["/api/sessions/solved/events"]["events"]]
    return [(item["kind"], item["text"]) for verdict in verdicts for item in verdict.get("interventions", ())]


def successes(answers):
    return {each["name"]: each["cleared"]["successes"] for each in answers["/api/learning"]["interventions"]}


def test_its_sessions_settings_lessons_and_memories_are_all_there_in_the_json_that_it_gave(daemon, stored):
    then = json.loads((stored / "answers.json").read_text())
    now = answers(daemon, then)
    assert members(then) - members(now) == set()
    assert now["/api/sessions/solved"]["event_count"] == 18
    assert messages(now) == messages(then) != []
    assert successes(now).items() >= successes(then).items() > set()
    assert daemon.get("/api/sessions/unfinished")["goal"] == "Make division safe."

    agent = Agent(daemon.hook, "today")
    assert "Deploys go through CI." in str(agent.propose("make deploy"))
    assert agent.propose("git stash clear") == {}
    assert "[MetaYGN lesson]" in str(agent.test("test_add"))
    (found,) = now["/api/memory/search?q=locking"]["results"]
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
        entries = daemon.get("/api/memory")["entries"]
    assert len(entries) == len((stored / "memory.jsonl").read_text().splitlines())
    assert ("Import deadlock", "bug", ["keep"]) in [(e["title"], e["type"], e["tags"]) for e in entries]


@pytest.mark.parametrize("version", sorted(store.parent.name for store in HOMES.glob("*/snapshots")))
def test_its_snapshots_undo(version):
    with_own_disk(DISK, undo_on_the_disk, version, megabytes=500)


def undo_on_the_disk(disk, version):
    shutil.copytree(HOMES / version, f"{disk}/metaygn")
    NOTES.parent.mkdir()
    NOTES.write_text(NOTES_AFTER)
    done = metaygn("undo", "--yes", cwd=NOTES.parent, METAYGN_HOME=f"{disk}/metaygn")
    assert (done.returncode, NOTES.read_text()) == (0, NOTES_BEFORE), done.stderr
