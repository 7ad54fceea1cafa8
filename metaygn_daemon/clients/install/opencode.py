"""OpenCode has no hooks but a plugin's. Ours reads its own file, so the user's settings are never edited."""

from pathlib import Path
from typing import Any

from metaygn_daemon.clients import opencode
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
from metaygn_daemon.clients.install.launchers import program_launcher
from metaygn_daemon.model.resources import bundled

PLUGIN = "plugins/metaygn.js"


class OpenCode(Installer):
    name, program, folder_name = opencode.NAME, "opencode", ".opencode"
    events = opencode.EVENTS
    opening, tool_call = "chat.message", "tool.execute.before"

    @classmethod
    def user_folder(cls) -> Path:
        return folder_from("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"

    @property
    def hooks_file(self) -> Path:
        return self.folder / "metaygn.json"

    def hooks(self, draft: Draft, wiring: Wiring) -> dict[str, Hook]:
        return {
            event: {"type": "command", "command": self.relay_command(event, wiring), "timeout": RELAY_SECONDS}
            for event in self.events
        }

    def uninstall(self, draft: Draft) -> None:
        super().uninstall(draft)
        draft.write(self.hooks_file, None, tidy_up_to=self.project)

    def denial(self, reason: str) -> dict[str, Any]:
        return opencode.denial(reason)

    def set_server(self, draft: Draft, wanted: bool) -> None:
        if wanted:
            with self.settings(draft) as settings:
                command = [str(program_launcher(self.home)), "mcp"]
                settings["mcp"] = {SERVER_NAME: {"type": "local", "command": command}}

    def agent_file(self, agent: Agent) -> tuple[str, str]:
        """It only denies: to allow a tool here would skip the user's own permission prompt."""
        denied = {
            tool.lower(): "deny" for tool in ("Bash", "Edit") if agent.tools and tool not in agent.tools
        }
        return f"{agent.name}.md", agent.as_markdown(mode="subagent", permission=denied)

    def shipped(self) -> dict[str, bytes]:
        return super().shipped() | {PLUGIN: bundled("hooks", "opencode.js").read_bytes()}

    def obstacles(self) -> list[str]:
        if not (self.folder / PLUGIN).is_file():
            return [f"{self.folder / PLUGIN} is missing. Run `metaygn install {self.name}`."]
        return []
