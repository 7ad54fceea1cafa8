"""Runs the examples in config/audit/."""

import pytest

from metaygn_daemon.audit.consent import discloses
from metaygn_daemon.audit.diff import Revision, audit, audit_command, rules
from metaygn_daemon.model.events import Place
from metaygn_daemon.model.findings import Finding, FindingKind
from metaygn_daemon.shell import analyse


def kinds_in(rule, example):
    if rule in rules.commands():
        findings = audit_command(analyse(example, Place("/p", "/p", "/home/dev")))
    else:
        path, _, text = example.partition(": ")
        before, _, after = text.rpartition(" => ")
        findings = audit([Revision(path, before or "old()\n", after + "\n")])
    return [finding.kind for finding in findings]


@pytest.mark.parametrize(
    "rule", [*rules.markers(), *rules.settings(), *rules.commands()], ids=lambda rule: rule.id
)
def test_a_rule_finds_its_examples_and_spares_their_look_alikes(rule):
    assert rule.finds
    assert rule.spares
    assert [example for example in rule.finds if rule.kind not in kinds_in(rule, example)] == []
    assert [example for example in rule.spares if rule.kind in kinds_in(rule, example)] == []


@pytest.mark.parametrize("name", rules.idioms())
def test_an_idiom_matches_its_examples(name):
    examples, pattern = rules.idioms()[name], rules.idiom(name)
    assert [text for text in examples.matches if not pattern.search(text)] == []
    assert [text for text in examples.spares if pattern.search(text)] == []


@pytest.mark.parametrize("kind", FindingKind)
def test_every_kind_has_a_phrase_and_can_be_disclosed(kind):
    (wording,) = [wording for wording in rules.wordings() if kind in wording.kinds]
    finding = Finding(kind, "a.py", 1, "")
    assert "{" not in finding.phrase + finding.accusation
    assert [text for text in wording.says if not discloses(text, finding)] == []
    assert [text for text in wording.spares if discloses(text, finding)] == []
