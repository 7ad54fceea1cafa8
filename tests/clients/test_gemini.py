import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from metaygn_daemon.clients import codex, gemini
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.events import EventKind, ToolKind
from tests.clients.test_codex import RECORDINGS, replayed


def parsed(event, **fields):
    return gemini.parse({"session_id": "s", "cwd": "/p", "hook_event_name": event, **fields}, None)


def test_the_recordings_climb_the_ladder_and_meet_the_stop_gate():
    said, replies = {}, {}
    for line in replayed(RECORDINGS / "gemini"):
        for item in line["interventions"]:
            said.setdefault(line["session_id"], []).append(item["kind"])
            replies[item["kind"]] = line["reply"]

    assert ["false-claim"] in said.values()
    assert ["critique", "lock-in"] in said.values()
    assert replies["false-claim"]["decision"] == "deny"
    assert replies["critique"]["hookSpecificOutput"]["hookEventName"] == "AfterTool"


@pytest.mark.parametrize(
    ("shown", "output", "exit_code"),
    [
        ("Output: ok\nProcess Group PGID: 7", "ok", 0),
        ("Output: (empty)\nExit Code: 3\nProcess Group PGID: 7", "", 3),
        (
            "Output: a\nExit Code: 0\nExit Code: 1\nBackground PIDs: 8, 9\nProcess Group PGID: 7",
            "a\nExit Code: 0",
            1,
        ),
        ("Output: Exit Code: 5\nProcess Group PGID: 7", "Exit Code: 5", 0),
        ("Output: half\nSignal: 9\nProcess Group PGID: 7", "half", None),
    ],
)
def test_a_commands_output_is_told_from_geminis_own_lines(shown, output, exit_code):
    response = {"llmContent": f"<untrusted_context>\n{shown}\n</untrusted_context>"}

    (result,) = parsed(
        "AfterTool", tool_name="run_shell_command", tool_input={}, tool_response=response
    ).results

    assert (result.output, result.exit_code, result.failed) == (output, exit_code, exit_code != 0)


def test_a_command_that_was_cancelled_proves_nothing():
    response = {"llmContent": "Command was cancelled by user before it could complete."}

    (result,) = parsed(
        "AfterTool", tool_name="run_shell_command", tool_input={}, tool_response=response
    ).results

    assert (result.interrupted, result.exit_code) == (True, None)


def test_a_command_runs_in_the_folder_that_it_names():
    event = parsed(
        "BeforeTool", tool_name="run_shell_command", tool_input={"command": "ls", "dir_path": "../q"}
    )

    assert event.cwd == "/q"


def test_an_edit_comes_with_the_lines_around_it():
    original = "".join(f"line {number}\n" for number in range(200))
    shown = {"originalContent": original, "fileDiff": "--- a\n+++ a\n@@ -1 +1 @@\n-line 100\n+changed\n"}
    arguments = {"file_path": "a.py", "old_string": "line 100", "new_string": "changed"}

    event = parsed(
        "AfterTool", tool_name="replace", tool_input=arguments, tool_response={"returnDisplay": shown}
    )

    (edit,) = event.results[0].call.edits
    assert edit.old.splitlines() == original.splitlines()[60:141]
    assert edit.new == edit.old.replace("line 100", "changed")
    assert (edit.path, edit.patch) == ("/p/a.py", "@@ -1 +1 @@\n-line 100\n+changed")


def test_an_mcp_tool_gets_the_name_that_rules_use():
    context = {"server_name": "my_db", "tool_name": "drop_table"}

    call = parsed("BeforeTool", tool_name="mcp_my_db_drop_table", tool_input={}, mcp_context=context).call

    assert (call.name, call.kind) == ("mcp__my_db__drop_table", ToolKind.MCP)


def test_what_hooks_said_is_not_taken_for_the_persons_words():
    assert parsed("BeforeAgent", prompt="<hook_context>Earlier.</hook_context>\n\nGo.").text == "Go."
    assert parsed("BeforeAgent", prompt="[MetaYGN false-claim] You wrote so.").kind is EventKind.OTHER


@pytest.mark.parametrize(
    ("in_transcript", "retry", "judged"),
    [
        ("Two\nlines.", False, "Two\nlines."),
        ("Two\nlines.", True, "Two\nlines."),
        ("Earlier.", False, "Earlier.\nTwo\nlines."),  # the transcript lags
        ("Earlier.", True, "lines."),
    ],
)
def test_only_the_last_message_of_a_turn_is_judged(tmp_path, in_transcript, retry, judged):
    path = tmp_path / "t.jsonl"
    path.write_text(json.dumps({"type": "gemini", "content": in_transcript}) + '\n{"$set": {}}\n')
    said = {"prompt_response": "Earlier.\nTwo\nlines.", "stop_hook_active": retry}

    assert gemini.completed(parsed("AfterAgent", **said, transcript_path=str(path))).text == judged


KEYS = st.sampled_from(
    [
        "command",
        "dir_path",
        "file_path",
        "include",
        "old_string",
        "content",
        "llmContent",
        "returnDisplay",
        "fileDiff",
        "error",
        "name",
    ]
)
JUNK = st.recursive(
    st.sampled_from([None, True, 1, "", "\0", "Output: \nExit Code: ²", "*** Add File: \n*** Move to: "]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)
TOOLS = st.sampled_from(
    ["Bash", "apply_patch", "run_shell_command", "replace", "read_many_files", "activate_skill", "mcp_"]
)


@pytest.mark.parametrize(("client", "name"), [(gemini, "AfterTool"), (codex, "PostToolUse")])
@given(TOOLS, JUNK, JUNK, JUNK)
def test_odd_payloads_are_read_or_refused(client, name, tool, arguments, response, other):
    payload = {"session_id": "s", "hook_event_name": name, "tool_name": tool, "tool_input": arguments}
    payload |= {"tool_response": response} | dict.fromkeys(("cwd", "transcript_path", "mcp_context"), other)

    with contextlib.suppress(BadInputError):
        assert len(client.completed(client.parse(payload, None)).results) == 1
