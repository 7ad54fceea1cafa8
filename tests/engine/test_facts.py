"""What the daemon finds out from a real repository, and a person's say over the guard."""

import json
import os
import subprocess
from datetime import UTC, datetime

import pytest

from metaygn_daemon.store.home import Home
from tests.agent import Agent, pytest_output
from tests.support import Daemon, eventually, metaygn


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(Home.at(tmp_path_factory.mktemp("served"))) as running:
        yield running


@pytest.fixture
def project(tmp_path):
    for name in ("calc.py", "notes.py"):
        (tmp_path / name).write_text("x = 1\n")
    for command in (
        "init -q",
        "add .",
        "-c user.name=dev -c user.email=dev@example.invalid commit -qm first",
    ):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True)
    return tmp_path


@pytest.fixture
def agent(daemon, project):
    return Agent(daemon.hook, project.name, project)


def permission(reply):
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


def context(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


def test_the_project_is_the_repository_not_the_folder_the_agent_began_in(daemon, project):
    (project / "web").mkdir()
    Agent(daemon.hook, "below", project / "web").prompt()
    assert daemon.get("/api/sessions/below")["project"] == str(project)


def test_a_project_may_tighten_the_guard_but_not_loosen_it(agent, project):
    (project / "notes.py").write_text("x = 'an afternoon of work'\n")
    rules = project / ".metaygn.toml"
    rules.write_text('[guard]\ndeny = ["git.discard"]\n')
    assert permission(agent.propose("git reset --hard")) == "deny"
    rules.write_text('[guard]\noff = ["git.discard"]\n')
    os.utime(rules, (1, 1))
    reply = agent.propose("git reset --hard")
    assert permission(reply) == "ask"
    assert "not in force" in reply["systemMessage"]


def test_a_person_can_allow_one_call_once_and_an_agent_cannot(agent, daemon):
    home = {"METAYGN_HOME": str(daemon.home.data)}
    code = agent.propose("rm -rf ~")["systemMessage"].split()[-1]
    assert permission(agent.propose(f"metaygn allow-once {code}")) == "deny"
    assert "only a person" in metaygn("allow-once", code, CLAUDECODE="1", **home).stderr
    assert "No stopped call" in metaygn("allow-once", "nonsense", **home).stderr
    assert "rm -rf ~" in metaygn("allow-once", code, **home).stdout
    commands = ("rm -rf ~/", "rm -rf ~", "rm -rf ~")
    assert [permission(agent.propose(command)) for command in commands] == ["deny", None, "deny"]


def test_a_verdict_past_the_end_of_the_payload_is_read_from_the_clients_file(agent, project):
    whole = project / "output.txt"
    whole.write_text("noise\n" * 20_000 + pytest_output("test_add"))
    reply = agent.run("pytest -s | cat", "noise\n" * 5000, persistedOutputPath=str(whole))
    assert "test_calc.py::test_add" in context(reply)


def test_a_background_check_is_read_from_its_output_file(agent, project):
    (project / "b1.output").write_text(pytest_output("test_add"))
    agent.run("pytest | tail", backgroundTaskId="b1")
    reply = agent.prompt(
        f"<task-notification><tool-use-id>toolu_1</tool-use-id><output-file>{project}/b1.output</output-file>"
        "<status>completed</status><summary>completed (exit code 0)</summary></task-notification>"
    )
    assert context(reply).startswith("[MetaYGN hidden-failure]")


def test_an_episodes_tokens_come_from_the_transcript_and_each_message_counts_once(daemon, project):
    transcript = project / "session.jsonl"

    def spend(message_id):
        usage = {"input_tokens": 100, "output_tokens": 10, "cache_read_input_tokens": 1}
        line = {"timestamp": datetime.now(UTC).isoformat(), "message": {"id": message_id, "usage": usage}}
        with transcript.open("a") as file:
            file.write(json.dumps(line) + "\n")

    agent = Agent(daemon.hook, "counted", project, transcript_path=str(transcript))
    spend("before")
    agent.test("test_add")
    for message_id in ("m1", "m1", "m2"):
        spend(message_id)
    agent.edit()
    agent.test()
    agent.stop()
    (record,) = eventually(lambda: daemon.get("/api/trajectories?session_id=counted")["trajectories"])
    assert record["outcome"]["tokens_consumed"] == 222
    assert daemon.get("/api/sessions/counted")["tokens"] == 333
