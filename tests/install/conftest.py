import json
import os
import shutil
import subprocess

import pytest

from metaygn_daemon.cli import lifecycle
from metaygn_daemon.clients.install import INSTALLERS
from metaygn_daemon.clients.install.hook_table import command_of
from tests.support import free_port


@pytest.fixture(autouse=True)
def tools(user_home, monkeypatch):
    """The only folder on PATH, so that this machine's own agents and service manager are never found."""
    folder = user_home / "bin"
    folder.mkdir()
    for program in ("git", "sh", "sed", "rm"):
        (folder / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def home_name():
    return "it's $my 100% home"


@pytest.fixture(autouse=True)
def project(user_home, tools, home_name, monkeypatch):
    subprocess.run(["git", "init", "-q", user_home / "project"], check=True)
    monkeypatch.chdir(user_home / "project")
    monkeypatch.setenv("METAYGN_HOME", str(user_home / home_name))
    return user_home / "project"


@pytest.fixture
def port(project, home):
    """A free port, set as this home's. Whatever daemon the test starts is stopped after it."""
    number = free_port()
    home.data.mkdir(mode=0o700, exist_ok=True)
    home.settings_file.write_text(f"[daemon]\nport = {number}\n")
    yield number
    lifecycle.stop(home)


@pytest.fixture
def fire(project, home):
    """Send an event through an installed command hook, as its client would, and return the reply."""

    def fire(event, client="claude-code", *, in_project=False, env=None, **fields):
        hook = INSTALLERS[client](home, project if in_project else None).installed_hooks()[event]
        payload = {"session_id": "s", "hook_event_name": event, "cwd": str(project), **fields}
        payload = {"tool_name": "Bash", "tool_input": {"command": "ls"}} | payload
        done = subprocess.run(
            command_of(hook),
            shell=True,
            input=json.dumps(payload),
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (done.returncode, done.stderr) == (0, "")  # anything else blocks the tool in some client
        return json.loads(done.stdout or "{}")

    return fire
