"""A real client, the real daemon and a scripted model, together in a network that has only loopback.

Ask for the `rig` fixture in any test under tests/e2e/:

    def test_the_model_hears_about_a_failure(rig):
        rig.commit({"test_a.py": "def test_a():\\n    assert 1 == 2\\n"})
        rig.install("claude-code")
        run = rig.claude("Fix the test.", [tool("Bash", command="pytest -q"), "I could not."])
        assert "[MetaYGN critique]" in run.calls[1].text

`run.calls[n]` is the request that took turn n, so it holds the result of turn n - 1. scripted_model.py says
what a turn can be. The first hook starts the daemon, on its usual port, and the rig stops it. Write its
settings beforehand with `rig.configure`, and reach it with `rig.metaygn(...)` or `rig.get(path)`.
Everything runs with a scratch home, a fake key and nothing from the caller's environment.
"""

import contextlib
import http.client
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path
from typing import NamedTuple

from metaygn_daemon.cli import lifecycle
from metaygn_daemon.cli.api import find_daemon
from metaygn_daemon.store.home import Home
from tests.e2e import npm
from tests.e2e.scripted_model import Request, ScriptedModel
from tests.support import METAYGN, eventually

FAKE_KEY = "fake-key-for-the-scripted-model"
PATIENCE_SECONDS = 240


class Run(NamedTuple):
    returncode: int
    stdout: str
    stderr: str
    calls: list[Request]  # the requests that took a scripted turn
    requests: list[Request]


