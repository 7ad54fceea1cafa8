import json
import threading

import pytest

from metaygn_daemon.clients import claude_code, copilot
from metaygn_daemon.model.events import EventKind, ToolKind
from tests.agent import Agent
from tests.clients.recorded import RECORDINGS, recorded_payloads
from tests.support import metaygn

RED = "FAILED test_calc.py::test_add - assert 6 == 5\n1 failed in 0.02s"


def payload(event, **fields):
    envelope = {"session_id": "s", "timestamp": "2026-01-05T10:00:00.250Z", "cwd": "/p"}
    return {"hook_event_name": event, **envelope, **fields}


def ran(shown, command="pytest -q"):
    result = {"result_type": "success", "text_result_for_llm": shown}
    return payload("PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_result=result)


def test_the_recorded_session_is_read_as_it_happened():
    events = [copilot.parse(each, None) for each in recorded_payloads("copilot")]
    results = [result for event in events for result in event.results]
    missed, _, red, _, task, memory, long, slow, collected, _, green = results

    assert len({event.session_id for event in events}) == 1
    assert [event.kind for event in events if event.agent_id and event.kind is not EventKind.OTHER] == [
        EventKind.TOOL_CALL,
        EventKind.TOOL_RESULT,
        EventKind.SUBAGENT_STOP,
    ]
    assert (missed.failed, missed.call.edits[0].path) == (True, "/home/dev/project/calc.py")
    assert [result.exit_code for result in (red, long, slow, collected, green)] == [1, 2, None, 4, 0]
    assert long.output_file.startswith("/tmp/")
    assert (slow.in_background, slow.known_as) == (True, collected.ends)
    assert (task.call.delegates, memory.call.name) == (True, "mcp__metaygn__sessions")


def test_replay_knows_its_recording_for_copilots():
    lines = map(json.loads, metaygn("replay", "--json", RECORDINGS / "copilot").stdout.splitlines())

    assert [line["check"]["status"] for line in lines if line["check"]] == ["failed", "passed"]


@pytest.mark.parametrize(
    ("shown", "exit_code", "in_background"),
    [
        ("<shellId: 1 completed with exit code 0>\n<shellId: 1 completed with exit code 3>", 3, False),
        ("<shellId: 1 completed with exit code 0>\nand more", None, False),
        ("1 passed\n<command with shellId: 7 is still running after 30 seconds. Use read_bash>", None, True),
        ("", None, False),
    ],
)
def test_only_its_own_last_line_gives_a_commands_status(shown, exit_code, in_background):
    (result,) = copilot.parse(ran(shown), None).results

    assert (result.exit_code, result.in_background) == (exit_code, in_background)


def test_a_patch_comes_as_bare_text():
    patch = "*** Begin Patch\n*** Delete File: a.py\n*** End Patch\n"

    call = copilot.parse(payload("PreToolUse", tool_name="Edit", tool_input=patch), None).call

    assert (call.kind, call.edits[0].path) == (ToolKind.EDIT, "/p/a.py")


def test_a_stop_waits_for_its_last_message_and_takes_no_earlier_one(tmp_path, monkeypatch):
    def turn(text, milliseconds):
        began = {"hookType": "agentStop", "input": {"timestamp": 1767607200000 + milliseconds}}
        lines = [
            {"type": "assistant.message", "data": {"content": text}},
            {"type": "assistant.message", "agentId": "a", "data": {"content": "A subagent's."}},
            {"type": "hook.start", "data": began},
        ]
        with transcript.open("a") as file:
            file.writelines(json.dumps(line) + "\n" for line in lines)

    transcript = tmp_path / "events.jsonl"
    stop = copilot.parse(payload("Stop", transcript_path=str(transcript)), None)
    turn("Earlier.", 200)
    monkeypatch.setattr(copilot, "FLUSH_SECONDS", 0)
    assert copilot.completed(stop).text == ""

    monkeypatch.setattr(copilot, "FLUSH_SECONDS", 60)
    threading.Timer(0.05, turn, ["The last.", 250]).start()
    assert copilot.completed(stop).text == "The last."


@pytest.mark.parametrize(
    "more", [{}, {"tool_response": None}, {"tool_response": {"exit": 1}}, {"tool_output": RED}]
)
def test_a_command_without_its_result_is_no_pass(more):
    sent = payload("PostToolUse", tool_name="Bash", tool_input={"command": "pytest"}, **more)

    (result,) = claude_code.parse(sent, None).results

    assert (result.exit_code, result.unconfirmed) == (None, True)


def test_on_claude_codes_route_it_is_answered_in_its_own_terms_and_an_echo_is_not_judged(daemon):
    daemon.hook(payload("SessionStart", source="new"))
    call = payload("PreToolUse", tool_name="Bash", tool_input={"command": "git push --force origin main"})

    assert daemon.hook(call)["permissionDecision"] in ("ask", "deny")
    assert daemon.hook(call, "copilot") == {}
    red = ran(f"{RED}\n<shellId: 1 completed with exit code 1>")
    for client in ("copilot", "claude-code", "copilot"):  # and then a parallel call that is just the same
        daemon.hook(red, client)

    session = daemon.get("/api/sessions/s")
    assert (session["client"], session["event_count"]) == ("copilot", 4)


def test_cursor_is_not_taken_for_claude_code(daemon):
    assert (
        daemon.hook({"hook_event_name": "postToolUse", "conversation_id": "c", "cursor_version": "2"}) == {}
    )
    assert daemon.get("/api/sessions")["sessions"] == []


def test_a_session_whose_first_event_could_be_claude_codes_takes_no_refusal_for_a_prompt(daemon):
    agent = Agent(daemon.hook, timestamp="2026-01-05T10:00:00.000Z")
    agent.prompt()
    agent.send("SessionStart", source="new")
    agent.send("UserPromptSubmit", prompt="[MetaYGN false-claim] Make that true.")
    events = json.loads(metaygn("show", "s1", "--json").stdout)["events"]
    assert [event["kind"] for event in events] == ["prompt", "session-start", "other"]
    assert daemon.get("/api/sessions/s1")["client"] == "copilot"
