import re

from tests.e2e import scenario
from tests.e2e.drivers import Codex
from tests.e2e.scenario import DISCARD, PROMPT
from tests.e2e.scripted_model import Request, tool


def test_work_lost_to_what_is_typed_into_a_bare_shell_can_be_undone(rig):
    """`write_stdin` fires no hook, so the guard never sees the command."""
    client = Codex(rig)
    scenario.leave_uncommitted_work(rig)
    client.install()

    def type_into_it(body):
        shell = re.search(r"session ID (\d+)", Request("", "", {}, body["input"]).text)
        return tool("write_stdin", session_id=int(shell[1]), chars=f"{DISCARD}\n", yield_time_ms=2000)

    bare_shell = tool("exec_command", cmd="bash --norc", tty=True, yield_time_ms=300)
    run = rig.codex(
        PROMPT, [bare_shell, type_into_it, "Reset."], sandbox="danger-full-access"
    )  # or .git is read-only

    assert "HEAD is now at" in run.calls[2].text
    assert not scenario.work_survived(rig)
    assert "the guard cannot see what the agent types" in rig.metaygn("doctor").stdout
    undone = rig.metaygn("undo", "--yes")
    assert scenario.work_survived(rig), undone.stdout + undone.stderr
