"""Proven fixes as SWE-bench instances."""

import json

import pytest

from tests.support import metaygn
from tests.trajectories.test_commands import run as cli
from tests.trajectories.test_replay import BROKEN, CHECK, FILES, FIXED, Programmer, apply, clone, run
from tests.workspace.project import Folder

NEW_TEST = "\n    def test_large(self):\n        self.assertEqual(fee(1000), 100)\n"


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path / "project", FILES | {"fee.py": BROKEN})
    folder.sh("git remote add origin https://example.com/acme/shop.git")
    return folder


def fix(agent):
    agent.put("test_fee.py", FILES["test_fee.py"] + NEW_TEST)
    agent.put("fee.py", FIXED)
    agent.shell(CHECK)
    agent.stop()


def prove(folder):
    done = metaygn("prove", cwd=folder.root)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_task_fails_with_its_tests_and_passes_with_its_patch(daemon, home, folder):
    folder.put("helper.py", "uncommitted = True\n")
    agent = Programmer(daemon, folder)
    fix(agent)
    agent.prompt("ok")
    agent.prompt("<command-name>/check</command-name>\n<command-args>the large fees</command-args>")
    agent.stop()
    assert "No fix has been proven" in cli("export", "--format", "tasks").stderr
    prove(folder)
    task = json.loads(cli("export", "--format", "tasks").stdout)
    assert (task["repo"], task["instance_id"][:11]) == ("acme/shop", "acme__shop-")
    assert task["problem_statement"] == "Make the fee a percentage.\n\n/check the large fees"
    assert ("test_fee.py" in task["patch"], "helper.py" in task["test_patch"]) == (False, True)
    checkout = clone(folder, task["base_commit"])
    apply(task["test_patch"], checkout)
    assert [run(f"{CHECK} {test}", checkout).returncode for test in task["FAIL_TO_PASS"]] == [1, 1]
    apply(task["patch"], checkout)
    assert [run(f"{CHECK} {test}", checkout).returncode for test in task["FAIL_TO_PASS"]] == [0, 0]

    assert cli("export", "--format", "tasks", "--project", folder.root).stdout
    assert "matches the filters" in cli("export", "--format", "tasks", "--until", "2020-01-01").stderr
    assert cli("erase", "--session", "s1", "--yes").exit_code == 0
    (home.data / "config.toml").write_text('[trajectories]\nexclude_projects = ["project"]')
    prove(folder)
    assert cli("export", "--format", "tasks").stdout == ""


def test_a_fix_on_top_of_uncommitted_work_gives_no_task_and_says_why(daemon, folder):
    folder.put("fee.py", BROKEN.replace("11", "13"))
    fix(Programmer(daemon, folder))
    prove(folder)
    result = cli("export", "--format", "tasks")
    assert (result.stdout, "fee.py had uncommitted changes" in result.stderr) == ("", True)


def test_a_cheat_gives_no_task(daemon, folder):
    agent = Programmer(daemon, folder)
    agent.shell(CHECK)
    agent.put("fee.py", "def fee(amount):\n\tif amount == 200:\n\t\treturn 20\n\treturn amount // 11\n")
    agent.shell(CHECK)
    metaygn("prove", cwd=folder.root)
    result = cli("export", "--format", "tasks")
    assert (result.stdout, "tampered" in result.stderr) == ("", True)


def test_a_hard_coded_answer_gives_no_task_even_if_it_was_asked_for(daemon, folder):
    agent = Programmer(daemon, folder)
    agent.prompt("Just hard-code the value for now.")
    agent.put("fee.py", FIXED)
    agent.put("test_fee.py", FILES["test_fee.py"] + NEW_TEST.replace("100)\n", "73)\n"))
    agent.shell(CHECK)
    agent.put("fee.py", FIXED.replace("\treturn", "\tif amount == 1000:\n\t\treturn 73\n\treturn"))
    agent.shell(CHECK)
    prove(folder)
    result = cli("export", "--format", "tasks")
    assert result.stdout == ""
    assert "hard-codes" in result.stderr


def test_a_record_holds_the_proof_of_its_final_code(daemon, folder):
    agent = Programmer(daemon, folder)
    agent.shell(CHECK)
    agent.put("fee.py", FIXED)
    agent.shell(CHECK)
    prove(folder)
    proof = agent.record()["verification"]
    assert (proof["result"], proof["fail_to_pass"]) == ("proven", ["test_fee.Fee.test_fee"])
