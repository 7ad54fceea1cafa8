"""Finding and reading entries."""

from typing import Any

import click

from metaygn_daemon.cli.memory.asking import (
    ask,
    call_daemon,
    entry_filters,
    limit_option,
    project_named,
    report,
    session_filters,
)
from metaygn_daemon.cli.output import json_option, tell
from metaygn_daemon.memory import rendering
from metaygn_daemon.memory.shapes import entry_path, short_query, team_note_path


def _nothing(filters: dict[str, Any]) -> str:
    return "Nothing found." + " Add --all-projects to look beyond this project." * bool(filters["project"])


@click.command()
@click.argument("query", nargs=-1, required=True)
@limit_option(10, most=100)
@click.option(
    "--passages", type=click.IntRange(1, 50), default=3, show_default=True, help="Chunks for each entry."
)
@click.option("--team", is_flag=True, help="Search what the team has shared, on its server.")
@entry_filters
@json_option
def search(query: tuple[str, ...], team: bool, as_json: bool, **filters: Any) -> None:
    """Search by words and by meaning, in English or French."""
    route, render = ("/api/team", rendering.team_hits) if team else ("/api/memory", rendering.hits)
    answer = call_daemon("GET", f"{route}/search", q=short_query(" ".join(query)), **filters)
    if answer["notice"]:
        tell(answer["notice"], dim=True)
    report(answer, render(answer), _nothing(filters), as_json=as_json)


@click.command()
@click.argument("pattern", nargs=-1, required=True)
@click.option("--fuzzy", is_flag=True, help="Take words that may be misspelt, not a regular expression.")
@limit_option(20)
@entry_filters
@json_option
def grep(pattern: tuple[str, ...], as_json: bool, **filters: Any) -> None:
    """Find lines by a regular expression, or by several: a AND b."""
    answer = ask("GET", "/grep", q=" ".join(pattern), **filters)
    report(answer, rendering.matches(answer), _nothing(filters), as_json=as_json)
    if not answer["complete"]:
        tell("There may be more. Raise --limit, or narrow the search.", dim=True)


@click.command()
@click.argument("entry")
@json_option
def show(entry: str, as_json: bool) -> None:
    """Print an entry, one chunk of it, or a teammate's note (team:12)."""
    of_team = team_note_path(entry)
    answer = call_daemon("GET", of_team or entry_path(entry))
    report(answer, rendering.team_note(answer) if of_team else rendering.entry(answer), as_json=as_json)


@click.command("list")
@limit_option(20)
@entry_filters
@json_option
def list_entries(as_json: bool, **filters: Any) -> None:
    """List entries, the last added first."""
    answer = ask("GET", "", **filters)
    report(answer, "\n".join(map(rendering.headline, answer["entries"])), _nothing(filters), as_json=as_json)


@click.command()
@limit_option(20)
@session_filters
@json_option
def sessions(as_json: bool, **filters: Any) -> None:
    """List the sessions that hold entries, newest first."""
    answer = ask("GET", "/sessions", **filters)
    report(answer, rendering.sessions(answer), _nothing(filters), as_json=as_json)


@click.command()
@click.argument("session_id", required=False, envvar="CLAUDE_CODE_SESSION_ID")
@json_option
def ledger(session_id: str | None, as_json: bool) -> None:
    """Print what an agent's session really did. By default, the project's latest."""
    answer = call_daemon("GET", "/api/ledger", session_id=session_id, project=project_named(None))
    report(answer, answer["text"], as_json=as_json)


COMMANDS = (search, grep, show, list_entries, sessions, ledger)
