"""Checks of each agent's hooks, which end with real events sent through them."""

import contextlib
import http.client
import json
import secrets
import subprocess
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from metaygn_daemon.cli import agent_setup, api, lifecycle
from metaygn_daemon.cli.doctor.daemon import ANSWER_SECONDS, ask
from metaygn_daemon.cli.doctor.finding import Level, Remark
from metaygn_daemon.clients.abilities import ABILITIES
from metaygn_daemon.clients.install import INSTALLERS, installations, installed_clients
from metaygn_daemon.clients.install.hook_table import Hook, command_of
from metaygn_daemon.clients.install.installer import RELAY_SECONDS, Installer
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.session import PROBE_PREFIX
from metaygn_daemon.store.home import Home


def agent(name: str, home: Home) -> Iterator[Remark]:
    for_user = INSTALLERS[name](home)
    for_user.installed_hooks()  # settings that cannot be read are a fault of their own
    found = [each for each in installations(home, agent_setup.current_project()) if each.name == name]
    if found:
        yield from _installation(found[0])  # a project's hooks stand down for the user's
    elif for_user.has_plugin():
        yield Level.OK, "the plugin is enabled"
    elif for_user.is_present():
        yield Level.NOTE, f"not supervised. Run `{agent_setup.command_for([for_user])}`."


def any_agent(home: Home) -> Iterator[Remark]:
    if not installed_clients(home, agent_setup.current_project()):
        yield Level.FAULT, "no agent has MetaYGN's hooks. Run `metaygn install`."


def _installation(installer: Installer) -> Iterator[Remark]:
    home, remedy = installer.home, f"Run `{agent_setup.command_for([installer])}`."
    if agent_setup.has_stale_hooks(installer):
        # They are not tried: a project's file could hold any command under our name.
        yield Level.FAULT, f"the hooks in {installer.hooks_file} are out of date or edited. {remedy}"
        return
    obstacles = installer.obstacles()
    for obstacle in obstacles:
        yield Level.FAULT, f"it will not run the hooks: {obstacle}"
    blind_spot = ABILITIES[installer.name].blind_spot
    if blind_spot:
        yield (
            Level.NOTE,
            f"the guard cannot see {blind_spot}. `metaygn undo` can bring back what that destroys.",
        )
    if agent_setup.plan(home, [installer]).changes:
        yield Level.NOTE, f"its MCP server, subagents, skills or status line are not up to date. {remedy}"
    address = api.find_daemon(home)
    if address is None or lifecycle.runs_old_code(home, address):  # the hook would start a new one
        yield Level.NOTE, f"the hooks in {installer.hooks_file} were not tried. Run `metaygn start` first."
    elif lost := _first_lost_event(installer):
        yield Level.FAULT, f"a {lost} event sent through the hook did not reach the daemon. {remedy}"
    elif not obstacles:
        yield Level.OK, f"events sent through the hooks in {installer.hooks_file} reached the daemon"


def _first_lost_event(installer: Installer) -> str | None:
    ask(installer.home, "/api/status")  # a stuck daemon is not the hook's fault
    hooks, session_id = installer.installed_hooks(), f"{PROBE_PREFIX}{secrets.token_hex(4)}"
    events = [
        event for event in (installer.opening, installer.tool_call, "SessionEnd", "dispose") if event in hooks
    ]
    for count, event in enumerate(events, 1):
        payload = {
            "session_id": session_id,
            "hook_event_name": event,
            "tool_name": "doctor",
            "tool_input": {},
        }
        with contextlib.suppress(OSError, http.client.HTTPException, subprocess.TimeoutExpired):
            _send(hooks[event], payload)
        if _events_answered(installer.home, session_id) != count:
            return event
    return None


def _send(hook: Hook, payload: dict[str, Any]) -> None:
    body = json.dumps(payload).encode()
    if hook["type"] == "command":
        subprocess.run(command_of(hook), shell=True, input=body, capture_output=True, timeout=RELAY_SECONDS)
        return
    url = urlsplit(hook["url"])
    with contextlib.closing(http.client.HTTPConnection(url.netloc, timeout=ANSWER_SECONDS)) as connection:
        connection.request("POST", url.path, body, hook["headers"])
        connection.getresponse().read()


def _events_answered(home: Home, session_id: str) -> int:
    try:
        return int(api.call(home, "GET", f"/api/sessions/{session_id}")["event_count"])
    except MetaygnError:
        return 0
