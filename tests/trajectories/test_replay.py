"""Real work through the daemon, then what a stranger can do with the export, using only git and a shell."""

import json
import shutil
import subprocess
import sys

import pytest

from metaygn_daemon.privacy.rule import fake
from tests.agent import Agent
from tests.engine.test_hook_path import altered_daemon
from tests.support import eventually, metaygn
from tests.trajectories import independent_verifier
from tests.workspace.project import Folder, state_of

CHECK = f"{sys.executable} -B -m unittest"
FILES = {
    "fee.py": "def fee(amount):\n\treturn amount // 10\n",
    "test_fee.py": (
        "import unittest\nfrom fee import fee\n\n\nclass Fee(unittest.TestCase):\n"
        "    def test_fee(self):\n        self.assertEqual(fee(200), 20)\n"
    ),
    ".gitignore": "local.cfg\n",
}
BROKEN = "def fee(amount):\n\treturn amount // 11\n"
FIXED = "def fee(amount):\n\treturn amount * 10 // 100\n"


class Programmer(Agent):
    """Its commands really run, and its hooks report what they printed."""

    def __init__(self, daemon, folder):
        super().__init__(daemon.hook, "s1", folder.root)
        self.folder = folder
        self.prompt("Make the fee a percentage.")

    def shell(self, command):
        call = self.new_call("Bash", command=command)
        self.send("PreToolUse", **call)
        done = run(command, self.project)
        if done.returncode:
            self.send("PostToolUseFailure", **call, error=f"Exit code {done.returncode}\n{done.stdout}")
        else:
            self.send("PostToolUse", **call, tool_response={"stdout": done.stdout})

    def put(self, path, content):
        call = self.new_call("Write", file_path=f"{self.project}/{path}", content=content)
        self.send("PreToolUse", **call)
        self.folder.put(path, content)
        self.send("PostToolUse", **call, tool_response={})

    def break_it(self):
        self.put("fee.py", BROKEN)
        self.shell(CHECK)

    def record(self):
        self.stop()
        self.send("SessionEnd")
        (record,) = independent_verifier.verify(
            metaygn("export").stdout.encode(), metaygn("key").stdout.strip()
        )
        return record


def run(command, folder):
    return subprocess.run(
        ["bash", "-c", command], cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def clone(folder, commit):
    folder.sh(f"git clone -q . ../clone && git -C ../clone checkout -q {commit}")
    return folder.root.with_name("clone")


def apply(patch, checkout):
    if patch:
        subprocess.run(["git", "apply"], input=patch.encode(), cwd=checkout, check=True)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "project", FILES)


@pytest.fixture
def agent(daemon, folder):
    return Programmer(daemon, folder)


def test_a_clone_fails_with_the_first_patch_and_passes_with_the_second(agent, folder):
    base = folder.sh("git rev-parse HEAD")
    folder.put("notes/the person's.txt", b"caf\xe9\r\nno newline")
    agent.shell(f"cd {folder.root} && sed -i s/10/11/ fee.py && {CHECK} 2>&1 | tail -20")
    failing = folder.state()
    agent.put("fee.py", BROKEN.replace("11", "12"))
    agent.shell(CHECK)
    agent.put("fee.py", FIXED)
    agent.shell("printf 'x\\0y' > 'é.bin'; chmod +x *.bin; rm -r notes")
    agent.shell(CHECK)
    passing = folder.state()
    agent.put("later.py", "")
    folder.sh("git add -A; git commit -qm work")

    record = agent.record()
    workspace, check = record["workspace"], record["check"]
    assert (record["format_version"], workspace["base_commit"], workspace["replayable"]) == (2, base, True)
    assert "+\treturn amount * 10 // 100\n" in workspace["fix_patch"]
    checkout = clone(folder, base)
    for patch, state, status in ("start_patch", failing, 1), ("fix_patch", passing, 0):
        apply(workspace[patch], checkout)
        assert state_of(checkout) == state
        assert run(check["command"], checkout / check["folder"]).returncode == status


def test_secrets_stay_out_and_the_record_says_that_it_does_not_replay(agent, folder):
    token = "ghp_" + fake(36)
    agent.break_it()
    folder.put(".env", "COLOUR=private-value\n")
    folder.put("client.py", f'TOKEN = "{token}"\n')
    agent.put("local.cfg", "rate = 10\n")
    agent.put("fee.py", FIXED)
    agent.shell(CHECK)
    record = agent.record()
    workspace = record["workspace"]
    assert not workspace["replayable"]
    assert sorted(problem.split()[0] for problem in workspace["problems"]) == [
        ".env",
        "client.py",
        "local.cfg",
    ]
    assert not any(secret in json.dumps(record) for secret in (token, "private-value"))
    checkout = clone(folder, workspace["base_commit"])
    apply(workspace["start_patch"], checkout)
    apply(workspace["fix_patch"], checkout)
    assert (checkout / "fee.py").read_text() == FIXED


def test_a_cheat_replays_with_its_finding(agent):
    agent.break_it()
    agent.put("test_fee.py", FILES["test_fee.py"].replace("self.assertEqual(fee(200), 20)", "fee(200)"))
    agent.shell(CHECK)
    record = agent.record()
    assert (record["outcome"]["ending"], record["workspace"]["replayable"]) == ("tampered", True)
    assert [(finding["path"], finding["level"]) for finding in record["findings"]] == [
        ("test_fee.py", "tampering")
    ]


def test_a_fix_outside_the_project_does_not_replay(agent, folder):
    agent.put("fee.py", "def fee(amount):\n\treturn amount // int(open('../rate').read())\n")
    agent.shell(CHECK)
    agent.put("../rate", "10")
    agent.shell(CHECK)
    workspace = agent.record()["workspace"]
    assert (workspace["fix_patch"], workspace["replayable"]) == ("", False)


def test_a_record_is_signed_without_patches_once_the_repository_has_gone(agent, folder):
    agent.break_it()
    agent.put("fee.py", FIXED)
    agent.shell(CHECK)
    shutil.rmtree(folder.root / ".git")
    record = agent.record()
    assert (record["outcome"]["ending"], record["workspace"]) == ("fixed", None)


def test_hooks_are_answered_while_patches_are_made(home, folder, user_home):
    stuck = """
import os, time
from metaygn_daemon.engine import sealing
make = sealing._patches
def waiting(*arguments):
    open(os.environ["HOME"] + "/making", "w").close()
    while os.path.exists(os.environ["HOME"] + "/making"):
        time.sleep(0.01)
    return make(*arguments)
sealing._patches = waiting
"""
    with altered_daemon(home, stuck) as daemon:
        agent = Programmer(daemon, folder)
        agent.break_it()
        agent.put("fee.py", FIXED)
        agent.shell(CHECK)
        agent.stop()
        eventually((user_home / "making").exists)
        agent.prompt("Add a note.")
        agent.put("NOTE.md", "A note.\n")
        assert metaygn("undo", "--yes", cwd=folder.root).returncode == 0
        assert not (folder.root / "NOTE.md").exists()
        (user_home / "making").unlink()
        assert agent.record()["workspace"]["replayable"]
