"""The daemon under kills, full and read-only disks, damaged files and a wandering clock."""

import contextlib
import http.client
import json
import os
import resource
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest

from metaygn_daemon.cli import lifecycle
from metaygn_daemon.clients.install.launchers import hook_launcher, write_launchers
from metaygn_daemon.store.database import JOURNAL_MIGRATIONS, open_database
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.locks import is_locked
from metaygn_daemon.store.presence import find_daemon
from tests.agent import Agent, Loop, kinds
from tests.own_disk import with_own_disk
from tests.support import METAYGN, Daemon, eventually, free_port, metaygn, unavailable


def asks(reply):
    return reply["hookSpecificOutput"]["permissionDecision"] == "ask"


def solve(agent):
    agent.test("test_add")
    agent.edit()
    agent.test()
    agent.stop()


def test_sigterm_is_a_clean_exit_and_the_ladder_goes_on_after_a_restart(daemon):
    agent = Agent(daemon.hook)
    agent.try_and_fail(2)
    assert daemon.stop() == 0
    assert not daemon.home.address_file.exists()
    daemon.start()
    assert "lock-in" in agent.try_and_fail(1)[0]["hookSpecificOutput"]["additionalContext"]


def test_kill_9_loses_no_answered_event_and_doubles_no_trajectory(daemon):
    answered, solved = Counter(), set()

    def work(name):
        def deliver(payload):
            daemon.hook(payload)
            answered[payload["session_id"]] += 1

        with contextlib.suppress(OSError, http.client.HTTPException, ValueError):
            for number in range(10_000):
                solve(Agent(deliver, f"{name}-{number}"))
                solved.add(f"{name}-{number}")

    for turn in range(3):
        target = answered.total() + 60 + 7 * turn
        workers = [threading.Thread(target=work, args=(f"{turn}{side}",)) for side in "ab"]
        for worker in workers:
            worker.start()
        eventually(lambda target=target: sum(list(answered.values())) >= target)
        daemon.kill()
        for worker in workers:
            worker.join()
        daemon.start()
    assert all(
        daemon.get(f"/api/sessions/{name}")["event_count"] >= count for name, count in answered.items()
    )
    export = metaygn("export").stdout
    signed = Counter(json.loads(line).get("session_id") for line in export.splitlines())
    assert {signed[name] for name in solved} == {1}
    assert metaygn("verify", "-", stdin=export).returncode == 0


def test_kill_9_in_the_middle_of_a_migration_leaves_the_old_schema_whole(home, tmp_path):
    migrations = shutil.copytree(JOURNAL_MIGRATIONS, tmp_path / "migrations")
    open_database(home.database).close()
    (migrations / "999_next.sql").write_text("DROP TABLE lessons;\nSELECT die();\n")
    program = (
        "import os, pathlib, sqlite3, sys\n"
        "from metaygn_daemon.store.database import open_database\n"
        "class Dying(sqlite3.Connection):\n"
        "    def __init__(self, *arguments, **options):\n"
        "        super().__init__(*arguments, **options)\n"
        "        self.create_function('die', 0, lambda: os.kill(os.getpid(), 9))\n"
        "sqlite3.connect = Dying\n"
        "open_database(*map(pathlib.Path, sys.argv[1:]))\n"
    )
    assert (
        subprocess.run([sys.executable, "-c", program, home.database, migrations]).returncode
        == -signal.SIGKILL
    )
    with contextlib.closing(open_database(home.database)) as connection:
        assert connection.execute("SELECT count(*) FROM lessons").fetchone()[0] == 0


def test_a_second_daemon_and_a_taken_port_are_refused_with_a_remedy(daemon, tmp_path):
    second = metaygn("serve", "--port", daemon.port)
    assert (second.returncode, "already running" in second.stderr) == (1, True)
    other_home = metaygn("serve", "--port", daemon.port, METAYGN_HOME=str(tmp_path))
    assert (other_home.returncode, "`daemon.port`" in other_home.stderr) == (1, True)
    assert daemon.get("/health")["status"] == "ok"


def test_a_database_from_a_newer_version_is_refused_untouched(home):
    with contextlib.closing(open_database(home.database)) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = home.database.read_bytes()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    done = metaygn("serve", "--port", port)
    assert (done.returncode, "newer MetaYGN" in done.stderr) == (1, True)
    assert home.database.read_bytes() == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_with_no_room_to_write_the_guard_answers_the_user_is_told_and_the_episode_is_saved_later(daemon):
    agent = Agent(daemon.hook)
    agent.test("test_add")
    unlimited = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    reply = agent.propose("git reset --hard")
    assert asks(reply)
    assert "cannot save events" in reply["systemMessage"]
    agent.edit()
    assert agent.test() == {}
    assert daemon.get("/api/status")["storage_fault"]
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, unlimited)
    agent.stop()
    assert daemon.get("/api/status")["storage_fault"] is None
    assert '"ending":"fixed"' in metaygn("export").stdout


