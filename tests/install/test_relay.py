import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from metaygn_daemon.cli import api
from metaygn_daemon.clients.install import INSTALLERS, launchers
from tests.support import Daemon, free_port, unavailable

TOOL_CALLS = [
    ("claude-code", "PreToolUse"),
    ("codex", "PreToolUse"),
    ("gemini", "BeforeTool"),
    ("copilot", "PreToolUse"),
    ("opencode", "tool.execute.before"),
]
PROMPTS = [
    ("claude-code", "UserPromptSubmit"),
    ("codex", "UserPromptSubmit"),
    ("gemini", "BeforeAgent"),
    ("copilot", "UserPromptSubmit"),
    ("opencode", "chat.message"),
]


def events_heard(home):
    return api.call(home, "GET", "/api/sessions/s")["event_count"]


def is_denial(reply):
    return "deny" in (reply.get("decision"), reply.get("hookSpecificOutput", reply).get("permissionDecision"))


@pytest.fixture(params=["perl", "python"])
def either_relay(request, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(launchers, "find_perl", lambda: None)
    elif not launchers.find_perl():
        unavailable("Perl is not installed")


@pytest.mark.parametrize("home_name", ["long " * 30], ids=["long"])
def test_a_tool_event_needs_no_python_no_token_and_no_short_path(run, fire, home):
    with Daemon(home):
        run("install", "claude-code", "--transport", "script")
        launcher = launchers.hook_launcher(home)
        launcher.write_text(launcher.read_text().replace(sys.executable, "/no/python"))
        (home.data / "hook-token").unlink()
        hostile = {"PERL5OPT": "-MNo::Such", "PERL_UNICODE": "SDA", "http_proxy": "http://127.0.0.1:1"}

        reply = fire(
            "PreToolUse", env=hostile, tool_input={"command": "git push --force été main # " + "é" * 200_000}
        )

        assert "été" in json.dumps(reply, ensure_ascii=False)
        assert home.socket_file.stat().st_mode & 0o077 == 0
    assert not home.socket_file.exists()


@pytest.mark.usefixtures("either_relay")
def test_an_event_that_the_daemon_refuses_is_explained_and_closed_on(run, fire, home, port):
    run("install", "claude-code", "--transport", "script")
    run("start")

    assert "`session_id` must be" in fire("PreToolUse", session_id=None)["systemMessage"]
    assert "not supervised" in fire("PreToolUse", padding="x" * (17 << 20))["systemMessage"]
    with home.settings_file.open("a") as settings:
        settings.write("fail_closed = true\n")
    assert is_denial(fire("PreToolUse", session_id=None))


@pytest.mark.usefixtures("either_relay")
def test_a_killed_daemon_is_replaced_and_one_without_a_socket_is_reached_by_its_port(run, fire, home, port):
    run("install", "codex")
    killed = Daemon(home, port)
    killed.start()
    killed.kill()
    assert home.socket_file.exists()

    assert fire("PreToolUse", "codex") == {}
    home.socket_file.unlink()
    assert fire("PreToolUse", "codex") == {}

    assert events_heard(home) == 2


def test_the_hooks_that_codex_has_approved_are_still_written_to_the_letter(run, home, user_home):
    run("install", "codex")

    hooks = json.loads((user_home / ".codex/hooks.json").read_text())["hooks"]

    launcher = shlex.quote(str(home.data / "bin/metaygn-hook"))
    released = {"type": "command", "command": f"{launcher} codex Stop 2>/dev/null || true", "timeout": 30}
    assert hooks["Stop"] == [{"hooks": [released]}]


def test_ten_hooks_at_once_start_one_daemon_and_lose_no_event(run, fire, home, port):
    run("install", "codex")

    with ThreadPoolExecutor(10) as pool:
        replies = list(pool.map(lambda _: fire("PreToolUse", "codex"), range(10)))

    assert replies == [{}] * 10
    assert events_heard(home) == 10
    assert home.log_file.read_text().count('"started"') == 1


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_daemon_takes_nothing_from_the_client_but_the_teachers_key(run, fire, home, port, project):
    with home.settings_file.open("a") as settings:
        settings.write('[teacher]\nenabled = true\nbase_url = "http://127.0.0.1:1"\nmodel = "m"\n')
        settings.write('api_key_variable = "TEACHERS_KEY"\n')
    run("install", "claude-code")
    (project / "click.py").write_text("raise SystemExit('the project shadows a dependency')")
    client = {
        "ANTHROPIC_API_KEY": "a",
        "TEACHERS_KEY": "b",
        "PYTHONPATH": str(project),
        "METAYGN_HOME": "other",
    }

    assert fire("SessionStart", env=client) == {}  # it returns, so the daemon does not hold its pipes

    pid = api.find_daemon(home).pid
    variables = Path(f"/proc/{pid}/environ").read_text().split("\0")
    assert "TEACHERS_KEY=b" in variables
    assert not any(variable.startswith(("ANTHROPIC", "PYTHONPATH")) for variable in variables)
    assert os.readlink(f"/proc/{pid}/cwd") == "/"
    assert os.getsid(pid) != os.getsid(0)


def test_a_daemon_that_will_not_start_is_explained_and_not_retried_at_every_call(run, fire, home, port):
    run("install", "claude-code", "--transport", "script")
    home.settings_file.write_text("[daemon]\nprot = 1\n")

    assert "Did you mean `daemon.port`?" in fire("PreToolUse")["systemMessage"]
    tried_at = (home.data / "start-failure").stat().st_mtime_ns
    assert fire("PreToolUse") == {}
    assert (home.data / "start-failure").stat().st_mtime_ns == tried_at
    assert "Did you mean `daemon.port`?" in fire("UserPromptSubmit")["systemMessage"]

    home.settings_file.write_text(f"[daemon]\nport = {port}\n")
    assert fire("PreToolUse") == {}
    assert events_heard(home) == 1


def test_whoever_took_the_port_gets_no_relayed_event_and_a_token_that_soon_opens_nothing(
    run, fire, home, port
):
    run("install", "claude-code")
    settings = INSTALLERS["claude-code"](home).hooks_file
    exposed, before = home.hook_token(), settings.read_text()
    home.lock_file.touch()
    home.address_file.write_text(f"{os.getpid()} {port} 0\n")

    with socket.create_server(("127.0.0.1", port)) as other_program:
        said = fire("UserPromptSubmit", prompt="Hello")["systemMessage"]
        assert f"port {port} is taken" in said
        assert "that program is sent Claude Code's tool calls" in said
        other_program.setblocking(False)
        with pytest.raises(BlockingIOError):
            other_program.accept()
    assert settings.read_text() == before  # or it would get the new token too

    assert "That token is no longer valid" in fire("UserPromptSubmit", prompt="Hello")["systemMessage"]
    assert fire("UserPromptSubmit", prompt="Hello") == {}
    assert settings.read_text() == before.replace(exposed, home.hook_token())
    for token, status in ((exposed, 401), (home.hook_token(), 200)):
        headers, event = {"Authorization": f"Bearer {token}"}, {"session_id": "s", "hook_event_name": "Stop"}
        assert Daemon(home, port).request("POST", "/hooks/claude-code", event, headers)[0] == status


def test_hooks_that_still_post_to_the_taken_port_do_not_get_the_new_token(run, home, port):
    run("install", "claude-code")
    home.exposure_marker.touch()
    home.settings_file.write_text(f"[daemon]\nport = {free_port()}\n")

    assert "no longer valid. Run `metaygn install`" in run("start")
    assert home.hook_token() not in INSTALLERS["claude-code"](home).hooks_file.read_text()


def test_fail_closed_denies_in_each_clients_own_words(run, fire, home, port):
    run("install", *INSTALLERS, "--transport", "script")
    home.settings_file.write_text("[daemon]\n# fail_closed = true\nbroken")
    assert not any(is_denial(fire(event, client)) for client, event in TOOL_CALLS)

    home.settings_file.write_text("[daemon]\nfail_closed = true\nbroken")

    assert all(is_denial(fire(event, client)) for client, event in TOOL_CALLS)
    assert list(fire("PreToolUse", "codex")) == ["hookSpecificOutput"]
    assert not is_denial(fire("AfterAgent", "gemini"))


@pytest.mark.parametrize("fail_closed", [False, True])
@pytest.mark.parametrize("gone", ["interpreter", "relay", "home"])
def test_a_missing_program_blocks_only_under_fail_closed(run, fire, home, port, gone, fail_closed):
    home.settings_file.write_text(f"daemon.fail_closed = {str(fail_closed).lower()}")
    run("install", *INSTALLERS, "--transport", "script")
    launcher = launchers.hook_launcher(home)
    if gone == "home":
        shutil.rmtree(home.data)
    else:
        path = sys.executable if gone == "interpreter" else str(launchers.RELAY.parent)
        launcher.write_text(launcher.read_text().replace(path, "/no/such/file"))

    for client, event in TOOL_CALLS:
        assert is_denial(fire(event, client)) is fail_closed
        assert "metaygn install" in str(fire(INSTALLERS[client].opening, client))
    for client, prompt in PROMPTS if gone != "home" else ():
        (said,) = set(fire(prompt, client)) - {"type"}
        assert said == ("message" if client == "copilot" else "systemMessage")


def test_http_hooks_that_point_at_an_old_port_are_noticed(run, fire, home, port):
    run("install", "claude-code")
    home.settings_file.write_text(f"[daemon]\nport = {free_port()}\n")

    assert "Run `metaygn install`" in fire("UserPromptSubmit", prompt="Hello")["systemMessage"]
    assert "out of date" in run("start")
    run("install", "claude-code")
    assert fire("UserPromptSubmit", prompt="Hello") == {}


@pytest.mark.usefixtures("either_relay")
def test_a_projects_hooks_stand_down_for_the_users(run, fire, home, port):
    run("install", "gemini", "--scope", "project")
    fire("SessionStart", "gemini", in_project=True)
    run("install", "gemini")

    fire("BeforeTool", "gemini", in_project=True)
    fire("BeforeTool", "gemini")

    assert events_heard(home) == 2


@pytest.mark.usefixtures("either_relay")
def test_they_stand_down_for_http_hooks_too(run, fire, home, port):
    run("install", "claude-code", "--scope", "project")
    run("install", "claude-code")
    fire("SessionStart")

    fire("PreToolUse", in_project=True)

    assert events_heard(home) == 1


def test_the_end_of_a_session_starts_no_daemon(run, fire, home, port):
    run("install", "codex")

    assert fire("SessionEnd", "codex") == {}
    assert api.find_daemon(home) is None


def test_the_next_prompt_after_an_upgrade_replaces_the_daemon(run, fire, home, port, user_home):
    """The package is copied, so that its files can be written anew as an upgrade would."""
    run("install", "codex")
    package = user_home / "site" / "metaygn_daemon"
    shutil.copytree(launchers.bundled("metaygn_daemon"), package)
    for folder in ("config", "hooks"):
        shutil.copytree(launchers.bundled(folder), package / "bundled" / folder)
    relay = package / "bundled/hooks/relay.py"
    fire("SessionStart", "codex")
    old = api.find_daemon(home)
    hook, program = launchers.hook_launcher(home), launchers.program_launcher(home)
    hook.write_text(hook.read_text().replace(str(launchers.RELAY), str(relay)))
    program.write_text(program.read_text().replace("exec ", f"cd {package.parent}; exec ").replace(" -P", ""))
    relay.touch()

    assert fire("PreToolUse", "codex") == {}
    assert api.find_daemon(home) == old
    assert fire("UserPromptSubmit", "codex", prompt="Hello") == {}
    assert api.find_daemon(home).pid != old.pid
    assert events_heard(home) == 3


def test_the_plugin_says_at_a_prompt_that_the_program_is_gone(home):
    launchers.write_launchers(home)
    launcher = launchers.hook_launcher(home)
    launcher.write_text(launcher.read_text().replace(sys.executable, "/no/python"))

    plugin = ["sh", launchers.bundled("hooks", "plugin.sh"), "UserPromptSubmit"]
    reply = json.loads(subprocess.run(plugin, input="{}", capture_output=True, text=True).stdout)

    assert "its program has moved or been removed" in reply["systemMessage"]
