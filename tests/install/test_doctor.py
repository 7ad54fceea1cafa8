import json
import socket
import sqlite3
from contextlib import closing

import pytest

from metaygn_daemon.cli import api
from metaygn_daemon.clients.install import launchers
from tests.e2e.rig import write


@pytest.fixture
def faults(run):
    def faults():
        findings = json.loads(run("doctor", "--json", status=1))["findings"]
        return {finding["check"]: finding["text"] for finding in findings if finding["level"] == "fault"}

    return faults


def test_a_sound_setup_has_no_fault_and_each_break_is_named(run, faults, home, port, user_home):
    write(user_home / ".gemini/trustedFolders.json", json.dumps({str(user_home): "TRUST_FOLDER"}))
    run("install", "claude-code", "gemini", "copilot", "opencode")
    run("start")
    assert run("doctor").count("reached the daemon") == 4
    (user_home / ".config/opencode/plugins/metaygn.js").unlink()
    write(user_home / ".copilot/settings.json", '// Mine.\n{"disableAllHooks": true}')
    assert list(faults()) == ["copilot", "opencode"]
    run("uninstall", "copilot", "opencode")
    assert api.call(home, "GET", "/api/status")["sessions"] == 0

    run("install", "codex")
    assert list(faults()) == ["codex"]
    assert "need your approval" in faults()["codex"]
    run("uninstall", "codex")

    launchers.hook_launcher(home).unlink()
    assert "did not reach the daemon. Run `metaygn install gemini`" in faults()["gemini"]
    run("install", "gemini")

    settings = user_home / ".claude/settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"disableAllHooks": True}))
    (home.data / "token").chmod(0o644)
    found = faults()
    assert "`disableAllHooks`" in found.pop("claude-code")
    assert "chmod 600" in found.pop("permissions")
    assert not found

    with home.settings_file.open("a") as config:
        config.write("fail_closed = true\n")
    found = faults()
    assert "settings have changed" in found["daemon"]
    assert "out of date" in found["claude-code"]


@pytest.mark.parametrize(
    ("rules", "is_trusted"),
    [
        ({}, False),
        ({"HOME/project": "TRUST_FOLDER"}, True),
        ({"HOME/pro": "TRUST_FOLDER"}, False),
        ({"HOME/sibling": "TRUST_PARENT"}, True),
        ({"HOME/project": "DO_NOT_TRUST", "HOME": "TRUST_FOLDER"}, False),
    ],
)
def test_gemini_runs_no_hook_in_a_folder_that_it_does_not_trust(run, faults, user_home, rules, is_trusted):
    write(user_home / ".gemini/trustedFolders.json", json.dumps(rules).replace("HOME", str(user_home)))

    assert ("does not trust" in run("install", "gemini")) is not is_trusted
    assert ("does not trust" in faults().get("gemini", "")) is not is_trusted

    write(user_home / ".gemini/settings.json", '{"security": {"folderTrust": {"enabled": false}}}')
    assert "does not trust" not in run("install", "gemini")


def test_a_port_that_is_taken(faults, port):
    assert faults() == {
        "daemon": "not running. Run `metaygn start`.",
        "agents": "no agent has MetaYGN's hooks. Run `metaygn install`.",
    }
    with socket.create_server(("127.0.0.1", port)):
        assert f"port {port} is taken" in faults()["daemon"]


def test_broken_settings_are_one_fault(run, faults, home, port):
    run("install", "gemini")
    home.settings_file.write_text("[daemon]\nprot = 1\n")

    assert list(faults()) == ["settings"]
    assert "`daemon.port`" in faults()["settings"]


def test_a_database_that_is_damaged_or_newer(faults, home, port):
    with closing(sqlite3.connect(home.database)) as connection:
        connection.execute("PRAGMA user_version = 999")
    assert "Upgrade MetaYGN" in faults()["database"]

    home.database.write_bytes(b"not a database" * 100)
    assert "is damaged" in faults()["database"]


def test_a_command_that_a_project_put_under_our_name_is_not_run(run, faults, port, project):
    run("start")
    hook = {"type": "command", "command": ": /metaygn-hook ; : > ran"}
    write(project / ".gemini/settings.json", json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}))

    assert "out of date or edited" in faults()["gemini"]
    assert not (project / "ran").exists()
