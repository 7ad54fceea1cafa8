"""What the memory's commands share: the call to the daemon, their options, and printing an answer."""

import sys
from collections.abc import Callable
from functools import reduce, wraps
from pathlib import Path
from typing import Any, get_args

import click
import orjson

from metaygn_daemon.cli import api
from metaygn_daemon.cli.output import show, show_json, tell
from metaygn_daemon.memory.shapes import EntryType, Kind, Zone
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.projects import project_root, typed_address

Function = Callable[..., None]

# Long enough for a batch of large files on a busy machine.
_TIMEOUT_SECONDS = 300
TYPES, KINDS = (click.Choice(get_args(names), case_sensitive=False) for names in (EntryType, Kind))


def call_daemon(method: str, path: str, body: object = None, **query: Any) -> Any:
    home = Home.locate()
    if api.find_daemon(home) is None:
        from metaygn_daemon.cli.lifecycle import ensure_running

        ensure_running(home)
    try:
        return api.call(home, method, path, body, timeout=_TIMEOUT_SECONDS, **query)
    except (UnicodeEncodeError, orjson.JSONEncodeError) as error:
        raise BadInputError(f"an argument cannot be sent ({error}). Check how it was typed.") from None


def ask(method: str, path: str, body: object = None, **query: Any) -> Any:
    return call_daemon(method, "/api/memory" + path, body, **query)


def report(answer: Any, text: str, nothing: str = "", *, as_json: bool) -> None:
    """Finding nothing is a negative answer when there is a message for it."""
    if as_json:
        show_json(answer)
    elif text:
        show(text)
    if nothing and not text:
        tell(nothing)
        sys.exit(1)


def tell_progress() -> None:
    """What a large write has left to the background."""
    stats = ask("GET", "/stats")
    if stats["notice"]:
        tell(stats["notice"], dim=True)
    elif stats["pending"]:
        tell(
            "Searchable by words now, and by meaning once `metaygn memory stats` shows none being indexed.",
            dim=True,
        )


def project_named(given: str | None) -> str:
    """A path means the project that it is in. Anything else is a project's name or address."""
    if given and "/" not in given and given not in (".", "..", "~"):
        return given
    if given and not Path(given).exists() and (address := typed_address(given)):
        return address
    return str(project_root(Path(given or ".").expanduser().resolve()))


def options(*decorators: Callable[[Function], Function]) -> Callable[[Function], Function]:
    return lambda function: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), function)


project_option = click.option(
    "--project",
    "-p",
    callback=lambda _context, _option, given: project_named(given),
    help="A project's folder or name, instead of the current one.",
)


def scope_options(function: Function) -> Function:
    """Passes `project`, which is None for every project."""

    @project_option
    @click.option("--all-projects", "-a", is_flag=True, help="Every project.")
    @wraps(function)
    def scoped(*, project: str, all_projects: bool, **others: Any) -> None:
        function(project=None if all_projects else project, **others)

    return scoped


session_filters = options(
    scope_options,
    click.option("--ticket", help="Only this ticket."),
    click.option("--domain", help="Only this domain."),
    click.option("--since", metavar="DATE", help="From this day on (YYYY-MM-DD)."),
    click.option("--until", metavar="DATE", help="Up to and including this day."),
)
entry_filters = options(
    session_filters,
    click.option("--session", help="Only this session, by its label or the agent's id for it."),
    click.option("--type", type=TYPES),
    click.option("--kind", type=KINDS),
    click.option("--zone", type=click.Choice(get_args(Zone))),
    click.option(
        "--tag", multiple=True, callback=lambda _context, _option, tags: ",".join(tags), help="Repeatable."
    ),
    click.option("--entity", help="Only what names this file, symbol, version or ticket."),
)


def limit_option(default: int, most: int = 1000) -> Callable[[Function], Function]:
    return click.option("--limit", "-n", type=click.IntRange(1, most), default=default, show_default=True)