class Rig:
    def __init__(self, folder, network):
        self.network = network
        self.user_home = folder
        self.project = folder / "project"
        self.home = Home.at(folder / "meta ygn")  # the space keeps every command line honest
        for name in ("project", "tmp", "bin"):
            (folder / name).mkdir(mode=0o700)
        (folder / "bin" / "node").symlink_to(npm.node())
        self.model = ScriptedModel(network.listen())
        self.environment = {
            "PATH": f"{folder}/bin:{Path(sys.executable).parent}:/usr/bin:/bin",
            "HOME": str(folder),
            "TMPDIR": str(folder / "tmp"),
            "CLAUDE_CONFIG_DIR": str(folder / ".claude"),
            "METAYGN_HOME": str(self.home.data),
            "HF_HUB_OFFLINE": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTHONDONTWRITEBYTECODE": "1",  # an edit within the same second must not meet a stale .pyc
        }
        self._git("init", "-q", "-b", "main")
        self.commit({"README.md": "A scratch project.\n"})

    def close(self):
        lifecycle.stop(self.home)
        self.model.close()

    def commit(self, files):
        for name, text in files.items():
            write(self.project / name, text)
        self._git("add", "-A")
        self._git("commit", "-q", "-m", "Add files")

    def configure(self, toml):
        write(self.home.settings_file, toml)

    def install(self, *arguments):
        done = self.metaygn("install", *arguments)
        assert done.returncode == 0, done.stderr
        return done

    def metaygn(self, *arguments):
        return self.run(METAYGN, *arguments)

    def get(self, path):
        return self.request("GET", path)

    def request(self, method, path, body=None):
        """The running daemon's JSON answer."""
        port = find_daemon(self.home).port
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.sock = self.network.connect(port)
            headers = {"Authorization": f"Bearer {self.home.token()}"}
            connection.request(method, path, body and json.dumps(body), headers)
            response = connection.getresponse()
            answer = json.loads(response.read())
        assert response.status < 300, answer
        return answer

    def run(self, *command, env=None):
        """Run any command in the project and in the network. A value of None in `env` unsets a variable."""
        with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
            with self._process(
                command, env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            ) as process:
                process.wait(PATIENCE_SECONDS)
            stdout.seek(0)
            stderr.seek(0)
            return Run(
                process.returncode, stdout.read(), stderr.read(), self.model.calls, self.model.requests
            )

    def claude(self, prompt, turns, *, args=(), allowed="Bash,Edit,Write,Read", subagent_turns=(), env=None):
        self.model.script(turns, subagent_turns)
        options = ["--output-format", "stream-json", "--verbose", "--permission-mode", "manual"]
        return self.claude_command("-p", prompt, *options, "--allowedTools", allowed, *args, env=env)

    def claude_command(self, *arguments, env=None):
        variables = {
            "ANTHROPIC_API_KEY": FAKE_KEY,
            "ANTHROPIC_BASE_URL": self.model.url,
            "CLAUDE_CODE_TMPDIR": self.environment["TMPDIR"],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }
        return self.run(npm.client("claude"), *arguments, env=variables | (env or {}))

    def set_up_codex(self):
        """Call this before `install`, and `approve_codex_hooks` after it."""
        write(self.user_home / ".codex/config.toml", _CODEX_SETTINGS.format(url=self.model.url))
        self.environment["SCRIPTED_KEY"] = FAKE_KEY

    def approve_codex_hooks(self):
        """Answer Codex's own review dialog, as its user would."""
        keyboard, terminal = os.openpty()
        termios.tcsetwinsize(terminal, (50, 150))
        os.set_blocking(keyboard, False)
        answers, screen = {b"Trustandcontinue": b"\r", b"Trustallandcontinue": b"2\r"}, bytearray()

        def approved():
            with contextlib.suppress(BlockingIOError):
                screen.extend(os.read(keyboard, 1 << 16))
            words = re.sub(rb"\x1b\[[0-9;?]*[A-Za-z]|\s", b"", screen)
            for question in [question for question in answers if question in words]:
                for key in answers.pop(question):
                    time.sleep(1)  # it takes faster keys for pasted text
                    os.write(keyboard, bytes([key]))
            return "trusted_hash" in (self.user_home / ".codex/config.toml").read_text()

        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        with (
            open(keyboard, "rb"),
            open(terminal, "rb"),
            self._process([npm.client("codex"), "--no-daemon"], {"TERM": "xterm"}, **streams),
        ):
            eventually(approved)

    def codex(self, prompt, turns, *, args=(), sandbox="workspace-write"):
        self.model.script(turns)
        return self.run(npm.client("codex"), "exec", "--json", "-s", sandbox, *args, prompt)

    def set_up_gemini(self):
        """Call this before `install`."""
        write(self.user_home / ".gemini/settings.json", _GEMINI_SETTINGS)
        write(self.user_home / ".gemini/trustedFolders.json", json.dumps({str(self.project): "TRUST_FOLDER"}))
        self.environment |= {"GEMINI_API_KEY": FAKE_KEY, "GOOGLE_GEMINI_BASE_URL": self.model.url}

    def gemini(self, prompt, turns, *, args=()):
        self.model.script(turns)
        options = ["-m", "gemini-2.5-flash", "--approval-mode", "auto_edit"]
        return self.run(
            npm.client("gemini"), "-p", prompt, *options, "--allowed-tools", "run_shell_command", *args
        )

    def copilot(self, prompt, turns, *, args=(), env=None):
        self.model.script(turns)
        program = npm.client("copilot")
        variables = {
            "COPILOT_PKG_CACHE_HOME": str(program.parent.parent / ".unpacked"),  # 235 MB, so only once
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": FAKE_KEY,
            "COPILOT_MODEL": "scripted",
        }
        command = [program, "-p", prompt, "--allow-all-tools", *args]
        return self.run(*command, env=variables | (env or {}))

    def set_up_opencode(self, url=None):
        """Call this before `install`. `url` is where it finds its model."""
        settings = _OPENCODE_SETTINGS.replace("@URL@", url or self.model.url).replace("@KEY@", FAKE_KEY)
        write(self.user_home / ".config/opencode/opencode.json", settings)

    def opencode(self, prompt, turns, *, args=()):
        self.model.script(turns)
        extras = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        variables = {f"OPENCODE_DISABLE_{extra}": "1" for extra in extras}
        variables |= {"PWD": str(self.project), "npm_config_offline": "true"}
        return self.run(npm.client("opencode"), "run", *args, prompt, env=variables)

    @contextlib.contextmanager
    def _process(self, command, env, **streams):
        variables = {
            name: value for name, value in (self.environment | (env or {})).items() if value is not None
        }
        process = subprocess.Popen(
            [*self.network.enter, *command],
            cwd=self.project,
            env=variables,
            start_new_session=True,
            **streams,
        )
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # its own group, with whatever it left running
            process.wait()

    def _git(self, *arguments):
        identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=self.project, env=self.environment, check=True)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


_CODEX_SETTINGS = """\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""

_GEMINI_SETTINGS = """\
{
  // Nothing here may call home.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}
"""

_OPENCODE_SETTINGS = """\
{
  "$schema": "https://opencode.ai/config.json",
  // Nothing here may call home.
  "share": "disabled",
  "model": "scripted/m",
  "provider": {
    "scripted": {
      "npm": "@ai-sdk/openai-compatible",
      "options": {"baseURL": "@URL@/v1", "apiKey": "@KEY@"},
      "models": {"m": {"tool_call": true, "cost": {"input": 100, "output": 100}}}
    }
  }
}
"""
