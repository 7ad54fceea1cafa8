"""A session that stays in memory is saved with less work. What is stored must still be all of it."""

import pytest

from metaygn_daemon.clients import claude_code
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.session.tasks import IDLE_SECONDS
from metaygn_daemon.store.journal import Journal
from tests.agent import PROJECT, Agent


@pytest.fixture
def resident(loop):
    """An agent whose session is compared with the stored one after each event."""

    def deliver(payload):
        event = claude_code.parse(payload, loop.now)
        session = loop.engine.session_of(event, str)
        loop.engine.judge(claude_code, session, event, agent.facts)
        assert Journal(loop.connection).get(session.id) == session
        return session

    agent = Agent(deliver)
    agent.facts = Facts()
    return agent


def test_looking_around_between_attempts_loses_nothing(resident):
    resident.prompt()
    resident.test("test_add")
    resident.read()
    resident.edit()
    resident.run("grep -n add calc.py", "1:def add(a, b):")
    resident.propose("cat ~/.ssh/id_rsa")
    session = resident.propose("ls")
    assert len(session.ledger.task.episodes) == len(session.ledger.task.stops) == 1


def test_a_look_that_starts_a_task_is_saved_with_it(resident):
    resident.send("SessionStart", source="startup")
    assert resident.propose("ls").ledger.task_count == 1


def test_a_look_after_a_long_silence_is_saved_with_the_new_task(resident, loop):
    loop.now = 1000.0
    resident.prompt()
    loop.now += IDLE_SECONDS + 1
    assert resident.propose("ls").ledger.task_count == 2


def test_a_look_that_reveals_the_work_of_others_is_saved_with_it(resident):
    resident.prompt()
    resident.edit()
    resident.facts = Facts(reported_by_others=(f"{PROJECT}/calc.py",))
    assert resident.propose("cat helper.py").ledger.shared_files == {f"{PROJECT}/calc.py"}
