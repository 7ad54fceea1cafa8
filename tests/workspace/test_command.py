"""`metaygn undo`, with no daemon."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from tests.support import METAYGN, metaygn

TOKEN = "ghp_" + "a1B2" * 9


def undo(folder, *arguments):
    return metaygn("undo", *arguments, cwd=folder.root)


def test_it_previews_and_needs_a_yes(agent, folder):
    before = folder.state()
    agent.script("rm docs/guide.md; echo x > calc.py; echo x > new.py")
    after = folder.state()
    preview = undo(folder, "--dry-run")
    assert preview.stdout.split()[-6:] == [
        "revert",
        "calc.py",
        "restore",
        "docs/guide.md",
        "delete",
        "new.py",
    ]
    refused = undo(folder)
    assert (preview.returncode, refused.returncode, folder.state()) == (0, 1, after)
    assert "add --yes" in refused.stderr
    assert metaygn("undo", "--yes", cwd=folder.root / "docs").returncode == 0
    assert folder.state() == before
    assert metaygn("undo", "--redo", "--yes", "--session", "s", cwd="/").returncode == 0
    assert folder.state() == after


@pytest.mark.parametrize(("answer", "text"), [("y", "def"), ("n", "new")])
def test_at_a_terminal_it_asks(agent, folder, answer, text):
    agent.write("calc.py", "new")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    done = subprocess.run([METAYGN, "undo"], cwd=folder.root, stdin=terminal, capture_output=True, text=True)
    os.close(keyboard)
    os.close(terminal)
    assert "revert     calc.py" in done.stderr
    assert folder.text("calc.py")[:3] == text


def test_it_exits_1_and_says_what_it_left_alone(agent, folder):
    odd = f"\x1b[2J{TOKEN}\n\udce9"
    call = agent.script("echo x > calc.py")
    agent.write(odd, "x")
    folder.put("calc.py", "person")
    listed = json.loads(undo(folder, "--list", "--json").stdout)["steps"]
    assert (listed[1]["call"], listed[1]["files"]) == (call, [f"{folder.root}/calc.py"])
    assert len(json.loads(undo(folder, "--dry-run", "--json").stdout)["left"]) == 1
    done = undo(folder, "--yes")
    assert done.returncode == 1
    assert "left alone calc.py: someone else has changed it since" in done.stdout
    assert len(done.stdout.splitlines()) == 3
    assert TOKEN not in done.stdout
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--call", "nope"], 1, "no call 'nope'"),
        (["--session", "nope"], 1, "no snapshots of a session"),
        (["--to", "green"], 1, "no check has passed"),
        (["--redo"], 1, "no undo to take back"),
        (["--redo", "--to", "start"], 2, "only one of"),
        (["--call", ""], 2, "empty"),
    ],
)
def test_bad_input_gets_one_line(agent, folder, arguments, status, said):
    done = undo(folder, *arguments)
    assert done.returncode == status
    assert said in done.stderr.splitlines()[-1]


def test_outside_a_project_it_makes_no_store(home, tmp_path):
    assert "there are no snapshots" in metaygn("undo", cwd=tmp_path).stderr
    assert not home.snapshots.exists()


@pytest.mark.parametrize("then", ["undo", "redo"])
@pytest.mark.parametrize("step", [1, 3, 6])
def test_a_kill_in_the_middle_loses_nothing(agent, folder, step, then):
    folder.sh("echo mine > NOTES.md; echo mine > docs/mine.md")
    before = folder.state()
    agent.script("rm -r NOTES.md docs; echo x > docs; echo x > calc.py; mkdir new; echo x > new/a")
    after = folder.state()
    program = f"""
import itertools, os, sys
from metaygn_daemon.cli.entry import main
count = itertools.count(1)
def die(event, arguments):
    changes_a_file = event == "os.rename" or (event == "os.remove" and "-undo" not in arguments[0])
    if changes_a_file and next(count) == {step}:
        os.kill(os.getpid(), 9)
sys.addaudithook(die)
main()"""
    killed = subprocess.run([sys.executable, "-c", program, "undo", "--yes"], cwd=folder.root)
    assert killed.returncode == -signal.SIGKILL
    if then == "undo":
        assert agent.undo() == {}
        assert folder.state() == before
    elif step > 1:
        assert agent.undo(redo=True) == {}
        assert folder.state() == after
    else:
        assert folder.state() == after
