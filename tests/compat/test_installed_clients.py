"""The hooks that each release installed keep working, and need no second approval."""

import json
import subprocess

import pytest

from metaygn_daemon.cli import agent_setup
from metaygn_daemon.clients.install import installations
from metaygn_daemon.clients.install.hook_table import command_of
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.store.home import Home
from tests.compat.record_home import HOMES, placeholders
from tests.e2e.rig import write
from tests.support import Daemon, free_port

SHELL_TOOLS = {"gemini": "run_shell_command", "opencode": "bash"}


@pytest.mark.parametrize("version", sorted(folder.name for folder in HOMES.iterdir()))
def test_its_hooks_and_launchers_reach_the_guard_and_install_finds_them_current(
    version, user_home, monkeypatch
):
    home, port = Home.at(user_home / "metaygn"), free_port()
    monkeypatch.setenv("METAYGN_HOME", str(home.data))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    files = json.loads((HOMES / version / "installed.json").read_text())
    for name, text in files.items():
        for placeholder, value in placeholders(user_home).items():
            text = text.replace(placeholder, value)
        write(user_home / name, text.replace(f":{Settings().daemon.port}/", f":{port}/"))
    for launcher in home.data.glob("bin/*"):
        launcher.chmod(0o700)
    installers = installations(home)
    assert {"claude-code", "codex", "gemini"} <= {installer.name for installer in installers}

    with Daemon(home, port) as daemon:
        for installer in installers:
            assert "[MetaYGN git.force-push]" in str(force_push(daemon, installer)), installer.name
            assert not agent_setup.has_stale_hooks(installer), installer.name
        assert agent_setup.plan(home, installers).notes == []  # none of its files is taken for the user's


def force_push(daemon, installer):
    hook = installer.installed_hooks()[installer.tool_call]
    payload = {
        "session_id": installer.name,
        "hook_event_name": installer.tool_call,
        "tool_name": SHELL_TOOLS.get(installer.name, "Bash"),
        "tool_input": {"command": "git push --force origin main"},
    }
    if hook["type"] == "http":
        route = hook["url"].removeprefix(f"http://127.0.0.1:{daemon.port}")
        return daemon.request("POST", route, payload, hook["headers"])
    return subprocess.check_output(command_of(hook), shell=True, input=json.dumps(payload), text=True)
