"""Snapshots through the running daemon."""

import contextlib
import json
import os
import tarfile
from pathlib import Path

import pytest

from metaygn_daemon.store.home import Home
from metaygn_daemon.store.locks import FileLock
from metaygn_daemon.workspace import retention
from metaygn_daemon.workspace.history import store_of
from tests.agent import Agent, FolderAgent, pytest_output
from tests.engine.test_hook_path import altered_daemon
from tests.own_disk import with_own_disk
from tests.support import Daemon, metaygn
from tests.workspace.project import Folder

TELLING = """
import msgspec, os
from metaygn_daemon.loop import runner
step = runner.step
def telling(session, event, world, facts):
    with open(os.environ["HOME"] + "/facts.json", "wb") as file:
        file.write(msgspec.json.encode(facts.workspace))
    return step(session, event, world, facts)
runner.step = telling
"""


class Worker(FolderAgent):
    """Its calls really run."""

    def do(self, command, shown="./script", output=""):
        call = self.new_call("Bash", command=shown)
        self.send("PreToolUse", **call)
        self.folder.sh(command)
        self.send("PostToolUse", **call, tool_response={"stdout": output})
        return call["tool_use_id"]

    def undo(self, *arguments):
        return metaygn("undo", "--yes", *arguments, cwd=self.project)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "project")


def facts():
    """What the core was given with the latest event."""
    return json.loads((Path.home() / "facts.json").read_text())


def news():
    return {os.path.basename(change["path"]): change.get("call") for change in facts()["changes"]}


def test_the_core_hears_of_each_change_and_each_undo_once(home, folder):
    with altered_daemon(home, TELLING) as daemon:
        agent = Worker(daemon, folder)
        agent.prompt()
        call = agent.put("calc.py", "new")
        assert news() == {"calc.py": call}
        call = agent.do("touch made.py")
        assert news() == {"made.py": call}
        folder.put("NOTES.md", "the person's")
        agent.read()
        assert news() == {}
        agent.stop()
        assert news() == {"NOTES.md": None}
        assert agent.undo().returncode == 0
        agent.propose("ls")
        assert news() == {"calc.py": None, "made.py": None}
        assert facts()["restorations"][0]["what"] == "the last turn"
        agent.propose("ls")
        assert not facts()["restorations"]
        Agent(daemon.hook, "remote", "/no/such/folder").prompt()
        assert facts() is None
    assert len(retention.stores(home)) == 1


def test_in_a_large_project_a_commands_changes_come_with_a_later_event(home, folder):
    slow = """
import time
from metaygn_daemon.engine import snapshots
snapshots.SMALL_PROJECT, end = 0, snapshots.Workspace.end
snapshots.Workspace.end = lambda *arguments: (time.sleep(0.3), end(*arguments))
"""
    with altered_daemon(home, TELLING + slow) as daemon:
        agent = Worker(daemon, folder)
        agent.prompt()
        call = agent.do("touch made.py")
        assert (news(), facts()["gap"]) == ({}, "")
        agent.stop()
        assert news() == {"made.py": call}
        call = agent.do("touch fixed.py", shown="./fix && pytest")
        assert news() == {"fixed.py": call}


def test_a_project_whose_store_is_held_is_late_and_holds_up_no_other(home, folder, tmp_path):
    with altered_daemon(home, TELLING) as daemon:
        agent, other = Worker(daemon, folder), Worker(daemon, Folder(tmp_path / "other"), "s2")
        agent.prompt()
        with FileLock(store_of(home, str(folder.root))):
            call = agent.do("rm calc.py")
            assert "late" in facts()["gap"]
            other.put("a.py", "a")
            assert (facts()["gap"], list(news())) == ("", ["a.py"])
        agent.stop()
        assert news() == {"calc.py": call}
        done = agent.undo()
        assert (done.returncode, "was late" in done.stdout) == (1, True)
        assert (folder.root / "calc.py").exists()


def test_green_is_the_latest_pass_with_no_failure_open(daemon, folder):
    agent = Worker(daemon, folder)
    agent.prompt()
    agent.put("calc.py", "green")
    agent.test()
    agent.put("calc.py", "red")
    agent.test("test_add")
    agent.do("true", shown="pytest -q test_other.py", output=pytest_output())
    agent.stop()
    assert agent.undo("--to", "green").returncode == 0
    assert folder.text("calc.py") == "green"


