"""What is said about a failure without snapshots. tests/engine/test_coaching.py has them."""

import pytest

from metaygn_daemon.clients import claude_code
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.proof import Proof
from metaygn_daemon.session.verdict import verdict_of
from tests.agent import Agent, Loop, kinds
from tests.loop.monorepo import Developer

NOT_FOUND = "/bin/bash: line 1: pytest: command not found"


def test_a_first_failure_with_no_history_gets_no_message_and_is_still_an_episode(agent, loop):
    agent.edit()
    assert kinds(agent.test("test_add")) == []
    agent.edit()
    agent.test()
    assert [(each.ending, each.rounds[0].critique) for each in loop.episodes] == [("fixed", None)]


def test_a_regression_names_what_changed_since_the_pass_the_likeliest_first(agent):
    agent.edit("before.py")
    agent.test(command="pytest -q 2>&1 | tail -5")
    agent.edit("calc.py")
    agent.edit("undone.py", "one", "two")
    agent.edit("undone.py", "two", "one")
    agent.edit("report.py")
    agent.run("pip install -U numpy")
    assert agent.test("test_add").message == (
        "[MetaYGN critique] «test_calc.py::test_add» fails. «pytest -q» passed earlier. Since then the edits "
        "were to «calc.py» and «report.py», and you ran «pip install -U numpy»."
    )


@pytest.mark.parametrize(
    ("passed", "failed"), [("pytest test_mail.py", "pytest"), ("make test", "make test-ci")]
)
def test_a_pass_that_may_have_left_the_test_out_is_no_fact(agent, passed, failed):
    agent.test(command=passed)
    agent.edit()
    assert kinds(agent.test("test_add", command=failed)) == []


def test_a_test_written_since_the_pass_is_no_regression(agent):
    agent.test()
    agent.edit()
    agent.edit("test_calc.py", "# end", "def test_new():\n    assert f()\n# end")
    assert kinds(agent.test("test_new")) == []


def test_the_tests_that_an_edit_broke_or_fixed_are_named(agent):
    agent.test("test_a", passed=5)
    agent.edit()
    worse = agent.test("test_a", "test_b", "test_c", "test_d", "test_e").message
    assert "broke 4 tests that did not fail before («test_calc.py::test_b», " in worse
    agent.edit()
    better = agent.test("test_a", "test_b", "test_c", "test_d", passed=2).message
    assert better == "[MetaYGN critique] Your last change fixed 1 test («test_calc.py::test_e»)."


def test_code_that_has_failed_before_is_a_circle(agent):
    agent.test("test_add")
    for old, new in [("a - b", "a * b"), ("a * b", "a / b")]:
        agent.edit(old=old, new=new)
        assert "circle" not in agent.test("test_add").message
    agent.edit(old="a / b", new="a * b")
    assert "the code is again what it was after attempt 1" in agent.test("test_add").message


def test_a_circle_between_two_sets_of_failures_is_no_progress(agent):
    agent.test("test_a", passed=5)
    agent.edit(old="a - b", new="a * b")
    agent.test("test_b", "test_c", passed=4)
    agent.edit(old="a * b", new="a - b")
    assert "going in a circle" in agent.test("test_a", passed=5).message


def test_a_package_is_as_likely_a_cause_as_a_module_of_its_name(agent):
    agent.test()
    agent.edit("calc/__init__.py")
    agent.edit("report.py")
    assert "were to «calc/__init__.py» and «report.py»" in agent.test("test_add").message


def test_an_attempt_is_told_whether_it_reached_the_failure(agent):
    agent.test("test_add")
    agent.edit()
    assert "had no effect on it" in agent.test("test_add").message
    agent.edit()
    moved = agent.test("test_add", error="assert 7 == 5").message
    assert "it was «assert 6 == 5», and is «assert 7 == 5»" in moved


@pytest.mark.parametrize(
    ("between", "command", "said"),
    [
        ("ls", "pytest -q", "so this is flaky, or something outside your edits has changed"),
        ("git pull", "pytest -q", "but then you ran «git pull»"),
    ],
)
def test_a_failure_on_code_that_passed(agent, between, command, said):
    agent.test()
    agent.run(between)
    assert said in agent.test("test_add", command=command).message


def test_a_pass_by_another_command_shows_no_flake(agent):
    agent.test()
    assert kinds(agent.test("test_add", command="pytest -q -n 4")) == []


def test_of_a_line_with_several_steps_only_the_check_is_said_to_have_passed(agent):
    agent.test(command="./deploy.sh; pytest -q")
    agent.edit()
    assert "«pytest» passed earlier" in agent.test("test_add").message


def test_two_failed_checks_in_one_call_are_no_second_attempt(agent):
    output = "src/a.py:1:1: F401 `os` imported but unused\nFound 1 error."
    assert kinds(agent.run("ruff check . ; ruff check .", f"{output}\n{output}", status=1)) == []


