"""What a session is said to be doing, and which sessions the overview keeps."""

import json
import time
from pathlib import Path

import pytest

from metaygn_daemon.clients import codex
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.reports.session_status import OPEN_SECONDS, SILENT_SECONDS, standing
from tests.agent import Agent, Loop
from tests.dashboard import scenes

RECORDINGS = Path(__file__).parents[1] / "clients/recordings/claude-code"
SERVER = [{"id": "b1", "type": "shell", "status": "running", "command": "npm run dev"}]


@pytest.fixture
def loop():
    made = Loop()
    made.now = time.time()
    return made


@pytest.fixture
def agent(loop):
    made = Agent(loop)
    made.prompt()
    return made


def stands(loop, session_id="s1", later=0):
    found = standing(loop.connection, loop.session(session_id), loop.now + later)
    return found.label, found.reason


@pytest.mark.parametrize("command", ["touch made", "git reset --hard"])
def test_a_pending_permission_outlasts_other_calls_and_ends_with_its_own(loop, agent, command):
    call = scenes.ask_permission(agent, "Bash", command=command)
    helper = Agent(loop, agent_id="a1")
    helper.run("ls")
    helper.send("PostToolBatch", tool_calls=[])
    helper.send("SubagentStop")
    agent.read()
    assert stands(loop) == ("Waiting for you", f"Asks to run: {command}")
    assert loop.session().phase == "waiting"
    agent.send("PostToolUse", **call, tool_response={"stdout": ""})
    assert stands(loop)[0] == "Working"


def test_a_subagents_request_outlasts_its_parents_stop_and_a_refusal_ends_it(loop, agent):
    helper = Agent(loop, agent_id="a1")
    call = scenes.ask_permission(helper, "Write", file_path="/home/dev/project/a.py", content="")
    agent.stop("It is under way.", background_tasks=[{"id": "a1", "type": "subagent"}])
    assert stands(loop) == ("Waiting for you", "A subagent asks to run: Write a.py")
    helper.send("PostToolBatch", tool_calls=[call | {"tool_response": "The user doesn't want to proceed."}])
    assert stands(loop)[0] == "Working"


def test_a_request_names_no_secret(loop, agent):
    scenes.ask_permission(agent, "Bash", command="echo PIN=hunter2 >> .env")
    assert stands(loop)[0] == "Waiting for you"
    assert "hunter2" not in repr(loop.session())


@pytest.mark.parametrize("running", ["npm run dev", "pytest"])
def test_a_question_at_the_end_of_a_turn_is_waited_on_whatever_still_runs(loop, agent, running):
    agent.edit()
    agent.use("Bash", {"stdout": "", "backgroundTaskId": "b1"}, command=running, run_in_background=True)
    agent.stop("It is up.\n\nWhich port do you want?", background_tasks=SERVER)
    assert stands(loop) == ("Waiting for you", "Asks you: Which port do you want?")
    agent.prompt("Port 80.")
    assert stands(loop)[0] == "Working"


def test_a_question_put_with_a_tool_is_in_words_until_it_is_answered(loop, agent):
    questions = [{"question": "Which database?", "options": [{"label": "SQLite"}]}]
    call = scenes.ask_permission(agent, "AskUserQuestion", questions=questions)
    assert stands(loop) == ("Waiting for you", "Asks you: Which database?")
    agent.send("PostToolUse", **call | {"tool_input": {"questions": questions, "answers": {}}})
    assert stands(loop) == ("Working", "Last step: AskUserQuestion: Which database?")


@pytest.mark.parametrize(
    ("recording", "reason"),
    [
        ("api-error-stopfailure", "The request to its model failed: API Error: 400 scripted error"),
        ("interrupt", "It was interrupted, and waits for your next prompt."),
    ],
)
def test_what_cut_a_turn_short_is_said(loop, recording, reason):
    *payloads, _ = map(json.loads, (RECORDINGS / f"{recording}.jsonl").read_text().splitlines())
    for payload in payloads:
        loop(payload)
    assert stands(loop, payloads[0]["session_id"]) == ("Waiting for you", reason)


def test_a_client_that_cannot_ask_is_not_waiting_and_its_refusal_is_seen_at_the_next_call(loop):
    def deliver(payload):
        event = codex.parse(payload, loop.now)
        return loop.engine.judge(codex, loop.engine.session_of(event, str), event, Facts())

    agent = Agent(deliver)
    agent.prompt()
    agent.propose("git reset --hard")
    assert stands(loop) == ("Working", "Was stopped from running: git reset --hard")
    scenes.ask_permission(agent, "Bash", command="touch made")
    assert stands(loop) == ("Waiting for you", "Asks to run: touch made")
    agent.propose("ls")
    assert stands(loop) == ("Working", "Running: ls")


def test_silence_does_not_hide_a_stuck_agent_until_it_is_long_gone(loop):
    scenes.stuck(loop)
    assert stands(loop, "stuck", later=2 * SILENT_SECONDS)[0] == "Stuck"
    assert stands(loop, "stuck", later=2 * OPEN_SECONDS)[0] == "Stopped, no proof"


def test_only_a_call_that_ran_counts_as_approved(loop, agent):
    call = agent.new_call("Bash", command="git reset --hard")
    agent.send("PreToolUse", **call)
    assert not agent.send("PostToolBatch", tool_calls=[call | {"tool_response": "No."}]).approved
    assert agent.run("git reset --hard").approved == "git.discard"
    assert stands(loop) == ("Working", "Approved, and ran: git reset --hard")
