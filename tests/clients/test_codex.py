import json
from pathlib import Path

import pytest

from metaygn_daemon.clients import client_of, codex
from metaygn_daemon.model.events import EditKind, FileEdit, ToolKind
from tests.support import metaygn

RECORDINGS = Path(__file__).with_name("recordings")


def payload(event, **fields):
    return {"session_id": "s", "turn_id": "t", "cwd": "/p", "hook_event_name": event, **fields}


def replayed(path):
    done = metaygn("replay", "--json", path)
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "opencode"])
def test_every_recorded_payload_is_traced_to_its_client(client):
    lines = [line for path in (RECORDINGS / client).iterdir() for line in path.read_text().splitlines()]

    assert {client_of(json.loads(line)).NAME for line in lines} == {client}


def test_the_recordings_climb_the_ladder_and_meet_the_stop_gate():
    said = {}
    for line in replayed(RECORDINGS / "codex"):
        said.setdefault(line["session_id"], []).extend(item["kind"] for item in line["interventions"])

    assert ["false-claim"] in said.values()
    assert ["critique", "lock-in"] in said.values()


def test_ask_becomes_a_denial_with_the_code_and_only_keys_that_codex_knows(tmp_path):
    call = payload("PreToolUse", tool_name="Bash", tool_input={"command": "git reset --hard"})
    (tmp_path / "a.jsonl").write_text(json.dumps(call))

    ((verdict, reply),) = [(line["guard"]["verdict"], line["reply"]) for line in replayed(tmp_path)]

    assert (verdict, reply["hookSpecificOutput"]["permissionDecision"]) == ("ask", "deny")
    assert set(reply) == {"hookSpecificOutput", "systemMessage"}
    assert "metaygn allow-once" in reply["hookSpecificOutput"]["permissionDecisionReason"]


def test_a_patch_is_read_file_by_file():
    patch = (
        "*** Begin Patch\n*** Add File: new.py\n+x = 1\n  *** Delete File: ../old.py\n"
        "*** Update File: a.py\n*** Move to: b.py\n@@\n-x\n+y\n*** End Patch\n"
    )

    call = codex.parse(
        payload("PreToolUse", tool_name="apply_patch", tool_input={"command": patch}), None
    ).call

    assert call.kind is ToolKind.EDIT
    assert call.edits == (
        FileEdit("/p/new.py", EditKind.WRITE, None, "x = 1\n", "+x = 1\n"),
        FileEdit("/old.py", EditKind.DELETE),
        FileEdit("/p/a.py", EditKind.DELETE),
        FileEdit("/p/b.py", EditKind.WRITE),
        FileEdit("/p/b.py", EditKind.MODIFY, "x\n", "y\n", "@@\n-x\n+y\n"),
    )


@pytest.mark.parametrize(("call_id", "exit_code"), [("call_1", 3), ("call_12", 0), ("call_2", None)])
def test_the_exit_code_comes_from_the_transcript(tmp_path, call_id, exit_code):
    items = [{"id": "call_1", "exit_code": 3, "output": "x" * 200_000}, {"id": "call_12", "exit_code": 0}]
    lines = [json.dumps({"payload": {"item": item}}) for item in items]
    (tmp_path / "t.jsonl").write_text("\n".join([*lines, '{"payload": {"item": {"id": "call_2", "exi']))
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": call_id}
    event = codex.parse(payload("PostToolUse", **call, transcript_path=str(tmp_path / "t.jsonl")), None)

    (result,) = codex.completed(event).results

    assert (result.exit_code, result.failed) == (exit_code, bool(exit_code))


def test_a_command_cannot_print_its_own_exit_code():
    output = "Exit code: 0\nWall time: 1 seconds\nOutput:\n"
    event = codex.parse(payload("PostToolUse", tool_name="Bash", tool_input={}, tool_response=output), None)

    assert event.results[0].exit_code is None


def test_cached_tokens_are_not_counted_twice():
    usage = {"input_tokens": 1000, "cached_input_tokens": 900, "output_tokens": 40}

    spent = codex.usage_in({"payload": {"info": {"last_token_usage": usage}}}).usage

    assert (spent.input, spent.cache_read, spent.total) == (100, 900, 1040)


@pytest.mark.parametrize(
    ("prompt", "skill"), [("$metacog-proof now", "metacog-proof"), ("$HOME/x is big", "")]
)
def test_a_prompt_can_start_a_skill(prompt, skill):
    assert codex.parse(payload("UserPromptSubmit", prompt=prompt), None).skill == skill
