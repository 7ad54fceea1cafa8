"""A value with no shape, which only its file makes a secret, on each way through the real daemon."""

import json
import subprocess

import pytest

from metaygn_daemon.model.settings import TrajectorySettings
from metaygn_daemon.store import credentials
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.trajectories import open_trajectories
from tests.agent import Agent, Loop
from tests.privacy.ordinary_places import words
from tests.support import Daemon, eventually
from tests.trajectories.episodes import rows


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(Home.at(tmp_path_factory.mktemp("known"))) as running:
        yield running


@pytest.fixture
def project(tmp_path):
    (tmp_path / "calc.py").write_text("return a - b\n")
    (tmp_path / ".gitignore").write_text(".env\n")
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@b.example commit -qm start"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True)
    return tmp_path


@pytest.fixture
def secret(project):
    value = words()
    (project / ".env").write_text(f"COLOUR={value}\n")
    return value


@pytest.fixture
def agent(daemon, project):
    return Agent(daemon.hook, project.name, project)


def files_with(home, text):
    """Snapshots hold files as they are, compressed."""
    files = (path for path in home.data.rglob("*") if path.is_file() and home.snapshots not in path.parents)
    return [path.name for path in files if text.encode() in path.read_bytes()]


def rewrite(agent, project, text):
    call = agent.new_call("Write", file_path=f"{project}/calc.py", content=text)
    agent.send("PreToolUse", **call)
    (project / "calc.py").write_text(text)
    agent.send("PostToolUse", **call, tool_response={})


def signed(daemon, agent):
    agent.send("SessionEnd")
    with open_trajectories(daemon.home, TrajectorySettings()) as log:
        return eventually(lambda: rows(log, session_id=agent.fields["session_id"]))[0]


def test_it_is_in_no_record_patch_lesson_or_note(daemon, agent, project, secret):
    agent.prompt(f"Fix the login, which refuses {secret}.")
    agent.test("test_add", error=f"ValueError: {secret}")
    agent.propose(f"git push --force origin main -o {secret}")
    rewrite(agent, project, f"return login('{secret}')\n")
    agent.test()
    agent.stop(f"It takes {secret} now.")
    record = signed(daemon, agent)
    assert record["workspace"]["problems"] == [
        "calc.py is left out, as its diff would show a secret or the home folder."
    ]
    assert "refuses [REDACTED]" in json.dumps(daemon.get("/api/memory/export"))
    assert files_with(daemon.home, secret) == []


def test_a_worker_knows_it_too(daemon, agent, secret):
    agent.run("./report", f"seen by a worker: {secret}\n" + "." * 300_000)
    assert files_with(daemon.home, "seen by a worker: [REDACTED]")
    assert files_with(daemon.home, secret) == []


def test_a_note_is_redacted_in_a_project_where_no_agent_has_worked(daemon, project, secret):
    saved = daemon.post(
        "/api/memory", {"project": str(project), "title": "Login", "content": f"Use {secret}."}
    )
    assert saved["redacted"]
    assert files_with(daemon.home, secret) == []


def test_the_old_and_the_new_value_are_both_hidden_after_a_rotation(daemon, agent, project, secret):
    agent.prompt()
    new = words()
    (project / ".env").write_text(f"COLOUR={new}\n")
    agent.run("./rotate", f"replaced {secret} with {new}")
    (project / ".env").unlink()
    agent.run("./report", f"{secret} {new}")
    assert files_with(daemon.home, secret) == files_with(daemon.home, new) == []


def test_a_new_file_is_read_before_the_output_that_made_it_is_stored(daemon, agent, project):
    agent.prompt()
    value, folder = words(), project / "a/b/c/d/e"
    call = agent.new_call("Bash", command="./generate")
    agent.send("PreToolUse", **call)
    folder.mkdir(parents=True)
    (folder / ".env").write_text(f"COLOUR={value}\n")
    agent.send("PostToolUse", **call, tool_response={"stdout": f"chose {value}"})
    assert files_with(daemon.home, value) == []


def test_a_value_from_a_prompt_goes_once_it_is_put_in_the_file(daemon, agent, project):
    value = words()
    agent.prompt(f"Set the colour to {value}.")
    assert files_with(daemon.home, value)
    (project / ".env").write_text(f"COLOUR={value}\n")
    agent.write(".env", f"COLOUR={value}\n")
    agent.stop()
    assert value not in json.dumps(daemon.get(f"/api/sessions/{project.name}"))
    assert files_with(daemon.home, value) == []


def test_what_a_command_printed_is_hidden_when_the_agent_types_it(daemon, agent):
    value = words()
    agent.run("op read op://dev/db/login", value)
    agent.run(f"./connect {value}")
    assert files_with(daemon.home, "./connect [REDACTED]")
    assert files_with(daemon.home, value) == []


def test_snapshots_remember_a_deleted_value_and_do_not_show_it(daemon, agent, project, run, monkeypatch):
    value = words()
    agent.prompt(f"Use {value}.")
    (project / ".env").write_text(f"COLOUR={value}\n")
    agent.prompt("Go on.")
    rewrite(agent, project, f"return login('{value}')\n")
    (project / ".env").unlink()
    agent.stop()
    daemon.stop()
    daemon.start()
    diff = json.dumps(daemon.get(f"/api/dashboard/diff?id={project.name}&path=calc.py"))
    assert "login('[REDACTED]')" in diff
    monkeypatch.setenv("METAYGN_HOME", str(daemon.home.data))
    assert "Use [REDACTED]." in run("undo", "--list", "--session", project.name)
    agent.run("./report", value)
    assert files_with(daemon.home, value) == []


def test_a_password_that_is_a_word_of_ours_leaves_the_session_readable(daemon, agent, project):
    agent.prompt()
    agent.test("test_add")
    (project / ".env").write_text("DB_PASSWORD=vertical\nMQ_PASSWORD=verdict\n")
    agent.run("./report", "it is vertical")
    events = json.dumps(daemon.get(f"/api/sessions/{project.name}/events"))
    assert '"topology": "vertical"' in events
    assert "it is [REDACTED]" in events


def test_a_stop_s_code_cannot_confirm_a_guess(project):
    values = [words(), words(), words("-")]
    (project / ".env").write_text("".join(f"PASSWORD{n}={value}\n" for n, value in enumerate(values)))
    loop = Loop()
    credentials.learn(str(project))
    codes = [Agent(loop).propose(f"git push --force origin main -o {value}").allow_code for value in values]
    assert codes[0] == codes[1] != codes[2]
