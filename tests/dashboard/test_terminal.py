"""`statusline`, `sessions` and `show`."""

import json
import re
import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner

from metaygn_daemon.cli.main import cli
from tests.agent import Agent
from tests.support import Daemon, metaygn


@pytest.fixture
def busy(busy_daemon, monkeypatch):
    monkeypatch.setenv("METAYGN_HOME", str(busy_daemon.home.data))
    return busy_daemon


def status_line(stdin, **variables):
    result = metaygn("statusline", stdin=stdin, **{"NO_COLOR": "1"} | variables)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.parametrize(
    ("session_id", "line"),
    [
        ("stuck", "stuck · ✗ test · same failure ×3"),
        ("waiting", "watching · ✓ test"),
        ("unverified", "stopped, no proof · edits not checked"),
        ("working", "working · test stale"),
        ("verified", "done with proof · ✓ test · ✓ typecheck"),
        ("new", "no events from this session yet"),
        (None, "running"),
    ],
)
def test_the_status_line(busy, session_id, line):
    assert status_line(json.dumps({"session_id": session_id, "model": {"id": "m"}})) == f"MetaYGN {line}\n"


def test_the_status_line_has_colours_unless_they_are_off(busy):
    assert "\x1b[31mstuck\x1b[0m" in status_line('{"session_id": "stuck"}', NO_COLOR="")


@pytest.mark.parametrize("stdin", ["{", "[]", "words"])
def test_the_status_line_explains_bad_input(busy, stdin):
    assert status_line(stdin) == "MetaYGN expects the client's JSON on standard input\n"


def test_the_status_line_uses_the_port_where_there_is_no_socket(daemon):
    daemon.home.socket_file.unlink()
    assert status_line("{}") == "MetaYGN running\n"


def test_the_status_line_imports_nothing_heavy(busy):
    program = [sys.executable, "-X", "importtime", "-m", "metaygn_daemon", "statusline"]
    result = subprocess.run(program, input="", capture_output=True, text=True)
    assert "running" in result.stdout
    assert not re.findall(r"\| +(click|json|msgspec|platformdirs|http|typing)$", result.stderr, re.MULTILINE)


def test_the_status_line_sends_nothing_to_whoever_took_a_dead_daemons_port(home):
    with Daemon(home) as daemon:
        daemon.kill()
    with socket.create_server(("127.0.0.1", daemon.port)) as successor:
        assert status_line("{}") == "MetaYGN is not running: run `metaygn start`\n"
        successor.setblocking(False)
        with pytest.raises(BlockingIOError):
            successor.accept()


def test_sessions_lists_the_newest_first(busy):
    rows = [re.split(r"  +", line) for line in metaygn("sessions", "-n", 4).stdout.splitlines()]
    assert rows[0] == ["ID", "STATE", "LAST SEEN", "PROJECT", "TASK"]
    assert [(row[0], row[1], row[3]) for row in rows[1:]] == [
        ("stuck", "Stuck", "billing"),
        ("waiting", "Waiting for you", "storefront"),
        ("working", "Working", "search-api"),
        ("unverifi", "Stopped, no proof", "importer"),
    ]
    assert len(json.loads(metaygn("sessions", "--json").stdout)["sessions"]) == 5


def test_show_tells_a_sessions_story_from_the_start_of_its_id(busy):
    text = metaygn("show", " veri ").stdout
    assert text.startswith("Done with proof. «pytest -q» passed on the present code.\n")
    assert re.findall(r"^[\d: ]{8}  (\w+) ", text, re.MULTILINE) == [
        *("you", "edit", "failed", "MetaYGN", "agent", "MetaYGN", "edit", "passed"),
        *("edit", "failed", "edit", "passed", "passed", "agent"),
    ]
    newest = json.loads(metaygn("show", "--json").stdout)
    assert (newest["id"], len(newest["events"])) == ("stuck", newest["event_count"])


@pytest.mark.parametrize(("prefix", "problem"), [("w", "several sessions"), ("%", "no session's id starts")])
def test_show_never_guesses(busy, prefix, problem):
    result = metaygn("show", prefix)
    assert (result.returncode, result.stdout) == (1, "")
    assert problem in result.stderr


def test_odd_ids_work_and_an_agents_text_cannot_steer_the_terminal(daemon):
    assert "No session yet" in metaygn("sessions").stderr
    text = "Fix \x1b]0;title\x07\x1b[2Jthe\r\nsum \u202e"
    for session_id in ("12345678/{a}?#1", "12345678/{a}?#2"):
        agent = Agent(daemon.hook, session_id, model=text)
        agent.prompt(text)
        agent.propose(f"git reset --hard # {text}")
    Agent(daemon.hook, "metaygn-doctor-probe").send("SessionStart")
    listing = metaygn("sessions").stdout
    ids = [line.split()[0] for line in listing.splitlines()[1:]]
    assert ids == ["12345678/{a}?#2", "12345678/{a}?#1"]
    story = metaygn("show", ids[1]).stdout
    assert "git.discard" in story
    assert not set(listing + story) & set("\x1b\x07\r\u202e")


@pytest.mark.parametrize("command", ["sessions", "show"])
def test_without_a_daemon_the_remedy_is_named(command):
    result = metaygn(command)
    assert result.returncode == 1
    assert "metaygn start" in result.stderr


def test_no_command_passes_a_control_character_to_the_terminal(run, daemon, tmp_path, monkeypatch):
    controls = "\x1b\x7f\x9b\x9d\u061c\u202e\u2066\U000e0041"
    text = f"sum{controls}2J"
    project = tmp_path / text
    project.mkdir()
    monkeypatch.chdir(project)
    payloads = []
    agent = Agent(lambda payload: payloads.append(payload) or daemon.hook(payload), text, project, model=text)
    agent.prompt(f"Fix the {text}.")
    agent.propose(f"git reset --hard '{text}'")
    agent.test("test_add", error=text)
    agent.edit(new=f"return '{text}'")
    (project / f"{text}.py").touch()
    agent.write(f"{text}.py", "")
    agent.test()
    agent.stop(text)
    daemon.post("/api/memory", {"title": text, "content": text, "project": str(project)})
    (tmp_path / "payloads.jsonl").write_text("\n".join(map(json.dumps, payloads)))
    listings = ["sessions", "show", "review", "lessons", "undo --list", "memory list", "memory grep sum"]
    listings += [f"replay {tmp_path}/payloads.jsonl", f"check rm${{IFS}}-rf${{IFS}}/{text}"]
    exports = [f"export --format {form}" for form in ("rl2f", "sft", "kto", "atif")]

    for line in [*listings, *(f"{each} --json" for each in listings), *exports, "memory export"]:
        printed = CliRunner().invoke(cli, line.split(" ")).output
        assert "Usage:" not in printed, line
        assert printed.strip(), line
        assert not set(printed) & set(controls), line

    assert json.loads(run("show", "--json"))["id"] == text
    run("export", "-o", "export.jsonl")
    first, *_ = (project / "export.jsonl").read_text().splitlines()
    assert json.loads(first)["session_id"] == text
    run("verify", "export.jsonl")
