import pytest

from metaygn_daemon.model.effects import Usage, UsageReport
from tests.agent import Agent, Loop, kinds


def fix(agent, new="return a + b"):
    verdict = agent.test("test_add")
    agent.edit(new=new)
    agent.test()
    agent.stop("Fixed.")
    return verdict


def test_an_episode_keeps_every_round(agent, loop):
    agent.fields["model"] = "some-model"
    for attempt in ("return a * b", "return a / b"):
        agent.edit(new=attempt)
        agent.test("test_add")
    agent.read()
    agent.edit(new="return a + b")
    agent.test()
    (episode,) = loop.episodes
    assert (episode.ending, episode.model) == ("fixed", "some-model")
    assert "+return a * b" in episode.initial_attempt[0].diff
    assert (episode.rounds[0].critique, episode.rounds[1].critique.level) == (None, 1)
    assert [action.command or action.paths for action in episode.rounds[1].revision] == [
        ("calc.py",),
        "pytest -q",
    ]
    assert "FAILED" in episode.rounds[0].error.output
    assert loop.tasks == []
    agent.stop("Fixed.")
    assert [(task.type, task.verified) for task in loop.tasks] == [("bugfix", True)]


def test_a_pass_with_no_change_is_labelled_so(agent, loop):
    agent.test("test_add")
    agent.run("docker ps")
    agent.edit("NOTES.md")
    agent.test()
    assert loop.episodes[0].ending == "unchanged"


def test_installing_what_was_missing_is_a_fix(agent, loop):
    agent.test("test_add", error="ModuleNotFoundError: No module named 'yaml'")
    agent.run("pip install pyyaml")
    agent.test()
    assert loop.episodes[0].ending == "fixed"


def test_a_local_pass_is_not_a_verified_task(agent, loop):
    agent.test("test_add")
    agent.edit()
    agent.test()
    agent.edit()
    agent.stop()
    assert (loop.episodes[0].ending, loop.tasks[0].verified) == ("fixed", False)
    assert loop.session().phase == "unverified"


def test_a_task_with_an_open_episode_continues_through_follow_ups_until_the_session_ends(agent, loop):
    agent.test("test_add")
    agent.stop()
    agent.prompt("Try the other approach.")
    assert loop.tasks == []
    agent.send("SessionEnd")
    assert [episode.ending for episode in loop.episodes] == ["abandoned"]
    assert [task.goal for task in loop.tasks] == ["Fix the failing test."]


def test_thirty_idle_minutes_end_a_task(loop):
    agent, loop.now = Agent(loop), 1000
    agent.test("test_add")
    loop.now += 29 * 60
    agent.read()
    assert loop.episodes == []
    loop.now += 30 * 60
    agent.read()
    assert [episode.ending for episode in loop.episodes] == ["abandoned"]


def test_a_stopped_call_opens_an_episode_that_the_next_related_call_closes(agent, loop):
    reason = agent.propose("git reset --hard").guard.reason
    agent.run("git status")
    agent.run("git stash push -m wip")
    (episode,) = loop.episodes
    assert (episode.ending, episode.rounds[0].critique.text) == ("redirected", reason)
    assert episode.rounds[0].revision[0].command == "git stash push -m wip"


def test_a_stopped_call_that_the_person_approves_is_overruled(agent, loop):
    agent.run("git reset --hard")
    assert loop.episodes[0].ending == "overruled"


def test_the_track_record_of_a_project_sets_the_opening_confidence(loop):
    def opening(project):
        return Agent(loop, f"new in {project}", project).prompt().vector.confidence

    for number in range(4):
        good, bad = Agent(loop, f"g{number}", "/good"), Agent(loop, f"b{number}", "/bad")
        good.prompt()
        fix(good)
        bad.prompt()
        bad.edit()
        bad.stop()
    assert opening("/good") > opening("/fresh") > opening("/bad")


def test_a_budget_is_announced_once_near_its_limit_and_escalated_once_past_it():
    loop = Loop(budget={"minutes": 10})
    agent, verdicts, loop.now = Agent(loop), [], 1000
    agent.prompt()
    for minute in (7, 8, 9, 11, 12):
        loop.now = 1000 + 60 * minute
        verdicts.append(agent.read())
    assert [verdict.decision for verdict in verdicts] == [
        "continue",
        "revise",
        "continue",
        "escalate",
        "continue",
    ]
    assert kinds(*verdicts) == ["budget", "budget"]
    assert "11 of 10 minutes" in verdicts[3].notice


def test_token_and_cost_budgets_count_each_message_once():
    for budget, spent in [({"tokens": 1000}, "900 of 1,000 tokens"), ({"cost_usd": 0.01}, "about $0.01 of")]:
        loop = Loop(budget=budget)
        agent, loop.now = Agent(loop), 1000
        agent.prompt()
        loop.engine.history.add_usage("s1", [UsageReport("m1", 1001, Usage(input=700, output=200))] * 2)
        assert spent in agent.read().message


@pytest.mark.parametrize(("mend", "ending"), [(False, "abandoned"), (True, "fixed")])
def test_another_inline_script_passing_is_no_fix_by_itself(agent, loop, mend, ending):
    traceback = (
        'Traceback (most recent call last):\n  File "<string>", line 1, in <module>\nZeroDivisionError: x'
    )
    agent.run("python -c 'import calc; calc.mean([])'", traceback, status=1)
    if mend:
        agent.edit()
    agent.run("python -c 'import calc; calc.mean([1])'")
    assert [episode.ending for episode in loop.episodes] == [ending]
