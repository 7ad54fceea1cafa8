"""What installing means for any client. A subclass says where that client keeps things, and in what form."""

import json
import os
import shlex
import shutil
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from metaygn_daemon.clients.abilities import ABILITIES
from metaygn_daemon.clients.install import copies
from metaygn_daemon.clients.install.draft import Draft, table_in
from metaygn_daemon.clients.install.hook_table import Hook, our_hooks, set_our_hooks
from metaygn_daemon.clients.install.launchers import GONE, hook_launcher, program_launcher
from metaygn_daemon.store.home import Home

SERVER_NAME = "metaygn"
RELAY_SECONDS = 30  # time to start the daemon and then wait for its reply

Transport = Literal["http", "script"]


class Wiring(NamedTuple):
    port: int
    fail_closed: bool
    transport: Transport | None = None  # None keeps what is there, or takes the faster


class Installer(ABC):
    name: ClassVar[str]  # on the command line and in the hook route
    program: ClassVar[str]
    folder_name: ClassVar[str]
    events: ClassVar[tuple[str, ...]]
    opening: ClassVar[str] = "SessionStart"  # the event at which a fault is told
    tool_call: ClassVar[str] = "PreToolUse"
    allows_comments: ClassVar[bool] = False

    def __init__(self, home: Home, project: Path | None = None) -> None:
        """Without a project, the user's own settings are meant."""
        self.home, self.project = home, project
        self.title = ABILITIES[self.name].title
        self.folder = project / self.folder_name if project else self.user_folder()

    @classmethod
    @abstractmethod
    def user_folder(cls) -> Path: ...

    @property
    @abstractmethod
    def hooks_file(self) -> Path: ...

    @abstractmethod
    def hooks(self, draft: Draft, wiring: Wiring) -> dict[str, Hook]: ...

    @abstractmethod
    def denial(self, reason: str) -> dict[str, Any]:
        """The reply that stops a tool call."""

    @abstractmethod
    def set_server(self, draft: Draft, wanted: bool) -> None:
        """Register `metaygn mcp`, or take it out."""

    @abstractmethod
    def agent_file(self, agent: copies.Agent) -> tuple[str, str]:
        """The name and the text of a subagent's definition in this client's format."""

    def notice(self, text: str) -> dict[str, Any]:
        """The reply that tells the person something."""
        return {"systemMessage": text}

    def obstacles(self) -> list[str]:
        """What keeps the client from running hooks that are installed, each with its remedy."""
        return []

    def has_plugin(self) -> bool:
        return False

    def is_present(self) -> bool:
        return self.user_folder().is_dir() or bool(shutil.which(self.program))

    def installed_hooks(self) -> dict[str, Hook]:
        with self.settings(Draft(self.home)) as settings:
            return our_hooks(settings)

    def settings(self, draft: Draft) -> AbstractContextManager[dict[str, Any]]:
        return draft.json(self.hooks_file, comments=self.allows_comments)

    def set_hooks(self, draft: Draft, wanted: dict[str, Hook]) -> None:
        with self.settings(draft) as settings:
            set_our_hooks(settings, wanted, self.hooks_file)

    def install(self, draft: Draft, wiring: Wiring) -> None:
        self.set_hooks(draft, self.hooks(draft, wiring))
        self.set_server(draft, True)
        copies.keep_in_step(draft, self.folder, self.shipped(), wanted_there=True)

    def uninstall(self, draft: Draft) -> None:
        self.set_hooks(draft, {})
        self.set_server(draft, False)
        copies.keep_in_step(draft, self.folder, self.shipped(), wanted_there=False)
        for change in draft.changes if self.project else ():  # leave no litter in a repository
            is_empty = change.is_settings and (change.new or b"").strip() in (b"", b"{}")
            if is_empty and change.path.parent == self.folder and not change.path.is_symlink():
                draft.write(change.path, None, tidy_up_to=self.project)

    def relay_command(self, event: str, wiring: Wiring, *options: str) -> str:
        """Whatever goes wrong, it exits 0 and prints no error: either could make a client block the tool."""
        if self.project:
            options += ("--unless", str(type(self)(self.home).hooks_file))
        relay = shlex.join([str(hook_launcher(self.home)), self.name, event, *options])
        last_word = None
        if event == self.opening and not self.project:  # a project's file may reach people without MetaYGN
            last_word = self.notice(f"[MetaYGN fault] This session is not supervised, as {GONE}")
        elif event == self.tool_call and wiring.fail_closed:
            last_word = self.denial(f"[MetaYGN fail-closed] Tell the user that no tool can run, as {GONE}")
        otherwise = f"echo {shlex.quote(json.dumps(last_word))}" if last_word else "true"
        return f"{relay} 2>/dev/null || {otherwise}"

    def set_server_in(
        self, draft: Draft, settings: dict[str, Any], key: str, path: Path, wanted: bool
    ) -> None:
        """Keys that the user added to our entry stay, and so does an entry that the user wrote."""
        if not (wanted or isinstance(settings.get(key), dict)):
            return
        servers = table_in(settings, key, path)
        entry, command = servers.get(SERVER_NAME), str(program_launcher(self.home))
        if entry is None:
            if wanted:
                servers[SERVER_NAME] = {"command": command, "args": ["mcp"]}
        elif not (isinstance(entry, dict) and self.is_our_program(entry.get("command"))):
            draft.notes.append(f"Left your own MCP server `{SERVER_NAME}` in {path} as it is.")
        elif wanted:
            entry["command"] = command
        else:
            del servers[SERVER_NAME]
            if not servers:
                del settings[key]

    def shipped(self) -> dict[str, bytes]:
        """The files that are copied into the client's folder."""
        agents = {f"agents/{name}": text.encode() for name, text in map(self.agent_file, copies.agents())}
        return agents | copies.skills()

    def is_our_program(self, command: object) -> bool:
        """The launcher of this home, or of one that was used before."""
        if not (isinstance(command, str) and command.endswith("/bin/metaygn")):
            return False
        is_a_launcher = os.path.exists(f"{command}-hook") or not os.path.exists(command)
        return is_a_launcher or command == str(program_launcher(self.home))


def folder_from(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()
