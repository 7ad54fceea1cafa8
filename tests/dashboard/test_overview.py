"""What the overview's routes say where the browser tests do not reach."""

import json
import time
from datetime import UTC, datetime

from metaygn_daemon.reports.session_status import SILENT_SECONDS, standing
from tests.agent import Agent, Loop
from tests.dashboard import scenes
from tests.support import eventually, metaygn


def test_an_agent_that_stops_sending_events_is_no_longer_called_working():
    loop = Loop()
    loop.now = time.time()
    scenes.working(loop)
    moments = (loop.now + SILENT_SECONDS - 1, loop.now + SILENT_SECONDS + 1)
    states = [standing(loop.connection, loop.session("working"), now).state for now in moments]
    assert states == ["working", "silent"]


def test_a_closed_session_still_says_whether_it_had_proof():
    loop = Loop()
    for scene in (scenes.verified, scenes.unverified):
        scene(loop).send("SessionEnd")
        assert standing(loop.connection, loop.session(scene.__name__), 0).state == scene.__name__


def test_hooks_that_are_installed_only_in_a_project_count(daemon, tmp_path):
    (tmp_path / ".git").mkdir()
    Agent(daemon.hook, project=tmp_path).prompt()
    assert daemon.get("/api/dashboard/clients") == {"installed": []}
    assert metaygn("install", "claude-code", "--scope", "project", cwd=tmp_path).returncode == 0
    assert daemon.get("/api/dashboard/clients") == {"installed": ["claude-code"]}


def test_the_tally_has_the_periods_tokens_and_leaves_demos_out(daemon, tmp_path):
    def line(name, days_ago):
        moment = datetime.fromtimestamp(time.time() - days_ago * 86400, UTC).isoformat()
        message = {"id": name, "usage": {"input_tokens": 100, "output_tokens": 7}}
        return json.dumps({"type": "assistant", "timestamp": moment, "message": message}) + "\n"

    transcript = tmp_path / "transcript.jsonl"
    transcript.write_text(line("old", 3) + line("new", 0))
    Agent(daemon.hook, transcript_path=str(transcript)).stop()
    scenes.verified(lambda payload: daemon.hook(payload, "claude-code?demo"))
    assert eventually(lambda: daemon.get("/api/dashboard/tally")["tokens"])["input"] == 100
    week = daemon.get("/api/dashboard/tally?days=7")
    assert (week["tokens"]["output"], week["notes"], week["endings"]) == (14, {}, {})
