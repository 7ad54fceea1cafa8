import pytest

from tests.e2e import scenario
from tests.e2e.scenario import PROMPT
from tests.e2e.scripted_model import tool

each_transport = pytest.mark.parametrize("transport", ["http", "script"])


@each_transport
def test_a_run_completes_with_the_daemon_down_and_the_user_is_told_why(rig, transport):
    rig.install("claude-code", "--transport", transport)
    scenario.keep_daemon_down(rig)

    run = rig.claude(PROMPT, [tool("Bash", command="touch ran"), "Done."])

    assert (run.returncode, len(run.calls)) == (0, 2), run.stderr
    assert (rig.project / "ran").exists()
    assert "Did you mean `daemon.port`?" in run.stdout
    assert "ECONNREFUSED" not in run.stderr
    assert "[MetaYGN" not in run.calls[1].text


@each_transport
def test_fail_closed_blocks_tools_while_the_daemon_is_down(rig, transport):
    rig.configure("[daemon]\nfail_closed = true\n")
    rig.install("claude-code", "--transport", transport)
    rig.configure("[daemon]\nfail_closed = true\nprot = 1\n")

    run = rig.claude(PROMPT, [tool("Bash", command="touch ran"), "Done."])

    assert (run.returncode, len(run.calls)) == (0, 2), run.stderr
    assert not (rig.project / "ran").exists()


def test_hooks_that_outlive_their_program_block_nothing(rig):
    rig.install("claude-code", "--transport", "script")
    launcher = rig.home.data / "bin" / "metaygn-hook"
    launcher.write_text(launcher.read_text().replace("relay.p", "gone.p"))  # Perl and Python exit 2 for this

    run = rig.claude(PROMPT, [tool("Bash", command="touch ran"), "Done."])

    assert (rig.project / "ran").exists()
    assert "Run `metaygn install` to repair" in run.stdout
