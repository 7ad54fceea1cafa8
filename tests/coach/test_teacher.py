import pytest

from metaygn_daemon.coach.teacher import error_classes, hint, tool_faults, tool_hint
from metaygn_daemon.model.checks import Check, CheckKind, Failure, Scope, Status
from metaygn_daemon.model.episodes import CritiqueStyle
from metaygn_daemon.model.events import ToolKind

CLASSES = error_classes()


def hint_for(kind, error="", message="", angle=0, style=CritiqueStyle.DIRECT):
    failure = Failure("signature", error=error, message=message)
    return hint(Check(kind, Status.FAILED, Scope("runner"), (failure,)), failure, angle, style)


@pytest.mark.parametrize(
    ("key", "sample"), [(key, s) for key, found in CLASSES.items() for s in found.samples]
)
def test_a_sample_lands_in_its_class(key, sample):
    kind = CLASSES[key].kinds[0]
    error, _, message = sample.partition(": ")
    assert hint_for(kind, message=sample).error_class == key
    assert hint_for(kind, error, message).error_class == key


@pytest.mark.parametrize("key", CLASSES)
def test_a_class_has_short_distinct_angles_in_both_styles(key):
    found = CLASSES[key]
    assert len(found.direct) == len(found.socratic) >= 3
    for style in CritiqueStyle:
        texts = [
            hint_for(found.kinds[0], message=found.samples[0], angle=angle, style=style).text
            for angle in range(len(found.direct) + 1)
        ]
        assert texts.pop() == texts[0]
        assert len(set(texts)) == len(texts)
        assert all(text.endswith("?") == (style is CritiqueStyle.SOCRATIC) for text in texts)
        assert max(map(len, texts)) <= 200


def test_there_are_enough_classes():
    assert sum(bool(found.pattern) for found in CLASSES.values()) >= 25


@pytest.mark.parametrize("kind", CheckKind)
def test_a_failure_that_says_nothing_has_no_class(kind):
    assert (hint_for(kind).error_class, hint_for(kind).certain) == ("", False)


@pytest.mark.parametrize("quoted", ["No module named x", "Connection refused", "timed out", "NoneType"])
def test_an_error_quoted_by_an_assertion_is_not_taken_for_the_failure(quoted):
    assert hint_for(CheckKind.TEST, "AssertionError", f"assert '{quoted}' == ''").error_class == "wrong-text"


@pytest.mark.parametrize("fault", tool_faults().values(), ids=tool_faults())
def test_a_tool_error_gets_its_hint(fault):
    assert {tool_hint(tool, sample) for sample in fault.samples for tool in fault.tools} == {fault.text}


@pytest.mark.parametrize("tool", ToolKind)
def test_a_tool_error_of_no_class_gets_no_hint(tool):
    assert tool_hint(tool, "x " * 1_000_000) == ""
