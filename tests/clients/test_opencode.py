import pytest

from metaygn_daemon.clients import opencode
from metaygn_daemon.model.events import EventKind
from tests.clients.recorded import recorded_payloads


def parsed(event, **fields):
    return opencode.parse({"hook_event_name": event, "session_id": "s", "cwd": "/p", **fields}, 1.0)


def test_the_recorded_session_is_read_as_it_happened():
    events = [opencode.parse(each, 1.0) for each in recorded_payloads("opencode")]
    results = [result for event in events for result in event.results]
    missed, edit, red, read, task, memory, timed_out, elsewhere, _, green = results

    def said(kind):
        return [event.text for event in events if event.kind is kind]

    assert len({event.session_id for event in events}) == 1
    assert said(EventKind.PROMPT) == ["Fix add() so that the tests pass."]
    assert said(EventKind.STOP) == ["Fixed: add() multiplied. The tests pass."]
    assert said(EventKind.SUBAGENT_STOP) == ["It multiplies."]
    assert (missed.failed, edit.failed) == (True, False)
    assert edit.call.edits[0].patch.endswith("+    return a * b")
    assert read.output.startswith("def add")
    assert (task.call.delegates, memory.call.name) == (True, "mcp__metaygn__sessions")
    assert [result.exit_code for result in (red, timed_out, elsewhere, green)] == [1, None, 2, 0]
    assert timed_out.interrupted
    assert "/home/dev/project/.git" in {event.cwd for event in events}
    reports = [event.usage for event in events if event.usage]
    assert {(report.usage.total, report.cost_usd) for report in reports} == {(1240, 0.124)}


@pytest.mark.parametrize(
    ("message", "called_tools", "kind"),
    [
        ({"finish": "stop"}, False, EventKind.STOP),
        ({"finish": "stop"}, True, EventKind.OTHER),
        ({"finish": "stop", "summary": True}, False, EventKind.OTHER),
        ({"finish": "tool-calls"}, False, EventKind.OTHER),
    ],
)
def test_which_step_ends_a_turn(message, called_tools, kind):
    assert parsed("message.updated", message=message, called_tools=called_tools).kind is kind


@pytest.mark.parametrize("result", [{}, {"output": "1 passed"}, {"error": "[MetaYGN git.discard] No."}])
def test_a_command_without_an_exit_code_has_none(result):
    event = parsed("tool.execute.after", tool_name="bash", tool_input={"command": "pytest"}, result=result)

    assert event.results[0].exit_code is None


def test_a_patch_is_read_file_by_file():
    patch = "*** Begin Patch\n*** Delete File: a.py\n*** Add File: b.py\n+x\n*** End Patch\n"

    call = parsed("tool.execute.before", tool_name="apply_patch", tool_input={"patchText": patch}).call

    assert [edit.path for edit in call.edits] == ["/p/a.py", "/p/b.py"]
