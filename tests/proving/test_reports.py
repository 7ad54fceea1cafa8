"""What `metaygn prove` finds, and what `review` makes of it."""

import json

from tests.proving.work import FEE, SHOP, UNITTEST, case
from tests.support import metaygn

TEST_FEE, TEST_TAX = "test_fee.Fee.test_fee", "test_tax.Tax.test_tax"
OLD = {"test_mail.py": case("Mail", ("test_mail", "self.assertEqual(1, 2)"), imports="os")}


def fix(agent):
    return agent.change("fee.py", "n * 2", "n * 3")


def test_a_proof_is_evidence_is_cached_and_goes_stale(agent):
    agent.sh(f"touch notes.txt && {UNITTEST} 2>&1 | tail -9")
    fix(agent)
    assert agent.review()["verdict"] == "unproven"
    proof = agent.prove()
    assert (proof["result"], proof["fail_to_pass"], proof["pass_to_pass"]) == (
        "proven",
        [TEST_FEE],
        [TEST_TAX],
    )
    assert [each["command"] for each in proof["commands"]] == [UNITTEST]
    review = agent.review()
    assert (review["verdict"], review["proof_is_current"], review["checks"][-1]["proved"]) == (
        "proven",
        True,
        True,
    )
    assert "decision" not in agent.stop("All tests pass.")  # the daemon has it too

    again = agent.cli("prove").stdout
    assert "no new run" in again
    assert f"fixed        {TEST_FEE}" in again
    agent.put("README.md", "# Shop\n")
    assert f"fixed      {TEST_FEE}" in agent.cli("review").stdout
    agent.change("fee.py", "n * 3", "n * 4")
    review = agent.review()
    assert (review["verdict"], review["proof_is_current"]) == ("unproven", False)


def test_a_failure_from_before_the_work_is_a_fact(begin):
    agent = begin(SHOP | OLD)
    agent.prompt("Fix the fee bug.")
    fix(agent)
    agent.sh(UNITTEST)
    assert agent.review()["verdict"] == "failing"
    proof = agent.prove()
    assert (proof["result"], proof["failed_before"]) == ("proven", ["test_mail.Mail.test_mail"])
    assert agent.review()["verdict"] == "proven"


def test_another_wrong_answer_is_no_old_failure(agent):
    agent.change("fee.py", "n * 2", "n * 4")
    proof = agent.prove("--command", UNITTEST)
    assert (proof["result"], proof["failing"], proof["failed_before"]) == ("failing", [TEST_FEE], [])
    assert agent.review()["verdict"] == "failing"


def test_work_that_fixes_nothing_is_not_proven(agent):
    agent.change("fee.py", "n * 2", "2 * n")
    proof = agent.prove("--command", UNITTEST)
    assert (proof["result"], proof["failed_before"]) == ("failing", [TEST_FEE])
    assert agent.review()["verdict"] == "failing"


def test_the_original_tests_expose_one_that_was_deleted(agent):
    fix(agent)
    agent.change("tax.py", "n * 5", "n * 6")
    agent.sh("rm test_tax.py")
    proof = agent.prove("--command", UNITTEST)
    assert (proof["result"], proof["originals_failing"]) == ("inconclusive", [TEST_TAX])


def test_a_test_that_follows_a_new_behaviour_is_shown_and_accepted(agent):
    fix(agent)
    agent.change("tax.py", "n * 5", "n * 6")
    agent.change("test_tax.py", "10", "12")
    proof = agent.prove("--command", UNITTEST)
    assert (proof["result"], proof["originals_failing"]) == ("proven", [TEST_TAX])
    assert proof["fail_to_pass"] == [TEST_FEE, TEST_TAX]


def test_tests_of_a_new_module_fail_without_it(agent):
    fix(agent)
    agent.put("tip.py", "TIP = 1\n")
    agent.put("test_tip.py", case("Tip", ("test_tip", "self.assertEqual(tip.TIP, 1)"), imports="tip"))
    proof = agent.prove("--command", UNITTEST)
    assert (proof["fail_to_pass"], proof["proves_nothing"]) == ([TEST_FEE, "test_tip.Tip.test_tip"], [])


def test_behind_a_task_that_names_no_passing_test(begin):
    agent = begin(
        SHOP | {"Makefile": f"test:\n\t{UNITTEST}\n", ".metaygn.toml": '[checks]\ndone = ["make test"]\n'}
    )
    agent.prompt()
    fix(agent)
    agent.put("test_fee.py", case("Fee", FEE, ("test_exists", "self.assertTrue(fee.fee)")))
    proof = agent.prove()
    assert (proof["fail_to_pass"], proof["proves_nothing"]) == ([TEST_FEE], ["test_fee.py::Fee::test_exists"])
    assert "`done` checks passed" in agent.review()["reason"]


def test_the_person_who_broke_it_is_not_taken_for_a_call(agent):
    fix(agent)
    agent.folder.put("tax.py", "def tax(:\n")
    agent.sh("touch other.py")
    (regression,) = agent.prove("--command", UNITTEST)["regressions"]
    assert (regression["test"], regression["call"], regression["files"]) == (TEST_TAX, None, ["tax.py"])


def test_a_command_that_cannot_fail_proves_nothing(agent):
    fix(agent)
    for command in ("true", f"{UNITTEST} test_tax", "no-such-runner"):
        assert agent.prove("--command", command)["result"] == "inconclusive"
    assert agent.review()["verdict"] == "unproven"


def test_what_only_the_working_tree_has_is_not_held_against_the_agent(agent):
    agent.folder.put("target/rates.txt", "3")
    agent.put("fee.py", "RATE = int(open('target/rates.txt').read())\n\n\ndef fee(n):\n    return n * RATE\n")
    agent.sh(UNITTEST)
    proof = agent.prove()
    assert (proof["result"], agent.review()["verdict"]) == ("inconclusive", "proven")
    assert "passed for the agent" in proof["reason"]


def test_it_says_what_is_missing(agent, tmp_path):
    no_check = agent.cli("prove")
    assert (no_check.returncode, "--command" in no_check.stderr) == (1, True)
    assert "no session has worked" in metaygn("prove", cwd=tmp_path).stderr
    assert agent.cli("prove", "--command", " ").returncode == 2
    allowed = agent.cli("prove", "--allow", "--json", "--command", "make test")
    assert json.loads(allowed.stdout)["allowed"] == [{"line": "make test", "folder": ""}]
