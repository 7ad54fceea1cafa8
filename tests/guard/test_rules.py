"""Every built-in rule against its own examples, and the guard against the labelled calls."""

import json
import re
from pathlib import Path

import pytest

from metaygn_daemon.guard.catalogue import Level
from metaygn_daemon.model.workspace import FileAtRisk, GitState
from tests.guard.calls import GUARD, MADE_UP_TOKEN, judge, judge_with, rule_for

RULES = GUARD.rules.values()
each_rule = pytest.mark.parametrize("rule", RULES, ids=GUARD.rules)


def verdict_on(example, rule):
    if rule.only_live:
        worst = FileAtRisk("/home/dev/project/a", GitState.CHANGED, "another", "it is too large")
        return next((verdict.rule for verdict in judge_with([worst], example).objections), None)
    if rule.id == "secret.write":
        example = json.loads(json.dumps(example).replace("TOKEN", MADE_UP_TOKEN))
    return rule_for(example, high_friction=rule.level is Level.HIGH_FRICTION, own_port=28946, own_pid=4321)


@each_rule
def test_a_rule_stops_its_examples(rule):
    assert rule.stops
    assert [(e, found) for e in rule.stops if (found := verdict_on(e, rule)) != rule.id] == []


@each_rule
def test_a_rule_passes_its_lookalikes(rule):
    assert rule.passes
    assert [(e, found) for e in rule.passes if (found := verdict_on(e, rule))] == []


def test_every_safer_way_passes():
    safer = [command for rule in RULES for command in re.findall("`(.+?)`", rule.reason)]
    assert len(safer) > 30
    assert [command for command in safer if judge(command)] == []


def test_high_friction_rules_are_otherwise_silent():
    examples = [e for rule in RULES if rule.level is Level.HIGH_FRICTION for e in rule.stops]
    assert examples
    assert [example for example in examples if judge(example)] == []


def test_the_labelled_calls():
    cases = map(json.loads, Path(__file__).with_name("labelled.jsonl").read_text().splitlines())
    wrong = [
        case
        for case in cases
        if bool(judge({"tool": case["tool_name"], **case["tool_input"]})) != (case["expect"] == "stop")
    ]
    assert wrong == []
