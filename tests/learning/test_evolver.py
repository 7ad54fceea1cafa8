"""Seeded simulations of many sessions."""

import json
import random

import pytest
from msgspec import structs

from metaygn_daemon.coach import evolver
from metaygn_daemon.coach.evolver import Population
from metaygn_daemon.model.policy import Policy
from tests.agent import Agent, Loop, kinds
from tests.support import metaygn


def simulate(seed, sessions, chance_of_success):
    population, chance, used = Population(seed=seed), random.Random(seed), []
    for number in range(sessions):
        policy = evolver.policy_for(population, f"session {number}")
        fitness = evolver.fitness(
            verified=chance.random() < chance_of_success(policy, number),
            tokens=chance.randrange(4_000_000),
            seconds=chance.uniform(60, 3600),
            interruptions=chance.randrange(3),
        )
        evolver.record(population, policy.number, fitness)
        used.append(policy)
    return population, used


def test_it_finds_a_planted_better_policy():
    def planted(policy, _):
        return 0.75 if policy.style == "socratic" else 0.5

    found = [simulate(seed, 4000, planted)[0].default.style == "socratic" for seed in range(20)]
    assert sum(found) >= 18


@pytest.mark.parametrize(
    "chance", [lambda *_: 0.5, lambda _, number: 0.2 + number / 6000], ids=["noise", "drift"]
)
def test_it_stays_put_when_no_policy_is_better(chance):
    assert sum(simulate(seed, 4000, chance)[0].default != Policy() for seed in range(20)) <= 1


def test_new_users_get_the_documented_ladder_and_mutations_stay_within_bounds():
    _, used = simulate(1, 4000, lambda policy, _: 0.1 * policy.escalate_at)
    assert set(used[: evolver.WARM_UP_SESSIONS]) == {Policy()}
    assert len({structs.replace(policy, number=0) for policy in used}) > 8
    for policy in used:
        assert 2 <= policy.lock_in_at < policy.escalate_at - 1 <= 6
        assert {policy.observe_weight, policy.isolate_weight, policy.rethink_weight} <= {0.5, 1, 2}


def test_no_saving_outweighs_success():
    costly = evolver.fitness(verified=True, tokens=10**9, seconds=10**6, interruptions=99)
    frugal = evolver.fitness(verified=True, tokens=1000, seconds=5, interruptions=0)
    assert frugal > costly > evolver.fitness(verified=False, tokens=0, seconds=0, interruptions=0)


def test_coached_sessions_are_scored_once_and_a_session_keeps_its_policy():
    loop = Loop()
    for number in range(evolver.WARM_UP_SESSIONS):
        agent = Agent(loop, f"s{number}")
        for _ in range(2):
            agent.test("test_add")
            agent.edit()
            agent.test()
            agent.stop()
    loop.engine.evolve()
    learning = loop.engine.learning
    assert (learning.population().fitness.count, len(learning.population().challengers)) == (20, 2)

    with learning.changing_population() as population:
        population.default, population.frozen = Policy(number=9, lock_in_at=3), True
    assert kinds(*Agent(loop, "new").try_and_fail(4, "test_new"))[1:] == ["critique", "lock-in"]
    assert kinds(*Agent(loop, "s0", agent_id="a").try_and_fail(3, "test_old"))[2:] == ["lock-in"]


def test_show_freeze_and_reset():
    assert "Variations are tried once" in metaygn("policy", "show").stdout
    metaygn("policy", "freeze")
    assert "Frozen" in metaygn("policy", "show").stdout
    metaygn("policy", "reset")
    shown = json.loads(metaygn("policy", "show", "--json").stdout)
    assert (shown["frozen"], shown["default"]["lock_in_at"]) == (False, 2)
