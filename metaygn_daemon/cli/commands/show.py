"""Show how a session stands, and what happened in it.

ID is a session's id, or its start, as `metaygn sessions` lists it. Without it, the newest session is shown.
"""

import textwrap
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import click

from metaygn_daemon.cli import api
from metaygn_daemon.cli.commands.sessions import STATE_COLOURS, ago
from metaygn_daemon.cli.output import json_option, show, show_json, tell
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.text import counted, one_line
from metaygn_daemon.store.home import Home

_CHECK_COLOURS = {"passed": "green", "failed": "red"}
_MARGIN = len("00:00:00  stopped  ")

Json = dict[str, Any]
Line = tuple[str, str, str | None]  # what kind of thing happened, the thing, and a colour


@click.command()
@click.argument("session_id", metavar="[ID]", required=False)
@click.option(
    "--limit", "-n", type=click.IntRange(1, 1000), default=300, show_default=True, help="Events to look at."
)
@json_option
def command(session_id: str | None, limit: int, as_json: bool) -> None:
    home = Home.locate()
    session = _find(home, (session_id or "").strip() or None)
    page = api.call(home, "GET", f"/api/sessions/{quote(session['id'], safe='')}/events", limit=limit)
    if as_json:
        show_json(session | {"events": page["events"]})
        return
    _show_heading(session)
    if page["next"]:
        tell(f"These are from its latest {counted(limit, 'event')}. `metaygn dashboard` has them all.")
    for event in page["events"]:
        clock = time.strftime("%H:%M:%S", time.localtime(event["time"])) if event["time"] else ""
        for kind, text, colour in _lines(event["kind"], event["entry"]):
            wrapped = textwrap.wrap(one_line(text, 900), 110 - _MARGIN)
            show(f"{clock:8}  {kind:7}  " + f"\n{' ' * _MARGIN}".join(wrapped), fg=colour)
            clock = ""


def _find(home: Home, prefix: str | None) -> Json:
    found: list[Json] = api.call(home, "GET", "/api/sessions", prefix=prefix, limit=2)["sessions"]
    if not found:
        problem = (
            f"no session's id starts with {one_line(prefix, 80)}" if prefix else "there is no session yet"
        )
        raise MetaygnError(f"{problem}. `metaygn sessions` lists them.")
    if prefix and len(found) > 1 and found[0]["id"] != prefix:
        raise MetaygnError(f"several sessions' ids start with {one_line(prefix, 80)}. Give more of the id.")
    return found[0]


def _show_heading(session: Json) -> None:
    standing = session["standing"]
    show(f"{standing['label']}. {standing['reason']}", fg=STATE_COLOURS.get(standing["state"]), bold=True)
    usage = [
        counted(session["event_count"], "event"),
        session["tokens"] and counted(session["tokens"], "token"),
    ]
    facts = {
        "Session": session["id"] + " (a demo)" * session["demo"],
        "Project": session["project"],
        "Agent": ", ".join(filter(None, (session["client"], session["model"]))),
        "Task": session["goal"],
        "Seen": ", ".join(filter(None, (ago(session["last_seen"]), *usage))),
        "Teacher": session["teacher_usd"] and f"${session['teacher_usd']:.4f} spent on model critiques",
    }
    for name, value in facts.items():
        if value:
            show(f"{name:8}  {one_line(value, 200)}")
    for words in session["instructions"]:
        show(f"You said  {one_line(words, 200)}")
    show()


def _lines(kind: str, entry: Json) -> Iterator[Line]:
    """Reads, and calls that went well and proved nothing, are left out."""
    verdict, calls = entry["verdict"], entry.get("calls", [])
    if kind in ("prompt", "stop") and entry.get("text"):
        yield "you" if kind == "prompt" else "agent", one_line(entry["text"], 300), None
    for call in calls:
        action = call["action"]
        paths = " ".join(action.get("paths", ()))
        what = one_line(action.get("command") or f"{action['tool']} {paths}", 180)
        if guard := verdict.get("guard"):
            yield "stopped", what, "red"
            yield "MetaYGN", f"{guard['verdict']} ({guard['rule']}): {guard['reason']}", "yellow"
        elif (check := verdict.get("check")) and call is calls[-1]:
            failing = ", ".join(filter(None, (item.get("subject") for item in check.get("failures", ()))))
            yield (
                check["status"],
                what + f"  ({failing})" * bool(failing),
                _CHECK_COLOURS.get(check["status"]),
            )
        elif call.get("failed"):
            yield "error", what, None
        elif paths and kind != "tool-call":
            yield "edit", what if action.get("command") else paths, None
    for said in verdict.get("interventions", ()):
        yield "MetaYGN", (said["text"] or said["notice"]).replace("[MetaYGN ", "[", 1), "yellow"
