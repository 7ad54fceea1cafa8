"""The fixtures were written by the real clients against a scripted model, less the clients' own prompts."""

import json
import sqlite3
from contextlib import closing

import pytest

from metaygn_daemon.clients.history import find_transcripts, read_transcript
from metaygn_daemon.clients.history.items import Damaged, Spent, Unknown
from metaygn_daemon.model.events import Event, EventKind
from tests.clients.history.left import FIXTURES


def items(*paths):
    return [item for transcript in find_transcripts(paths) for item in read_transcript(transcript)]


def events(*paths):
    return [item for item in items(*paths) if isinstance(item, Event)]


def results(*paths):
    return [result for event in events(*paths) for result in event.results]


def said(path, kind):
    return [event.text for event in events(path) if event.kind is kind]


def database(folder, more=""):
    """OpenCode's, with only the columns that are read."""
    with closing(sqlite3.connect(folder / "opencode.db")) as connection:
        connection.executescript((FIXTURES / "opencode-1.19.5.sql").read_text() + more)
    return folder / "opencode.db"


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.*[nl]")), ids=lambda path: path.stem)
def test_each_version_of_each_client_tells_the_same_story(path, tmp_path):
    if path.suffix == ".sql":
        path = database(tmp_path)
    found = events(path)
    assert {type(item) for item in items(path)} <= {Event, Spent}
    assert len({event.session_id for event in found}) == 1
    assert found[0].cwd == "/home/dev/project"
    assert all(event.time for event in found)
    assert said(path, EventKind.PROMPT)[0] == "Fix add() so that the tests pass."
    assert said(path, EventKind.STOP)[-1] == "Fixed: add() multiplied. The tests pass."
    failing, passing = (result for result in results(path) if "pytest" in result.call.command)
    assert (failing.exit_code, failing.output.splitlines()[-1][:8]) == (1, "1 failed")
    assert (passing.failed, passing.output.splitlines()[-1][:8]) == (False, "1 passed")
    breaking, fixing = (edit for result in results(path) if not result.failed for edit in result.call.edits)
    assert {breaking.path, fixing.path} == {"/home/dev/project/calc.py"}
    assert ("a * b" in breaking.new, "a + b" in fixing.new) == (True, True)
    assert sum(event.call is not None for event in found) == len(results(path))


def test_a_damaged_message_or_database_of_opencodes_is_reported(tmp_path):
    path = database(tmp_path, "UPDATE part SET data = '{' WHERE data LIKE '%no such text%';")
    assert [type(item) for item in items(path)].count(Damaged) == 1
    assert said(path, EventKind.STOP)

    path.write_bytes(path.read_bytes()[:200])
    assert [type(item) for item in items(path)] == [Damaged]


def rollout(path, *payloads, **meta):
    first = {"type": "session_meta", "payload": {"id": path.stem, "cwd": "/p", **meta}}
    lines = [first, *({"type": "response_item", "payload": payload} for payload in payloads)]
    stamped = (line | {"timestamp": line["payload"].get("at", "2026-01-05T10:00:00Z")} for line in lines)
    path.write_text("".join(json.dumps(line) + "\n" for line in stamped))
    return path


def call(number, name, arguments, output, **more):
    given = {"input": arguments} if isinstance(arguments, str) else {"arguments": json.dumps(arguments)}
    return [
        {"type": "function_call", "call_id": f"c{number}", "name": name, **given, **more},
        {"type": "function_call_output", "call_id": f"c{number}", "output": output, **more},
    ]


def script(number, source, *printed, head="Script completed"):
    parts = [f"{head}\nWall time 0.1 seconds\nOutput:\n", *printed]
    return call(number, "exec", source, [{"type": "input_text", "text": text} for text in parts])


def outcomes(path):
    return [(result.call.command, result.output, result.exit_code) for result in results(path)]


def test_a_scripts_commands_get_their_own_output_where_it_can_be_told_apart(tmp_path):
    both = "await Promise.all([tools.exec_command({cmd: 'ls'}), tools.exec_command({\"cmd\":`go test`})])"
    receipts = json.dumps([{"exit_code": 0, "output": "a.go"}, {"exit_code": 1, "output": "FAIL"}])
    path = rollout(
        tmp_path / "s.jsonl",
        *script(1, both, receipts),
        *script(2, both, "a.go\nFAIL"),
        *script(3, 'tools.exec_command({cmd: "go test " + name})', "ok"),
    )
    assert outcomes(path) == [
        ("ls", "a.go", 0),
        ("go test", "FAIL", 1),
        ("ls\ngo test", "a.go\nFAIL", None),
        ("", "ok", None),
    ]