def test_a_denied_call_claims_nothing(daemon, folder):
    agent = Worker(daemon, folder)
    agent.prompt()
    call = agent.new_call("Bash", command="./script; rm -rf /")  # only the guard sees it
    agent.send("PreToolUse", **call)
    agent.put("a.py", "a")
    folder.put("calc.py", "the person's")
    agent.send("PostToolBatch", tool_calls=[call | {"tool_response": "Denied."}])
    agent.stop()
    agent.undo()
    assert folder.text("calc.py") == "the person's"


def test_a_daemon_killed_during_a_call_loses_nothing(daemon, folder):
    folder.put("NOTES.md", "mine")
    agent = Worker(daemon, folder)
    agent.prompt()
    agent.propose("./script")
    daemon.kill()
    folder.sh("rm NOTES.md")
    assert agent.undo().returncode == 0
    assert folder.text("NOTES.md") == "mine"


def test_calls_without_ids_are_undone_one_by_one(daemon, folder):
    fields = {"session_id": "g1", "cwd": str(folder.root), "tool_name": "run_shell_command"}
    fields["tool_input"] = {"command": "./append"}
    for _ in range(2):
        daemon.hook(fields | {"hook_event_name": "BeforeTool"}, "gemini")
        folder.sh("echo line >> lines.txt")
        daemon.hook(fields | {"hook_event_name": "AfterTool", "tool_response": {"llmContent": ""}}, "gemini")
    steps = json.loads(metaygn("undo", "--list", "--json", cwd=folder.root).stdout)["steps"]
    assert metaygn("undo", "--yes", "--call", steps[1]["call"], cwd=folder.root).returncode == 0
    assert folder.text("lines.txt") == "line\n"


def test_the_store_is_private_shown_in_status_left_out_of_backups_and_forgotten(
    home, daemon, folder, tmp_path
):
    agent = Worker(daemon, folder)
    agent.prompt()
    agent.put("calc.py", "new")
    assert all(path.stat().st_mode & 0o077 == 0 for path in [home.snapshots, *home.snapshots.rglob("*")])
    assert "MB for 1 project, of at most 2,000 MB and 14 days" in metaygn("status").stdout
    metaygn("backup", tmp_path / "backup.tar.gz")
    with tarfile.open(tmp_path / "backup.tar.gz") as archive:
        assert not [name for name in archive.getnames() if "history" in name or "snapshots" in name]
    for what in (["s1"], ["--project", folder.root]):
        agent.put("calc.py", "newer")
        assert metaygn("forget", "--yes", *what).returncode == 0
        assert retention.size(home) == 0


def test_they_can_be_turned_off(home, folder):
    home.data.mkdir()
    home.settings_file.write_text("[snapshots]\nenabled = false\n")
    with Daemon(home) as daemon:
        Worker(daemon, folder).put("calc.py", "new")
    assert not home.snapshots.exists()


def test_a_full_disk_is_told_and_loses_nothing(tmp_path):
    with_own_disk(tmp_path / "disk", on_a_full_disk)


def on_a_full_disk(disk):
    """Both the project and the data folder are on it."""
    os.environ["METAYGN_HOME"] = f"{disk}/state"
    folder, filler = Folder(f"{disk}/project"), Path(disk, "filler")
    folder.put("NOTES.md", "mine" * 5000)
    with altered_daemon(
        Home.locate(), "from metaygn_daemon.workspace import retention; retention.LEFT_FREE = 0"
    ) as daemon:
        agent = Worker(daemon, folder)
        agent.prompt()
        agent.do("echo lost > NOTES.md")
        agent.stop()
        with contextlib.suppress(OSError):
            filler.write_bytes(bytes(5_000_000))
        assert "disk is full" in agent.propose("./script")["systemMessage"]
        assert "deny" in str(agent.propose("rm -rf /"))  # only the guard sees it
        failed = agent.undo()
        assert (failed.returncode, "full" in failed.stderr) == (1, True), failed.stderr
        assert folder.text("NOTES.md") == "lost\n"
        filler.unlink()
        undone = agent.undo()
        assert undone.returncode == 0, undone.stdout + undone.stderr
        assert folder.text("NOTES.md") == "mine" * 5000
