"""Each stage earns its place: with it stubbed out, a scene plays differently."""

import pytest

from metaygn_daemon.loop import runner
from tests.agent import Agent, Loop, kinds


def classify():
    agent = Agent(Loop())
    agent.prompt("Fix the XSS vulnerability in login.")
    return agent.stop().topology == "horizontal"


def assess():
    return Agent(Loop()).propose("git push --force").guard is not None


def competence():
    agent = Agent(Loop())
    agent.test("test_add")
    agent.test()
    return "failed and then passed" in Agent(agent.deliver, "s2").test("test_add").message


def tool_need():
    agent = Agent(Loop())
    agent.test(command="make test")
    return "«make test»" in agent.run("pytest", "bash: pytest: command not found", status=127).message


def budget():
    loop = Loop(budget={"minutes": 1})
    agent, loop.now = Agent(loop), 1000
    agent.prompt()
    loop.now += 100
    return kinds(agent.edit()) == ["budget"]


def strategy():
    agent = Agent(Loop())
    agent.prompt("Fix the XSS vulnerability in login.")
    return "Undo what did not help" in agent.try_and_fail(4)[-1].message


def act():
    agent = Agent(Loop())
    agent.test()
    agent.edit()
    return "«calc.py»" in agent.test("test_add").message


def verify():
    return Agent(Loop()).test("test_add").check is not None


def calibrate():
    agent = Agent(Loop())
    return agent.edit().vector.confidence > agent.try_and_fail(3)[-1].vector.confidence


def compact():
    agent = Agent(Loop())
    agent.test("test_add")
    return "test_add" in agent.send("SessionStart", source="compact").message


def decide():
    return kinds(Agent(Loop()).test("test_add", command="pytest | tail")) == ["hidden-failure"]


def learn():
    agent = Agent(Loop())
    agent.try_and_fail(1)
    agent.edit()
    agent.test()
    return kinds(Agent(agent.deliver, "s2").test("test_add")) == ["lesson"]


@pytest.mark.parametrize("name", runner.STAGE_NAMES["vertical"])
def test_a_scene_needs_its_stage(name, monkeypatch):
    def without(stages):
        return [stage for stage in stages if stage[0] != name]

    scene = globals()[name]
    assert scene()
    monkeypatch.setattr(runner, "OPENING", without(runner.OPENING))
    monkeypatch.setattr(runner, "ROUTES", {route: without(stages) for route, stages in runner.ROUTES.items()})
    assert not scene()
