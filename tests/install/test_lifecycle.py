import fcntl
import http.client
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from metaygn_daemon.cli import api, lifecycle
from metaygn_daemon.clients.install import installed_clients
from metaygn_daemon.store.home import Home
from tests.agent import Agent
from tests.e2e.rig import write
from tests.support import METAYGN, Daemon, eventually, free_port, metaygn


def test_start_status_and_stop(run, home, port):
    assert "not running" in run("status", status=1)
    assert f"is running on 127.0.0.1:{port}" in run("start")
    assert "already running" in run("start")
    assert f"127.0.0.1:{port}" in run("status")
    report = json.loads(run("status", "--json"))
    assert (report["running"], report["pid"], report["agents"]) == (True, api.find_daemon(home).pid, [])
    assert "has stopped" in run("stop")
    assert "was not running" in run("stop")
    assert json.loads(run("status", "--json", status=1))["running"] is False


def test_callers_that_race_get_the_same_daemon(home, port):
    with ThreadPoolExecutor(10) as pool:
        assert len(set(pool.map(lifecycle.ensure_running, [home] * 10))) == 1


def test_start_applies_new_settings_but_keeps_the_daemon_if_they_are_broken(run, home, port):
    first = lifecycle.ensure_running(home)
    home.settings_file.write_text("[daemon")
    assert "not valid TOML" in run("start", status=1)
    assert api.find_daemon(home) == first

    home.settings_file.write_text(f"[daemon]\nport = {(other := free_port())}\n")

    assert lifecycle.ensure_running(home) == first
    assert f"was restarted on 127.0.0.1:{other}" in run("start")


def test_a_daemon_of_another_version_is_replaced_even_if_it_is_stuck(home, port, monkeypatch):
    old = lifecycle.ensure_running(home)
    home.address_file.write_text(f"{old.pid} {old.port} 0.0.1\n")
    os.kill(old.pid, signal.SIGSTOP)
    monkeypatch.setattr(lifecycle, "STOP_SECONDS", 2)

    assert lifecycle.ensure_running(home).pid != old.pid


def test_start_replaces_the_daemon_after_a_pull_in_a_checkout(run, port, user_home, monkeypatch):
    monkeypatch.setattr(lifecycle, "PACKAGE", user_home / "checkout")
    run("start")

    write(user_home / "checkout/guard/rules.py", "")

    assert "It runs older code" in run("status")
    assert "before an upgrade" in run("doctor", status=1)
    assert "was restarted" in run("start")
    assert "already running" in run("start")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_stop_signals_no_process_but_a_daemon(run, home):
    home.data.mkdir()
    waiting = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE) as bystander, home.lock_file.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        home.address_file.write_text(f"{bystander.pid} 1 0\n")

        assert "another container" in run("stop", status=1)
    assert bystander.returncode == 0


@pytest.mark.parametrize("command", ["start", "stop"])
def test_a_daemon_whose_data_folder_is_deleted_guards_says_so_and_gives_way(
    run, home, port, project, command
):
    settings = home.settings_file.read_text()
    with Daemon(home, port) as stray:
        headers = {"Authorization": f"Bearer {home.token()}"}

        def ask(method, path, body=None):
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
                connection.request(method, path, body and json.dumps(body), headers)
                return json.load(connection.getresponse())

        shutil.rmtree(home.data)
        eventually(lambda: ask("GET", "/api/status")["storage_fault"])
        agent = Agent(lambda payload: ask("POST", "/hooks/claude-code", payload), project=project)
        assert "have been deleted or moved" in agent.prompt()["systemMessage"]
        assert "deny" in str(agent.propose("rm -rf ~"))
        agent.test("test_add")
        agent.send("SessionEnd")
        assert not home.data.exists()
        write(home.settings_file, settings)

        assert {"start": "is running", "stop": "has stopped"}[command] in run(command)

        assert stray.process.wait(60) == 0
        assert (api.find_daemon(home) is not None) == (command == "start")


def test_start_replaces_a_daemon_whose_database_is_deleted(run, home, port):
    with Daemon(home, port) as daemon:
        for path in home.data.glob("metaygn.db*"):
            path.unlink()
        eventually(lambda: daemon.get("/api/status")["storage_fault"])

        assert "saves nothing until you run `metaygn start`" in run("doctor", status=1)
        assert "was restarted" in run("start")
        assert daemon.get("/api/status")["storage_fault"] is None


def test_stop_does_not_deny_a_daemon_that_could_leave_no_address(run, home):
    home.data.mkdir()
    with home.lock_file.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)

        assert "lsof" in run("stop", status=1)


def test_without_metaygn_home_the_launcher_still_finds_the_same_folders(run, user_home, monkeypatch):
    monkeypatch.delenv("METAYGN_HOME")
    monkeypatch.setenv("XDG_DATA_HOME", str(user_home / "data"))
    run("install", "codex")
    home = Home.locate()

    asked = [home.data / "bin/metaygn", "status", "--json"]
    status = subprocess.run(asked, env={"HOME": str(user_home), "METAYGN_HOME": "other"}, capture_output=True)

    assert json.loads(status.stdout)["home"] == str(home.data)


def test_up_changes_no_agent_without_a_terminal_or_yes(home, port, user_home):
    (user_home / ".gemini").mkdir()

    first = metaygn("up")

    assert first.returncode == 0, first.stderr
    for expected in ("Demo:", "metaygn install gemini", f"Dashboard: http://127.0.0.1:{port}/"):
        assert expected in first.stdout
    assert "is not on your PATH" in first.stderr
    assert list((user_home / ".gemini").iterdir()) == []

    api.call(home, "POST", "/hooks/gemini", {"session_id": "s", "hook_event_name": "SessionStart"})
    assert "Demo:" not in metaygn("up", "--yes").stdout
    assert installed_clients(home) == ["gemini"]


def test_up_asks_about_each_agent_at_a_terminal(home, port, user_home):
    for folder in (".codex", ".gemini"):
        (user_home / folder).mkdir()
    lifecycle.ensure_running(home)
    api.call(home, "POST", "/hooks/gemini", {"session_id": "s", "hook_event_name": "SessionStart"})
    keyboard, terminal = os.openpty()

    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb"):
        keys.write(b"n\ny\n")
        subprocess.run([METAYGN, "up"], stdin=terminal, stderr=terminal, stdout=subprocess.PIPE, timeout=120)

    assert installed_clients(home) == ["gemini"]
