"""Nothing on the hook path lets a call through unjudged, or makes one session wait for another."""

import contextlib
import sqlite3
import subprocess
import sys
import threading

import pytest

from metaygn_daemon.cli.api import find_daemon
from tests.agent import Agent
from tests.support import Daemon, eventually, metaygn

HEAVY = "bash <<'END'\n" + "ls -l src\n" * 4000 + "git reset --hard\nEND"


def permission(reply):
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


def reason(reply):
    return reply["hookSpecificOutput"]["permissionDecisionReason"]


@contextlib.contextmanager
def altered_daemon(home, change):
    """The real daemon, after some lines of Python have broken or watched a part of it."""
    daemon = Daemon(home)
    program = f"from metaygn_daemon.cli.entry import main\n{change}\nmain()"
    daemon.process = subprocess.Popen([sys.executable, "-c", program, "serve", "--port", str(daemon.port)])
    try:
        eventually(lambda: daemon.process.poll() is not None or find_daemon(home))
        yield daemon
    finally:
        daemon.stop()


def workers_of(daemon):
    listing = ["ps", "-ww", "-o", "pid=,args=", "--ppid", str(daemon.process.pid)]
    lines = subprocess.run(listing, capture_output=True, text=True).stdout.splitlines()
    return [line.split()[0] for line in lines if "engine.worker" in line]


@pytest.mark.parametrize(
    "change",
    [
        "from metaygn_daemon.guard import Guard; Guard.judgement = lambda *_: 1 / 0",
        "from metaygn_daemon.shell.walker import Walker; Walker.run = lambda *_: 1 / 0",
        "from metaygn_daemon.engine import facts; facts.gather = lambda *_: 1 / 0",
        "from metaygn_daemon.loop import topology; topology.choose = lambda *_: 1 / 0",
    ],
)
def test_a_fault_anywhere_on_the_way_to_a_verdict_asks(home, change):
    with altered_daemon(home, change) as daemon:
        reply = Agent(daemon.hook).propose("git reset --hard")
        assert (permission(reply), "guard.failed" in reason(reply)) == ("ask", True)
        assert "MetaYGN has a problem" in reply["systemMessage"]
        assert daemon.get("/api/status")["stage_faults"]


def test_a_fault_in_saving_does_not_cost_the_verdict(home):
    change = "from metaygn_daemon.store.journal import Journal; Journal.append = lambda *_: 1 / 0"
    with altered_daemon(home, change) as daemon:
        reply = Agent(daemon.hook).propose("rm -rf /")
        assert (permission(reply), "MetaYGN has a problem" in reply["systemMessage"]) == ("deny", True)


def test_the_guard_runs_once_for_a_call(home, tmp_path):
    tally = tmp_path / "tally"
    change = (
        "from metaygn_daemon.guard import Guard\n"
        "judge = Guard.judgement\n"
        f"Guard.judgement = lambda *arguments: print(file=open({str(tally)!r}, 'a')) or judge(*arguments)"
    )
    with altered_daemon(home, change) as daemon:
        assert permission(Agent(daemon.hook).propose("git reset --hard")) == "ask"
    assert tally.read_text() == "\n"


@pytest.mark.parametrize(
    "command",
    [
        HEAVY,
        "".join(f"for {name} in 1 2 3 4 5 6 7 8; do " for name in "abc")
        + "ls; ls; done; done; done; git reset --hard",
    ],
    ids=["long", "short but multiplied"],
)
def test_a_heavy_call_is_judged_in_full_by_a_worker(daemon, command):
    agent = Agent(daemon.hook)
    agent.run("ls")
    assert workers_of(daemon) == []
    assert "git.discard" in reason(agent.propose(command))
    assert len(workers_of(daemon)) == 1
    assert daemon.get("/api/sessions/s1")["event_count"] == 3


def test_a_heavy_result_moves_the_session_as_a_light_one_does(daemon):
    agent = Agent(daemon.hook)
    agent.try_and_fail(2)
    agent.edit()
    output = (
        "a line of logging\n" * 20_000 + "FAILED test_calc.py::test_add - assert 6 == 5\n1 failed in 0.1s"
    )
    assert "lock-in" in agent.run("pytest -q", output, 1)["hookSpecificOutput"]["additionalContext"]
    assert workers_of(daemon)
    assert daemon.get("/api/sessions/s1")["plasticity_failure_count"] == 2


def test_a_worker_that_hangs_holds_up_no_other_session_and_its_call_is_asked_about(home):
    change = (
        "from metaygn_daemon.engine import live, workers\n"
        "live.DEADLINE_SECONDS = 3\n"
        "workers._START = 'import metaygn_daemon.engine.worker, time; time.sleep(600)'"
    )
    with altered_daemon(home, change) as daemon:
        replies = []
        slow = threading.Thread(target=lambda: replies.append(Agent(daemon.hook, "slow").propose(HEAVY)))
        slow.start()
        eventually(lambda: workers_of(daemon))
        assert permission(Agent(daemon.hook, "other").propose("rm -rf /")) == "deny"
        assert replies == []
        slow.join()
        assert (permission(replies[0]), "too long" in replies[0]["systemMessage"]) == ("ask", True)
        eventually(lambda: not workers_of(daemon))


def test_a_worker_does_not_outlive_a_killed_daemon(daemon):
    Agent(daemon.hook).propose(HEAVY)
    (pid,) = workers_of(daemon)
    daemon.kill()
    listing = ["ps", "-ww", "-o", "args=", "-p", pid]
    eventually(lambda: "engine.worker" not in subprocess.run(listing, capture_output=True, text=True).stdout)


def test_a_call_that_could_not_be_checked_can_be_allowed_once(home):
    with altered_daemon(
        home, "from metaygn_daemon.engine import facts; facts.gather = lambda *_: 1 / 0"
    ) as daemon:
        agent = Agent(lambda payload: daemon.hook(payload, "codex"))
        code = reason(agent.propose("ls")).partition("allow-once ")[2][:8]
        daemon.post("/api/guard/allow-once", {"code": code})
        assert [permission(agent.propose("ls")) for _ in range(2)] == [None, "deny"]


@contextlib.contextmanager
def another_program(home, *statements):
    with contextlib.closing(sqlite3.connect(home.database, isolation_level=None)) as connection:
        for statement in statements:
            connection.execute(statement).fetchone()
        yield connection


def stored_events(home):
    with another_program(home) as connection:
        return connection.execute("SELECT count(*) FROM events").fetchone()[0]


def test_events_behind_a_write_lock_are_answered_and_saved_when_it_goes(daemon):
    agent = Agent(daemon.hook)
    agent.prompt()
    with another_program(daemon.home, "BEGIN IMMEDIATE"):
        reply = agent.propose("rm -rf /")
        assert (permission(reply), "another program has locked" in reply["systemMessage"]) == ("deny", True)
        agent.test("test_add")
        for number in range(150):  # more than stay in memory, or go in one transaction
            Agent(daemon.hook, f"other-{number}").prompt()
        agent.edit()
        agent.test()
        agent.stop()
        assert daemon.get("/api/status")["storage_fault"]
        assert daemon.status_of("POST", "/api/forget", body=b'{"session_id": "s1"}') == 503
    eventually(lambda: stored_events(daemon.home) == 159)
    assert daemon.get("/api/status")["storage_fault"] is None
    daemon.kill()
    daemon.start()
    assert daemon.get("/api/sessions/s1")["event_count"] == 9
    assert '"ending":"fixed"' in metaygn("export").stdout
