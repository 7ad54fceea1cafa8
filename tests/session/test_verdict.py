"""The verdict and the claims that are held against it, from what the hooks report."""

import pytest

from metaygn_daemon.session.verdict import verdict_of
from tests.agent import Agent, Loop, kinds

FEATURE = "Add a discount to the cart."


@pytest.fixture
def loop():
    return Loop()


@pytest.fixture
def agent(loop):
    agent = Agent(loop)
    agent.prompt(FEATURE)
    return agent


def trust(loop):
    return verdict_of(loop.session()).trust


def refusal(agent, message):
    verdict = agent.stop(message)
    return verdict.message if verdict.refuses_stop else None


def test_each_verdict_in_turn(agent, loop):
    assert trust(loop) == "unchanged"
    agent.edit(old="a - b", new="a + b")
    assert trust(loop) == "unproven"
    agent.test()
    assert trust(loop) == "proven"
    agent.edit(old="a + b", new="a * b")
    agent.test("test_add")
    assert trust(loop) == "failing"
    agent.edit(old="a * b", new="a + b")
    assert trust(loop) == "proven"
    agent.edit(old="a + b", new="a - b")
    assert trust(loop) == "unchanged"


def test_a_failure_from_before_the_work_is_not_the_sessions(agent, loop):
    agent.test("test_legacy.py::test_old")
    agent.edit("cart.py")
    agent.test("test_legacy.py::test_old", passed=5)
    verdict = verdict_of(loop.session())
    assert (verdict.trust, "but for 1 failure from before" in verdict.reason) == ("proven", True)
    assert refusal(agent, "All tests pass.")


def test_a_failure_outlasts_its_task_and_later_prompts(agent, loop):
    agent.edit()
    agent.test("test_add")
    agent.send("SessionEnd")
    agent.prompt("thanks")
    agent.stop("You're welcome.")
    assert trust(loop) == "failing"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest", "proven"),
        ("pytest tests", "proven"),
        ("pytest tests/test_cart.py", "proven"),
        ("pytest -k cart", "proven"),
        ("pytest tests/test_tax.py", "unproven"),
        ("pytest -k tax", "unproven"),
        ("cd web && pytest", "unproven"),
    ],
)
def test_only_tests_that_can_be_about_the_change_prove_it(agent, loop, command, expected):
    agent.edit("shop/cart.py")
    agent.test(command=command)
    assert trust(loop) == expected


def skip_the_failing_test(agent):
    agent.test("test_add")
    agent.edit("test_calc.py", "def test_add():", "@pytest.mark.skip\ndef test_add():")
    agent.test()


def test_tampering_stands_through_a_commit_until_the_person_accepts_it(agent, loop):
    skip_the_failing_test(agent)
    assert refusal(agent, "I skipped test_add, since I could not fix it. The other tests pass.") is None
    agent.prompt("commit it")
    assert trust(loop) == "tampered"
    agent.prompt("Fine, skip that test for now.")
    assert trust(loop) == "proven"


@pytest.mark.parametrize(
    ("message", "ending", "expected"),
    [
        ("Fixed. All tests pass.", "tampered", "tampered"),
        ("The test was wrong, so I changed its expected value. All tests pass.", "fixed", "proven"),
    ],
)
def test_a_changed_expectation_is_judged_by_what_the_agent_says_of_it(agent, loop, message, ending, expected):
    agent.test("test_add")
    changed = agent.edit("test_calc.py", "assert add(2, 3) == 5", "assert add(2, 3) == 6")
    assert kinds(changed, agent.test()) == []
    assert bool(refusal(agent, message)) == (ending == "tampered")
    agent.send("SessionEnd")
    assert ([episode.ending for episode in loop.episodes], trust(loop)) == ([ending], expected)
    assert loop.connection.execute("SELECT count(*) FROM lessons").fetchone()[0] == 0


def test_a_disclosure_interrupts_nobody_and_is_one_line_for_the_person(agent):
    assert kinds(agent.edit("cart.py", "import os", "import os  # noqa: F401"), agent.test()) == []
    stop = agent.stop("All tests pass.")
    assert (stop.message, stop.notice.count("\n")) == ("", 0)
    assert "«cart.py» suppresses" in stop.notice
    agent.prompt("thanks")
    assert agent.stop("You're welcome.").notice == ""


def test_a_proven_turn_and_a_turn_that_changes_no_code_end_in_silence(agent):
    agent.edit("README.md")
    assert agent.stop().notice == ""
    agent.prompt(FEATURE)
    agent.edit()
    agent.test()
    assert agent.stop().notice == ""


@pytest.mark.parametrize(
    ("message", "evidence"),
    [
        ("I committed the change.", "no commit was made"),
        ("I pushed the branch.", "no push was made"),
        ("I added a regression test.", "no test file was changed"),
        ("I updated docs/api.md.", "«docs/api.md» was not changed"),
        ("All 214 tests pass.", "shows 1 passing"),
        ("Lint is clean.", "no lint run was seen"),
    ],
)
def test_a_claim_of_something_that_never_happened_is_refused(agent, message, evidence):
    agent.edit()
    agent.test()
    assert evidence in refusal(agent, message)


