"""Codex CLI's settings."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from metaygn_daemon.clients import claude_code, codex, fields
from metaygn_daemon.clients.install.copies import Agent
from metaygn_daemon.clients.install.draft import Draft
from metaygn_daemon.clients.install.hook_table import Hook, positions
from metaygn_daemon.clients.install.installer import RELAY_SECONDS, Installer, Wiring, folder_from

SESSION_END_SECONDS = 3  # Codex warns about any more


class Codex(Installer):
    name, program, folder_name = codex.NAME, "codex", ".codex"
    events = codex.EVENTS

    @classmethod
    def user_folder(cls) -> Path:
        return folder_from("CODEX_HOME", Path.home() / cls.folder_name)

    @property
    def hooks_file(self) -> Path:
        return self.folder / "hooks.json"

    def hooks(self, draft: Draft, wiring: Wiring) -> dict[str, Hook]:
        return {
            event: {
                "type": "command",
                "command": self.relay_command(event, wiring),
                "timeout": SESSION_END_SECONDS if event == "SessionEnd" else RELAY_SECONDS,
            }
            for event in self.events
        }

    def denial(self, reason: str) -> dict[str, Any]:
        return claude_code.permission("deny", reason)

    def set_server(self, draft: Draft, wanted: bool) -> None:
        path = self.folder / "config.toml"
        with draft.toml(path) as settings:
            self.set_server_in(draft, settings, "mcp_servers", path, wanted)

    def agent_file(self, agent: Agent) -> tuple[str, str]:
        import tomlkit

        instructions = tomlkit.string(agent.instructions, multiline=True)
        fields = {
            "name": agent.name,
            "description": agent.description,
            "developer_instructions": instructions,
        }
        return f"{agent.name}.toml", tomlkit.dumps(fields)

    def obstacles(self) -> list[str]:
        """Approving hooks is the user's decision, so we only ever read Codex's record of it."""
        path = self.user_folder() / "config.toml"
        with Draft(self.home).toml(path) as document, self.settings(Draft(self.home)) as settings:
            config, ours = document.unwrap(), list(positions(settings))
        if fields.table(config, "features").get("hooks") is False:
            return [f"`features.hooks` is false. Remove it from {path}."]
        reviews = fields.table(fields.table(config, "hooks"), "state")
        files = {self.hooks_file, self.folder.resolve() / self.hooks_file.name}
        for event, group, index, hook in ours:
            event = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
            found = (fields.table(reviews, f"{file}:{event}:{group}:{index}") for file in files)
            review = next(filter(None, found), {})
            if review.get("trusted_hash") != _fingerprint(event, hook) or review.get("enabled") is False:
                return [
                    "they need your approval. Start `codex` and trust them when it asks, or under /hooks."
                ]
        return []


def _fingerprint(event: str, hook: Hook) -> str:
    """As Codex makes it. It changes with any edit to the hook, which voids the approval."""
    identity = {"event_name": event, "hooks": [{"async": False} | hook]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode(errors="replace")).hexdigest()
