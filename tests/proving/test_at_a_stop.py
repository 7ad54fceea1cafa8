"""The daemon's own runs."""

import os

import pytest

from metaygn_daemon.proving.store import proofs_of
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.locks import FileLock
from tests.engine.test_hook_path import altered_daemon
from tests.proving.work import SHOP, UNITTEST, Worker, need_sandbox
from tests.support import eventually

PATIENT = "from metaygn_daemon.engine import live\nlive.DEADLINE_SECONDS = 170\n"  # for a busy machine


@pytest.fixture(scope="module")
def shared_daemon(clean_environment):
    need_sandbox()
    with altered_daemon(Home.locate(), PATIENT) as daemon:
        yield daemon


def allow(agent, command=UNITTEST):
    assert agent.cli("prove", "--allow", "--command", command).returncode == 0


def proofs(agent):
    return proofs_of(Home.locate(), agent.project, agent.fields["session_id"])


def test_nothing_runs_unasked_whatever_the_repository_says(begin):
    agent = begin(SHOP | {".metaygn.toml": f'[checks]\ndone = ["{UNITTEST}"]\n'})
    allow(agent)
    assert agent.cli("prove", "--revoke").returncode == 0
    agent.prompt()
    agent.change("fee.py", "n * 2", "n * 3")
    assert "false-claim" in agent.stop("All tests pass.")["reason"]
    assert not proofs(agent)


def test_a_pass_is_silent_and_backs_the_claim(agent, shared_daemon):
    allow(agent)
    agent.change("fee.py", "n * 2", "n * 3")
    assert agent.stop("Fixed. All tests pass.") == {}
    assert "when MetaYGN ran it" in agent.review()["reason"]
    thorough = eventually(lambda: [proof for proof in proofs(agent) if proof.thorough])
    assert (thorough[0].automatic, thorough[0].fail_to_pass) == (True, ("test_fee.Fee.test_fee",))
    assert agent.stop() == {}
    assert len(proofs(agent)) == 2
    tasks = eventually(lambda: agent.cli("export", "--format", "tasks", "--project", agent.project).stdout)
    assert "test_fee.Fee.test_fee" in tasks


def test_a_failure_refuses_the_stop_once_and_names_the_call(agent):
    allow(agent)
    agent.change("fee.py", "n * 2", "n * 3")
    agent.sh("sed -i s/5/7/ tax.py")
    reply = agent.stop("That is all.")
    assert reply["reason"].startswith("[MetaYGN proof] ")
    assert "test_tax.Tax.test_tax" in reply["reason"]
    assert "sed -i s/5/7/ tax.py" in reply["reason"]
    assert "decision" not in agent.stop("That is all.")
    assert agent.review()["verdict"] == "failing"


def test_a_changed_command_needs_approving_again(begin):
    agent = begin(SHOP | {"Makefile": f"test:\n\t{UNITTEST}\n"})
    allow(agent, "make test")
    agent.prompt()
    agent.change("fee.py", "n * 2", "n * 3")
    agent.change("Makefile", "unittest", "unittest test_fee")
    assert "has changed since it was approved" in agent.stop()["systemMessage"]
    assert proofs(agent)[-1].check_seconds == 0
    allow(agent, "make test")
    agent.stop()
    assert agent.review()["verdict"] == "proven"


def test_a_failure_that_comes_too_late_is_told_at_the_next_event(home, tmp_path):
    need_sandbox()
    hasty = "from metaygn_daemon.engine import proofs\nproofs.SPARE_SECONDS = 7.9\n"
    with altered_daemon(home, hasty) as daemon:
        agent = Worker(daemon, tmp_path / "shop")
        allow(agent)
        agent.prompt()
        agent.change("tax.py", "n * 5", "n * 7")
        os.makedirs(home.copies)
        with FileLock(home.copies):  # another proof is running
            assert "decision" not in agent.stop()
        eventually(lambda: len(proofs(agent)) == 2, seconds=170)
        told = agent.prompt("Thanks.")["hookSpecificOutput"]["additionalContext"]
        assert "test_tax.Tax.test_tax» passed at the start" in told
        assert "test_tax" not in str(agent.prompt("And now?"))
