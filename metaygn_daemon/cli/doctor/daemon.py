"""Checks of the daemon, and of what runs it and runs in it."""

import socket
from collections.abc import Iterator
from typing import Any

from metaygn_daemon.cli import api, lifecycle, proxy_setup
from metaygn_daemon.cli.doctor.finding import Level, Remark
from metaygn_daemon.cli.service import managing_service, service_for
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.text import counted
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.presence import may_have_stray
from metaygn_daemon.store.settings_file import load_settings

ANSWER_SECONDS = 10


def daemon(home: Home) -> Iterator[Remark]:
    if (address := api.find_daemon(home)) is None:
        yield Level.FAULT, _why_down(home)
        return
    if lifecycle.runs_old_settings(home):
        yield Level.FAULT, "the settings have changed since it started. Run `metaygn start` to apply them."
    elif lifecycle.is_outdated(home, address):
        yield Level.FAULT, "it was started before an upgrade. Run `metaygn start` to replace it."
    status = ask(home, "/api/status")
    yield Level.OK, f"{address.version} answers on 127.0.0.1:{address.port}"
    if notice := status.get("notice"):
        yield Level.NOTE, notice
    problem = status["storage_fault"]
    if not status.get("has_storage", True):  # a daemon from before an upgrade does not say
        yield Level.FAULT, f"{problem}."
    elif problem:
        yield Level.FAULT, f"it cannot save events ({problem}). Check the disk that holds {home.data}."
    for stage, count in status["stage_faults"].items():
        failed = f"the {stage} stage failed {counted(count, 'time')}"
        yield Level.FAULT, f"{failed}. This is a bug; please report it with {home.log_file}"


def service(home: Home) -> Iterator[Remark]:
    installed = service_for(home)
    if not installed.is_installed():
        return
    if installed.is_reachable():
        yield Level.OK, f"installed for {installed.manager}"
    else:
        yield Level.NOTE, f"{installed.manager} does not answer here, so hooks start the daemon themselves."


def proxy(home: Home) -> Iterator[Remark]:
    report = ask(home, "/api/proxy") if api.find_daemon(home) else None
    problems = proxy_setup.problems(home, report)
    yield from ((Level.FAULT, problem) for problem in problems)
    if report and report["enabled"] and not problems:
        yield Level.OK, f"listening on {report['url']}"


def ask(home: Home, path: str) -> Any:
    try:
        return api.call(home, "GET", path, timeout=ANSWER_SECONDS)
    except MetaygnError:
        raise MetaygnError(
            "it is stuck, or its token has changed. Run `metaygn stop`, then `metaygn start`."
        ) from None


def _why_down(home: Home) -> str:
    port = load_settings(home).daemon.port
    try:
        if not managing_service(home):  # whose socket holds the port for the daemon
            socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        problem = "may not be opened by you" if isinstance(error, PermissionError) else "is taken"
        advice = (
            f"not running, and port {port} {problem}. Free it (`lsof -i :{port}` names its holder), or set "
            f"`daemon.port` in {home.settings_file} and run `metaygn install`."
        )
        if may_have_stray(home, port):
            advice += " If the data folder was deleted under a running daemon, `metaygn start` replaces that."
        return advice
    return "not running. Run `metaygn start`."
