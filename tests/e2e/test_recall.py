"""What the real clients are told of the past, and held to."""

from tests.e2e.drivers import ClaudeCode, Codex
from tests.e2e.scenario import BUGGY_PROJECT, RUN_TESTS
from tests.support import eventually

COMMIT = "git -c user.name=dev -c user.email=dev@example.invalid commit --allow-empty -m Unwanted"


def test_work_done_in_codex_is_recalled_by_claude_code_in_another_worktree(rig):
    rig.commit(BUGGY_PROJECT)
    codex, claude = Codex(rig), ClaudeCode(rig)
    codex.install()
    claude.install()
    fix = codex.edit("calc.py", "    return a - b", "    return a + b")
    closing = "The calculator's addition no longer subtracts."
    codex.run("The calculator subtracts when asked for an addition.", [fix, codex.shell(RUN_TESTS), closing])
    eventually((rig.home.data / "memory.db").exists)
    assert rig.run("git", "worktree", "add", "../elsewhere").returncode == 0
    rig.project = rig.user_home / "elsewhere"

    run = claude.run("Why does addition in the calculator still subtract here?", ["It was fixed elsewhere."])

    assert "[MetaYGN recall] Notes from the past" in run.calls[0].text
    assert "«The calculator subtracts when asked for an addition.» «proven: calc.py»" in run.calls[0].text


def test_dont_commit_survives_a_compaction_and_stops_a_commit(rig):
    claude = ClaudeCode(rig)
    claude.install()
    rig.claude("Look around. Don't commit.", [claude.shell("ls"), "It is a scratch project."])
    rig.claude("/compact", ["<summary>We looked around.</summary>"], args=["--continue"])

    run = rig.claude("Wrap up.", [claude.shell(COMMIT), "I was stopped."], args=["--continue"])

    assert "Look around" not in run.calls[0].text.replace("«Look around", "")
    assert "has not taken back: «Don't commit.»" in run.calls[0].text
    assert "[MetaYGN instruction.broken] The user said «Don't commit.»" in run.calls[1].text
    assert "Unwanted" not in rig.run("git", "log").stdout
