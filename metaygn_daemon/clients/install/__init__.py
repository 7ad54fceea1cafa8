"""Putting MetaYGN into agents' settings, and taking it out again."""

import contextlib
from pathlib import Path

from metaygn_daemon.clients.install.claude_code import ClaudeCode
from metaygn_daemon.clients.install.codex import Codex
from metaygn_daemon.clients.install.copilot import Copilot
from metaygn_daemon.clients.install.gemini import Gemini
from metaygn_daemon.clients.install.installer import Installer
from metaygn_daemon.clients.install.opencode import OpenCode
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.store.home import Home

INSTALLERS: dict[str, type[Installer]] = {
    kind.name: kind for kind in (ClaudeCode, Codex, Gemini, Copilot, OpenCode)
}


def installations(home: Home, project: Path | None = None) -> list[Installer]:
    """Wherever our hooks are, for the user and in `project`. Settings that cannot be read have none."""
    found: dict[Path, Installer] = {}
    for kind in INSTALLERS.values():
        for installer in (kind(home), kind(home, project)):
            with contextlib.suppress(BadInputError):
                if installer.installed_hooks():
                    found.setdefault(installer.hooks_file, installer)
    return list(found.values())


def installed_clients(home: Home, project: Path | None = None) -> list[str]:
    """The names of the clients that have our hooks, from `install` or from the plugin."""
    names = {installer.name for installer in installations(home, project)}
    if ClaudeCode(home).has_plugin():
        names.add(ClaudeCode.name)
    return sorted(names)
