"""Gemini CLI's settings."""

import os
from pathlib import Path
from typing import Any

from metaygn_daemon.clients import fields, gemini
from metaygn_daemon.clients.install.copies import Agent
from metaygn_daemon.clients.install.draft import Draft
from metaygn_daemon.clients.install.hook_table import Hook
from metaygn_daemon.clients.install.installer import (
    RELAY_SECONDS,
    SERVER_NAME,
    Installer,
    Wiring,
    folder_from,
)

HOOK_NAME = "metaygn"
_TOOLS = {"Bash": "run_shell_command", "Glob": "glob", "Grep": "grep_search", "Read": "read_file"}


class Gemini(Installer):
    name, program, folder_name = gemini.NAME, "gemini", ".gemini"
    events = gemini.EVENTS
    tool_call = "BeforeTool"
    allows_comments = True

    @classmethod
    def user_folder(cls) -> Path:
        return folder_from("GEMINI_CLI_HOME", Path.home()) / cls.folder_name

    @property
    def hooks_file(self) -> Path:
        return self.folder / "settings.json"

    def hooks(self, draft: Draft, wiring: Wiring) -> dict[str, Hook]:
        return {
            event: {
                "name": HOOK_NAME,
                "type": "command",
                "command": self.relay_command(event, wiring),
                "timeout": RELAY_SECONDS * 1000,
            }
            for event in self.events
        }

    def denial(self, reason: str) -> dict[str, Any]:
        return gemini.denial(reason)

    def set_server(self, draft: Draft, wanted: bool) -> None:
        with self.settings(draft) as settings:
            self.set_server_in(draft, settings, "mcpServers", self.hooks_file, wanted)

    def agent_file(self, agent: Agent) -> tuple[str, str]:
        """Gemini refuses a definition with a key or a tool that it does not know."""
        tools = [_TOOLS[tool] for tool in agent.tools if tool in _TOOLS]
        tools += [f"mcp_{SERVER_NAME}_{tool}" for tool in agent.tools_of(SERVER_NAME)]
        return f"{agent.name}.md", agent.as_markdown(name=agent.name, tools=tools)

    def obstacles(self) -> list[str]:
        with self.settings(Draft(self.home)) as settings:
            switches = fields.table(settings, "hooksConfig")
        if switches.get("enabled") is False:
            return [f"`hooksConfig.enabled` is false. Set it to true in {self.hooks_file}."]
        if isinstance(disabled := switches.get("disabled"), list) and HOOK_NAME in disabled:
            return [f"the hooks are disabled. In Gemini CLI, run `/hooks enable {HOOK_NAME}`."]
        return self._distrust(Path.cwd().resolve())

    def _distrust(self, here: Path) -> list[str]:
        """Outside a project, a folder that it has not been asked about is nobody's concern yet."""
        trusts = self._trusts(here)
        is_a_project = any((folder / ".git").exists() for folder in (here, *here.parents))
        if trusts or (trusts is None and not is_a_project):
            return []
        return [
            f"it does not trust {here}, and runs no hook in such a folder. "
            "Start `gemini` there and trust the folder when it asks, or under /permissions."
        ]

    def _trusts(self, here: Path) -> bool | None:
        """As Gemini CLI decides it: the environment, then the setting, then the longest rule that applies."""
        forced = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
        if forced == "false" or os.environ.get("GEMINI_RESTRICTED_MODE") == "true":
            return False
        with Gemini(self.home).settings(Draft(self.home)) as settings:
            feature = fields.table(fields.table(settings, "security"), "folderTrust")
        if forced == "true" or feature.get("enabled") is False:
            return True
        path = folder_from("GEMINI_CLI_TRUSTED_FOLDERS_PATH", self.user_folder() / "trustedFolders.json")
        with Draft(self.home).json(path, comments=True) as rules:
            for name in sorted(rules, key=len, reverse=True):
                folder = os.path.dirname(name) if rules[name] == "TRUST_PARENT" else name
                if here.is_relative_to(os.path.realpath(folder)):
                    return rules[name] in ("TRUST_FOLDER", "TRUST_PARENT")
        return None
