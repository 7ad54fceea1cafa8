"""Say whether the daemon is running, and which agents it supervises.

Exits 1 if it is not running.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from metaygn_daemon.cli import agent_setup, api, lifecycle, proxy_setup
from metaygn_daemon.cli.output import json_option, show, show_json
from metaygn_daemon.cli.service import service_for
from metaygn_daemon.cli.team.summary import summary_line
from metaygn_daemon.clients.abilities import ABILITIES
from metaygn_daemon.clients.install import installed_clients
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.settings.snapshots import MEGABYTE
from metaygn_daemon.model.text import counted
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.team.state import membership_of
from metaygn_daemon.workspace import retention


@click.command()
@json_option
def command(as_json: bool) -> None:
    home = Home.locate()
    address, service = api.find_daemon(home), service_for(home)
    report: dict[str, Any] = {
        "running": address is not None,
        "home": str(home.data),
        "agents": installed_clients(home, agent_setup.current_project()),
        "service": service.manager if service.is_installed() else None,
    }
    report["snapshots"] = _snapshots(home)
    membership = membership_of(home)
    report["team"] = membership.summary() if membership else None
    if address:
        report |= api.call(home, "GET", "/api/status", timeout=10)
        report["proxy"] = api.call(home, "GET", "/api/proxy")
        report["outdated"] = lifecycle.is_outdated(home, address)
    elif proxy_setup.has_users(home):
        report["proxy"] = {"enabled": True, "listening": False}
    if as_json:
        show_json(report)
    else:
        for label, text in _lines(report):
            show(f"{label:<10}{text}")
    sys.exit(0 if address else 1)


def _lines(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if report["running"]:
        yield from _daemon_lines(report)
    else:
        yield "Daemon", "not running. Start it with `metaygn start`."
        if "proxy" in report:
            yield "Proxy", proxy_setup.DOWN
    titles = ", ".join(ABILITIES[name].title for name in report["agents"])
    yield "Agents", titles or "none. Add one with `metaygn install`."
    if report["service"]:
        yield "Service", report["service"]
    if report["team"]:
        yield "Team", summary_line(report["team"])
    yield "Snapshots", _snapshots_line(report["snapshots"])
    yield "Home", report["home"]


def _snapshots(home: Home) -> dict[str, Any]:
    report: dict[str, Any] = {"projects": len(retention.stores(home)), "bytes": retention.size(home)}
    with suppress(BadInputError):  # broken settings must not hide whether the daemon runs
        settings = load_settings(home).snapshots
        report |= {
            "enabled": settings.enabled,
            "max_store_mb": settings.max_store_mb,
            "retention_days": settings.retention_days,
        }
    return report


def _snapshots_line(report: dict[str, Any]) -> str:
    stored = f"{report['bytes'] / MEGABYTE:,.1f} MB for {counted(report['projects'], 'project')}"
    if "enabled" not in report:
        return stored
    if not report["enabled"]:
        return f"off, with {stored}"
    return (
        f"{stored}, of at most {report['max_store_mb']:,g} MB and {counted(report['retention_days'], 'day')}"
    )


def _daemon_lines(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    uptime = _time_since(report["started_at"])
    yield "Daemon", f"{report['version']} on 127.0.0.1:{report['port']}, process {report['pid']}, up {uptime}"
    if report["outdated"]:
        yield "", "It runs older code or settings. `metaygn start` replaces it."
    last = report["last_event_at"]
    yield (
        "Sessions",
        f"{report['sessions']:,}" + (f", last heard from {_time_since(last)} ago" if last else ""),
    )
    if faults := sum(report["stage_faults"].values()) + bool(report["storage_fault"]):
        yield "Faults", f"{faults:,}. Run `metaygn doctor`."
    for index, line in enumerate(proxy_setup.status_lines(report["proxy"])):
        yield "" if index else "Proxy", line


def _time_since(moment: float) -> str:
    seconds = max(0, int(time.time() - moment))
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return counted(seconds // length, unit)
    return counted(seconds, "second")
