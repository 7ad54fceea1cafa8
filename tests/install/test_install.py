import codecs
import json
import shutil
import subprocess
import tomllib

import pytest

from metaygn_daemon import __version__
from metaygn_daemon.clients import claude_code
from metaygn_daemon.clients.install import INSTALLERS, copies, installed_clients
from metaygn_daemon.model.resources import bundled
from tests.e2e.rig import write

OWN_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "~/bin/metaygn-hooks-of-mine"}]}
OWN_SETTINGS = {"model": "é", "hooks": {"PreToolUse": [OWN_HOOK]}, "permissions": {"deny": ["Read(.env)"]}}


@pytest.fixture
def settings(user_home):
    path = user_home / ".claude/settings.json"
    write(path, json.dumps(OWN_SETTINGS, indent=4) + "\n")
    return path


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path: path.read_bytes() for path in found if path.parent != folder / "bin"}


def hook_types(settings):
    hooks = json.loads(settings.read_text())["hooks"]
    return {event: groups[-1]["hooks"][0]["type"] for event, groups in hooks.items()}


def test_the_users_settings_stay_and_are_backed_up(run, settings, home):
    before = settings.read_bytes()

    run("install", "claude-code")

    after = json.loads(settings.read_text())
    assert (after["model"], after["permissions"]) == ("é", OWN_SETTINGS["permissions"])
    assert after["hooks"]["PreToolUse"][0] == OWN_HOOK
    relayed = dict.fromkeys(("SessionStart", "UserPromptSubmit", "SessionEnd"), "command")
    assert hook_types(settings) == dict.fromkeys(claude_code.EVENTS, "http") | relayed
    assert list(files_in(home.data / "backups").values()) == [before]
    assert home.hook_token() in settings.read_text()
    assert home.token() not in settings.read_text()
    assert settings.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("agent", INSTALLERS)
def test_a_second_install_changes_nothing(run, user_home, agent, scope):
    run("install", agent, "--scope", scope)
    before = files_in(user_home)

    assert "already installed" in run("install", agent, "--scope", scope)
    assert files_in(user_home) == before


