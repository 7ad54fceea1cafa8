"""What the daemon reads from the disk for the verifier."""

import os
from pathlib import Path

import pytest

from metaygn_daemon.store.home import Home
from tests.agent import Agent
from tests.support import Daemon

REPORT = (Path(__file__).parent.parent / "checks/fixtures/junit/pytest-failing.xml").read_text()


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(Home.at(tmp_path_factory.mktemp("served"))) as running:
        yield running


@pytest.fixture
def agent(daemon, tmp_path):
    agent = Agent(daemon.hook, tmp_path.name, tmp_path)
    agent.prompt()
    return agent


def refuses_the_claim(agent):
    return agent.stop("All tests pass.").get("decision") == "block"


def test_a_command_is_a_check_once_the_project_declares_it(agent, tmp_path):
    agent.edit()
    agent.run("make qa", "fine")
    assert refuses_the_claim(agent)
    (tmp_path / "Makefile").write_text("qa:\n\t@./ci/unit\n")
    (tmp_path / ".metaygn.toml").write_text('[checks]\ntest = ["./ci/unit"]\n')
    agent.run("make qa", "fine")
    assert not refuses_the_claim(agent)


def test_a_project_file_that_is_a_pipe_is_passed_over(agent, tmp_path):
    os.mkfifo(tmp_path / "package.json")
    agent.edit()
    agent.run("npm test", "fine")
    assert not refuses_the_claim(agent)


@pytest.mark.parametrize("is_fresh", [True, False])
def test_only_a_report_that_the_run_wrote_is_read(agent, tmp_path, is_fresh):
    call = agent.new_call("Bash", command="pytest --junitxml=out.xml > /dev/null; echo done")
    agent.send("PreToolUse", **call)
    (tmp_path / "out.xml").write_text(REPORT)
    if not is_fresh:
        os.utime(tmp_path / "out.xml", (0, 0))
    reply = agent.send("PostToolUse", **call, tool_response={"stdout": "done"})
    assert ("test_saves" in str(reply)) == is_fresh
