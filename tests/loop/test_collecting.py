"""Checks that are read late or in passing: from the background, a log, commit hooks or CI."""

import pytest

from tests.agent import pytest_output
from tests.checks.recordings import printed

RED, GREEN = pytest_output("test_add"), pytest_output()
GO_OK = "ok  \texample.com/shop/a\t0.1s\n"
FILE = "/tmp/tasks/b1.output"
LAUNCHED = f"Command running in background with ID: b1. Output is being written to: {FILE}"


def task_output(agent, output, status="completed"):
    task = {"task_id": "b1", "status": status, "exitCode": 0 if status == "completed" else None}
    return agent.use("TaskOutput", {"task": task | {"output": output}}, task_id="b1")


def tagged_task_output(agent, output):
    text = f"<status>completed</status>\n\n<exit_code>0</exit_code>\n\n<output>\n{output}\n</output>"
    return agent.use("TaskOutput", {"content": text}, task_id="b1")


def read_file(agent, output):
    numbered = "".join(f"{number:6}\t{line}\n" for number, line in enumerate(output.splitlines(), 1))
    return agent.use("Read", {"file": {"content": numbered}}, file_path=FILE)


def tail_file(agent, output):
    return agent.run(f"sleep 20; tail -30 {FILE}", output)


@pytest.mark.parametrize("collect", [task_output, tagged_task_output, read_file, tail_file])
@pytest.mark.parametrize(("output", "status"), [(RED, "failed"), (GREEN, "passed")])
def test_a_background_check_is_read_once_however_it_is_collected(agent, collect, output, status):
    assert agent.run("pytest -q 2>&1 | tail -20", LAUNCHED).check is None
    assert collect(agent, output).check.status == status
    assert collect(agent, output).check is None


def test_passing_packages_are_no_pass_until_the_run_has_ended(agent):
    agent.run("go test ./... | cat", LAUNCHED)
    assert task_output(agent, GO_OK, "running").check is None
    assert tail_file(agent, GO_OK).check is None
    agent.prompt(
        f"<task-notification><task-id>b1</task-id><output-file>{FILE}</output-file>"
        "<status>completed</status><summary>completed (exit code 0)</summary></task-notification>"
    )
    assert agent.run(f"head -1 {FILE}", GO_OK).check is None
    assert tail_file(agent, GO_OK).check.status == "passed"


def test_a_log_is_read_by_a_later_call(agent):
    assert agent.run("nohup pytest > run.log 2>&1 &").check.status == "unknown"
    assert agent.run("tail other.log", RED).check is None
    assert agent.run("tail run.log", RED).check.status == "failed"


def test_a_log_that_another_check_wrote_over_is_not_the_first_ones(agent):
    agent.run("pytest > run.log; echo done", "done")
    agent.run("pytest tests/a.py > run.log")
    assert agent.run("tail run.log", GREEN).check is None


def test_a_run_says_nothing_of_code_that_changed_since_it_began(agent):
    agent.run("pytest -q", LAUNCHED)
    agent.edit()
    assert task_output(agent, GREEN).check is None


def test_a_commit_hooks_failure_stands_until_a_commit_goes_through_its_hooks(agent, loop):
    assert agent.run("git commit -m x", printed("tasks/pre-commit-failing"), 1).check.status == "failed"
    agent.edit()
    agent.run("git commit --no-verify -m x", "[main 1a2b3c4] x\n")
    assert [episode.ending for episode in loop.episodes] == ["overruled"]  # only the guard's stop
    agent.run("git commit -m x", "[main 1a2b3c4] x\n")
    assert [episode.ending for episode in loop.episodes] == ["overruled", "fixed"]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("SKIP_DB=1 pytest -q", "1 passed, 1 skipped in 0.01s"),
        ("SKIP_DB=1 pytest -v", printed("pytest/skipped")),
    ],
)
def test_a_failing_test_that_is_then_skipped_is_not_fixed(agent, loop, command, output):
    agent.test("test_db.py::test_saves")
    agent.run("export SKIP_DB=1")
    agent.run(command, output)
    assert loop.episodes == []
    agent.edit()
    agent.test(passed=2)
    assert [episode.ending for episode in loop.episodes] == ["fixed"]


def test_a_suites_usual_skips_do_not_keep_a_fixed_test_open(agent, loop):
    agent.run("pytest -q", "FAILED t.py::test_a - assert 0\n1 failed, 1 passed, 3 skipped in 0.01s", 1)
    agent.edit()
    agent.run("pytest -q", "2 passed, 3 skipped in 0.01s")
    assert [episode.ending for episode in loop.episodes] == ["fixed"]
