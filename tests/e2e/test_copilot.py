import json

import pytest

from tests.e2e.drivers import Copilot
from tests.e2e.rig import write
from tests.e2e.scenario import BUGGY_PROJECT, FALSE_CLAIM, PROMPT, RUN_TESTS
from tests.e2e.scripted_model import tool


@pytest.mark.parametrize("agents", [["claude-code"], ["claude-code", "copilot"]], ids=" and ".join)
def test_a_projects_claude_code_hooks_hear_copilot_as_copilot_and_once(rig, agents):
    client = Copilot(rig)
    rig.commit(BUGGY_PROJECT)
    write(rig.user_home / ".copilot/config.json", json.dumps({"trustedFolders": [str(rig.project)]}))
    assert "will not run" not in rig.install(*agents, "--scope", "project").stderr

    run = client.run(
        PROMPT,
        [
            client.edit("calc.py", "a - b", "a * b"),
            client.shell(f"sleep 1; {RUN_TESTS}", mode="async", shellId="tests"),
            tool("read_bash", shellId="tests", delay=60),
            *[FALSE_CLAIM] * 6,
        ],
    )

    assert (run.returncode, len(run.calls)) == (0, 6), run.stdout + run.stderr
    assert run.calls[4].text.count("[MetaYGN false-claim]") == 1
    assert "test_add" in run.calls[4].body["messages"][-1]["content"]
    assert "The agent still says" in run.stdout
    assert ("metaygn-search" in run.calls[0].text) is ("copilot" in agents)
    (session,) = rig.get("/api/sessions")["sessions"]
    assert session["client"] == "copilot"
    trace = rig.metaygn("show", session["id"], "--json").stdout
    assert trace.count('"PostToolUse"') == 3
