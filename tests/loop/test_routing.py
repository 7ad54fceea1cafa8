import pytest

from metaygn_daemon.clients import claude_code
from metaygn_daemon.coach import calibration
from metaygn_daemon.loop import runner
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.session import fatigue
from tests.agent import Agent, Loop, kinds

TWELVE = (
    *("classify", "assess", "competence", "tool_need", "budget", "strategy"),
    *("act", "verify", "calibrate", "compact", "decide", "learn"),
)


def test_a_read_goes_single(agent):
    for verdict in (agent.read(), agent.run("git log --oneline | head")):
        assert (verdict.topology, verdict.stages) == ("single", ("classify", "assess", "act", "decide"))


def test_failures_checks_and_stops_never_go_single(agent):
    for verdict in (agent.run("cat missing", "No such file", 1), agent.test(), agent.stop()):
        assert (verdict.topology, verdict.stages) == ("vertical", TWELVE)


@pytest.mark.parametrize("prompt", ["Fix the XSS vulnerability in login.", "Publie la version 2.0 sur PyPI."])
def test_security_and_release_tasks_go_horizontal(loop, prompt):
    agent = Agent(loop)
    agent.prompt(prompt)
    verdict = agent.test()
    assert (verdict.topology, verdict.stages) == (
        "horizontal",
        (*TWELVE[:9], "verify", "calibrate", *TWELVE[9:]),
    )


def test_a_read_that_the_guard_stops_is_stopped(agent):
    assert agent.propose("cat ~/.ssh/id_rsa").decision == "stop"


def judge_with_broken_stage(stages, name, play):
    def broken(_):
        raise RuntimeError("boom")

    loop = Loop()
    position = [stage for stage, _ in stages].index(name)
    original, stages[position] = stages[position], (name, broken)

    def deliver(payload):
        event = claude_code.parse(payload, None)
        return loop.engine.judge(claude_code, loop.engine.session_of(event, str), event, Facts())

    try:
        return play(Agent(deliver)), loop.engine
    finally:
        stages[position] = original


def piped_failure(agent):
    return agent.test("test_add", command="pytest | tail")


def test_a_stage_that_raises_is_counted_skipped_and_reported_once():
    answers, engine = judge_with_broken_stage(
        runner.ROUTES["vertical"], "budget", lambda agent: [agent.prompt(), piped_failure(agent)]
    )
    assert "budget stage failed" in answers[0].reply["systemMessage"]
    assert (kinds(answers[1].verdict), "systemMessage" in answers[1].reply) == (["hidden-failure"], False)
    assert engine.faults.by_stage == {"budget": 3}


def test_a_guard_that_cannot_finish_asks():
    answer, _ = judge_with_broken_stage(runner.OPENING, "assess", lambda agent: agent.propose("ls"))
    assert answer.reply["hookSpecificOutput"]["permissionDecision"] == "ask"


def test_the_vector_follows_the_evidence(agent):
    edited, failed, again = agent.edit().vector, *(verdict.vector for verdict in agent.try_and_fail(2))
    agent.edit()
    passed = agent.test().vector
    assert edited.confidence > failed.confidence > again.confidence
    assert again.coherence < failed.coherence
    assert passed.progress > again.progress
    assert passed.grounding > edited.grounding


def test_an_overconfident_and_unresponsive_session_goes_horizontal_and_escalates_sooner(agent, loop):
    verdicts = []
    for _ in range(4):
        verdicts += agent.try_and_fail(1)
        agent.stop("This is definitely fixed.")
    tracker = loop.session().calibration
    assert (calibration.is_overconfident(tracker), calibration.is_responsive(tracker)) == (True, False)
    assert calibration.entropy(tracker) > 1
    assert kinds(*verdicts) == ["critique", "lock-in", "escalate"]
    assert verdicts[-1].topology == "horizontal"


def at(loop, seconds):
    loop.now = 1_000_000 + seconds


def tiredness(loop):
    return fatigue.score(loop.session().fatigue, loop.now)


def test_a_signal_halves_every_quarter_hour_and_one_kind_is_capped(loop):
    agent = Agent(loop)
    at(loop, 0)
    agent.prompt("still broken")
    assert tiredness(loop) == 0.15
    at(loop, 900)
    assert tiredness(loop) == 0.075
    for number, prompt in enumerate(["no", "WHY", "fix it", "still broken", "no"]):
        at(loop, 900 + 11 * number)
        agent.prompt(prompt)
    assert tiredness(loop) == 0.45


def test_acknowledgements_at_night_never_reach_high_friction(loop):
    agent, loop.hour = Agent(loop), 2
    for number, prompt in enumerate(["yes", "continue", "/compact", "ok", "oui"] * 6):
        at(loop, number)
        assert kinds(agent.prompt(prompt)) == []
    assert tiredness(loop) == 0.2


def wear_out(loop):
    agent = Agent(loop)
    at(loop, 0)
    agent.prompt()
    agent.try_and_fail(3)
    verdicts = []
    for number in range(1, 5):
        at(loop, 30 * number)
        verdicts.append(agent.prompt("still broken"))
    return agent, verdicts


def test_high_friction_is_told_once_tightens_the_guard_and_wears_off(loop):
    agent, verdicts = wear_out(loop)
    assert kinds(*verdicts) == ["fatigue"]
    assert all(not verdict.message for verdict in verdicts)
    assert agent.propose("git push origin main").guard.verdict == "ask"
    assert agent.edit().topology == "horizontal"
    at(loop, 1500)
    assert agent.propose("git push origin main").guard is None


def test_the_profiler_can_be_turned_off():
    loop = Loop(fatigue={"enabled": False})
    _, verdicts = wear_out(loop)
    assert (kinds(*verdicts), tiredness(loop)) == ([], 0)


def test_loops_after_a_recovery_brief_are_plasticity_warnings_that_lower_confidence(agent, loop):
    agent.try_and_fail(5)
    assert loop.session().fatigue.plasticity_warnings == 2
    agent.edit()
    agent.test()
    agent.stop()
    assert agent.prompt().vector.confidence == 0.8 < Agent(Loop()).prompt().vector.confidence
