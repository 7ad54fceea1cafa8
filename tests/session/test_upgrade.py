"""A session that 0.1.0 left open, with one test skipped and another still failing, carries on."""

from pathlib import Path

import msgspec

from metaygn_daemon.session import checks
from metaygn_daemon.session.verdict import verdict_of
from tests.agent import PROJECT, Agent, Loop


def test_its_checks_failures_and_tampering_still_count():
    state, ledger = msgspec.msgpack.decode(
        Path(__file__).with_name("fixtures").joinpath("open-session-0.1.0.msgpack").read_bytes()
    )
    loop = Loop()
    columns = "number, id, project, demo, task_open, state"
    loop.connection.execute(
        f"INSERT INTO sessions ({columns}) VALUES (1, 's1', ?, 0, 1, ?)", (PROJECT, state)
    )
    loop.connection.execute("INSERT INTO ledgers VALUES (1, ?)", (ledger,))
    ledger = loop.session().ledger
    assert [(run.kind, run.status, checks.is_current(ledger, run)) for run in ledger.checks] == [
        ("lint", "passed", False),
        ("test", "failed", True),
    ]
    assert verdict_of(loop.session()).trust == "tampered"
    agent = Agent(loop, agent_id="")
    next(number for number in agent.numbers if number > 100)  # past the ids of the calls that it has judged
    agent.edit("test_calc.py", "@pytest.mark.skip\ndef test_add():", "def test_add():")
    agent.edit()
    agent.test(passed=3)
    assert verdict_of(loop.session()).trust == "proven"