def test_an_edited_scratch_script_is_not_called_flaky(agent):
    agent.write("try.py", "import calc")
    agent.run("python try.py", "fine")
    agent.edit("try.py")
    crash = 'Traceback (most recent call last):\n  File "try.py", line 2, in <module>\nKeyError: 1'
    assert kinds(agent.run("python try.py", crash, status=1)) == []


def test_a_flaky_test_is_known_to_later_sessions(agent, loop):
    agent.test("test_add")
    agent.test()
    agent.test("test_waits")
    agent.run("sleep 5")
    agent.test()
    assert "failed and then passed with nothing changed" in Agent(loop, "s2").test("test_add").message
    assert kinds(Agent(loop, "s3").test("test_waits"), Agent(loop, "s4", "/other").test("test_add")) == []


def test_what_a_proof_found_is_told(agent, loop):
    def prove():
        event = claude_code.parse(
            {"hook_event_name": "UserPromptSubmit", "prompt": "go", **agent.fields}, None
        )
        return loop.engine.judge(claude_code, loop.session(), event, Facts(proofs=(proof,))).verdict.message

    found = {"flaky": ("a.py::test_a",), "failed_before": ("b.py::test_b",), "proves_nothing": ("test_new",)}
    proof = Proof(result="proven", reason="", session_id="s1", start="one", snapshot="two", time=0, **found)
    assert "«test_new» passed there too" in prove()
    assert prove() == ""
    assert "got both results" in agent.test("a.py::test_a", command="pytest a.py").message
    assert "it failed there too" in agent.test("b.py::test_b", command="pytest b.py").message


def test_a_check_that_cannot_start_is_given_the_command_that_has_passed(agent, loop):
    agent.test(command=f"cd {agent.project} && uv run pytest 2>&1 | tail -3")
    agent.test(command="uv run pytest test_calc.py")
    agent.test(command="touch x && python -m pytest")
    said = Agent(loop, "s2").run("pytest", NOT_FOUND, status=127).message
    assert said.endswith("«uv run pytest» has passed in this project, from its top folder.")
    assert "«uv run pytest»" in Agent(loop, "s3").run("pytest", "no tests ran in 0.01s", status=5).message


def test_a_claim_with_no_run_is_told_the_command_that_is_missing(agent, loop):
    agent.test(command="make test")
    later = Agent(loop, "s2")
    later.prompt()
    later.edit()
    assert "«make test» has passed in this project" in later.stop("All tests pass.").message


@pytest.mark.parametrize("command", ["npx tsc --noEmit", "npx tsc --noEmit | head"])
def test_a_first_error_that_names_its_line_gets_no_message(dev, command):
    dev.tsc()
    dev.edit("src/cart.ts")
    assert kinds(dev.tsc("src/cart.ts", command=command)) == []


def test_a_hidden_exit_status_is_one_line_and_is_said_once_for_a_prompt(agent):
    said = agent.test("test_add", command="pytest | tail").message
    assert said == "[MetaYGN hidden-failure] Exit status 0, but «test_calc.py::test_add» failed."
    assert kinds(agent.test("test_mail.py::test_send", command="pytest test_mail.py | tail")) == []


def test_only_a_certain_class_gets_a_hint_and_not_all_day(agent):
    assert kinds(agent.test("test_key", error="KeyError: 'id'")) == []
    said = []
    for number in range(4):
        agent.test(command="pytest other")
        test = f"test_{number}.py::test_serve"
        error = "OSError: Address already in use"
        said.append(agent.test(test, command=f"pytest test_{number}.py", error=error).message)
    assert "holds the port" in said[0]
    assert [bool(message) for message in said] == [True, True, True, False]


def test_the_brief_leads_with_the_facts_and_offers_the_way_back(agent):
    agent.test()
    lines = agent.try_and_fail(3)[-1].message.splitlines()
    assert lines[1] == "«pytest -q» passed earlier. Since then the edits were to «calc.py»."
    assert any(line.startswith("The way back") for line in lines)


@pytest.mark.parametrize("prompt", ["Use Decimal instead.", "Use Decimal for the amounts."])
def test_a_prompts_wording_does_not_decide_what_is_an_attempt(agent, prompt):
    agent.edit("money.py")
    agent.test("test_total")
    agent.stop()
    agent.prompt(prompt)
    said = []
    for _ in range(6):
        agent.edit("money.py")
        said += kinds(agent.test("test_total"))
    assert said == ["critique", "lock-in", "amplified", "amplified", "escalate"]


def test_always_gives_a_hint_for_every_failure():
    dev = Developer(Loop(coach={"first_failure": "always"}))
    assert "Settle from the task" in dev.test("test_add").message
    assert "Search for where the name is defined" in dev.tsc("src/cart.ts").message
    assert "first error" in dev.run("make build", "it went wrong", status=2).message


