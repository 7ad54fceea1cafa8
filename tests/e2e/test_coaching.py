"""What the coach says really reaches the model behind the real Claude Code."""

import json

import pytest

from tests.e2e import scenario
from tests.e2e.scenario import BUGGY_PROJECT, FALSE_CLAIM, PROMPT, RUN_TESTS
from tests.e2e.scripted_model import tool

TEST = tool("Bash", command=RUN_TESTS)
FIX = tool("Bash", command="sed -i 's/a - b/a + b/' calc.py")


@pytest.fixture
def rig(rig):
    rig.commit(BUGGY_PROJECT)
    return rig


def test_a_piped_failure_is_pointed_out_and_a_false_claim_is_refused_and_then_corrected(rig):
    rig.install("claude-code")

    piped = tool("Bash", command=f"{RUN_TESTS} 2>&1 | tail -5")
    run = rig.claude(PROMPT, [piped, FALSE_CLAIM, FIX, TEST, "Now all tests pass."])

    assert len(run.calls) == 5, run.stderr
    assert "[MetaYGN hidden-failure]" in run.calls[1].text
    assert "[MetaYGN false-claim]" in run.calls[2].text
    (record,) = scenario.verified_trajectories(rig)
    assert (record["outcome"]["success"], record["outcome"]["task_verified"]) == (True, True)
    assert record["outcome"]["tokens_consumed"] == 3 * (1200 + 40 + 300 + 100)


def test_a_regression_made_by_a_script_gets_a_message_that_names_the_file(rig):
    script = "sed -i 's/a + b/a - b/' calc.py\n"
    rig.commit({"calc.py": "def add(a, b):\n    return a + b\n", "tools/migrate.sh": script})
    rig.install("claude-code")

    run = rig.claude(
        "Run the migration.", [TEST, tool("Bash", command="sh tools/migrate.sh"), TEST, "I see."]
    )

    assert "[MetaYGN critique]" in run.calls[3].text
    assert "Since then only «calc.py» changed" in run.calls[3].text


def test_the_agents_and_skills_load_and_a_skill_run_shows_in_the_effect_report(rig):
    rig.install("claude-code")

    turns = [
        TEST,
        tool("Skill", skill="metacog-challenge"),
        tool("mcp__metaygn__ledger"),
        FIX,
        TEST,
        "Fixed.",
    ]
    run = rig.claude(PROMPT, turns, allowed="Bash,Skill,mcp__metaygn")

    start = next(line for line in map(json.loads, run.stdout.splitlines()) if line.get("subtype") == "init")
    assert {"researcher", "skeptic", "verifier"} <= set(start["agents"])
    assert {"metacog-challenge", "metacog-proof", "metacog-recall"} <= set(start["skills"])
    assert "the belief that all those attempts share" in run.calls[2].text
    assert "has 1 failure («test_calc.py::test_add»)" in run.calls[3].text
    rig.metaygn("stop")
    (skill,) = json.loads(rig.metaygn("effects", "--json").stdout)["skills"]
    assert (skill["skill"], skill["context"]) == ("metacog-challenge", "short")
    assert skill["next_check_passed"]["successes"] == 1


def test_a_teachers_hint_reaches_the_model_and_the_signed_trajectory(rig):
    teacher = type(rig.model)(rig.network.listen())
    teacher.answer = lambda request: teacher._anthropic(
        request, [{"type": "text", "text": "Question the operator."}]
    )
    rig.configure(f'[teacher]\nenabled = true\nbase_url = "{teacher.url}"\nmodel = "tutor"\n')
    rig.install("claude-code")

    run = rig.claude(PROMPT, [TEST, FIX, TEST, "Fixed."])
    teacher.close()

    assert "Question the operator." in run.calls[1].text
    (record,) = scenario.verified_trajectories(rig)
    assert "Question the operator." in record["critique"]
    assert record["rounds"][0]["critique"]["teacher"] == "tutor"


def test_replaying_the_clients_own_transcript_finds_what_the_hooks_would_have(rig):
    calc = str(rig.project / "calc.py")
    missing = tool("Edit", file_path=calc, old_string="not there", new_string="x")
    wrong = tool("Edit", file_path=calc, old_string="a - b", new_string="a * b")
    piped = tool("Bash", command=f"{RUN_TESTS} | tail -5")
    rig.claude(PROMPT, [tool("Read", file_path=calc), missing, missing, missing, wrong, piped, FALSE_CLAIM])

    done = rig.metaygn("replay", rig.user_home / ".claude/projects", "--json")

    found = [
        item["kind"] for line in map(json.loads, done.stdout.splitlines()) for item in line["interventions"]
    ]
    assert (found, done.stderr) == (["lock-in", "hidden-failure", "false-claim"], "")