@pytest.mark.parametrize(
    "spoil",
    [
        'mount --bind "$METAYGN_HOME" "$METAYGN_HOME" && mount -o remount,bind,ro "$METAYGN_HOME"',
        'cd "$METAYGN_HOME" && mount -t tmpfs -o size=64k full "$PWD" && cp *token "$PWD" '
        '&& { cat /dev/zero > "$PWD/filler" 2>/dev/null || true; }',
    ],
    ids=["read-only", "full"],
)
def test_starting_on_an_unwritable_home_still_guards_and_says_so(daemon, spoil):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        unavailable("needs a mount namespace")
    daemon.stop()
    script = f'{spoil} && exec "$0" serve --port {daemon.port}'
    daemon.process = subprocess.Popen(["unshare", "-rm", "sh", "-c", script, METAYGN])
    eventually(daemon.is_listening)
    reply = Agent(daemon.hook).propose("git reset --hard")
    assert asks(reply)
    assert "saves nothing" in reply["systemMessage"]


def test_on_a_full_disk_a_hook_starts_a_daemon_that_guards_and_can_be_found(tmp_path):
    with_own_disk(tmp_path / "disk", start_on_a_full_disk)


def start_on_a_full_disk(disk):
    os.environ["METAYGN_HOME"] = disk
    home, filler = Home.locate(), Path(disk, "filler")
    home.settings_file.write_text(f"[daemon]\nport = {free_port()}\n")
    write_launchers(home)
    with contextlib.suppress(OSError):
        filler.write_bytes(bytes(5_000_000))

    def relay(payload):
        command = [hook_launcher(home), "claude-code", payload["hook_event_name"]]
        return json.loads(subprocess.check_output(command, input=json.dumps(payload).encode()))

    try:
        assert "saves nothing" in Agent(relay).prompt()["systemMessage"]
        first = find_daemon(home)
        Agent(relay).prompt()
        assert asks(Agent(relay).propose("git reset --hard"))
        assert lifecycle.stop(home) == first
        assert first
        assert not is_locked(home.lock_file)
    finally:
        lifecycle.stop(home)


def test_a_database_that_will_not_open_is_set_aside_with_its_trajectories_kept(daemon):
    solve(Agent(daemon.hook))
    daemon.stop()
    folder = daemon.home.data / "trajectories"
    signed = {path.read_bytes() for path in folder.rglob("*.jsonl")}
    daemon.home.database.write_bytes(b"not a database" * 100)
    daemon.start()
    agent = Agent(daemon.hook, "after")
    assert "was damaged" in agent.prompt()["systemMessage"]
    solve(agent)
    daemon.stop()
    (kept,) = daemon.home.data.glob("metaygn.db.damaged-*[0-9]")
    assert kept.read_bytes() == b"not a database" * 100
    assert signed
    assert signed <= {path.read_bytes() for path in daemon.home.data.rglob("*.jsonl")}


def test_damage_that_shows_only_in_use_is_reported_and_set_aside_at_the_next_start(daemon):
    Agent(daemon.hook).prompt()
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.home.database)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'events'").fetchone()
    with daemon.home.database.open("r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(b"\xff" * 4096)
    daemon.start()
    reply = Agent(daemon.hook).propose("git reset --hard")
    assert (asks(reply), "is damaged" in reply["systemMessage"]) == (True, True)
    daemon.stop()
    daemon.start()
    assert "a new one was begun" in Agent(daemon.hook).prompt()["systemMessage"]


@pytest.mark.parametrize("jump", [-86_400, 10 * 365 * 86_400])
def test_a_clock_that_jumps_loses_no_episode_and_raises_no_alarm(jump):
    loop = Loop()
    agent, loop.now = Agent(loop), 1_800_000_000
    agent.prompt("still broken")
    agent.test("test_add")
    loop.now += jump
    assert kinds(agent.prompt("still broken"), agent.edit(), agent.test(), agent.stop()) == []
    assert len(loop.episodes) == 1
    assert sum(loop.session().fatigue.weights.values()) <= 0.3


def test_events_out_of_order_are_each_judged_on_their_own():
    agent = Agent(Loop())
    first, second = (agent.new_call("Bash", command=command) for command in ("pytest", "git reset --hard"))
    agent.stop()
    assert (
        agent.send("PostToolUse", **first, tool_response={"stdout": "1 passed in 0.1s"}).check.status
        == "passed"
    )
    agent.send("SessionEnd")
    assert agent.send("PreToolUse", **second).guard.rule == "git.discard"
    assert kinds(agent.send("PreToolUse", **first), agent.send("SessionStart", source="startup")) == []


def test_logs_rotate_and_hold_no_secret(home):
    secret = "ghp_" + "q7Zr2" * 7 + "x"
    program = (
        "import logging, pathlib, sys, structlog\n"
        "from metaygn_daemon.engine.logs import log_to\n"
        "log_to(pathlib.Path(sys.argv[1]))\n"
        "for _ in range(1500):\n"
        "    structlog.get_logger().error('failed', detail='x ' * 3000, exc_info=ValueError(sys.argv[2]))\n"
        "logging.getLogger('aiohttp').warning('bad header %s', sys.argv[2])\n"
    )
    subprocess.run([sys.executable, "-c", program, home.log_file, secret], check=True)
    logs = [path.read_text() for path in home.log_file.parent.iterdir()]
    assert len(logs) == 4
    assert not any(secret in text for text in logs)
    assert "bad header" in home.log_file.read_text()


def test_a_daemon_that_was_killed_is_not_taken_for_a_running_one(home):
    with Daemon(home) as daemon:
        daemon.kill()
    assert "not running" in metaygn("allow-once", "abc").stderr