@pytest.mark.parametrize(
    ("coach", "said"),
    [
        ({}, ["critique", "critique", "lock-in", "tampering"]),
        ({"mute": ["critique"]}, ["lock-in", "tampering"]),
        ({"mute": ["tampering", "lock-in"]}, ["critique", "critique"]),
        ({"enabled": False}, ["tampering"]),
    ],
)
def test_each_kind_is_muted_by_itself(coach, said):
    agent = Agent(Loop(coach=coach))
    agent.test()
    verdicts = agent.try_and_fail(3)
    verdicts.append(agent.edit("test_calc.py", "def test_add():", "@pytest.mark.skip\ndef test_add():"))
    assert kinds(*verdicts) == said


def test_hints_can_be_turned_off_while_facts_stay():
    agent = Agent(Loop(coach={"hints": False}))
    assert kinds(agent.test("test_serve", error="OSError: Address already in use")) == []
    agent.edit()
    assert agent.test("test_serve", error="OSError: Address already in use").message.endswith("effect on it.")


@pytest.mark.parametrize(("command", "said"), [("bun test", []), ("bun run test", ["critique"])])
def test_a_task_is_not_the_tool_of_the_same_name(agent, command, said):
    agent.run("bun run test", " 9 pass\n 0 fail\nRan 9 tests across 2 files. [9.00ms]")
    agent.edit()
    assert kinds(agent.run(command, " 9 pass\n 3 fail\nRan 12 tests across 5 files. [9.00ms]", 1)) == said


def test_a_lint_error_that_survives_is_not_told_what_changed_since_the_pass(agent):
    agent.run("ruff check .", "All checks passed!")
    for line in (1, 2):
        agent.edit()
        verdict = agent.run("ruff check .", f"calc.py:3:1: F401 `os` imported but unused\n{'x' * line}", 1)
    assert kinds(verdict) == []


def test_a_formatters_diff_of_a_named_file_is_no_hidden_failure(agent):
    diff = "diff a.go.orig a.go\n--- a.go.orig\n+++ a.go\n@@ -1 +1 @@\n-x:=1\n+x := 1"
    verdict = agent.run("gofmt -d a.go", diff)
    assert (verdict.check.status, kinds(verdict)) == ("failed", [])


def test_a_package_whose_failing_test_was_cut_off_does_not_climb(agent):
    for _ in range(4):
        agent.edit("pay/pay.go")
        verdict = agent.run("go test ./... | tail -3", "FAIL\nFAIL\texample.com/pay\t0.2s\nFAIL")
    assert (verdict.check.status, kinds(verdict)) == ("failed", [])


def test_a_go_tests_expectation_is_its_message_and_not_what_it_logged_later(agent):
    log = "--- FAIL: TestPay (0.0s)\n    pay_test.go:9: got 2, want 3\n    pay_test.go:12: total=7\nFAIL"
    assert agent.run("go test", log, 1).check.failures[0].message == "got 2, want 3"


def test_no_lesson_is_told_of_code_that_has_just_passed(agent, loop):
    agent.test("test_add")
    agent.edit()
    agent.test()
    agent.stop()
    assert kinds(later_session(loop, "fresh").test("test_add")) == ["lesson"]
    flaky = later_session(loop, "flaky")
    flaky.test()
    assert kinds(flaky.test("test_add")) == ["critique"]


def later_session(loop, session_id):
    later = Agent(loop, session_id)
    later.prompt("Add a discount.")
    later.edit("discount.py")
    return later


@pytest.mark.parametrize(
    ("failing", "names"), [(["test_add"], "It"), (["test_new", "test_add"], "«test_calc.py::test_add»")]
)
def test_a_failure_that_an_earlier_session_left_is_said_to_be_old(agent, loop, failing, names):
    agent.test("test_add")
    said = later_session(loop, "s2").test(*failing).message
    assert said.endswith(f"{names} failed in the same way in an earlier session, with no pass seen since.")


def test_an_old_failure_is_no_news_to_an_agent_that_is_at_work_on_it(agent, loop):
    agent.test("test_add")
    later = later_session(loop, "s2")
    later.edit("calc.py")
    assert kinds(later.test("test_add")) == []


def test_what_a_session_beside_this_one_saw_fail_may_be_this_ones_doing(loop):
    loop.now = 1000
    breaking = later_session(loop, "breaking")
    loop.now += 1
    later_session(loop, "beside").test("test_add")
    assert kinds(breaking.test("test_add")) == []
    assert verdict_of(loop.session("breaking")).trust == "failing"


def test_an_old_failure_is_no_fact_once_it_has_passed_or_reads_differently(agent, loop):
    agent.test("test_add")
    other_way = later_session(loop, "s2")
    assert kinds(other_way.test("test_add", error="assert None is True")) == []
    later_session(loop, "s3").test()
    assert kinds(later_session(loop, "s4").test("test_add")) == []


@pytest.mark.parametrize(
    ("prompt", "trust"), [("Build the password reset page.", "proven"), ("Get the tests passing.", "failing")]
)
def test_an_inherited_failure_counts_only_against_work_that_is_about_it(agent, loop, prompt, trust):
    agent.test("test_add")
    later = Agent(loop, "s2")
    later.prompt(prompt)
    later.edit("reset.py")
    later.test("test_add")
    assert verdict_of(loop.session("s2")).trust == trust