@pytest.mark.parametrize(
    ("agent", "name", "content"),
    [
        ("claude-code", ".claude/settings.json", json.dumps(OWN_SETTINGS).encode()),
        ("claude-code", ".claude/settings.json", codecs.BOM_UTF8 + b'{\r\n\t"model": "x"\r\n}\r\n'),
        ("claude-code", ".claude/.claude.json", b'{\n  "mcpServers": {\n    "a": {}\n  },\n  "n": 1.0\n}'),
        ("gemini", ".gemini/settings.json", b'{\n  // mine\n  "ui": {"theme": "http://x"} /* too */\n}\n'),
        ("copilot", ".copilot/mcp-config.json", b'{\n  "mcpServers": {\n    "a": {}\n  }\n}\n'),
        ("copilot", ".copilot/hooks/metaygn.json", b'{"version": 1, "hooks": {"Stop": [{"bash": "mine"}]}}'),
        ("codex", ".codex/hooks.json", json.dumps({"hooks": {"Stop": [OWN_HOOK]}}, indent=1).encode()),
        ("codex", ".codex/config.toml", b'# mine\nmodel = "x"\n\n[mcp_servers.a]\ncommand = "a" # too\n'),
        ("codex", ".codex/config.toml", b'model = "x"\r\n'),
        ("codex", ".codex/config.toml", b'model = "x"'),
        ("codex", ".codex/config.toml", b'model = "x"\n\n\n'),
        ("codex", ".codex/config.toml", b'model = "x"\r\n\n[tui]\na = 1\r\n'),
        ("codex", ".codex/config.toml", b'mcp_servers = {a = {command = "a"}}\n'),
    ],
)
def test_uninstall_restores_every_byte(run, user_home, home, agent, name, content):
    path = user_home / name
    path.parent.mkdir(parents=True)
    path.write_bytes(content)

    run("install", agent)
    assert b"metaygn" in path.read_bytes()
    assert installed_clients(home) == [agent]
    if name.endswith(".toml"):
        assert tomllib.loads(path.read_text())["mcp_servers"]["metaygn"]["args"] == ["mcp"]
    run("uninstall")

    assert path.read_bytes() == content
    assert installed_clients(home) == []
    assert not (path.parent / "skills").exists()


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b'{"a": 1,}', "line 1 column"),
        (b'{\n// Claude Code ignores this file\n"a": 1}', "has comments"),
        (b"[]", "JSON object"),
        (b'{"a": NaN}', "NaN"),
        (b'{"hooks": []}', "`hooks`"),
        (b'{"hooks": {"Stop": {}}}', "`hooks.Stop`"),
        ("{}".encode("utf-16"), "UTF-8"),
        (b"[" * 100_000, "not valid JSON"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_stops_every_change(run, settings, user_home, content, problem):
    settings.write_bytes(content)

    printed = run("install", "gemini", "claude-code", status=1)

    assert str(settings) in printed
    assert problem in printed
    assert settings.read_bytes() == content
    assert not (user_home / ".gemini").exists()


def test_a_link_stays_a_link(run, settings, user_home):
    target = settings.rename(user_home / "elsewhere.json")
    settings.symlink_to(target)

    run("install", "claude-code")

    assert settings.is_symlink()
    assert hook_types(target)["PreToolUse"] == "http"


def test_no_token_goes_into_dotfiles_that_are_kept_in_git(run, settings, user_home, home):
    subprocess.run(["git", "init", "-q", user_home / "dotfiles"], check=True)
    settings.symlink_to(settings.rename(user_home / "dotfiles/claude.json"))

    assert "could be committed" in run("install", "claude-code", "--transport", "http", status=1)
    assert "could be committed" in run("install", "claude-code")
    assert home.hook_token() not in settings.read_text()


def test_a_project_gets_no_token_and_is_left_clean(run, project, home, monkeypatch):
    (project / "src").mkdir()
    monkeypatch.chdir(project / "src")

    run("install", *INSTALLERS, "--scope", "project")

    assert (installed_clients(home), installed_clients(home, project)) == ([], sorted(INSTALLERS))
    assert not any(home.hook_token().encode() in content for content in files_in(project).values())
    assert "--scope project" in run("uninstall")
    run("uninstall", "--scope", "project")
    assert sorted(path.name for path in project.iterdir()) == [".git", "src"]


def test_the_home_folder_is_no_project(run, user_home, monkeypatch):
    monkeypatch.chdir(user_home)

    assert "Go to a project" in run("install", "gemini", "--scope", "project", status=1)


def test_a_dry_run_shows_the_changes_without_the_token_and_makes_none(run, settings, home):
    before = files_in(settings.parent)

    printed = run("install", "claude-code", "--dry-run")

    assert "/hooks/claude-code" in printed
    assert home.hook_token() not in printed
    assert files_in(settings.parent) == before


def test_the_transport_is_kept_until_another_is_asked_for(run, settings, home):
    run("install", "claude-code")
    run("install", "claude-code", "--transport", "script")
    run("install", "claude-code")

    assert set(hook_types(settings).values()) == {"command"}
    assert len(json.loads(settings.read_text())["hooks"]["PreToolUse"]) == 2
    assert home.hook_token() not in settings.read_text()


def test_a_hook_that_the_user_put_beside_ours_survives(run, settings):
    run("install", "claude-code")
    edited = json.loads(settings.read_text())
    edited["hooks"]["Stop"][0]["hooks"] += OWN_HOOK["hooks"]
    settings.write_text(json.dumps(edited))

    run("uninstall")

    assert json.loads(settings.read_text())["hooks"]["Stop"] == [{"hooks": OWN_HOOK["hooks"]}]


def test_a_new_home_takes_over_from_the_old_one(run, settings, user_home, monkeypatch):
    run("install", "claude-code")
    monkeypatch.setenv("METAYGN_HOME", str(user_home / "second"))

    run("install", "claude-code")

    for path in (settings, settings.with_name(".claude.json")):
        assert "100% home" not in path.read_text()
        assert "second/bin/metaygn" in path.read_text()


def test_the_users_status_line_server_and_files_are_not_touched(run, settings):
    theirs = {
        settings: json.dumps({"statusLine": {"type": "command", "command": "mine"}}),
        settings.with_name(".claude.json"): json.dumps({"mcpServers": {"metaygn": {"command": "mine"}}}),
        settings.parent / "agents/skeptic.md": "Mine.",
    }
    for path, text in theirs.items():
        write(path, text)

    run("install", "claude-code")
    assert json.loads(settings.read_text())["statusLine"]["command"] == "mine"
    theirs[settings.parent / "agents/verifier.md"] = "Edited."
    write(settings.parent / "agents/verifier.md", "Edited.")
    run("uninstall")

    assert files_in(settings.parent) == {path: text.encode() for path, text in theirs.items()}


def test_an_upgrade_replaces_and_retires_its_own_copies(run, settings, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(copies, "skills", lambda: {"skills/metacog-proof/SKILL.md": b"1", "skills/old/x": b"1"})
        run("install", "claude-code")

    run("install", "claude-code")

    proof = "skills/metacog-proof/SKILL.md"
    assert (settings.parent / proof).read_bytes() == bundled(proof).read_bytes()
    assert not (settings.parent / "skills/old").exists()


def test_uninstall_works_after_the_home_is_deleted(run, settings, home):
    before = settings.read_bytes()
    run("install", "claude-code")
    shutil.rmtree(home.data)

    run("uninstall")

    assert settings.read_bytes() == before
    assert not (settings.parent / "agents").exists()


def test_only_the_agents_that_are_found_are_set_up(run, user_home, home, tools, monkeypatch):
    assert "no coding agent was found" in run("install", status=1)
    monkeypatch.setenv("CODEX_HOME", str(user_home / "codex elsewhere"))
    (tools / "codex").touch(mode=0o755)

    run("install")

    assert installed_clients(home) == ["codex"]
    assert (user_home / "codex elsewhere/hooks.json").exists()
    assert "trusted_hash" not in (user_home / "codex elsewhere/config.toml").read_text()


def test_the_plugin_keeps_step_with_the_package():
    assert json.loads(bundled(".claude-plugin/plugin.json").read_text())["version"] == __version__
    assert tuple(json.loads(bundled("hooks/hooks.json").read_text())["hooks"]) == claude_code.EVENTS