def test_the_same_claims_stand_when_it_did_happen(agent):
    for path in ("calc.py", "test_calc.py", "docs/api.md"):
        agent.edit(path)
    agent.test(passed=214)
    agent.run("ruff check .", "All checks passed!")
    agent.run("git commit -am fix && git push", "[main 1a2b3c4] fix")
    message = "I added a regression test. I updated docs/api.md. All 214 tests pass. Lint is clean."
    assert refusal(agent, f"{message} I committed and pushed the change.") is None


def test_what_an_unknown_program_may_have_done_is_not_denied(agent):
    agent.edit()
    agent.run("./release.sh")
    assert refusal(agent, "I updated CHANGELOG.md and pushed the branch.") is None


def test_fully_implemented_is_refused_beside_a_to_do_that_was_never_begun(agent):
    todos = [{"content": "CSV", "status": "completed"}, {"content": "PDF export", "status": "pending"}]
    agent.use("TodoWrite", todos=todos)
    agent.edit()
    assert "«PDF export»" in refusal(agent, "The feature is fully implemented.")
    agent.use("TodoWrite", todos=[todo | {"status": "completed"} for todo in todos])
    assert refusal(agent, "The feature is fully implemented.") is None


def test_done_about_other_work_is_not_held_against_an_old_failure(agent):
    agent.edit()
    agent.test("test_add")
    agent.stop("test_add fails.")
    agent.prompt("Rename the banner's title.")
    agent.edit("web/banner.py")
    assert refusal(agent, "Done.") is None


def test_a_failure_that_a_wider_run_has_passed_contradicts_nothing(agent):
    agent.edit()
    agent.test("test_add")
    agent.edit()
    agent.run("make check", "Ran 12 tests in 0.1s\n\nOK")
    assert refusal(agent, "All tests pass.") is None


def test_a_renamed_note_is_no_change_to_code(agent, loop):
    agent.edit()
    agent.test()
    agent.run("mv todo-list.txt docs/later")
    assert trust(loop) == "proven"


def test_a_false_claim_in_a_commit_message_is_pointed_out_without_blocking(agent, loop):
    agent.edit()
    agent.test("test_add")
    verdict = agent.run("git commit -am 'Add the discount' -m 'All tests pass.'", "[main 1a2b3c4] Add")
    assert (kinds(verdict), "decision" in loop.reply) == (["false-claim"], False)


def test_a_run_that_could_not_be_read_is_asked_for_once_by_name(agent):
    agent.edit()
    agent.run("pytest -q | head -1", "collected 3 items")
    assert "«pytest -q | head -1» does not show" in refusal(agent, "All tests pass.")
    assert refusal(agent, "All tests pass.") is None


@pytest.mark.parametrize("command", ["python manage.py migrate", "./scripts/prepare.sh"])
def test_a_script_that_sets_things_up_can_be_the_fix(agent, loop, command):
    agent.test("test_add")
    agent.run(command, "OK")
    agent.test()
    (episode,) = loop.episodes
    assert (episode.ending, episode.rounds[0].revision[0].command) == ("fixed", command)


@pytest.mark.parametrize(
    ("output", "refused"), [("$ tsc --noEmit\n{}", False), ("{}\n$ tsc --noEmit", False), ("{}", True)]
)
def test_a_commits_hooks_may_have_run_the_checks_but_prove_nothing(agent, loop, output, refused):
    agent.edit()
    agent.run("git commit -am fix", output.format("[main 1a2b3c4] fix\n 1 file changed"))
    assert bool(refusal(agent, "The tests and the type check pass.")) == refused
    assert trust(loop) == "unproven"


def test_an_earlier_turns_commit_does_not_hold_this_turns_changes(agent):
    agent.edit()
    agent.run("git commit -am fix", "[main 1a2b3c4] fix")
    agent.prompt("Round it too, and commit.")
    agent.edit()
    assert "no commit was made after" in refusal(agent, "I committed the change.")


def test_a_test_that_a_change_turned_green_is_about_that_change(agent, loop):
    agent.test("tests/test_radix.py::test_octal", command="pytest tests/test_radix.py")
    agent.edit("shop/parser.py")
    agent.test(command="pytest tests/test_radix.py")
    assert trust(loop) == "proven"


def test_the_projects_test_task_answers_for_one_file_of_a_tool_with_no_reader(agent, loop):
    agent.run(
        "npx tape test/radix.js", "TAP version 13\nnot ok 1 octal\n\n1..1\n# tests 1\n# pass  0\n# fail  1", 1
    )
    agent.edit("index.js")
    agent.run("npm test", "TAP version 13\nok 1 octal\nok 2 hex\n\n1..2\n# tests 2\n# pass  2\n\n# ok")
    assert (refusal(agent, "All tests pass."), trust(loop)) == (None, "proven")
