"""List the latest sessions and how each stands."""

import os
import shutil
import sys
import time
from typing import Any

import click

from metaygn_daemon.cli import api
from metaygn_daemon.cli.output import json_option, show, show_json, tell
from metaygn_daemon.model.text import one_line
from metaygn_daemon.store.home import Home

STATE_COLOURS = {"stuck": "red", "waiting": "yellow", "unverified": "yellow", "verified": "green"}
_SHORTEST_ID = 8


@click.command()
@click.option("--limit", "-n", type=click.IntRange(1, 1000), default=20, show_default=True)
@json_option
def command(limit: int, as_json: bool) -> None:
    sessions = api.call(Home.locate(), "GET", "/api/sessions", limit=limit)["sessions"]
    if as_json:
        show_json({"sessions": sessions})
    elif sessions:
        _show_table(sessions)
    else:
        tell("No session yet. `metaygn install` connects your agents, and `metaygn demo` shows one.")


def ago(moment: float | None) -> str:
    if moment is None:
        return "unknown"
    seconds = time.time() - moment
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit} ago"
    return "just now"


def _show_table(sessions: list[dict[str, Any]]) -> None:
    ids = [session["id"] for session in sessions]
    rows = [("ID", "STATE", "LAST SEEN", "PROJECT")] + [
        (
            _short_id(session["id"], ids),
            session["standing"]["label"],
            ago(session["last_seen"]),
            "(demo)" if session["demo"] else one_line(os.path.basename(session["project"]), 24),
        )
        for session in sessions
    ]
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    room = max(20, shutil.get_terminal_size().columns - sum(widths)) if sys.stdout.isatty() else 200
    heading, *lines = ("".join(map(str.ljust, row, widths)) for row in rows)
    show(f"{heading}TASK", bold=True)
    for line, session in zip(lines, sessions, strict=True):
        show(
            (line + one_line(session["subject"], room)).rstrip(),
            fg=STATE_COLOURS.get(session["standing"]["state"]),
        )


def _short_id(session_id: str, ids: list[str]) -> str:
    """Enough of it for `metaygn show` to tell it from the others."""
    length = _SHORTEST_ID
    while length < len(session_id) and sum(other.startswith(session_id[:length]) for other in ids) > 1:
        length += 1
    return one_line(session_id[:length], 200)
