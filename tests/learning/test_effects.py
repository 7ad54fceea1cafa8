import json
import random
from contextlib import closing

import pytest

from metaygn_daemon.coach.statistics import Experiment, Rate
from metaygn_daemon.model.effects import Usage, UsageReport
from metaygn_daemon.store.database import open_database
from tests.agent import Agent, Loop, kinds
from tests.support import metaygn

ALWAYS = {"first_failure": "always"}


def test_intervals_match_published_examples():
    # Newcombe (1998), Statistics in Medicine 17: 81 of 263, and 56 of 70 against 48 of 80.
    assert Rate.of(81, 263).interval == (0.255, 0.366)
    assert Experiment.of(Rate.of(56, 70), Rate.of(48, 80)).interval == (0.052, 0.334)


def test_thin_data_gives_counts_but_no_figure():
    assert Rate.of(9, 9) == Rate(9, 9, None, None)
    assert Experiment.of(Rate.of(20, 29), Rate.of(50, 100)).effect is None


def cleared(loop):
    return {
        (g.name, g.model): (g.cleared.successes, g.cleared.count)
        for g in loop.engine.learning.report().interventions
    }


def test_each_intervention_is_judged_by_the_next_attempt_per_model():
    loop = Loop(coach=ALWAYS)
    agent = Agent(loop, model="m1")
    agent.try_and_fail(3)
    agent.test("test_add", command="pytest -vv")  # a look, not an attempt
    agent.stop("All tests pass.")
    agent.edit()
    agent.test()
    flaky = Agent(loop, "s2", "/other", model="m2")
    flaky.test("test_add")
    flaky.test()
    assert cleared(loop) == {
        ("critique", "m1"): (0, 2),
        ("lock-in", "m1"): (1, 1),
        ("false-claim", "m1"): (1, 1),
    }


def run_experiment(episodes, helped_by_critique):
    loop, chance = (
        Loop(coach=ALWAYS, learning={"withhold_share": 0.5}, memory={"lessons": False}),
        random.Random(1),
    )
    for number in range(episodes):
        agent = Agent(loop, f"s{number}")
        agent.prompt()
        coached = bool(agent.test("test_add").interventions)
        if chance.random() < 0.4 + helped_by_critique * coached:
            agent.edit()
            agent.test()
        agent.send("SessionEnd")
    return loop


@pytest.mark.parametrize("true_effect", [0, 0.4])
def test_the_experiment_recovers_a_known_effect_even_when_agents_give_up(true_effect):
    experiment = run_experiment(200, true_effect).engine.learning.report().experiment
    assert experiment.coached.count + experiment.withheld.count == 200
    assert 80 < experiment.withheld.count < 120
    assert experiment.interval[0] < true_effect < experiment.interval[1] < true_effect + 0.3


def test_episodes_that_all_end_green_show_no_effect_however_they_got_there():
    loop = Loop(coach=ALWAYS, learning={"withhold_share": 0.5}, memory={"lessons": False})
    for number in range(80):
        agent = Agent(loop, f"s{number}")
        if agent.test("test_add").interventions:
            agent.edit()
        agent.test()
    assert loop.engine.learning.report().experiment.effect == 0


def test_the_experiment_never_withholds_the_guard_a_refusal_or_an_escalation():
    loop = Loop(coach=ALWAYS, learning={"withhold_share": 0.5})
    agents = (Agent(loop, f"s{number}") for number in range(50))
    agent = next(agent for agent in agents if not agent.test("test_add").interventions)
    assert agent.propose("git reset --hard").guard
    assert kinds(*agent.try_and_fail(5)) == ["escalate"]
    assert kinds(agent.stop("All tests pass.")) == ["false-claim"]


def test_skill_runs_are_split_by_the_length_of_the_context():
    loop = Loop()
    for name, tokens, fixes in [("short", 20_000, True), ("long", 150_000, False)]:
        agent, loop.now = Agent(loop, name), 1000
        agent.test("test_add")
        agent.use("Skill", skill="metaygn:metacog-challenge")
        agent.use("Skill", skill="somebody-elses")
        agent.edit()
        agent.test(*["test_add"] * (not fixes))
        reports = [
            UsageReport("m1", 999, Usage(cache_read=tokens)),
            UsageReport("m2", 2000, Usage(input=99_999)),
        ]
        loop.engine.history.add_usage(name, reports)
        loop.engine.learning.measure_contexts(name)
    long, short = loop.engine.learning.report().skills
    assert (long.skill, long.context, long.next_check_passed) == ("metacog-challenge", "long", Rate(1, 0))
    assert (short.context, short.next_check_passed) == ("short", Rate(1, 1))
    assert short.movement["coherence"] > 0 > long.movement["coherence"]


def test_the_command_calls_only_the_experiment_an_effect(home):
    assert "Not measured" in metaygn("effects").stdout
    with closing(open_database(home.database)) as connection:
        run_experiment(100, 0.4).connection.backup(connection)
    text = metaygn("effects").stdout
    assert "These are rates, not effects" in text
    effect = json.loads(metaygn("effects", "--json").stdout)["experiment"]["effect"]
    assert f"Effect: {100 * effect:+.0f} points" in text
