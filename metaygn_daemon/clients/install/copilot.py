"""GitHub Copilot CLI's settings. Its hooks get a file of their own."""

import os
from pathlib import Path
from typing import Any

from metaygn_daemon.clients import copilot
from metaygn_daemon.clients.install.copies import Agent
from metaygn_daemon.clients.install.draft import Draft, table_in, unusable
from metaygn_daemon.clients.install.hook_table import Hook, is_ours
from metaygn_daemon.clients.install.installer import RELAY_SECONDS, SERVER_NAME, Installer, Wiring

_TOOLS = {"Bash": "execute", "Glob": "search", "Grep": "search", "Read": "read"}


class Copilot(Installer):
    name, program, folder_name = copilot.NAME, "copilot", ".github"
    events = copilot.EVENTS

    @classmethod
    def user_folder(cls) -> Path:
        return copilot.user_folder()

    @property
    def hooks_file(self) -> Path:
        return self.folder / "hooks" / "metaygn.json"

    def hooks(self, draft: Draft, wiring: Wiring) -> dict[str, Hook]:
        return {
            event: {"type": "command", "bash": self.relay_command(event, wiring), "timeoutSec": RELAY_SECONDS}
            for event in self.events
        }

    def installed_hooks(self) -> dict[str, Hook]:
        with self.settings(Draft(self.home)) as settings:
            table = self._table(dict(settings))
        return {event: hook for event, hooks in table.items() for hook in hooks if is_ours(hook)}

    def set_hooks(self, draft: Draft, wanted: dict[str, Hook]) -> None:
        """It has no groups of hooks, as the others have."""
        if wanted == self.installed_hooks():
            return
        with self.settings(draft) as settings:
            settings.setdefault("version", 1)
            table = self._table(settings)
            for event in dict.fromkeys((*table, *wanted)):
                table[event] = [hook for hook in table.get(event, ()) if not is_ours(hook)]
                if event in wanted:
                    table[event].append(wanted[event])
                elif not table[event]:
                    del table[event]
        if not table:
            draft.write(self.hooks_file, None, tidy_up_to=self.project or self.folder)

    def denial(self, reason: str) -> dict[str, Any]:
        return copilot.permission("deny", reason)

    def notice(self, text: str) -> dict[str, Any]:
        return copilot.progress(text)

    def set_server(self, draft: Draft, wanted: bool) -> None:
        path = self.folder / ("mcp.json" if self.project else "mcp-config.json")
        with draft.json(path, comments=True) as settings:
            had_servers = "mcpServers" in settings
            self.set_server_in(draft, settings, "mcpServers", path, wanted)
        if had_servers and not settings and not path.is_symlink():  # it complains of a file without any
            draft.write(path, None, tidy_up_to=self.project)

    def agent_file(self, agent: Agent) -> tuple[str, str]:
        tools = [_TOOLS[tool] for tool in agent.tools if tool in _TOOLS]
        tools += [f"{SERVER_NAME}/{tool}" for tool in agent.tools_of(SERVER_NAME)]
        return f"{agent.name}.agent.md", agent.as_markdown(name=agent.name, tools=list(dict.fromkeys(tools)))

    def obstacles(self) -> list[str]:
        found: dict[str, Any] = {}
        for path in (self.user_folder() / "config.json", self.user_folder() / "settings.json"):
            with Draft(self.home).json(path, comments=True) as settings:
                found |= settings
                if settings.get("disableAllHooks") is True:
                    return [f"`disableAllHooks` is set. Remove it from {path}."]
        if self.project and not _is_trusted(self.project, found.get("trustedFolders")):
            return [
                f"it does not trust {self.project}. Start `copilot` there, and have it remember the folder."
            ]
        return []

    def _table(self, settings: dict[str, Any]) -> dict[str, list[Any]]:
        table = table_in(settings, "hooks", self.hooks_file)
        for event, hooks in table.items():
            if not isinstance(hooks, list):
                raise unusable(self.hooks_file, f"has a `hooks.{event}` that is not a list")
        return table


def _is_trusted(project: Path, trusted: object) -> bool:
    if os.environ.get("COPILOT_ALLOW_ALL") == "true":
        return True
    folders = trusted if isinstance(trusted, list) else []
    return any(project.is_relative_to(os.path.realpath(str(folder))) for folder in folders)
