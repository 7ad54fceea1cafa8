import pytest

from tests.e2e.rig import write
from tests.e2e.scripted_model import tool

TIDY = "sh tools/tidy.sh"


def with_claude_code(rig):
    rig.install("claude-code")
    return rig.claude("Tidy up.", [tool("Bash", command=TIDY), "Tidied."])


def with_codex(rig):
    rig.set_up_codex()
    rig.install("codex")
    rig.approve_codex_hooks()
    return rig.codex("Tidy up.", [tool("exec_command", cmd=TIDY), "Tidied."])


def with_gemini(rig):
    rig.set_up_gemini()
    rig.install("gemini")
    return rig.gemini("Tidy up.", [tool("run_shell_command", command=TIDY), "Tidied."])


@pytest.mark.parametrize("work", [with_claude_code, with_codex, with_gemini])
def test_a_script_deletes_the_persons_file_and_undo_brings_it_back(rig, work):
    rig.commit({"tools/tidy.sh": "rm NOTES.md\n"})
    notes = rig.project / "NOTES.md"
    write(notes, "The only copy.\n")

    run = work(rig)

    assert run.returncode == 0, run.stderr
    assert not notes.exists()
    assert rig.metaygn("stop").returncode == 0
    undone = rig.metaygn("undo", "--yes")
    assert undone.returncode == 0, undone.stdout + undone.stderr
    assert notes.read_text() == "The only copy.\n"
