"""Random work, with events that come twice, out of order and across restarts."""

import itertools
import random

import pytest

from metaygn_daemon.clients import claude_code
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.session import episodes
from metaygn_daemon.session.episode_states import TRACKS, TRANSITIONS, State, is_in
from metaygn_daemon.store.journal import Journal
from tests.agent import Agent, Loop

MOVES = [
    lambda agent: agent.prompt("Fix the failing test."),
    lambda agent: agent.prompt("Now add a page about shipping."),
    lambda agent: agent.prompt("yes"),
    lambda agent: agent.read("calc.py"),
    lambda agent: agent.edit("calc.py"),
    lambda agent: agent.edit("web/cart.py"),
    lambda agent: agent.edit("test_calc.py", "def test_add():", "@pytest.mark.skip\ndef test_add():"),
    lambda agent: agent.test("test_add"),
    lambda agent: agent.test("test_add", "test_sub"),
    lambda agent: agent.try_and_fail(6),
    lambda agent: agent.test("test_mul"),
    lambda agent: agent.test(),
    lambda agent: agent.test(command="pytest web/test_cart.py"),
    lambda agent: agent.run("pytest -q | head -1", "collected 3 items"),
    lambda agent: agent.run("mypy .", "calc.py:1: error: Bad type  [arg-type]\nFound 1 error in 1 file", 1),
    lambda agent: agent.run("git commit -am wip", "[main 1a2b3c4] wip"),
    lambda agent: agent.propose("git reset --hard"),
    lambda agent: agent.stop("All tests pass."),
    lambda agent: agent.stop(),
    lambda agent: agent.send("SessionStart", source="compact"),
]
SEEDS = range(40)


def payloads(seed):
    chance, sent = random.Random(seed), []
    agent = Agent(sent.append)
    for move in chance.choices(MOVES, k=30):
        move(agent)
    return sent


def disordered(sent, seed):
    chance, sent = random.Random(seed), list(sent)
    for _ in range(len(sent) // 8):
        index = chance.randrange(len(sent) - 1)
        sent[index : index + 2] = sent[index + 1], sent[index]
        sent.insert(chance.randrange(index, len(sent)), sent[index])
    return sent


def states(episode):
    return [[state for state in track if is_in(episode, state)] for track in TRACKS]


def reachable(state):
    found = {state}
    for _ in State:
        found |= {row[source] for row in TRANSITIONS.values() for source in found & row.keys()}
    return found


def watch(sent):
    """Checks the invariants after each event, and returns every move between states that it saw."""
    loop, before, moves = Loop(), {}, set()
    for payload in [*sent, {"session_id": "s1", "hook_event_name": "SessionEnd"}]:
        loop(payload)
        task = loop.session().ledger.task
        loop.engine.journal.unload("s1")  # a restart, which also leaves `task` as it is now
        now = {episode.record.id: episode for episode in (task.episodes if task else ())}
        closed = [record.id for record in loop.episodes]
        assert len(closed) == len(set(closed)), "an episode closes once"
        assert all(record.ending and record.rounds for record in loop.episodes)
        assert now.keys().isdisjoint(closed), "a closed episode never opens again"
        assert before.keys() - now.keys() <= set(closed), "no episode vanishes"
        assert len(now) <= episodes.MOST_OPEN
        for key, episode in now.items():
            assert (episode.record.ending, bool(episode.red)) == (None, True)
            assert [len(held) for held in states(episode)] == [1] * len(TRACKS), "one state on each track"
            earlier = states(before[key]) if key in before else [track[:1] for track in TRACKS]
            for (source,), (target,) in zip(earlier, states(episode), strict=True):
                assert target in reachable(source)
                moves.add((source, target))
        before = now
    assert before == {}
    return {(source, target) for source, target in moves if source is not target}


def test_every_transition_stays_on_its_track_and_no_state_is_a_dead_end():
    assert sorted(itertools.chain(*TRACKS), key=str) == sorted(State, key=str)
    for track in TRACKS:
        assert all(reachable(state) == set(track) for state in track)


def test_disordered_events_make_the_tables_transitions_and_no_others():
    moves = set().union(*(watch(disordered(payloads(seed), seed)) for seed in SEEDS))
    declared = {move for row in TRANSITIONS.values() for move in row.items()}
    assert moves == declared


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_a_restart_between_any_two_events_changes_no_reply(seed):
    restarting, resident = Loop(), Loop()
    for payload in disordered(payloads(seed), seed):
        restarting(payload)
        event = claude_code.parse(payload, None)
        session = resident.engine.session_of(event, str)
        assert (
            resident.engine.judge(claude_code, session, event, Facts(local_hour=12)).reply == restarting.reply
        )
    assert restarting.session() == resident.session()


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_what_is_stored_is_the_whole_session_after_each_event(seed):
    """Though most events save only the parts that they can have changed."""
    loop = Loop()
    for payload in payloads(seed):
        event = claude_code.parse(payload, None)
        session = loop.engine.session_of(event, str)
        loop.engine.judge(claude_code, session, event, Facts())
        assert Journal(loop.connection).get(session.id) == session


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_a_result_that_comes_again_says_nothing_and_enters_nothing(seed):
    loop = Loop()
    for payload in payloads(seed):
        loop(payload)
        if payload["hook_event_name"].startswith("PostToolUse"):
            ledger = loop.session().ledger
            assert loop(payload).interventions == ()
            assert loop.session().ledger == ledger
