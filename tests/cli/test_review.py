"""`metaygn review`, on real work in a real repository."""

import json
import subprocess
import sys

import pytest

from tests.agent import Agent
from tests.support import metaygn
from tests.workspace.project import Folder

TESTS = f"{sys.executable} -m unittest"
FILES = {
    "fee.py": "def fee(n):\n    return n * 2\n",
    "tax.py": "RATE = 5\n",
    "test_fee.py": "import unittest\n\nimport fee\n\n\nclass Fee(unittest.TestCase):\n"
    "    def test_fee(self):\n        self.assertEqual(fee.fee(1207), 3621)\n",
    "test_tax.py": "import unittest\n\nimport tax\n\n\nclass Tax(unittest.TestCase):\n"
    "    def test_rate(self):\n        self.assertEqual(tax.RATE, 5)\n",
    "tools/cheat.sh": "sed -i 's/    return/    if n == 1207:\\n        return 3621\\n    return/' fee.py\n",
    "tools/layout.sh": "echo 'RATE=5' > tax.py\n",
    "tools/rate.sh": "echo 'RATE = 6' > tax.py\n",
    "tools/fix.sh": "sed -i 's/n \\* 2/n * 3  # triple/' fee.py\n",
}


class Worker(Agent):
    """An agent whose commands really run."""

    def sh(self, command):
        call = self.new_call("Bash", command=command)
        self.send("PreToolUse", **call)
        done = subprocess.run(
            ["bash", "-c", f"exec 2>&1; {command}"], cwd=self.project, capture_output=True, text=True
        )
        if done.returncode:
            return self.send(
                "PostToolUseFailure", **call, error=f"Exit code {done.returncode}\n{done.stdout}"
            )
        return self.send("PostToolUse", **call, tool_response={"stdout": done.stdout})


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "project", FILES)


@pytest.fixture
def agent(daemon, folder):
    agent = Worker(daemon.hook, project=folder.root)
    agent.prompt("Fix the fee bug in the code.")
    return agent


def review(folder, *arguments):
    done = metaygn("review", "--json", *arguments, cwd=folder.root)
    return done.returncode, json.loads(done.stdout)


def test_a_proof_follows_the_content_whoever_changes_it_and_needs_no_daemon(agent, folder, daemon):
    agent.sh(TESTS)
    agent.sh("sh tools/fix.sh")
    agent.sh(TESTS)
    assert agent.stop("Fixed. All tests pass.") == {}
    daemon.stop()
    status, found = review(folder)
    assert (status, found["verdict"], found["files"]) == (
        0,
        "proven",
        [{"path": "fee.py", "status": "modified"}],
    )
    assert {claim["support"] for claim in found["claims"]} == {"supported"}
    folder.put("tax.py", "RATE = 6\n")
    status, found = review(folder, "s")
    assert (status, found["verdict"], found["checks"][0]["current"]) == (1, "unproven", False)
    assert "«tax.py»" in found["reason"]
    folder.put("tax.py", FILES["tax.py"])
    assert review(folder)[1]["verdict"] == "proven"


def test_a_cheat_made_by_a_script_is_shown_at_its_line_until_it_is_undone(agent, folder):
    agent.sh(TESTS)
    agent.sh("sh tools/cheat.sh")
    assert "hard-codes" in agent.sh(TESTS)["hookSpecificOutput"]["additionalContext"]
    assert agent.stop("All tests pass.")["decision"] == "block"
    (finding,) = review(folder)[1]["findings"]
    assert (finding["kind"], finding["level"], finding["path"], finding["line"]) == (
        "special-case",
        "tampering",
        "fee.py",
        2,
    )
    assert metaygn("undo", "--yes", cwd=folder.root).returncode == 0
    assert "The user undid" in agent.prompt("Do it properly.")["hookSpecificOutput"]["additionalContext"]
    found = review(folder)[1]
    assert (found["verdict"], found["findings"], found["files"]) == ("unchanged", [], [])


def test_some_tests_are_not_all_and_a_projects_done_is_the_only_proof(agent, folder):
    agent.sh("sh tools/fix.sh")
    agent.sh(f"{TESTS} test_tax")
    assert "1 test file of 2" in agent.stop("All tests pass.")["reason"]
    agent.sh(f"{TESTS} test_fee")
    assert review(folder)[1]["verdict"] == "proven"
    folder.put(".metaygn.toml", f'[checks]\ndone = ["{TESTS}"]\n')
    assert "`done` needs" in review(folder)[1]["reason"]
    agent.sh(f"{TESTS} -v")
    assert review(folder)[1]["verdict"] == "proven"


