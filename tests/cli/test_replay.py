import json
import re

import pytest

from metaygn_daemon.cli import replay_progress
from metaygn_daemon.cli.commands.replay import show_replay
from metaygn_daemon.clients.history import find_transcripts, usual_places
from metaygn_daemon.store.home import Home
from tests.agent import Agent, pytest_output
from tests.clients.history.left import FIXTURES, leave_history
from tests.clients.recorded import RECORDINGS, recorded_payloads
from tests.support import Daemon, metaygn

CLAUDE = RECORDINGS / "claude-code"
FALSE_CLAIM = CLAUDE / "edit-tests-fail-claims-success.jsonl"


def replay(*arguments):
    done = metaygn("replay", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def kinds(lines):
    return [item["kind"] for line in lines for item in line["interventions"]]


def save(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_every_recording_replays_as_the_daemon_answers_it(daemon):
    payloads = recorded_payloads("claude-code")
    lines, messages = replay(CLAUDE)
    assert messages == ""
    assert [line["event"] for line in lines] == [payload["hook_event_name"] for payload in payloads]
    assert [line["reply"] for line in lines] == [daemon.hook(payload) for payload in payloads]
    assert "allow" not in {
        line["reply"].get("hookSpecificOutput", {}).get("permissionDecision") for line in lines
    }


def test_a_line_has_the_fields_of_the_contract_and_nothing_is_stored(home):
    lines, _ = replay(FALSE_CLAIM)
    line = next(line for line in lines if line["check"])
    assert list(line) == [
        *("session_id", "event", "tool_use_id", "topology", "stages", "decision", "guard", "check"),
        *("interventions", "plasticity_failure_count", "vector", "reply"),
    ]
    assert (line["check"]["kind"], line["check"]["status"], line["decision"]) == (
        "test",
        "failed",
        "continue",
    )
    assert kinds(lines) == ["false-claim"]
    assert not home.data.exists()


def test_the_summary_says_what_would_have_been_caught_without_control_sequences(tmp_path):
    payloads = []
    Agent(payloads.append, "\x1b[2Jsession").propose("git reset --hard \x1b]0;title\x07")
    text = metaygn("replay", FALSE_CLAIM, save(tmp_path / "more.jsonl", payloads)).stdout
    assert "Replayed 14 events from 2 sessions." in text
    assert "Claims of success refused: 1" in text
    assert "git reset --hard (git.discard)" in text


def test_damaged_lines_are_reported_by_number_and_the_rest_is_read(tmp_path):
    good = FALSE_CLAIM.read_text().splitlines()
    path = tmp_path / "damaged.jsonl"
    path.write_text("\n".join([good[0], good[1][:40], "[]", '{"hook_event_name": "Stop"}', *good[1:]]))
    lines, messages = replay(path)
    assert len(lines) == len(good)
    assert [message.split(": ")[1] for message in messages.splitlines()] == [
        f"line {n} skipped" for n in (2, 3, 4)
    ]


def test_crlf_blank_lines_and_encodings_do_not_matter(tmp_path):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        text = FALSE_CLAIM.read_text().replace("\n", "\r\n \r\n").replace("f3f0827d", encoding)
        (tmp_path / f"{encoding}.jsonl").write_bytes(text.encode(encoding))
    lines, messages = replay(tmp_path)
    assert (kinds(lines), messages) == (["false-claim"] * 3, "")


@pytest.mark.parametrize("content", ["", "plain text\n"])
def test_a_file_with_no_events_is_an_error(tmp_path, content):
    (tmp_path / "file").write_text(content)
    done = metaygn("replay", tmp_path / "file")
    assert (done.returncode, "no events found" in done.stderr) == (1, True)


def test_a_subagents_transcript_is_read_in_time_order_with_its_parents(tmp_path):
    def line(second, role, *content, **fields):
        when = f"2026-01-05T10:00:{second:02}Z"
        return {
            "type": role,
            "sessionId": "t",
            "cwd": "/p",
            "timestamp": when,
            "message": {"content": content},
        } | fields

    def call(second, tool, arguments, output, **fields):
        use = {"type": "tool_use", "id": f"c{second}", "name": tool, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": f"c{second}", "content": output}
        return [line(second, "assistant", use, **fields), line(second, "user", result, **fields)]

    edit = call(1, "Edit", {"file_path": "/p/calc.py", "old_string": "-", "new_string": "+"}, "Updated.")
    claim = line(9, "assistant", {"type": "text", "text": "All tests pass."})
    save(tmp_path / "t.jsonl", [{"type": "summary"}, *edit, claim])
    assert kinds(replay(tmp_path)[0]) == ["false-claim"]
    tests = call(5, "Bash", {"command": "pytest"}, pytest_output(), isSidechain=True, agentId="a1")
    save(tmp_path / "t/subagents/agent-a1.jsonl", tests)
    assert kinds(replay(tmp_path)[0]) == []


def test_record_stores_each_session_once():
    recording = CLAUDE / "fail-three-times-edit-pass.jsonl"
    assert "Recorded 1 session and signed 1 episode." in metaygn("replay", recording, "--record").stderr
    assert "Left out 1 session" in metaygn("replay", recording, "--record").stderr
    record, _checkpoint = map(json.loads, metaygn("export").stdout.splitlines())
    assert (record["outcome"]["success"], record["outcome"]["duration_ms"]) == (True, None)
    assert json.loads(metaygn("effects", "--json").stdout)["interventions"] == []


def test_an_interrupted_recording_goes_on_where_it_stopped(tmp_path):
    recording = CLAUDE / "fail-three-times-edit-pass.jsonl"
    lines = recording.read_text().splitlines(keepends=True)
    (tmp_path / "start.jsonl").write_text("".join(lines[:2]))
    metaygn("replay", tmp_path / "start.jsonl", "--record")
    assert "Recorded 1 session and signed 1 episode." in metaygn("replay", recording, "--record").stderr
    with Daemon(Home.locate()) as daemon:
        assert daemon.get("/api/sessions")["sessions"][0]["event_count"] == len(lines)


def test_with_no_path_every_clients_history_is_found_and_each_finding_can_be_traced(user_home, home):
    assert "found no coding agent's sessions" in metaygn("replay").stderr
    leave_history(user_home)
    done = metaygn("replay")
    assert (done.returncode, done.stderr) == (0, "")
    assert "from 3 sessions" in done.stdout
    assert "Claims of success refused: 3" in done.stdout
    for client in ("claude-code", "codex", "gemini"):
        assert re.search(rf"2026-12-2\d · project · {client} session [\w-]{{36}}\n", done.stdout)
    assert not home.data.exists()


def test_many_cores_give_the_lines_that_one_gives_in_the_same_order(tmp_path):
    text = (FIXTURES / "codex-0.144.0.jsonl").read_text()
    for number in range(4):
        padding = " " * (400_000 * (4 - number))
        (tmp_path / f"{number}.jsonl").write_text(text.replace("01a2aebe", f"session{number}") + padding)
    one_by_one = [line for path in sorted(tmp_path.iterdir()) for line in replay(path)[0]]
    assert replay(tmp_path)[0] == one_by_one


def test_an_interrupted_replay_resumes_and_then_leaves_nothing(user_home, home, monkeypatch):
    leave_history(user_home)
    whole = metaygn("replay").stdout
    monkeypatch.setattr(replay_progress, "_SECONDS_WORTH_SAVING", 0)
    save_outcome = replay_progress.Progress.save

    def interrupted(progress, outcome):
        save_outcome(progress, outcome)
        raise KeyboardInterrupt

    monkeypatch.setattr(replay_progress.Progress, "save", interrupted)
    with pytest.raises(KeyboardInterrupt):
        show_replay(find_transcripts(usual_places()))
    resumed = metaygn("replay")
    assert (resumed.stdout, resumed.stderr) == (whole, "Resuming after 1 session.\n")
    assert list(home.data.iterdir()) == []
