import shutil

from tests.e2e.drivers import OpenCode
from tests.e2e.scenario import BUGGY_PROJECT, FALSE_CLAIM, PROMPT, RUN_TESTS
from tests.e2e.scripted_model import tool
from tests.e2e.test_proxy import FILES, PROXY_PORT
from tests.proxy.chats import results_in

KEPT = "b * a  # an attempt that stays in the file, since the edit that was to replace it fails"


def test_through_the_proxy_dead_ends_go_and_text_that_is_still_in_the_file_stays(rig):
    client = OpenCode(rig)
    rig.commit(FILES)
    rig.configure(f'[proxy]\nenabled = true\nopenai_upstream = "{rig.model.url}/v1"\n')
    rig.set_up_opencode(f"http://127.0.0.1:{PROXY_PORT}")
    rig.install("opencode")
    assert rig.metaygn("start").returncode == 0
    test = client.shell(RUN_TESTS)

    turns = [test, client.edit("calc.py", "a * b", KEPT), test]
    turns += [client.edit("calc.py", f"{KEPT}\n    no such line\n    nor this", "a + b")]
    turns += [client.edit("calc.py", "def add", "\ndef add"), test, "I am stuck."]
    run = client.run(PROMPT, turns)

    assert (run.returncode, len(run.calls)) == (0, 7), run.stderr
    last = run.calls[-1]
    results = results_in(last.body["messages"])
    assert [result.startswith("[MetaYGN pruned]") for result in results] == [1, 0, 1, 0, 0, 0]
    assert results[3].startswith("Could not find oldString")
    assert f'"newString":"{KEPT}"' in last.text.replace('": "', '":"')
    assert last.text.count("[MetaYGN lock-in]") == 1
    (session,) = rig.get("/api/sessions")["sessions"]
    assert rig.get(f"/api/sessions/{session['id']}")["tokens"] == 7 * 1240  # by its hooks, and not again
    assert rig.get("/api/proxy")["faults"] == {}


def test_outside_git_a_subagents_failure_counts_and_a_stop_is_refused_twice_at_most(rig):
    """Without a snapshot of its own to take, OpenCode leaves a refusal the least time to join the turn."""
    client = OpenCode(rig)
    rig.commit(BUGGY_PROJECT)
    shutil.rmtree(rig.project / ".git")
    rig.configure("budget.cost_usd = 0.3\n")
    rig.set_up_opencode()
    rig.install("opencode", "--scope", "project")

    run = client.run(
        PROMPT,
        [
            client.edit("calc.py", "a - b", "a * b"),
            tool("task", subagent_type="verifier", description="Verify", prompt="Run the tests."),
            client.shell(RUN_TESTS),
            "They fail.",
            *[FALSE_CLAIM] * 6,
        ],
    )

    assert (run.returncode, len(run.calls)) == (0, 7), run.stderr
    assert "[MetaYGN budget]" in run.calls[4].text  # at OpenCode's prices, and never at ours
    assert "[MetaYGN false-claim]" in run.calls[5].text
    assert "The agent still says" in run.stderr
    assert len(rig.get("/api/sessions")["sessions"]) == 1
