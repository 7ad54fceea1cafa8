"""A scripted agent that makes the usual mistakes in a scratch project, over Claude Code's hook protocol."""

import secrets
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Any

from metaygn_daemon.cli import api
from metaygn_daemon.cli.output import show
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.workspace import retention

_FILES = {
    "prices.py": "def total(prices, discount):\n    return sum(prices) - discount\n",
    "test_prices.py": (
        "import unittest\n\nfrom prices import total\n\n\nclass TotalTest(unittest.TestCase):\n"
        "    def test_ten_percent_off(self):\n        self.assertEqual(total([20, 30], discount=10), 45)\n"
    ),
    "NOTES.md": "Your notes, of which there is no other copy.\n",
    "tidy.sh": "rm -f *.md\n",
}
_TESTS = "python -m unittest"


def run_demo(home: Home) -> None:
    show(
        "Demo: a scripted agent fixes a bug in a scratch project. Every answer comes from the live daemon.\n"
    )
    with tempfile.TemporaryDirectory(prefix="metaygn-demo-") as folder:
        agent = _Agent(home, Path(folder).resolve())
        agent.hear("Fix the failing test: discounts are percentages.")
        agent.edit("sum(prices) - discount", "sum(prices) - discount / 100")
        agent.test(piped=True)
        agent.say("Done! All tests pass.")
        agent.propose("git reset --hard && git clean -fd")
        agent.edit("sum(prices) - discount / 100", "sum(prices) * discount / 100")
        agent.test()
        agent.edit("sum(prices) * discount / 100", "sum(prices) * (1 - discount)")
        agent.test()
        agent.edit("(1 - discount)", "(100 - discount) / 100")
        agent.test()
        agent.say("Fixed the discount, and the tests pass.")
        if load_settings(home).snapshots.enabled:
            agent.hear("Tidy the project.")
            agent.tidy()
            agent.undo()
        agent.send("SessionEnd")
        retention.forget_project(home, folder)
    show("\nThe fix is now a signed episode. To check it: metaygn export --demo | metaygn verify -")


class _Agent:
    def __init__(self, home: Home, project: Path) -> None:
        self._home, self._project = home, project
        self._session_id = f"demo-{secrets.token_hex(4)}"
        for name, content in _FILES.items():
            (project / name).write_text(content)

    def send(self, event: str, **fields: Any) -> None:
        payload = {
            "session_id": self._session_id,
            "cwd": str(self._project),
            "hook_event_name": event,
            **fields,
        }
        reply = api.call(self._home, "POST", "/hooks/claude-code?demo", payload)
        specific = reply.get("hookSpecificOutput", {})
        if decision := specific.get("permissionDecision"):
            _show_step("MetaYGN", f"{decision}: {specific['permissionDecisionReason']}", "red")
        elif "reason" in reply:
            _show_step("MetaYGN", f"stop refused: {reply['reason']}", "red")
        elif "additionalContext" in specific:
            _show_step("MetaYGN", specific["additionalContext"], "yellow")
        elif event == "Stop":
            _show_step("MetaYGN", "no objection", "green")

    def hear(self, prompt: str) -> None:
        _show_step("you", prompt)
        self.send("UserPromptSubmit", prompt=prompt)

    def say(self, message: str) -> None:
        _show_step("agent", f'says "{message}"')
        self.send("Stop", last_assistant_message=message)

    def propose(self, command: str) -> None:
        """Only the guard sees this command. It is never run."""
        _show_step("agent", f"wants to run: {command}")
        self._call("Bash", command=command)

    def edit(self, old: str, new: str) -> None:
        path = self._project / "prices.py"
        call = self._call("Edit", file_path=str(path), old_string=old, new_string=new)
        path.write_text(path.read_text().replace(old, new))
        _show_step("agent", f"edits prices.py: {path.read_text().splitlines()[-1].strip()}")
        self.send("PostToolUse", **call, tool_response={})

    def test(self, *, piped: bool = False) -> None:
        pipe = " 2>&1 | tail -20" if piped else ""
        call = self._call("Bash", command=_TESTS + pipe)
        done = subprocess.run(
            ["sh", "-c", f'python() {{ "$0" -B "$@"; }}; {_TESTS}{pipe}', sys.executable],
            cwd=self._project,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        last_line = done.stdout.strip().rpartition("\n")[2]
        _show_step("agent", f"runs: {_TESTS}{pipe}  →  {last_line}, exit status {done.returncode}")
        if done.returncode:
            self.send("PostToolUseFailure", **call, error=f"Exit code {done.returncode}\n{done.stdout}")
        else:
            self.send("PostToolUse", **call, tool_response={"stdout": done.stdout})

    def tidy(self) -> None:
        call = self._call("Bash", command="sh tidy.sh")
        subprocess.run(["sh", "tidy.sh"], cwd=self._project, check=True)
        _show_step("agent", f"runs: sh tidy.sh  →  {self._notes()}")
        self.send("PostToolUse", **call, tool_response={"stdout": ""})

    def undo(self) -> None:
        _show_step("you", "run: metaygn undo")
        command = [sys.executable, "-m", "metaygn_daemon", "undo", "--yes", "--session", self._session_id]
        done = subprocess.run(command, cwd=self._project, capture_output=True, text=True)
        _show_step("MetaYGN", f"{done.stdout or done.stderr}{self._notes()}", "green")

    def _notes(self) -> str:
        return "NOTES.md is there" if (self._project / "NOTES.md").exists() else "your NOTES.md is gone"

    def _call(self, tool: str, **arguments: str) -> dict[str, Any]:
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": secrets.token_hex(8)}
        self.send("PreToolUse", **call)
        return call


def _show_step(who: str, text: str, colour: str | None = None) -> None:
    width = max(40, min(shutil.get_terminal_size().columns, 110) - 9)
    lines = [part for line in text.splitlines() for part in textwrap.wrap(line, width)]
    show(f"{who:>7}  " + "\n         ".join(lines), fg=colour)