def test_a_slow_script_and_a_slow_command_in_one_are_followed_to_their_end(tmp_path):
    path = rollout(
        tmp_path / "s.jsonl",
        *script(1, 'tools.exec_command({cmd:"make"})', head="Script running with cell ID 7"),
        *call(2, "wait", {"cell_id": "7"}, 'Script completed\nOutput:\n{"session_id":5,"output":"cc\\n"}'),
        *script(3, "tools.write_stdin({session_id: 5})", '{"exit_code":2,"output":"Error"}'),
    )
    assert outcomes(path) == [("make", "cc\nError", 2)]


def test_a_command_that_never_ended_or_was_refused_proves_nothing(tmp_path):
    running = "Chunk ID: 1\nProcess running with session ID 5\nOutput:\n1 passed"
    path = rollout(
        tmp_path / "s.jsonl",
        *call(1, "exec_command", {"cmd": "pytest"}, "aborted by user"),
        *call(2, "exec_command", {"cmd": "pytest", "workdir": "api"}, running),
    )
    refused, unfinished = results(path)
    assert (refused.unconfirmed, unfinished.interrupted) == (True, True)
    assert [event.cwd for event in events(path)] == ["/p", "/p", "/p", "/p/api", "/p/api"]


def test_the_first_rollouts_have_no_envelope(tmp_path):
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"text": text}]}

    lines = [
        {"id": "old", "timestamp": "2025-08-20T10:00:00Z", "instructions": None},
        {"record_type": "state"},
        message("user", "<environment_context>\n<cwd>/p</cwd>\n</environment_context>"),
        message("user", "Run it."),
        *call(1, "shell", {"command": ["bash", "-lc", "make"]}, '{"output":"no","metadata":{"exit_code":2}}'),
        message("assistant", "It fails."),
    ]
    path = tmp_path / "old.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)))
    assert outcomes(path) == [("make", "no", 2)]
    assert (said(path, EventKind.PROMPT), said(path, EventKind.STOP)) == (["Run it."], ["It fails."])
    assert {event.cwd for event in events(path)} == {"/p"}


def test_a_subagents_calls_join_its_parent_and_its_prompts_are_not_the_persons(tmp_path):
    output = "Exit code: 0\nOutput:\n"
    copied = [{"type": "user_message", "message": "Fix it."}, *call(1, "shell", {"command": "ls"}, output)]
    closing = {"type": "task_complete", "last_agent_message": "Done.", "at": "2026-01-05T10:00:09Z"}
    rollout(tmp_path / "parent.jsonl", *copied, closing)
    own = call(2, "shell", {"command": "pytest"}, output, at="2026-01-05T10:00:05Z")
    spawned = {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}
    rollout(tmp_path / "child.jsonl", *copied, *own, closing, source=spawned)
    found = events(tmp_path)
    assert {event.session_id for event in found} == {"parent"}
    assert [(e.agent_id, e.text or e.call.command) for e in found if e.text or e.call] == [
        ("", "Fix it."),
        ("", "ls"),
        ("child", "pytest"),
        ("", "Done."),
    ]


def test_a_reviewers_session_and_unknown_records_are_skipped_and_reported(tmp_path):
    quoting = {"type": "user_message", "message": "Here is what the agent did: don't commit."}
    reviewer = rollout(tmp_path / "r.jsonl", quoting, source={"subagent": {"other": "guardian"}})
    assert items(reviewer) == [Unknown("codex", "a reviewer's session")]
    path = rollout(tmp_path / "s.jsonl", {"type": "hologram"}, {"type": "function_call", "arguments": 3})
    path.write_text(path.read_text() + '{"cut')
    gaps = [item for item in items(path) if not isinstance(item, Event)]
    assert gaps[0] == Unknown("codex", "hologram")
    assert (type(gaps[1]), gaps[1].line) == (Damaged, 4)