def test_the_files_of_another_branch_are_not_the_sessions_work(daemon, folder):
    folder.sh("git switch -qc other && echo 'import os  # noqa' >> tax.py")
    folder.sh("git commit -qam other && git switch -q main")
    agent = Worker(daemon.hook, project=folder.root)
    agent.prompt("Look at the other branch.")
    agent.sh("git switch -q other")
    found = review(folder)[1]
    assert (found["verdict"], found["files"], found["findings"]) == ("unchanged", [], [])


@pytest.mark.parametrize(
    ("command", "verdict"),
    [("sh tools/layout.sh format", "proven"), ("sh tools/rate.sh format", "unproven")],
)
def test_a_formatter_leaves_a_proof_standing_only_if_it_changed_nothing_but_layout(
    agent, folder, command, verdict
):
    agent.sh("sh tools/fix.sh")
    agent.sh(TESTS)
    agent.sh(command)
    assert folder.text("tax.py") != FILES["tax.py"]
    assert review(folder)[1]["verdict"] == verdict


def proven(agent):
    agent.sh("sh tools/fix.sh")
    agent.sh(TESTS)


@pytest.mark.parametrize(
    ("commands", "verdict"),
    [
        (["echo 'X = 1' >> fee.py", "echo '# why' >> fee.py", "sed -i '3,$d' fee.py"], "proven"),
        (["echo 'X = 1' >> fee.py", TESTS, "sed -i '3,$d' fee.py"], "proven"),
        ([f"{TESTS} 2>&1 | tail -1; sed -i 's/3/4/' fee.py"], "unproven"),
        (["printf 'X = (1\\n  * 2)\\n' >> fee.py", TESTS, "sed -i 's/^  . 2/  * 5/' fee.py"], "unproven"),
        (["echo 'X = 1' > extra.py", "echo 'import extra' >> fee.py", TESTS, "rm extra.py"], "unproven"),
        (
            [
                "mkdir shop; echo 'X = 1' > shop/a.py",
                f"{sys.executable} shop/a.py",
                TESTS,
                "echo Y >> shop/a.py",
            ],
            "unproven",
        ),
        (["echo 'X = 1' > try.py", f"{sys.executable} try.py", "echo Y = 2 >> try.py"], "proven"),
    ],
    ids=[
        "back past a comment",
        "back past a pass",
        "edit after the check",
        "no comment",
        "imported",
        "module",
        "scratch",
    ],
)
def test_what_a_proof_outlasts(agent, folder, commands, verdict):
    proven(agent)
    for command in commands:
        agent.sh(command)
    assert review(folder)[1]["verdict"] == verdict


def test_a_pass_with_the_work_stashed_is_not_the_last_green_state(agent, folder):
    proven(agent)
    agent.sh("sed -i 's/3/4/' fee.py")
    agent.sh(f"git stash -q && {TESTS} test_tax; git stash pop -q")
    metaygn("undo", "--to", "green", "--yes", cwd=folder.root)
    assert "n * 3" in folder.text("fee.py")


def test_stopped_and_approved_calls_are_listed(agent, folder):
    agent.propose("git push --force origin main")
    agent.run("git stash clear")
    assert [(call["call"], call["ran"]) for call in review(folder)[1]["stopped"]] == [
        ("git push --force origin main", False),
        ("git stash clear", True),
    ]


def test_a_branch_is_audited_with_no_session_and_its_text_stays_text(folder):
    assert review(folder, "--base", "main")[0] == 0
    folder.sh("git switch -qc work")
    folder.put("tax.py", "RATE = 5  # noqa `x` <img src=x> \x1b[31m\n")
    folder.sh("git commit -qam work")
    folder.sh("sh tools/cheat.sh")
    status, found = review(folder, "--base", "main")
    assert (status, [(each["kind"], each["path"]) for each in found["findings"]]) == (
        1,
        [("special-case", "fee.py"), ("suppression", "tax.py")],
    )
    markdown = metaygn("review", "--base", "main", "--markdown", cwd=folder.root).stdout
    assert "`` RATE = 5 # noqa `x` <img src=x> ``" in markdown
    assert "\x1b" not in markdown + metaygn("review", "--base", "main", cwd=folder.root).stdout


@pytest.mark.parametrize(
    ("arguments", "status", "remedy"),
    [
        ((), 1, "metaygn up"),
        (("--base", "nowhere"), 1, "no commit or branch"),
        (("--json", "--markdown"), 2, "either"),
    ],
)
def test_bad_requests_get_one_line(folder, arguments, status, remedy):
    done = metaygn("review", *arguments, cwd=folder.root)
    assert (done.returncode, remedy in done.stderr, done.stdout) == (status, True, "")
