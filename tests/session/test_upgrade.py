"""Sessions that 0.1.0 stored carry on."""

from pathlib import Path

import msgspec

from metaygn_daemon.session import checks
from metaygn_daemon.session.verdict import verdict_of
from tests.agent import PROJECT, Agent, Loop, kinds


def resumed(name):
    path = Path(__file__).with_name("fixtures") / f"{name}-session-0.1.0.msgpack"
    state, ledger = msgspec.msgpack.decode(path.read_bytes())
    loop = Loop()
    columns = "number, id, project, demo, task_open, state"
    loop.connection.execute(
        f"INSERT INTO sessions ({columns}) VALUES (1, 's1', ?, 0, 1, ?)", (PROJECT, state)
    )
    loop.connection.execute("INSERT INTO ledgers VALUES (1, ?)", (ledger,))
    agent = Agent(loop, agent_id="")
    next(number for number in agent.numbers if number > 100)  # past the ids of the calls that it has judged
    return loop, agent


def test_the_checks_failures_and_tampering_of_an_open_one_still_count():
    loop, agent = resumed("open")
    ledger = loop.session().ledger
    assert [(run.kind, run.status, checks.is_current(ledger, run)) for run in ledger.checks] == [
        ("lint", "passed", False),
        ("test", "failed", True),
    ]
    assert verdict_of(loop.session()).trust == "tampered"
    agent.edit("test_calc.py", "@pytest.mark.skip\ndef test_add():", "def test_add():")
    agent.edit()
    agent.test(passed=3)
    assert verdict_of(loop.session()).trust == "proven"


def test_a_pass_settles_the_failure_with_which_one_ended():
    loop, agent = resumed("ended")
    assert verdict_of(loop.session()).trust == "failing"
    agent.prompt("Go on.")
    agent.edit()
    agent.test()
    assert kinds(agent.stop("All tests pass.")) == []
    assert verdict_of(loop.session()).trust == "proven"
