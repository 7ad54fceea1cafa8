"""Claude Code's settings."""

import contextlib
import shlex
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from metaygn_daemon.clients import claude_code
from metaygn_daemon.clients.install.copies import Agent
from metaygn_daemon.clients.install.draft import Draft, table_in
from metaygn_daemon.clients.install.hook_table import MARK, MARK_HEADER, Hook
from metaygn_daemon.clients.install.installer import RELAY_SECONDS, Installer, Wiring, folder_from
from metaygn_daemon.clients.install.launchers import program_launcher
from metaygn_daemon.model.errors import BadInputError

HTTP_SECONDS = 10
# Only a command can start a daemon that is down. SessionStart ignores http hooks in any case. SessionEnd
# also follows commands such as `claude plugin install`, where an http hook would print an error.
_ALWAYS_RELAYED = ("SessionStart", "UserPromptSubmit", "SessionEnd")


class ClaudeCode(Installer):
    name, program, folder_name = claude_code.NAME, "claude", ".claude"
    events = claude_code.EVENTS

    @classmethod
    def user_folder(cls) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", Path.home() / cls.folder_name)

    @property
    def hooks_file(self) -> Path:
        """In a project, the file that is not shared, since the hooks name paths on this machine."""
        return self.folder / ("settings.local.json" if self.project else "settings.json")

    def install(self, draft: Draft, wiring: Wiring) -> None:
        super().install(draft, wiring)
        if not self.project:  # there, ours would hide the user's own
            self._set_status_line(draft, True)

    def uninstall(self, draft: Draft) -> None:
        super().uninstall(draft)
        self._set_status_line(draft, False)

    def hooks(self, draft: Draft, wiring: Wiring) -> dict[str, Hook]:
        over_http = self._uses_http(draft, wiring)
        options = ("--http-hooks-in", str(self.hooks_file)) if over_http else ()
        hooks: dict[str, Hook] = {}
        for event in self.events:
            if over_http and event not in _ALWAYS_RELAYED:
                hooks[event] = self._http_hook(wiring.port)
            else:
                command = self.relay_command(event, wiring, *options)
                hooks[event] = {"type": "command", "command": command, "timeout": RELAY_SECONDS}
        if wiring.fail_closed:
            hooks["PreToolUse"]["onFailure"] = "block"
        if over_http:
            draft.keep_private(self.hooks_file)
        return hooks

    def denial(self, reason: str) -> dict[str, Any]:
        return claude_code.permission("deny", reason)

    def set_server(self, draft: Draft, wanted: bool) -> None:
        path = folder_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"
        with draft.json(path) as settings:
            if self.project is None:
                self.set_server_in(draft, settings, "mcpServers", path, wanted)
            elif wanted or str(self.project) in (settings.get("projects") or ()):
                local = table_in(table_in(settings, "projects", path), str(self.project), path)
                self.set_server_in(draft, local, "mcpServers", path, wanted)

    def agent_file(self, agent: Agent) -> tuple[str, str]:
        return f"{agent.name}.md", agent.source

    def obstacles(self) -> list[str]:
        with self.settings(Draft(self.home)) as settings:
            if settings.get("disableAllHooks") is True:
                return [f"`disableAllHooks` is set. Remove it from {self.hooks_file}."]
        return []

    def has_plugin(self) -> bool:
        with contextlib.suppress(BadInputError), self.settings(Draft(self.home)) as settings:
            plugins = table_in(dict(settings), "enabledPlugins", self.hooks_file)
            return any(name.startswith("metaygn@") and enabled for name, enabled in plugins.items())
        return False

    def http_port(self) -> int | None:
        """Where its http hooks post, if it has any."""
        with contextlib.suppress(BadInputError, ValueError):
            return urlsplit(str(self.installed_hooks().get("PreToolUse", {}).get("url", ""))).port
        return None

    def replace_token(self, old: str) -> None:
        """No other byte of the settings changes."""
        draft = Draft(self.home)
        settings = draft.read(self.hooks_file) or b""
        if old.encode() not in settings:
            raise BadInputError(f"{self.hooks_file} has another token.")
        draft.write(self.hooks_file, settings.replace(old.encode(), self.home.hook_token().encode()))
        draft.keep_private(self.hooks_file)
        draft.apply()

    def _uses_http(self, draft: Draft, wiring: Wiring) -> bool:
        installed = self.installed_hooks().get("PreToolUse")
        if wiring.transport == "script" or (not wiring.transport and installed and "command" in installed):
            return False
        with self.settings(draft) as settings:
            restricted = "allowedHttpHookUrls" in settings
        if self.project or _could_be_committed(self.hooks_file):
            reason = f"http hooks hold a token, and {self.hooks_file} could be committed"
        elif restricted and not wiring.transport:
            reason = "`allowedHttpHookUrls` could turn http hooks off"
        else:
            return True
        if wiring.transport:
            raise BadInputError(f"{reason}. Use `--transport script`.")
        draft.notes.append(f"Tool events go through the relay script: {reason}.")
        return False

    def _http_hook(self, port: int) -> Hook:
        return {
            "type": "http",
            "url": f"http://127.0.0.1:{port}/hooks/{self.name}",
            "headers": {"Authorization": f"Bearer {self.home.hook_token()}", MARK_HEADER: f"bin{MARK}"},
            "timeout": HTTP_SECONDS,
        }

    def _set_status_line(self, draft: Draft, wanted: bool) -> None:
        command = shlex.join([str(program_launcher(self.home)), "statusline"])
        with self.settings(draft) as settings:
            line = settings.get("statusLine")
            match _words(line.get("command")) if isinstance(line, dict) else line:
                case None if wanted:
                    settings["statusLine"] = {"type": "command", "command": command}
                case [program, "statusline"] if self.is_our_program(program) and wanted:
                    settings["statusLine"]["command"] = command
                case [program, "statusline"] if self.is_our_program(program):
                    del settings["statusLine"]


def _words(command: object) -> list[str]:
    try:
        return shlex.split(str(command))
    except ValueError:
        return []


def _could_be_committed(path: Path) -> bool:
    """People keep their settings in a repository of dotfiles, often through a link."""
    path = path.resolve()
    folder = next(parent for parent in path.parents if parent.is_dir())
    try:
        asked = subprocess.run(["git", "-C", folder, "check-ignore", "-q", path], capture_output=True)
    except FileNotFoundError:
        return False
    return asked.returncode == 1  # 0 is ignored, and 128 is outside any repository
